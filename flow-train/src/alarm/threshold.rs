//! A threshold for rows that come after the log.
//!
//! Neighbouring rows are near copies, so rows held out at random say little about next week. Each
//! contiguous block is scored by a fit to the others instead. That shows by how much a threshold
//! must be lowered to hold on a stretch that the fit has not seen.

use std::ops::Range;
use std::thread;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::TrainError;
use crate::fit::pool::Row;
use crate::simd::threads;

const BLOCKS: usize = 4;
/// The most that a threshold is lowered, in nats. A block that the others say nothing about, such
/// as a state visited once, would otherwise make the alarm deaf.
const MOST_LOWERED: f64 = 3.0;
/// Rounded readings tie, and a chip's own rounding must not tip a whole tie into alarm.
const SLACK: f64 = 0.01;
/// A few hundred parameters have nothing to learn from more rows than this.
const MOST_FITTED: usize = 1 << 17;

/// Something that scores rows in nats, with the unusual ones low.
pub(crate) trait Detector {
    fn scores(&self, rows: &[Row]) -> Vec<f64>;
}

/// The rows of a log in order, and a fair choice of them to fit.
pub(crate) struct Log<'a> {
    pub rows: &'a [Row],
    /// Places among the rows, in random order.
    chosen: Vec<usize>,
}

pub(crate) struct Threshold {
    pub level: f64,
    /// How far that is below the level which flags the share asked for of the log itself.
    pub lowered: f64,
    /// The share of held-out blocks that it flags.
    pub later: f64,
    /// The share that it would flag if it were not lowered.
    pub unlowered: f64,
}

impl<'a> Log<'a> {
    pub fn new(rows: &'a [Row], seed: u64) -> Self {
        let mut chosen: Vec<usize> = (0..rows.len()).collect();
        chosen.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        chosen.truncate(MOST_FITTED);
        Self { rows, chosen }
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
        let (early, late) = thread::scope(|scope| {
            let late = threads::start(scope, || leads(late));
            (leads(early), late.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let mut leads = [early?, late?].concat();
        let lowered = (-level(&mut leads, false_alarm)).clamp(0.0, MOST_LOWERED);
        let share_below = |level: f64| {
            leads.iter().filter(|&&lead| lead < level - SLACK).count() as f64 / leads.len() as f64
        };
        Ok(Threshold {
            level: level(&mut whole.scores(self.rows), false_alarm) - lowered - SLACK,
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
    let (lower, above, _) = scores.select_nth_unstable_by(rank as usize, f64::total_cmp);
    match lower.iter().copied().reduce(f64::max) {
        Some(below) => below + rank.fract() * (*above - below),
        // Below a Gaussian's lowest, the share falls by a factor e with each nat.
        None => *above + rank.ln(),
    }
}
