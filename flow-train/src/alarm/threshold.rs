//! A threshold for rows that come after the log.
//!
//! Neighbouring rows are near copies, so rows held out at random say little about next week. Each
//! contiguous block is scored by a fit to the others instead. That shows by how much a threshold
//! must be lowered to hold on a stretch that the fit has not seen. Made-up faults show what that
//! costs.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::regression::Regression;
use crate::error::TrainError;
use crate::options::Input;
use crate::order;
use crate::simd::threads;
use crate::source::readings::{MOST_FITTED, Row};

const BLOCKS: usize = 4;
/// How far a threshold may be lowered to hold on the blocks.
const TO_HOLD: Limit = Limit { nats: 6.0, kept: 0.6 };
/// And how far, if that would still flag [`HOPELESS`] more of them than was asked for. A state that
/// is visited once, or a steady rise, would only make the alarm deaf.
const IN_VAIN: Limit = Limit { nats: 3.0, kept: 0.75 };
const HOPELESS: f64 = 0.1;
/// It may always be lowered by this many nats, which fitting few rows too closely can call for.
const ALWAYS: f64 = 1.0;
/// So many made-up faults show how deaf an alarm is.
const FAULTS: usize = 4096;
/// Rounded readings tie, and a chip's own rounding must not tip a whole tie into alarm.
const SLACK: f64 = 0.01;

struct Limit {
    nats: f64,
    /// The share of the faults that were caught before which must still be.
    kept: f64,
}

/// Something that scores rows in nats, with the unusual ones low.
pub(crate) trait Detector {
    fn scores(&self, rows: &[Row]) -> Vec<f64>;
}

/// The rows of a log in order, and a fair choice of them to fit.
pub(crate) struct Folds<'a> {
    pub rows: &'a [Row],
    /// Places among the rows, in random order.
    chosen: Vec<usize>,
    /// Some of them, each moved by one standard deviation in some direction.
    faults: Vec<Row>,
}

pub(crate) struct Threshold {
    pub level: f64,
    /// How far that is below the level which flags the share asked for of the log itself.
    pub lowered: f64,
    /// The share of held-out blocks that it flags.
    pub later: f64,
    /// The share that it would flag if it were not lowered.
    pub unlowered: f64,
    /// Whether it is as low as the blocks call for.
    pub holds: bool,
}

impl<'a> Folds<'a> {
    pub fn new(rows: &'a [Row], inputs: &[Input], seed: u64) -> Self {
        let mut chosen: Vec<usize> = (0..rows.len()).collect();
        chosen.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        chosen.truncate(MOST_FITTED);
        let [width, height] = Regression::of(rows, inputs).deviations();
        let moved = |(&place, k): (&usize, u32)| {
            let (Row { point: [x, y], inputs }, angle) =
                (rows[place], TAU * f64::from(k) / FAULTS as f64);
            Row { point: [x + width * angle.cos(), y + height * angle.sin()], inputs }
        };
        let faults = chosen.iter().cycle().zip(0..).take(FAULTS).map(moved).collect();
        Self { rows, chosen, faults }
    }

    pub fn blocks(&self) -> [Range<usize>; BLOCKS] {
        let edge = |k: usize| k * self.rows.len() / BLOCKS;
        std::array::from_fn(|k| edge(k)..edge(k + 1))
    }

    /// The rows to fit that are not in `block`, in random order.
    pub fn without(&self, block: &Range<usize>) -> Vec<Row> {
        self.chosen.iter().filter(|k| !block.contains(k)).map(|&k| self.rows[k]).collect()
    }

    /// The threshold for `whole`, which is what `fit` makes of all the rows.
    pub fn threshold<D: Detector>(
        &self,
        whole: &D,
        fit: impl Fn(&[Row]) -> Result<D, TrainError> + Sync,
        false_alarm: f64,
    ) -> Result<Threshold, TrainError> {
        // How far the rows of some blocks score above the level that the other rows would set.
        let leads = |blocks: &[Range<usize>]| {
            let mut leads = Vec::new();
            for block in blocks {
                let mut others = fit(&self.without(block))?.scores(self.rows);
                let own: Vec<f64> = others.drain(block.clone()).collect();
                let level = level(&mut others, false_alarm);
                leads.extend(own.iter().map(|score| score - level));
            }
            Ok::<_, TrainError>(leads)
        };
        let blocks = self.blocks();
        let (early, late) = blocks.split_at(BLOCKS / 2);
        let [early, late] = threads::both([early, late], leads);
        let mut leads = [early?, late?].concat();
        let needed = (-level(&mut leads, false_alarm)).max(0.0);
        let share_below = |level: f64| {
            leads.iter().filter(|&&lead| lead < level - SLACK).count() as f64 / leads.len() as f64
        };
        let own_level = level(&mut whole.scores(self.rows), false_alarm);
        let mut caught = whole.scores(&self.faults);
        caught.retain(|&score| score < own_level);
        order::sort(&mut caught);
        let within = |Limit { nats, kept }| {
            let last = caught.get((kept * caught.len() as f64) as usize);
            needed.min(last.map_or(nats, |score| own_level - score).clamp(ALWAYS, nats))
        };
        let is_hopeless = share_below(-within(TO_HOLD)) > false_alarm + HOPELESS;
        let lowered = within(if is_hopeless { IN_VAIN } else { TO_HOLD });
        Ok(Threshold {
            level: own_level - lowered - SLACK,
            holds: lowered == needed,
            lowered,
            later: share_below(-lowered).max(false_alarm),
            unlowered: share_below(0.0),
        })
    }
}

/// Whether `rows` are too few to show so low a share.
pub(crate) fn is_extrapolated(rows: usize, share: f64) -> bool {
    share * ((rows + 1) as f64) < 1.0
}

/// The score that a `share` of fresh rows fall below, if they are like those with these `scores`.
fn level(scores: &mut [f64], share: f64) -> f64 {
    // A fresh row falls below the kth lowest of n with probability k/(n + 1).
    let rank = share * (scores.len() + 1) as f64;
    let above = order::select(scores, rank as usize);
    match scores[..rank as usize].iter().copied().reduce(f64::max) {
        Some(below) => below + rank.fract() * (above - below),
        // Below a Gaussian's lowest, the share falls by a factor e with each nat.
        None => above + rank.ln(),
    }
}
