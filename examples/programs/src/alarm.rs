//! Reads a pair of readings a line, then the model's inputs if it has any, and answers `ok` or
//! `ALARM` with the log-density.

use embedded_io::{Read, Write};
use flow_nostd::{Alarm, BorrowedFlow, GenericConditionalFlow, LoadError, Vector2};

use crate::model::{INPUTS, MODEL, Native, PLACES, room};
use crate::{next_byte, refuse, say};

const LONGEST_LINE: usize = 40 * (2 + INPUTS);

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write)) -> Result<(), LoadError> {
    if INPUTS == 0 {
        let room = &mut room::<PLACES>();
        let flow = BorrowedFlow::<Native>::from_bytes_in(MODEL, room);
        let flow = flow.inspect_err(|error| refuse(port, error))?;
        watch(port, flow.alarm(), |pair, _| Some((flow.is_anomaly(pair), flow.log_prob(pair))))
    } else {
        let family = GenericConditionalFlow::<Native, PLACES, INPUTS>::from_bytes(MODEL);
        let family = family.as_ref().inspect_err(|error| refuse(port, error)).map_err(|e| *e)?;
        watch(port, family.alarm(), |pair, inputs| {
            family.given(inputs).map(|flow| (flow.is_anomaly(pair), flow.log_prob(pair)))
        })
    }
}

/// `judge` tells whether a pair is an anomaly, and its log-density, if the inputs are in range.
fn watch(
    port: &mut (impl Read + Write),
    mut alarm: Alarm,
    judge: impl Fn(Vector2<f32>, [f32; INPUTS]) -> Option<(bool, f32)>,
) -> ! {
    say(port, format_args!("ready"));
    let mut verdict = |is_anomaly| if alarm.update(is_anomaly) { "ALARM" } else { "ok" };
    loop {
        let readings = read_line(port).and_then(|line| parse(&line));
        match readings.map(|(pair, inputs)| judge(pair, inputs)) {
            Some(Some((is_anomaly, log_prob))) => {
                say(port, format_args!("{} {log_prob:?}", verdict(is_anomaly)));
            }
            Some(None) => say(port, format_args!("{} out-of-range", verdict(true))),
            // Nonsense counts as an anomaly, and is never `ok`, whatever the persistence.
            None => {
                verdict(true);
                say(port, format_args!("ALARM unreadable"));
            }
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

fn parse(line: &[u8]) -> Option<(Vector2<f32>, [f32; INPUTS])> {
    let mut fields = str::from_utf8(line).ok()?.split(',');
    let (mut pair, mut inputs) = ([0.0; 2], [0.0; INPUTS]);
    for number in pair.iter_mut().chain(&mut inputs) {
        *number = fields.next()?.trim().parse().ok()?;
    }
    fields.next().is_none().then_some((pair.into(), inputs))
}
