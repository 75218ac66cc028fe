//! The simple alarms that a monitor has to beat: limits on each feature, and a single Gaussian.
//!
//! They see the monitor's features, are smoothed as it is, and get their thresholds in the same way.

use flow_nostd::formulas::machine::{smooth, surprise};
use serde::{Deserialize, Serialize};

use super::channels::{Fitted, whole};
use super::margin::{Evidence, usual};
use super::moments::Moments;
use super::parts::ChannelTables;
use super::regime::{Layout, tables};
use super::table::Table;
use crate::alarm::folds::{FOLDS, Folds};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rivals {
    limits: Limits,
    gaussian: ChannelTables,
    /// The usual score of each, and the evidence that makes an anomaly.
    usual: [f32; 2],
    margins: [f32; 2],
}

/// Each feature's mean, and one over its deviation. An input has zero for that.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Limits(Vec<[f32; 2]>);

impl Limits {
    fn of(moments: &Moments, layout: &Layout) -> Self {
        let (mean, covariance) = (moments.mean(), moments.covariance());
        let limit = |k: usize| {
            let scale = covariance[k][k].max(layout.floors[k]).sqrt().recip();
            [mean[k] as f32, if k < layout.given { 0.0 } else { scale as f32 }]
        };
        Self((0..layout.width()).map(limit).collect())
    }

    /// The log-density of the feature that is farthest out, but for a constant.
    fn score(&self, row: impl Iterator<Item = f32>) -> f32 {
        let squares =
            row.zip(&self.0).map(|(value, [mean, scale])| ((value - mean) * scale).powi(2));
        -squares.fold(0.0, f32::max) / 2.0
    }
}

impl Rivals {
    pub(super) fn of(levels: &Fitted, folds: &Folds, smoothing: u16, false_alarm: f64) -> Self {
        let (sample, table) = (&levels.sample, &levels.sample.table);
        let layout = Layout { shared: Vec::new(), ..levels.layout.clone() };
        let start = [whole(sample, &layout)];
        let (regimes, moments) = sample.improve_by_folds(&start, &layout);
        let tried = sample.try_out(regimes, &moments, &layout);

        let others: [_; FOLDS] =
            std::array::from_fn(|fold| Limits::of(&moments.without(0, Some(fold)), &layout));
        let held_out: Vec<f32> = sample
            .folds
            .iter()
            .enumerate()
            .map(|(row, &fold)| others[fold].score(table.row(row)))
            .collect();
        let mut rivals = Self {
            limits: Limits::of(&moments.without(0, None), &layout),
            gaussian: tables(&tried.regimes, &layout),
            usual: [0.0; 2],
            margins: [0.0; 2],
        };
        let own = rivals.scores(table);
        for (k, held_out) in [held_out, tried.held_out].iter().enumerate() {
            rivals.usual[k] = usual(own.iter().map(|scores| scores[k]));
            let evidence = Evidence::new(held_out, rivals.usual[k], smoothing, folds);
            rivals.margins[k] = evidence.margin(false_alarm) as f32;
        }
        rivals
    }

    /// Whether they are for a channel of so many features. A file need not say what makes sense.
    pub fn suit(&self, width: usize) -> bool {
        let gaussian = &self.gaussian;
        gaussian.sources.len() == width
            && usize::from(gaussian.given) < width
            && gaussian.owners.is_empty()
    }

    /// What the limits and the Gaussian make of each row of `levels`.
    pub(super) fn scores(&self, levels: &Table) -> Vec<[f32; 2]> {
        let gaussian = levels.scores(&self.gaussian.view(), None).log_prob;
        (0..levels.len())
            .map(|row| [self.limits.score(levels.row(row)), gaussian.get(row)])
            .collect()
    }

    /// Adds a row's `scores` to each one's `evidence`.
    pub(super) fn weigh(&self, evidence: &mut [f32; 2], scores: [f32; 2], rate: f32) {
        *evidence =
            [0, 1].map(|k| smooth(evidence[k], surprise(scores[k], self.usual[k], 1.0), rate));
    }

    /// Whether that makes an anomaly for each.
    pub(super) fn anomalies(&self, evidence: [f32; 2]) -> [bool; 2] {
        [0, 1].map(|k| evidence[k] > self.margins[k])
    }
}
