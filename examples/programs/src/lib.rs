//! The example programs, written once for any board with a serial port.

#![no_std]

pub mod alarm;
pub mod sampler;
pub mod update;

use core::fmt::Arguments;

use embedded_io::{Read, Write};
use flow_nostd::{BorrowedFlow, GenericFlow, LoadError, MAX_LAYERS, Weights};

/// The file that `FLOW_MODEL` named at build time, or else a split ring.
pub const MODEL: &[u8] = include_bytes!(env!("MODEL_PATH"));

/// Room for that model's layers.
const CAPACITY: usize = match MODEL.len() / size_of::<Weights>() {
    layers @ ..MAX_LAYERS => layers,
    _ => MAX_LAYERS,
};

/// The numbers that suit this core: floats if it has an FPU, and otherwise integers.
#[cfg(target_abi = "eabihf")]
type Native = flow_nostd::Float;
#[cfg(not(target_abi = "eabihf"))]
type Native = flow_nostd::Fixed;

/// `Flow` or `FixedFlow`, whichever suits this core.
pub type NativeFlow<const N: usize> = GenericFlow<Native, N>;

/// A small, fast generator. A chip's own is too slow to do more than seed it.
pub type Generator = rand_xoshiro::Xoshiro128PlusPlus;

/// Sends a line. If the port fails there is nobody to tell.
pub fn say(port: &mut impl Write, line: Arguments) {
    let _ = write!(port, "{line}\r\n");
}

/// Runs `program` on the built-in model, or says why that cannot be loaded.
fn with_model<P: Write>(
    port: &mut P,
    program: impl FnOnce(&mut P, &BorrowedFlow<Native>),
) -> Result<(), LoadError> {
    // Loading in place: two copies of 256 layers would not fit in a micro:bit's RAM.
    let mut room = [Default::default(); CAPACITY];
    let flow = BorrowedFlow::from_bytes_in(MODEL, &mut room).inspect_err(|e| refuse(port, e))?;
    program(port, &flow);
    Ok(())
}

fn refuse(port: &mut impl Write, error: &LoadError) {
    say(port, format_args!("error: {error}"));
}

/// Waits for a byte. One that the port garbled reads as 0xff, which is valid nowhere.
fn next_byte(port: &mut impl Read) -> u8 {
    let mut byte = [0];
    port.read_exact(&mut byte).map_or(0xff, |()| byte[0])
}
