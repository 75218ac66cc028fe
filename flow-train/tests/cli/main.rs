//! The command, as a user runs it.

mod commands;
mod evaluation;
mod export;
mod import;
mod logs;
mod monitors;
mod safety;
mod threads;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// An empty folder to run the command in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a quickly trained `flow.bin` of the standard normal in it.
    fn with_model() -> Self {
        let folder = Self::new();
        folder.succeed("train --energy (x^2+y^2)/2 --steps 100 --no-plot");
        folder
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flow-train"));
        command.args(line.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Its standard output.
    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", text(&output.stderr));
        text(&output.stdout)
    }

    #[track_caller]
    fn fail(&self, line: &str, code: i32, cause: &str) {
        let Output { status, stdout, stderr } = self.run(line);
        assert_eq!((status.code(), text(&stdout)), (Some(code), String::new()), "{line}");
        assert!(text(&stderr).contains(cause), "{line}: {}", text(&stderr));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// A log of two readings that lie round a parabola.
fn log() -> String {
    let row = |t: f64| {
        format!("{:.2},{:.2}\n", 20.0 + 3.0 * t.sin(), 5.0 * t.sin().powi(2) + (7.3 * t).cos())
    };
    "Temp,Flow\n".to_owned() + &(0..600).map(f64::from).map(row).collect::<String>()
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

fn numbers(row: &str) -> Vec<f64> {
    row.split(',').map(|cell| cell.parse().unwrap()).collect()
}

fn colours(png: &[u8]) -> usize {
    let picture = image::load_from_memory(png).unwrap().into_rgb8();
    picture.pixels().collect::<std::collections::HashSet<_>>().len()
}
