//! Takes a new model over the serial port, and keeps the old one unless the new one is whole.
//!
//! `:` starts a model, its bytes follow in hexadecimal, and `;` ends it. `?` asks for a sample.
//! Neither `:` nor `?` can be part of a model, so a transfer that stops halfway needs no timeout.

use embedded_io::{Read, Write};
use flow_nostd::{BorrowedFlow, LoadError, Place};

use crate::model::{MODEL, Native, load_at_middle, room};
use crate::{Generator, next_byte, refuse, sampler, say};

// The old flow, the new one and its file must all fit in a micro:bit's 16 KiB.
const PLACES: usize = 64;
const SLOPES: usize = 64;
const LONGEST_FILE: usize = 2560;

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write), mut rng: Generator) -> Result<(), LoadError> {
    let room = &mut room();
    let mut flow = load(MODEL, room).inspect_err(|error| refuse(port, error))?;
    say(port, format_args!("ready"));
    let mut transfer = Transfer::default();
    loop {
        let byte = next_byte(port);
        if transfer.open && b";?".contains(&byte) {
            match transfer.finish() {
                Ok(file) => {
                    flow = load(file, room)?;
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

#[inline(never)]
fn load<'a>(
    file: &[u8],
    room: &'a mut [Place; PLACES],
) -> Result<BorrowedFlow<'a, Native>, LoadError> {
    load_at_middle::<PLACES, SLOPES>(file, room)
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

    /// The file, once it has loaded into a room of its own.
    fn finish(&mut self) -> Result<&[u8], LoadError> {
        self.open = false;
        if self.too_long {
            Err(LoadError::TooManyLayers)
        } else {
            load(&self.file, &mut room()).map(|_| &self.file[..])
        }
    }
}
