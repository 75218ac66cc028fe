//! Prints the bits of every operation's results, for the tests to hold against the host's.

#![no_std]
#![no_main]

mod operations;

use flow_nostd::{Fixed, Float, Machine};

#[qemu::entry]
fn main() -> ! {
    qemu::with_model_file(|model| {
        let print = |line: core::fmt::Arguments| qemu::println!("{line}");
        if let Ok(machine) = Machine::from_bytes(model) {
            return operations::transcribe_machine(&machine, print);
        }
        operations::transcribe::<Float>(model, print);
        operations::transcribe::<Fixed>(model, print);
    })
}
