//! How much evidence makes an anomaly.

use flow_nostd::formulas::machine::{MOST_SURPRISE, rate, smooth, surprise};

use crate::alarm::folds::Folds;
use crate::alarm::threshold::level;

/// A log shows the less of what is normal, the fewer independent values its evidence takes. With so
/// few the margin is doubled, and with more it is raised in proportion.
const FEW: f64 = 10.0;
/// A short log is also more like itself than later rows are. The margin gains as much again if the
/// log is this many times as long as the smoothing.
const SHORT: f64 = 15.0;
/// The least margin, in nats and without smoothing. It is what limits a loose level.
const LEAST: f64 = 0.25;
/// The greatest, as a share of what one row can count for.
const GREATEST: f64 = 0.5;

/// The evidence of a fault after each row of the log, when the row was held out.
pub(super) struct Evidence {
    pub values: Vec<f64>,
    /// How many of them are independent.
    pub independent: f64,
    smoothing: u16,
}

impl Evidence {
    pub fn new(held_out: &[f32], usual: f32, smoothing: u16, folds: &Folds) -> Self {
        let values = smoothed(held_out, usual, smoothing);
        Self { independent: folds.independent_rows(&values).max(1.0), values, smoothing }
    }

    /// The evidence that a share `false_alarm` of later rows should pass.
    pub fn margin(&self, false_alarm: f64) -> f64 {
        // One row moves the mean by this much for each nat, and a tail thins by e with each nat.
        let rate = f64::from(rate(self.smoothing));
        let mut scores: Vec<f64> = self.values.iter().map(|value| -value / rate).collect();
        let seen = -level(&mut scores, false_alarm) * rate;
        let length = self.values.len() as f64 / f64::from(self.smoothing);
        let doubt = FEW / self.independent + SHORT / length;
        (seen * (1.0 + doubt)).clamp(LEAST * rate.sqrt(), GREATEST * f64::from(MOST_SURPRISE))
    }
}

/// The evidence after each of the rows with these log-densities.
pub(super) fn smoothed(log_probs: &[f32], usual: f32, smoothing: u16) -> Vec<f64> {
    let (mut mean, rate) = (0.0, rate(smoothing));
    let next = |&log_prob: &f32| {
        mean = smooth(mean, surprise(log_prob, usual, 1.0), rate);
        f64::from(mean)
    };
    log_probs.iter().map(next).collect()
}

/// The mean of these log-densities, in which no outlier counts for more than it would as evidence.
pub(super) fn usual(log_probs: impl ExactSizeIterator<Item = f32> + Clone) -> f32 {
    let best = log_probs.clone().fold(f32::MIN, f32::max);
    let count = log_probs.len() as f64;
    let lag = log_probs.map(|log_prob| f64::from(surprise(log_prob, best, 1.0))).sum::<f64>();
    best - (lag / count) as f32
}
