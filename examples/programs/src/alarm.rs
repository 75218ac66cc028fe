//! Reads a pair of readings a line, and answers `ok` or `ALARM` with the log-density.

use embedded_io::{Read, Write};
use flow_nostd::{LoadError, Vector2};

use crate::{next_byte, say, with_model};

const LONGEST_LINE: usize = 80;

/// Returns only if the built-in model is bad.
pub fn run(port: &mut (impl Read + Write)) -> Result<(), LoadError> {
    with_model(port, |port, flow| {
        say(port, format_args!("ready"));
        loop {
            match read_line(port).and_then(|line| parse(&line)) {
                Some(pair) => {
                    let verdict = if flow.is_anomaly(pair) { "ALARM" } else { "ok" };
                    say(port, format_args!("{verdict} {:?}", flow.log_prob(pair)));
                }
                // A sensor that sends nonsense is as odd as one that is out of range.
                None => say(port, format_args!("ALARM unreadable")),
            }
        }
    })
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

fn parse(line: &[u8]) -> Option<Vector2<f32>> {
    let (x, y) = str::from_utf8(line).ok()?.split_once(',')?;
    Some(Vector2::new(x.trim().parse().ok()?, y.trim().parse().ok()?))
}
