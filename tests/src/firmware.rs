//! Builds the firmware in `examples` and runs it in QEMU, by the commands that the manual gives.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::process::{Process, output};
use crate::root;

/// An emulated core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    /// Cortex-M4F.
    M4f,
    /// Cortex-M0.
    M0,
    /// RV32IMAC.
    Rv32,
}

impl Core {
    /// All three.
    pub const ALL: [Self; 3] = [Self::M4f, Self::M0, Self::Rv32];

    /// Its Rust target.
    pub fn target(self) -> &'static str {
        match self {
            Self::M4f => "thumbv7em-none-eabihf",
            Self::M0 => "thumbv6m-none-eabi",
            Self::Rv32 => "riscv32imac-unknown-none-elf",
        }
    }

    /// The name of the flow that suits it.
    pub fn flow(self) -> &'static str {
        if self == Self::M4f { "Flow" } else { "FixedFlow" }
    }
}

/// A real board that QEMU can stand in for.
#[derive(Clone, Copy, Debug)]
pub struct Board {
    /// Its folder in `examples`.
    pub name: &'static str,
    /// Its core.
    pub core: Core,
    machine: &'static str,
}

impl Board {
    /// Both.
    pub const ALL: [Self; 2] = [
        Self { name: "microbit", core: Core::M0, machine: "microbit" },
        Self { name: "stm32f405", core: Core::M4f, machine: "netduinoplus2" },
    ];
}

/// Sole use of the firmware's build folder, which would otherwise mix up the tests' models.
pub struct Workshop {
    folder: TempDir,
    _lock: File,
}

impl Workshop {
    /// Waits for its turn. `model` is the file that firmware built here is given.
    pub fn new(model: &[u8]) -> Self {
        fs::create_dir_all(target_folder()).unwrap();
        let lock = File::create(target_folder().join("workshop.lock")).unwrap();
        lock.lock().unwrap();
        let workshop = Self { folder: TempDir::new().unwrap(), _lock: lock };
        fs::write(workshop.model(), model).unwrap();
        workshop
    }

    /// A scratch folder, which holds the model as `flow.bin`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn model(&self) -> PathBuf {
        self.folder().join("flow.bin")
    }

    /// Cargo in `folder`, deaf to settings that were meant for the host's build.
    pub fn cargo(&self, folder: impl AsRef<Path>) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(root().join("examples").join(folder)).arg("--quiet");
        cargo
            .env("CARGO_TARGET_DIR", target_folder())
            .env_remove("RUSTFLAGS")
            .env_remove("FLOW_MODEL");
        cargo
    }

    /// `cargo VERB` on a program of `examples/qemu`.
    pub fn qemu(&self, verb: &str, core: Core, program: &str) -> Command {
        let mut cargo = self.cargo("qemu");
        cargo.args([verb, "--release", "--target", core.target(), "--bin", program]);
        cargo
    }

    /// Starts the sampler, with the model built in.
    pub fn sampler(&self, core: Core) -> Process {
        Process::start(self.qemu("run", core, "sampler").env("FLOW_MODEL", self.model()))
    }

    /// The output of a program that reads the model from the host as it runs.
    pub fn run(&self, core: Core, program: &str) -> Vec<String> {
        output(self.qemu("run", core, program).args(["--", "-append"]).arg(self.model()))
    }

    /// Builds a program of `examples/qemu`, and returns its ELF file.
    pub fn build(&self, core: Core, program: &str) -> PathBuf {
        output(&mut self.qemu("build", core, program));
        elf(core, program)
    }

    /// Makes a board's `.hex` with the model built in, and boots that file with its serial port on
    /// the process's input and output.
    pub fn boot(&self, board: Board, program: &str) -> Process {
        let name = format!("{}-{program}", board.name);
        output(
            self.cargo(board.name).args(["hex", "--bin", &name]).env("FLOW_MODEL", self.model()),
        );
        let made = root().join("examples").join(board.name).join(name).with_extension("hex");
        fs::copy(&made, self.folder().join("firmware.hex")).unwrap();
        fs::remove_file(made).unwrap();
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args(["-M", board.machine, "-device", "loader,file=firmware.hex"]);
        qemu.args(["-display", "none", "-monitor", "none", "-serial", "stdio"]);
        Process::start(qemu.current_dir(self.folder()))
    }

    /// The output of a C program, named from `examples/c` and without its `.c`.
    pub fn run_c(&self, core: Core, program: &str) -> Vec<String> {
        let mut make = Command::new("make");
        make.current_dir(root().join("examples/c")).env_remove("RUSTFLAGS").args(["-s", "run"]);
        make.env("CORE", format!("{core:?}").to_lowercase()).env("PROGRAM", program);
        output(make.env("MODEL", self.model()))
    }
}

fn target_folder() -> PathBuf {
    root().join("examples/target")
}

/// Where cargo leaves a release build of `program`.
pub fn elf(core: Core, program: &str) -> PathBuf {
    target_folder().join(core.target()).join("release").join(program)
}

/// The bytes of flash and of static RAM that an ELF file takes.
pub fn flash_and_ram(elf: &Path) -> (u32, u32) {
    let table = output(Command::new("arm-none-eabi-size").arg(elf));
    let sizes: Vec<u32> = table[1].split_whitespace().map_while(|size| size.parse().ok()).collect();
    (sizes[0] + sizes[1], sizes[1] + sizes[2])
}
