//! The real boards, and what stands in for them.

use std::path::Path;
use std::process::Command;

use crate::firmware::Core;
use crate::root;

/// A board that has a folder in `examples`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// That folder.
    pub name: &'static str,
    /// Its core.
    pub core: Core,
    /// The kind of file that it takes, and the cargo command that makes one.
    pub format: &'static str,
    /// QEMU's name for it, if QEMU has it.
    machine: Option<&'static str>,
}

impl Board {
    /// The BBC micro:bit v1.
    pub const MICROBIT: Self =
        Self { name: "microbit", core: Core::M0, format: "hex", machine: Some("microbit") };
    /// The STM32F405.
    pub const STM32: Self =
        Self { name: "stm32f405", core: Core::M4f, format: "hex", machine: Some("netduinoplus2") };
    /// The Raspberry Pi Pico.
    pub const PICO: Self = Self { name: "pico", core: Core::M0, format: "uf2", machine: None };
    /// All of them.
    pub const ALL: [Self; 3] = [Self::MICROBIT, Self::STM32, Self::PICO];

    /// Boots `image`, with the serial port on the emulator's input and output.
    pub fn emulator(self, image: &Path) -> Command {
        if self.machine.is_some() {
            return self.qemu(image, "stdio");
        }
        let mut node = Command::new("node");
        node.arg(root().join("tests/pico/run.js")).arg(image);
        node
    }

    /// Boots `image` in QEMU, with the serial port on the device `serial`.
    pub fn qemu(self, image: &Path, serial: &str) -> Command {
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args(["-M", self.machine.expect("QEMU has this board"), "-accel", "tcg"]);
        qemu.args(["-display", "none", "-monitor", "none", "-serial", serial]);
        qemu.arg("-device").arg(format!("loader,file={}", image.display()));
        qemu
    }
}
