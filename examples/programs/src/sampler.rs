//! Prints samples as CSV, as `flow-train sample` does.

use embedded_io::Write;
use flow_nostd::{LoadError, Sample};

use crate::{Generator, say, with_model};

/// Prints a header, then a sample for each of `rows`.
pub fn run(
    port: &mut impl Write,
    mut rng: Generator,
    rows: impl Iterator,
) -> Result<(), LoadError> {
    with_model(port, |port, flow| {
        say(port, format_args!("x,y,log_prob"));
        rows.for_each(|_| print(port, flow.sample(&mut rng)));
    })
}

pub(crate) fn print(port: &mut impl Write, Sample { point, log_prob }: Sample) {
    say(port, format_args!("{:?},{:?},{log_prob:?}", point.x, point.y));
}
