//! Whether a log drifts too much for any threshold, and which columns do.

use super::regression::Regression;
use super::threshold::{Folds, Threshold};
use crate::options::Input;
use crate::order;
use crate::source::readings::Row;
use crate::source::readings::clean::reach;

/// A log drifts if held-out blocks raise the odds of a false alarm by this factor, and the threshold
/// cannot be lowered enough to make up for it.
const WORSE: f64 = 5.0;
/// Past this factor it drifts anyway: later rows may well move further than the blocks did.
const FAR_WORSE: f64 = 12.0;
/// Independent rows exceed this Kolmogorov–Smirnov statistic about once in 300,000 times.
const BY_CHANCE: f64 = 2.6;
/// Fitting the other blocks too closely cannot explain more false alarms than this.
const MANY: f64 = 100.0;
/// Columns that move at least this share as much as the worst one are named with it.
const NEARLY: f64 = 0.7;

pub(crate) struct Drift {
    /// The readings are columns 0 and 1, and the inputs follow.
    pub columns: Vec<usize>,
    /// The share of held-out blocks that lie beyond the range of the other blocks' inputs.
    pub beyond: f64,
}

impl Drift {
    pub fn of(folds: &Folds, inputs: &[Input], threshold: &Threshold, false_alarm: f64) -> Self {
        let count = folds.rows.len() as f64;
        let odds = |share: f64| share / (1.0 - share);
        let beyond: Vec<f64> =
            (0..inputs.len()).map(|k| rows_beyond(folds, k) as f64 / count).collect();
        let leaves_range =
            |&k: &usize| odds(beyond[k]) > WORSE * odds(false_alarm) && beyond[k] * count > 3.0;

        let mut columns = Vec::new();
        let factor = if threshold.holds { FAR_WORSE } else { WORSE };
        if odds(threshold.unlowered) > factor * odds(false_alarm) {
            // What the inputs explain is no drift.
            let regression = Regression::of(&folds.without(&(0..0)), inputs);
            let shifts = [0, 1].map(|k| shift(folds, |row| regression.residual(row, inputs)[k]));
            let across = shift(folds, |row| regression.white(row, inputs)[1]);
            let worst = shifts[0].max(shifts[1]);
            if across > BY_CHANCE && NEARLY * across > 2.0 * worst {
                // Neither moves much, but how they go together does.
                columns = vec![0, 1];
            } else if worst > BY_CHANCE || (threshold.unlowered - false_alarm) * count > MANY {
                columns.extend((0..2).filter(|&k| shifts[k] >= NEARLY * worst));
            }
        }
        columns.extend((0..inputs.len()).filter(leaves_range).map(|k| 2 + k));
        Self { columns, beyond: beyond.into_iter().fold(0.0, f64::max) }
    }
}

fn rows_beyond(folds: &Folds, input: usize) -> usize {
    let beyond = |block: std::ops::Range<usize>| {
        let others = folds.rows[..block.start].iter().chain(&folds.rows[block.end..]);
        let [low, high] = reach(others.map(|row| row.inputs[input]));
        folds.rows[block].iter().filter(|row| !(low..=high).contains(&row.inputs[input])).count()
    };
    folds.blocks().into_iter().map(beyond).sum()
}

/// The greatest Kolmogorov–Smirnov statistic between a block's values and those of the others.
fn shift(folds: &Folds, value: impl Fn(&Row) -> f64) -> f64 {
    let mut values: Vec<(f64, usize)> = folds.rows.iter().map(value).zip(0..).collect();
    order::sort_by_key(&mut values, |&(value, _)| value);
    let statistic = |block: std::ops::Range<usize>| {
        let [own, others] = [block.len(), values.len() - block.len()].map(|count| count as f64);
        let (mut lead, mut greatest) = (0.0, 0.0f64);
        for ties in values.chunk_by(|a, b| a.0 == b.0) {
            let step = |(_, k): &(f64, usize)| {
                if block.contains(k) { own.recip() } else { -others.recip() }
            };
            lead += ties.iter().map(step).sum::<f64>();
            greatest = greatest.max(lead.abs());
        }
        greatest * (own * others / (own + others)).sqrt()
    };
    folds.blocks().into_iter().map(statistic).fold(0.0, f64::max)
}
