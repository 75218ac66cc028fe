//! Takes a new model over the serial port, and keeps the old one unless the new one is whole.
//!
//! `:` starts a model, its bytes follow in hexadecimal, and `;` ends it. `?` asks for a sample.
//! Neither `:` nor `?` can be part of a model, so a transfer that stops halfway needs no timeout.

use embedded_io::{Read, Write};
use flow_nostd::LoadError;

use crate::{Generator, MODEL, NativeFlow, next_byte, refuse, sampler, say};

/// The old flow and the new must both fit in a micro:bit's 16 KiB.
const CAPACITY: usize = 64;
const LONGEST_FILE: usize = 2048;

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write), mut rng: Generator) -> Result<(), LoadError> {
    let mut flow = NativeFlow::<CAPACITY>::from_bytes(MODEL).inspect_err(|e| refuse(port, e))?;
    say(port, format_args!("ready"));
    let mut transfer = Transfer::default();
    loop {
        let byte = next_byte(port);
        if transfer.open && b";?".contains(&byte) {
            match transfer.finish() {
                Ok(new) => {
                    flow = new;
                    say(port, format_args!("loaded"));
                }
                Err(error) => say(port, format_args!("kept the old model: {error}")),
            }
        }
        match byte {
            b':' => transfer.restart(),
            b'?' => sampler::print(port, flow.sample(&mut rng)),
            _ => transfer.receive(byte),
        }
    }
}

#[derive(Default)]
struct Transfer {
    open: bool,
    file: heapless::Vec<u8, LONGEST_FILE>,
    high_digit: Option<u8>,
    too_long: bool,
}

impl Transfer {
    /// Quick and silent, since the next byte is already on its way.
    fn restart(&mut self) {
        self.file.clear();
        (self.open, self.high_digit, self.too_long) = (true, None, false);
    }

    /// Skips all but hexadecimal digits: the file's checksum catches any that were lost.
    fn receive(&mut self, character: u8) {
        let Some(digit) = char::from(character).to_digit(16) else { return };
        match self.high_digit.take() {
            Some(high) => self.too_long |= self.file.push((high << 4) | digit as u8).is_err(),
            None => self.high_digit = Some(digit as u8),
        }
    }

    fn finish(&mut self) -> Result<NativeFlow<CAPACITY>, LoadError> {
        self.open = false;
        if self.too_long {
            Err(LoadError::TooManyLayers)
        } else {
            NativeFlow::from_bytes(&self.file)
        }
    }
}
