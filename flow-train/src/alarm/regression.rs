//! A single Gaussian, whose mean is linear in the inputs.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use crate::fit::pool::Row;
use crate::geometry::{Frame, THINNEST};
use crate::options::Input;

const TERMS: usize = 1 + Input::MOST;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Regression {
    /// The mean at the middle of the inputs' ranges, then what each adds at the top of its own.
    mean: Vec<[f32; 2]>,
    /// The deviation of x, the slope of y against x, and the deviation of y about that line.
    spread: [f32; 3],
}

impl Regression {
    pub fn of(rows: &[Row], inputs: &[Input]) -> Self {
        // The ridge keeps inputs that repeat each other, and those that are not there, solvable.
        let mut gram = SMatrix::<f64, TERMS, TERMS>::identity() * 1e-9;
        gram.m11 = 0.0;
        let mut moments = SMatrix::<f64, TERMS, 2>::zeros();
        for row in rows {
            let terms = terms(row, inputs);
            gram += terms * terms.transpose();
            moments += terms * SVector::from(row.point).transpose();
        }
        let solved = gram.cholesky().map_or_else(SMatrix::zeros, |gram| gram.solve(&moments));
        let mean =
            (0..=inputs.len()).map(|k| [0, 1].map(|axis| solved[(k, axis)] as f32)).collect();
        let centred = Self { mean, spread: [1.0, 0.0, 1.0] };
        let residuals = rows.iter().map(|row| (centred.residual(row, inputs), 1.0));
        let Frame { matrix: m, .. } = Frame::of_gaussian(residuals);
        // A block may hold all that there is of a column's variation.
        let slope = if m.m11 > 0.0 { m.m21 / m.m11 } else { 0.0 };
        let [width, height] =
            [m.m11, m.m22.max(THINNEST * m.m21.abs())].map(|s| s.max(1e-30) as f32);
        Self { spread: [width, slope as f32, height], ..centred }
    }

    /// The standard deviation of each reading about its mean.
    pub fn deviations(&self) -> [f64; 2] {
        let [width, slope, height] = self.spread.map(f64::from);
        [width, height.hypot(slope * width)]
    }

    pub fn residual(&self, row: &Row, inputs: &[Input]) -> [f64; 2] {
        let terms = terms(row, inputs);
        let mean = |axis: usize| {
            self.mean.iter().zip(&terms).map(|(own, term)| f64::from(own[axis]) * term).sum::<f64>()
        };
        [0, 1].map(|axis| row.point[axis] - mean(axis))
    }

    /// The residual, in units that make it a standard normal.
    pub fn white(&self, row: &Row, inputs: &[Input]) -> [f64; 2] {
        let ([x, y], [width, slope, height]) =
            (self.residual(row, inputs), self.spread.map(f64::from));
        [x / width, (y - slope * x) / height]
    }
}

fn terms(row: &Row, inputs: &[Input]) -> SVector<f64, TERMS> {
    SVector::from_fn(|k, _| match k.checked_sub(1) {
        None => 1.0,
        Some(k) => inputs.get(k).map_or(0.0, |input| input.scaled(row.inputs[k])),
    })
}
