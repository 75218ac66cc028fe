//! A threshold for rows that come after the log.
//!
//! Each fold is scored by a fit to the others. That shows by how much a threshold must be lowered to
//! hold on a stretch that the fit has not seen. Made-up faults show what that costs.

use std::f64::consts::TAU;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::folds::{FOLDS, Folds};
use super::regression::Regression;
use crate::error::TrainError;
use crate::order;
use crate::simd::threads;
use crate::source::readings::clean::CleanLog;
use crate::source::readings::{MOST_FITTED, Row};

/// A lowered threshold must still catch this share of the made-up faults that it caught before.
const STILL_CAUGHT: f64 = 2.0 / 3.0;
/// It may always be lowered by the first of these nats, which fitting few rows too closely can call
/// for. The other bounds it where the faults lie so far out that they show nothing.
const LOWERING: [f64; 2] = [1.0, 6.0];
/// So many made-up faults show the share that is caught to within a point.
const FAULTS: usize = 4096;
/// Rounded readings tie, and a chip's own rounding must not tip a whole tie into alarm.
const SLACK: f64 = 0.01;

/// Something that scores rows in nats, with the unusual ones low.
pub(crate) trait Detector {
    fn scores(&self, rows: &[Row]) -> Vec<f64>;
}

/// A log in folds, on which any detector can get its threshold.
pub(crate) struct CrossValidation<'a> {
    pub log: &'a CleanLog<'a>,
    pub folds: Folds,
    pub regression: Regression,
    /// A fair choice of the rows to fit, by their numbers and in random order.
    chosen: Vec<usize>,
    /// Some of them, each moved by one standard deviation in some direction.
    faults: Vec<Row>,
}

pub(crate) struct Threshold {
    pub level: f64,
    /// How far that is below the level which flags the share asked for of the log itself.
    pub lowered: f64,
    /// The share of held-out rows that it flags.
    pub held_out_share: f64,
    /// The effective sample size of the log's scores, from which it was set.
    pub independent_rows: f64,
}

impl<'a> CrossValidation<'a> {
    pub fn new(log: &'a CleanLog<'a>, seed: u64) -> Self {
        let rows = &log.rows;
        let column = |k: usize| rows.iter().map(|row| row.column(k)).collect();
        let steps = [&log.steps[..], &log.input_steps].concat();
        let columns: Vec<Vec<f64>> = (0..steps.len()).map(column).collect();
        let folds = Folds::new(&columns, &steps, &log.file_ends);

        let mut chosen: Vec<usize> = (0..rows.len()).collect();
        chosen.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        chosen.truncate(MOST_FITTED);
        let regression = Regression::of(rows, &log.inputs);
        let [width, height] = regression.deviations();
        let fault = |k: usize| {
            let (sin, cos) = (TAU * k as f64 / FAULTS as f64).sin_cos();
            rows[chosen[k % chosen.len()]].moved([width * cos, height * sin])
        };
        let faults = (0..FAULTS).map(fault).collect();
        Self { log, folds, regression, chosen, faults }
    }

    /// The rows to fit, in random order, but for those of a fold that is `held_out`.
    pub fn training_rows(&self, held_out: Option<usize>) -> Vec<Row> {
        let kept = self.chosen.iter().filter(|&&row| Some(self.folds.fold_of(row)) != held_out);
        kept.map(|&row| self.log.rows[row]).collect()
    }

    /// The threshold for `whole`, which is what `fit` makes of all the rows.
    pub fn threshold<D: Detector>(
        &self,
        whole: &D,
        fit: impl Fn(&[Row]) -> Result<D, TrainError> + Sync,
        false_alarm: f64,
    ) -> Result<Threshold, TrainError> {
        // How far each row of a fold scores above the level that the other folds would set.
        let margins_of = |&fold: &usize| -> Result<Vec<f64>, TrainError> {
            let scores = fit(&self.training_rows(Some(fold)))?.scores(&self.log.rows);
            let [own, mut others] = self.folds.split(scores, fold);
            let level = level(&mut others, false_alarm);
            Ok(own.iter().map(|score| score - level).collect())
        };
        let mut margins = Vec::new();
        for own in threads::map(&Vec::from_iter(0..FOLDS), margins_of) {
            margins.extend(own?);
        }
        let needed = -level(&mut margins, false_alarm);

        let mut scores = whole.scores(&self.log.rows);
        let independent_rows = self.folds.independent_rows(&scores);
        let own_level = level(&mut scores, false_alarm);
        let lowered = needed.clamp(0.0, most_lowering(whole.scores(&self.faults), own_level));
        Ok(Threshold {
            level: own_level - lowered - SLACK,
            lowered,
            held_out_share: share_below(&margins, -lowered - SLACK),
            independent_rows,
        })
    }
}

/// How far `level` may be lowered before the alarm grows deaf to faults with these `scores`.
pub(crate) fn most_lowering(mut scores: Vec<f64>, level: f64) -> f64 {
    scores.retain(|&score| score < level);
    order::sort(&mut scores);
    let last_caught = scores.get((STILL_CAUGHT * scores.len() as f64) as usize);
    let [least, most] = LOWERING;
    last_caught.map_or(most, |score| level - score).clamp(least, most)
}

pub(crate) fn share_below(scores: &[f64], level: f64) -> f64 {
    scores.iter().filter(|&&score| score < level).count() as f64 / scores.len() as f64
}

/// The score that a `share` of fresh rows fall below, if they are like those with these `scores`.
pub(crate) fn level(scores: &mut [f64], share: f64) -> f64 {
    // A fresh row falls below the kth lowest of n with probability k/(n + 1).
    let rank = share * (scores.len() + 1) as f64;
    let above = order::select(scores, rank as usize);
    match scores[..rank as usize].iter().copied().reduce(f64::max) {
        Some(below) => below + rank.fract() * (above - below),
        // Below a Gaussian's lowest, the share falls by a factor e with each nat.
        None => above + rank.ln(),
    }
}
