//! The least firmware that runs an embedded monitor. Its whole image is the published flash size.

#![no_std]
#![no_main]

use core::hint::black_box;

use programs::{COLUMNS, MACHINE};

#[qemu::entry]
fn main() -> ! {
    let Some(mut monitor) = MACHINE.as_ref().and_then(|machine| machine.monitor::<COLUMNS>())
    else {
        qemu::exit(1)
    };
    while !black_box(monitor.update(&black_box([0.0; COLUMNS]))).alarm {}
    qemu::exit(0)
}
