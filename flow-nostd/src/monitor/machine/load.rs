//! Checks a monitor's section, and finds its tables. All of it is `const`.

use super::channel::{Channel, Number, layer, pair_length, regime_length};
use super::features::Column;
use super::formulas::rate;
use super::{MAX_COLUMNS, Machine};
use crate::error::{LoadError, attempt};
use crate::file::{self, MAX_INPUTS, Reader, tag};
use crate::math::binary::to_float;
use crate::monitor::Policy;

/// The most regimes in a channel: a byte names one.
pub const MOST_REGIMES: usize = 256;
/// The most layers in a pair flow.
pub const MOST_DEPTH: usize = 8;
/// The range of their c. Within it, the product of their determinants is a normal `f32`.
pub const C_RANGE: [f32; 2] = [-0.9999, 1e4];

impl<'a> Machine<'a> {
    /// The model in a monitor's file. [`update`](Self::update) has an example.
    pub const fn from_bytes(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let contents = attempt!(file::read_any(bytes));
        let Some(section) = contents.section(tag::MONITOR) else {
            return Err(LoadError::NotAMonitor);
        };
        if contents.places() > 0 || contents.inputs > 0 {
            return Err(LoadError::Damaged);
        }
        let mut machine =
            attempt!(Self::from_section(section, contents.header.threshold, Policy::of(&contents)));
        if let Some(names) = contents.section(tag::INPUT_NAMES) {
            machine.names = names;
        }
        Ok(machine)
    }

    /// The same for a `static`. `None` if `from_bytes` would refuse the file.
    pub const fn embed(bytes: &'a [u8]) -> Option<Self> {
        if let Ok(machine) = Self::from_bytes(bytes) { Some(machine) } else { None }
    }

    /// The model with this section, for `flow-train`.
    pub const fn from_section(
        section: &'a [u8],
        threshold: f32,
        policy: Policy<'a>,
    ) -> Result<Self, LoadError> {
        let mut rest = Reader::new(section);
        let window = rest.count(1, u16::MAX as usize) as u16;
        let smooth = rest.count(1, u16::MAX as usize);
        let memory = rest.count(1, u16::MAX as usize);
        let inputs = rest.count(0, MAX_INPUTS);
        let width = rest.count(inputs + 1, inputs + MAX_COLUMNS);
        let columns = rest.floats(width * Column::NUMBERS).0.as_chunks().0;
        let has_changes = rest.count(1, 2) == 2;
        let levels = attempt!(channel(&mut rest, width));
        let changes = if has_changes { attempt!(channel(&mut rest, width)) } else { Channel::NONE };
        attempt!(rest.finish());
        Ok(Self {
            policy,
            threshold,
            window,
            share: 1.0 / to_float(window as i32, 0),
            rate: rate(smooth as u16),
            recent_rate: rate(memory as u16),
            columns,
            sensors: width.saturating_sub(inputs),
            channels: [levels, changes],
            names: &[],
        })
    }
}

#[inline(never)]
const fn channel<'a>(rest: &mut Reader<'a>, width: usize) -> Result<Channel<'a>, LoadError> {
    let mut scales = [0.0; 2];
    rest.fill(&mut scales);
    let [usual, weight] = scales;
    let (given, sources) = (rest.count(0, 2 * width), rest.text());
    let (regimes, owners) = (numbers(rest), rest.text());
    let (depth, pairs) = (rest.count(0, MOST_DEPTH), numbers(rest));
    attempt!(rest.status);

    let features = sources.len();
    if features <= given || features > 2 * width || !are_below(sources, 2 * width) {
        return Err(LoadError::Damaged);
    }
    let (length, pair) = (regime_length(features), pair_length(features, depth));
    let (Some(count @ 1..=MOST_REGIMES), Some(0)) =
        (regimes.len().checked_div(length), regimes.len().checked_rem(length))
    else {
        return Err(LoadError::Damaged);
    };
    if !are_below(owners, count) || owners.len().saturating_mul(pair) != pairs.len() {
        return Err(LoadError::Damaged);
    }
    let mut records = pairs;
    while let Some((record, later)) = records.split_at_checked(pair) {
        if let Some((_, layers)) = record.split_at_checked(pair_length(features, 0)) {
            attempt!(check_layers(layers));
        }
        records = later;
    }
    Ok(Channel { usual, weight, given, sources, regimes, owners, depth, pairs })
}

/// Numbers that follow their count.
const fn numbers<'a>(rest: &mut Reader<'a>) -> &'a [Number] {
    let count = rest.count(0, usize::MAX);
    rest.floats(count).0
}

const fn are_below(mut indices: &[u8], end: usize) -> bool {
    while let [index, later @ ..] = indices {
        if *index as usize >= end {
            return false;
        }
        indices = later;
    }
    true
}

const fn check_layers(mut layers: &[Number]) -> Result<(), LoadError> {
    while let Some((numbers, later)) = layers.split_first_chunk() {
        let c = layer(numbers).c;
        if c <= -1.0 {
            return Err(LoadError::NotInvertible);
        } else if !(C_RANGE[0] <= c && c <= C_RANGE[1]) {
            return Err(LoadError::OutOfRange);
        }
        layers = later;
    }
    Ok(())
}
