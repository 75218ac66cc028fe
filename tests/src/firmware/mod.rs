//! Builds the firmware in `examples` and runs it, by the commands that the manual gives.

mod board;
mod core;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use tempfile::TempDir;

pub use self::board::Board;
pub use self::core::Core;
use crate::process::{Process, output};
use crate::root;

/// A model, and a scratch folder to build firmware round it in.
pub struct Workshop {
    folder: TempDir,
    model: Vec<u8>,
}

impl Workshop {
    /// `model` is the file that firmware built here is given.
    pub fn new(model: &[u8]) -> Self {
        let workshop = Self { folder: TempDir::new().unwrap(), model: model.into() };
        fs::write(workshop.model(), model).unwrap();
        workshop
    }

    /// The scratch folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The model's file, `flow.bin` in that folder.
    pub fn model(&self) -> PathBuf {
        self.folder().join("flow.bin")
    }

    /// `cargo VERB` on a program of `examples/qemu`.
    pub fn qemu(&self, verb: &str, core: Core, program: &str) -> Command {
        let mut cargo = cargo(core, "examples/qemu");
        cargo.args([verb, "--release", "--target", core.target(), "--bin", program]);
        cargo
    }

    /// Builds a program of `examples/qemu`, and returns its ELF file.
    pub fn build(&self, core: Core, program: &str) -> PathBuf {
        build_once(core, program, &mut self.qemu("build", core, program), &elf(core, program))
    }

    /// Starts the sampler, with the model built in.
    pub fn sampler(&self, core: Core) -> Process {
        let mut cargo = self.qemu("build", core, "sampler");
        cargo.env("FLOW_MODEL", self.model());
        let elf = build_once(core, ("sampler", &self.model), &mut cargo, &elf(core, "sampler"));
        Process::start(&mut core.emulator(&elf))
    }

    /// The output of a program that reads the model from the host as it runs.
    pub fn run(&self, core: Core, program: &str) -> Vec<String> {
        output(core.emulator(&self.build(core, program)).arg("-append").arg(self.model()))
    }

    /// The file to drag onto a board, with the model built in. `kind` is `--bin` or `--example`.
    pub fn image(&self, board: Board, kind: &str, program: &str) -> PathBuf {
        let name = format!("{}-{program}", board.name);
        let folder = root().join("examples").join(board.name);
        let mut cargo = cargo(board.core, &folder);
        cargo.args([board.format, "--quiet", kind, &name]).env("FLOW_MODEL", self.model());
        let made = folder.join(&name).with_extension(board.format);
        build_once(board.core, (name, &self.model), &mut cargo, &made)
    }

    /// The output of a C program, named from `examples/c` and without its `.c`.
    pub fn run_c(&self, core: Core, program: &str) -> Vec<String> {
        output(&mut self.make(core, program))
    }

    /// The ELF file of `tests/c/least-alarm.c`, with the model embedded.
    pub fn least_c_alarm(&self, core: Core) -> PathBuf {
        let (library, elf) = (self.folder().join("libpump.a"), self.folder().join("least-alarm"));
        let mut libflow = cargo(core, "");
        libflow.args(["libflow", core.target(), "--name", "pump", "--embed"]).arg(self.model());
        output(libflow.arg("--out").arg(&library));
        let mut gcc = tool(core, "arm-none-eabi-gcc", "");
        gcc.args(core.gcc_flags()).args(["-Os", "-nostartfiles", "-Texamples/c/link.ld"]);
        gcc.args(["-Wl,--gc-sections", "tests/c/least-alarm.c", "-I"]).arg(self.folder());
        output(gcc.arg(library).arg("-o").arg(&elf));
        elf
    }

    /// The command that builds and runs such a program.
    pub fn make(&self, core: Core, program: &str) -> Command {
        let mut make = tool(core, "make", "examples/c");
        make.env("CORE", format!("{core:?}").to_lowercase().replace("softfp", "-softfp"));
        make.env("PROGRAM", program).env("MODEL", self.model()).env("BUILD", self.folder());
        make.args(["-s", "run"]);
        make
    }
}

/// Runs `command`, which makes the file `made`, unless this process has done the same `job` before.
/// Returns where the file is kept from the next build.
fn build_once(core: Core, job: impl Hash, command: &mut Command, made: &Path) -> PathBuf {
    static BUILT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let mut hasher = DefaultHasher::new();
    (core.target(), job).hash(&mut hasher);
    let kept = target_folder(core).join(format!("tested/{:016x}", hasher.finish()));
    let is_built = || BUILT.lock().unwrap().contains(&kept);
    if !is_built() {
        let _turn = take_turn(core);
        if !is_built() {
            output(command);
            fs::create_dir_all(kept.parent().unwrap()).unwrap();
            fs::rename(made, &kept).unwrap();
            BUILT.lock().unwrap().insert(kept.clone());
        }
    }
    kept
}

/// Waits for sole use of a core's build folder, which would otherwise mix up the tests' models.
pub fn take_turn(core: Core) -> File {
    fs::create_dir_all(target_folder(core)).unwrap();
    let lock = File::create(target_folder(core).join("workshop.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// Cargo builds one thing at a time in a folder, and LTO takes one thread. The M0 has half the work.
fn target_folder(core: Core) -> PathBuf {
    root().join("examples/target").join(if core == Core::M0 { "m0" } else { "others" })
}

/// A program that builds for `core` in `folder`, deaf to settings meant for the host's build.
pub fn tool(core: Core, program: &str, folder: impl AsRef<Path>) -> Command {
    let mut tool = Command::new(program);
    tool.current_dir(root().join(folder)).env("CARGO_TARGET_DIR", target_folder(core));
    tool.env("CARGO_TERM_QUIET", "true").env_remove("RUSTFLAGS").env_remove("FLOW_MODEL");
    tool
}

/// Cargo, as such a [`tool`].
pub fn cargo(core: Core, folder: impl AsRef<Path>) -> Command {
    tool(core, env!("CARGO"), folder)
}

/// Where cargo leaves a release build of `program`.
pub fn elf(core: Core, program: &str) -> PathBuf {
    target_folder(core).join(core.target()).join("release").join(program)
}

/// The bytes of flash and of static RAM that an ELF file takes.
pub fn flash_and_ram(elf: &Path) -> (u32, u32) {
    let table = output(Command::new("arm-none-eabi-size").arg(elf));
    let sizes: Vec<u32> = table[1].split_whitespace().map_while(|size| size.parse().ok()).collect();
    (sizes[0] + sizes[1], sizes[1] + sizes[2])
}
