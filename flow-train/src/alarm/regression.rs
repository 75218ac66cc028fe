//! A single Gaussian, whose mean is linear in the inputs.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::geometry::{Frame, THINNEST, gaussian_given};
use crate::options::Input;
use crate::source::readings::Row;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Regression {
    /// The mean at the middle of the inputs' ranges, then what each adds at the top of its own.
    mean: Vec<[f32; 2]>,
    /// The deviation of x, the slope of y against x, and the deviation of y about that line.
    spread: [f32; 3],
}

impl Regression {
    pub fn of(rows: &[Row], inputs: &[Input]) -> Self {
        let points: Vec<_> = rows.iter().map(|row| (row.setting(inputs), row.point)).collect();
        let spread =
            |residuals: &[[f64; 2]]| Frame::of_gaussian(residuals.iter().map(|&at| (at, 1.0)));
        let (mean, Frame { matrix: m, .. }) =
            gaussian_given(inputs.len(), 1 + inputs.len(), &points, spread);
        let mean = mean.into_iter().map(|term| term.map(|value| value as f32)).collect();
        // A block may hold all that there is of a column's variation.
        let slope = if m.m11 > 0.0 { m.m21 / m.m11 } else { 0.0 };
        let [width, height] =
            [m.m11, m.m22.max(THINNEST * m.m21.abs())].map(|s| s.max(1e-30) as f32);
        Self { mean, spread: [width, slope as f32, height] }
    }

    /// The standard deviation of each reading about its mean.
    pub fn deviations(&self) -> [f64; 2] {
        let [width, slope, height] = self.spread.map(f64::from);
        [width, height.hypot(slope * width)]
    }

    /// How far the readings move when their [`white`](Self::white) residual moves by this much.
    pub fn displacement(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [width, slope, height] = self.spread.map(f64::from);
        [width * x, slope * width * x + height * y]
    }

    pub fn residual(&self, row: &Row, inputs: &[Input]) -> [f64; 2] {
        let terms = [1.0].into_iter().chain(row.setting(inputs));
        terms.zip(&self.mean).fold(row.point, |[x, y], (term, mean)| {
            [x - term * f64::from(mean[0]), y - term * f64::from(mean[1])]
        })
    }

    /// The mean negative log-likelihood of `rows`, whose readings were rounded to `steps`.
    pub fn nll(mut self, rows: &[Row], inputs: &[Input], steps: [f64; 2]) -> f64 {
        let [width, height] =
            [0, 1].map(|k| self.spread[2 * k].max(steps[k] as f32 / 12f32.sqrt()));
        self.spread = [width, self.spread[1], height];
        let squares = rows.iter().flat_map(|row| self.white(row, inputs)).map(|z| z * z);
        squares.sum::<f64>() / rows.len() as f64 / 2.0
            + (TAU * f64::from(width) * f64::from(height)).ln()
    }

    /// The residual, in units that make it a standard normal.
    pub fn white(&self, row: &Row, inputs: &[Input]) -> [f64; 2] {
        let ([x, y], [width, slope, height]) =
            (self.residual(row, inputs), self.spread.map(f64::from));
        [x / width, (y - slope * x) / height]
    }
}
