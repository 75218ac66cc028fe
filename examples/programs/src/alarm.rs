//! Reads a row a line: the model's columns, then its inputs if it has any. Answers `ok` or `ALARM`,
//! as `flow-train score` would, with the log-density. A monitor also names the sensor to blame.

use core::convert::Infallible;

use embedded_io::{Read, Write};
use flow_nostd::{BorrowedFlow, GenericConditionalFlow, LoadError, Monitor, Policy, Verdict};

use crate::model::{COLUMNS, INPUTS, MACHINE, MODEL, Native, PLACES, room};
use crate::{next_byte, refuse, say};

const LONGEST_LINE: usize = 40 * COLUMNS;

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write)) -> Result<(), LoadError> {
    let Err(error) = load_and_watch(port);
    refuse(port, &error);
    Err(error)
}

fn load_and_watch(port: &mut (impl Read + Write)) -> Result<Infallible, LoadError> {
    if let Some(machine) = &MACHINE {
        let mut monitor = machine.monitor::<COLUMNS>().ok_or(LoadError::WrongInputs)?;
        watch(port, |row| monitor.update(row), |sensor| machine.name(sensor))
    }
    let policy = Policy::from_bytes(MODEL)?;
    if INPUTS == 0 {
        let room = &mut room::<PLACES>();
        let flow = BorrowedFlow::<Native>::from_bytes_in(MODEL, room)?;
        let mut monitor = Monitor::new(&flow, policy);
        watch(port, |row| monitor.update(row), |_| None)
    } else {
        // Borrowed where it lies, since a move would double the stack.
        let family = GenericConditionalFlow::<Native, PLACES, INPUTS>::from_bytes(MODEL);
        let mut monitor = Monitor::new(family.as_ref().map_err(|error| *error)?, policy);
        watch(port, |row| monitor.update(row), |_| None)
    }
}

fn watch(
    port: &mut (impl Read + Write),
    mut update: impl FnMut(&[f32]) -> Verdict,
    name: impl Fn(usize) -> Option<&'static str>,
) -> ! {
    say(port, format_args!("ready"));
    loop {
        let row = read_line(port).and_then(|line| parse(&line));
        // A line that cannot be read is a row of missing values.
        let verdict = update(&row.unwrap_or([f32::NAN; COLUMNS]));
        let answer = if verdict.alarm { "ALARM" } else { "ok" };
        let sensor = verdict.sensor.and_then(&name);
        let (space, sensor) = sensor.map_or(("", ""), |sensor| (" ", sensor));
        match verdict.log_prob {
            Some(log_prob) => say(port, format_args!("{answer} {log_prob:?}{space}{sensor}")),
            None if row.is_none() => say(port, format_args!("{answer} unreadable")),
            None if verdict.missing => say(port, format_args!("{answer} missing{space}{sensor}")),
            None if verdict.anomaly => {
                say(port, format_args!("{answer} out-of-range{space}{sensor}"))
            }
            // The first window is not yet full.
            None => say(port, format_args!("{answer} waiting")),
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
