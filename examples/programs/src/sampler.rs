//! Prints samples as CSV, as `flow-train sample` does.

use embedded_io::Write;
use flow_nostd::{LoadError, Sample};

use crate::model::{INPUTS, MODEL, PLACES, load_at_middle, room};
use crate::{Generator, refuse, say};

/// Prints a header, then a sample for each of `rows`.
pub fn run(
    port: &mut impl Write,
    mut rng: Generator,
    rows: impl Iterator,
) -> Result<(), LoadError> {
    let room = &mut room();
    // Even a model of no places needs the code for its inputs.
    let flow = load_at_middle::<PLACES, { (PLACES + 1) * INPUTS }>(MODEL, room);
    let flow = flow.inspect_err(|error| refuse(port, error))?;
    if INPUTS != 0 {
        say(port, format_args!("# each input is in the middle of its range"));
    }
    say(port, format_args!("x,y,log_prob"));
    rows.for_each(|_| print(port, flow.sample(&mut rng)));
    Ok(())
}

pub(crate) fn print(port: &mut impl Write, Sample { point, log_prob }: Sample) {
    say(port, format_args!("{:?},{:?},{log_prob:?}", point.x, point.y));
}
