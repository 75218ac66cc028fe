//! Reads a row a line: a pair of readings, then the model's inputs if it has any. Answers `ok` or
//! `ALARM`, as `flow-train score` would, with the log-density.

use core::convert::Infallible;

use embedded_io::{Read, Write};
use flow_nostd::{BorrowedFlow, GenericConditionalFlow, LoadError, Monitor, Policy, Scorer};

use crate::model::{INPUTS, MODEL, Native, PLACES, room};
use crate::{next_byte, refuse, say};

const COLUMNS: usize = 2 + INPUTS;
const LONGEST_LINE: usize = 40 * COLUMNS;

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write)) -> Result<(), LoadError> {
    let Err(error) = load_and_watch(port);
    refuse(port, &error);
    Err(error)
}

fn load_and_watch(port: &mut (impl Read + Write)) -> Result<Infallible, LoadError> {
    let policy = Policy::from_bytes(MODEL)?;
    if INPUTS == 0 {
        let room = &mut room::<PLACES>();
        let flow = BorrowedFlow::<Native>::from_bytes_in(MODEL, room)?;
        watch(port, Monitor::new(&flow, policy))
    } else {
        // Borrowed where it lies, since a move would double the stack.
        let family = GenericConditionalFlow::<Native, PLACES, INPUTS>::from_bytes(MODEL);
        watch(port, Monitor::new(family.as_ref().map_err(|error| *error)?, policy))
    }
}

fn watch(port: &mut (impl Read + Write), mut monitor: Monitor<impl Scorer>) -> ! {
    say(port, format_args!("ready"));
    loop {
        let row = read_line(port).and_then(|line| parse(&line));
        // A line that cannot be read is a row of missing values.
        let verdict = monitor.update(&row.unwrap_or([f32::NAN; COLUMNS]));
        let answer = if verdict.alarm { "ALARM" } else { "ok" };
        match verdict.log_prob {
            Some(log_prob) => say(port, format_args!("{answer} {log_prob:?}")),
            None if row.is_none() => say(port, format_args!("{answer} unreadable")),
            None if verdict.missing => say(port, format_args!("{answer} missing")),
            None => say(port, format_args!("{answer} out-of-range")),
        }
    }
}

/// The next line that is not empty, or `None` if it is too long.
fn read_line(port: &mut impl Read) -> Option<heapless::Vec<u8, LONGEST_LINE>> {
    let (mut line, mut fits) = (heapless::Vec::new(), true);
    loop {
        match next_byte(port) {
            b'\r' | b'\n' if line.is_empty() => {}
            b'\r' | b'\n' => return fits.then_some(line),
            byte => fits &= line.push(byte).is_ok(),
        }
    }
}

fn parse(line: &[u8]) -> Option<[f32; COLUMNS]> {
    let (mut fields, mut row) = (str::from_utf8(line).ok()?.split(','), [0.0; COLUMNS]);
    for number in &mut row {
        *number = fields.next()?.trim().parse().ok()?;
    }
    fields.next().is_none().then_some(row)
}
