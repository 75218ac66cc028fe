//! The example programs, written once for any board with a serial port.

#![no_std]

pub mod alarm;
pub mod sampler;
pub mod update;

use core::fmt::Arguments;

use embedded_io::{Read, Write};
use flow_nostd::{LoadError, MAX_LAYERS, Weights};

/// The file that `FLOW_MODEL` named at build time, or else a split ring.
pub const MODEL: &[u8] = include_bytes!(env!("MODEL_PATH"));

/// Room for that model's layers.
pub const CAPACITY: usize = match MODEL.len() / size_of::<Weights>() {
    layers @ ..MAX_LAYERS => layers,
    _ => MAX_LAYERS,
};

/// The flow that suits this core: floats if it has an FPU, and otherwise integers.
#[cfg(target_abi = "eabihf")]
pub type NativeFlow<const N: usize> = flow_nostd::Flow<N>;
#[cfg(not(target_abi = "eabihf"))]
pub type NativeFlow<const N: usize> = flow_nostd::FixedFlow<N>;

/// A small, fast generator. A chip's own is too slow to do more than seed it.
pub type Generator = rand_xoshiro::Xoshiro128PlusPlus;

/// Sends a line. If the port fails there is nobody to tell.
pub fn say(port: &mut impl Write, line: Arguments) {
    let _ = write!(port, "{line}\r\n");
}

/// Runs `program` on the built-in model, or says why that cannot be loaded.
fn with_model<P: Write>(
    port: &mut P,
    program: impl FnOnce(&mut P, &NativeFlow<CAPACITY>),
) -> Result<(), LoadError> {
    // By reference: moving a flow of 256 layers would take half of a micro:bit's RAM.
    match &NativeFlow::from_bytes(MODEL) {
        Ok(flow) => program(port, flow),
        Err(error) => {
            say(port, format_args!("error: {error}"));
            return Err(*error);
        }
    }
    Ok(())
}

/// Waits for a byte. One that the port garbled reads as 0xff, which is valid nowhere.
fn next_byte(port: &mut impl Read) -> u8 {
    let mut byte = [0];
    port.read_exact(&mut byte).map_or(0xff, |()| byte[0])
}
