//! The `flow-train` command. The library does the work; this reads, writes and prints.

mod args;
mod files;
mod inspect;
mod plot;
mod stream;
mod summary;
mod train;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use files::{Destination, load_model};

fn main() -> ExitCode {
    let cli = Cli::parse();
    match run(cli.command.unwrap_or(Command::Train(cli.train.into()))) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            tell(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Train(args) => train::run(&args),
        Command::Sample { model, count, seed } => stream::sample(&load_model(&model)?, count, seed),
        Command::Score { model, file, columns } => {
            stream::score(&load_model(&model)?, &file, columns)
        }
        Command::Inspect { model, json } => print(inspect::describe(&load_model(&model)?, json)?),
        Command::Plot { model: path, out, layers } => {
            let model = load_model(&path)?;
            let out = Destination::for_plot(out.as_deref(), &path, &[&path])?;
            out.write(&if layers { plot::layers(&model)? } else { plot::model(&model)? })?;
            print(format!("Wrote {out}\n"))
        }
        Command::Import { weights, output } => {
            let out = Destination::new(&output.out, &[&weights])?;
            let model = flow_train::import(&files::read_small(&weights)?, output.false_alarm)
                .with_context(|| name(&weights))?;
            out.write(model.bytes())?;
            print(summary::written(&out, &model))
        }
        Command::Export { model: path, language, out } => {
            let export =
                if language.rust { flow_train::export::rust } else { flow_train::export::c };
            let source = export(
                &load_model(&path)?,
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            match out {
                Some(out) => Destination::new(&out, &[&path])?.write(source.as_bytes()),
                None => print(source),
            }
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flow-train", &mut script);
            print(script)
        }
    }
}

/// Writes a result. Unlike `print!`, this cannot panic.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    io::stdout().write_all(text.as_ref()).context("cannot write to standard output")
}

/// Writes a line of progress, warning or error. If even that fails, there is nobody to tell.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A path as messages show it.
fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}
