//! The simple alarms that a flow has to beat: limits on each reading, and a single Gaussian.
//!
//! They are fitted to the flow's rows, and get their thresholds in the same way.

use serde::{Deserialize, Serialize};

use super::regression::Regression;
use super::threshold::{CrossValidation, Detector};
use crate::error::TrainError;
use crate::options::Input;
use crate::order;
use crate::source::readings::Row;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Baselines {
    /// The least and the greatest usual value of each reading.
    pub limits: [[f32; 2]; 2],
    gaussian: Regression,
    /// Rows further than this from the Gaussian's mean, in its standard units, are anomalies.
    radius: f32,
}

impl Baselines {
    pub fn of(validation: &CrossValidation, false_alarm: f64) -> Result<Self, TrainError> {
        let (steps, inputs) = (validation.log.steps, &validation.log.inputs);
        let all = validation.training_rows(None);
        let fit_limits = |rows: &[Row]| Ok(Limits::of(rows, steps, false_alarm));
        let fit_gaussian = |rows: &[Row]| Ok(Gaussian(Regression::of(rows, inputs), inputs));
        let (limits, gaussian) = (fit_limits(&all)?, fit_gaussian(&all)?);
        let radius = |level: f64| (-2.0 * level).sqrt();
        let reach = radius(validation.threshold(&limits, fit_limits, false_alarm)?.level);
        Ok(Self {
            limits: limits
                .0
                .map(|[middle, unit]| [-reach, reach].map(|z| (middle + z * unit) as f32)),
            radius: radius(validation.threshold(&gaussian, fit_gaussian, false_alarm)?.level)
                as f32,
            gaussian: gaussian.0,
        })
    }

    /// Whether the row is an anomaly to the limits, and to the Gaussian.
    pub fn judge(&self, row: &Row, inputs: &[Input]) -> [bool; 2] {
        let is_within =
            |k: usize| (self.limits[k][0]..=self.limits[k][1]).contains(&(row.point[k] as f32));
        let [x, y] = self.gaussian.white(row, inputs);
        [!(0..2).all(is_within), x.hypot(y) > self.radius.into()]
    }
}

/// The middle of each reading's usual range, and the deviation of a Gaussian with that range.
struct Limits([[f64; 2]; 2]);

impl Limits {
    fn of(rows: &[Row], steps: [f64; 2], false_alarm: f64) -> Self {
        let tail = (false_alarm / 4.0 * rows.len() as f64) as usize;
        let deviations = (-2.0 * false_alarm.ln()).sqrt();
        Self([0, 1].map(|k| {
            let mut values: Vec<f64> = rows.iter().map(|row| row.point[k]).collect();
            let [low, high] =
                [tail, rows.len() - 1 - tail].map(|rank| order::select(&mut values, rank));
            [low.midpoint(high), (high - low + steps[k]) / 2.0 / deviations]
        }))
    }
}

impl Detector for Limits {
    fn scores(&self, rows: &[Row]) -> Vec<f64> {
        let score = |row: &Row| {
            let [x, y] = [0, 1].map(|k| (row.point[k] - self.0[k][0]) / self.0[k][1]);
            -f64::max(x * x, y * y) / 2.0
        };
        rows.iter().map(score).collect()
    }
}

struct Gaussian<'a>(Regression, &'a [Input]);

impl Detector for Gaussian<'_> {
    fn scores(&self, rows: &[Row]) -> Vec<f64> {
        rows.iter()
            .map(|row| self.0.white(row, self.1))
            .map(|[x, y]| -(x * x + y * y) / 2.0)
            .collect()
    }
}
