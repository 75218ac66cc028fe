//! The bare cores that QEMU emulates.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::root;

/// An emulated core, with its way of passing floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    /// Cortex-M4F.
    M4f,
    /// Cortex-M0.
    M0,
    /// RV32IMAC.
    Rv32,
    /// Cortex-M33.
    M33,
    /// Cortex-M33, with floats passed in integer registers. Only C programs have a use for it.
    M33Softfp,
    /// RV32IMC, which has no atomics.
    Rv32imc,
}

impl Core {
    /// One of each kind: those whose instructions the trainer counts.
    pub const ALL: [Self; 3] = [Self::M4f, Self::M0, Self::Rv32];

    /// The target of Rust firmware for it.
    pub fn target(self) -> &'static str {
        match self {
            Self::M4f => "thumbv7em-none-eabihf",
            Self::M0 => "thumbv6m-none-eabi",
            Self::Rv32 => "riscv32imac-unknown-none-elf",
            Self::M33 | Self::M33Softfp => "thumbv8m.main-none-eabihf",
            Self::Rv32imc => "riscv32imc-unknown-none-elf",
        }
    }

    /// GCC's flags, for the M4F or else the M0.
    pub fn gcc_flags(self) -> &'static [&'static str] {
        match self {
            Self::M4f => &["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"],
            _ => &["-mcpu=cortex-m0"],
        }
    }

    /// Whether it has a floating-point unit.
    pub fn has_fpu(self) -> bool {
        matches!(self, Self::M4f | Self::M33 | Self::M33Softfp)
    }

    /// The name of the flow that suits it.
    pub fn flow(self) -> &'static str {
        if self.has_fpu() { "Flow" } else { "FixedFlow" }
    }

    /// QEMU on an ELF file, as `cargo run` starts it in `examples/qemu`.
    pub fn emulator(self, elf: &Path) -> Command {
        let config = fs::read_to_string(root().join("examples/qemu/.cargo/config.toml")).unwrap();
        let config: toml::Table = config.parse().unwrap();
        let settings = self.target().split('.').fold(&config["target"], |table, key| &table[key]);
        let mut words = settings["runner"].as_str().unwrap().split(' ');
        let mut qemu = Command::new(words.next().unwrap());
        qemu.args(words).arg(elf);
        qemu
    }
}
