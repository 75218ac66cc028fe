//! The example programs, written once for any board with a serial port.

#![no_std]

pub mod alarm;
mod model;
pub mod sampler;
pub mod update;

use core::fmt::Arguments;

use embedded_io::{Read, Write};
use flow_nostd::LoadError;

pub use crate::model::{MODEL, NativeFlow};

/// A small, fast generator. A chip's own is too slow to do more than seed it.
pub type Generator = rand_xoshiro::Xoshiro128PlusPlus;

/// Sends a line. If the port fails there is nobody to tell.
pub fn say(port: &mut impl Write, line: Arguments) {
    let _ = write!(port, "{line}\r\n");
}

fn refuse(port: &mut impl Write, error: &LoadError) {
    say(port, format_args!("error: {error}"));
}

/// Waits for a byte. One that the port garbled reads as 0xff, which is valid nowhere.
fn next_byte(port: &mut impl Read) -> u8 {
    let mut byte = [0];
    port.read_exact(&mut byte).map_or(0xff, |()| byte[0])
}
