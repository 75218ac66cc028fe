//! Means and covariances over many features, in `f64`.

/// The lower triangle of a matrix, row by row.
pub(super) type Lower = Vec<Vec<f64>>;

/// The weighted sums of some rows' features and of their products.
#[derive(Clone, Debug)]
pub(super) struct Moments {
    /// What is taken off each feature first. An `f32` holds it exactly.
    pub centre: Vec<f64>,
    /// The sums of the products of 1 and the features, each with each.
    pub sums: Lower,
}

impl Moments {
    pub fn zero(centre: &[f64]) -> Self {
        Self {
            centre: centre.iter().map(|&value| f64::from(value as f32)).collect(),
            sums: (0..=centre.len()).map(|row| vec![0.0; row + 1]).collect(),
        }
    }

    /// The moments of all the `parts`, which share their centre.
    pub fn total<'a>(centre: &[f64], parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut total = Self::zero(centre);
        parts.for_each(|part| add_scaled(&mut total.sums, &part.sums, 1.0));
        total
    }

    pub fn weight(&self) -> f64 {
        self.sums[0][0]
    }

    pub fn mean(&self) -> Vec<f64> {
        let rows = self.sums[1..].iter().zip(&self.centre);
        rows.map(|(row, centre)| centre + row[0] / self.weight()).collect()
    }

    pub fn covariance(&self) -> Lower {
        let share = self.weight().recip();
        let shifts: Vec<f64> = self.sums[1..].iter().map(|row| row[0] * share).collect();
        let centred = |(row, own): (&Vec<f64>, &f64)| {
            row[1..].iter().zip(&shifts).map(|(sum, other)| sum * share - own * other).collect()
        };
        self.sums[1..].iter().zip(&shifts).map(centred).collect()
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn add_scaled(total: &mut Lower, part: &Lower, scale: f64) {
    for (total, part) in total.iter_mut().zip(part) {
        total.iter_mut().zip(part).for_each(|(total, part)| *total += scale * part);
    }
}

/// An entry of the symmetric matrix with this lower triangle.
pub(super) fn entry(matrix: &Lower, i: usize, j: usize) -> f64 {
    matrix[i.max(j)][i.min(j)]
}

/// The inverse of the Cholesky factor of a covariance.
///
/// Each row gives a feature's residual from those before it, in units of its own deviation. No
/// residual's variance is taken to be under its floor.
pub(super) fn whitening(covariance: &Lower, floors: &[f64]) -> Lower {
    let mut rows: Lower = Vec::with_capacity(covariance.len());
    for (i, own) in covariance.iter().enumerate() {
        let (mut row, mut variance) = (vec![0.0; i + 1], own[i]);
        row[i] = 1.0;
        for earlier in &rows {
            let shared = dot(earlier, own);
            variance -= shared * shared;
            row.iter_mut().zip(earlier).for_each(|(weight, other)| *weight -= shared * other);
        }
        let scale = variance.max(floors[i]).sqrt().recip();
        row.iter_mut().for_each(|weight| *weight *= scale);
        rows.push(row);
    }
    rows
}

/// The inverse of a covariance, in full.
pub(super) fn precision(covariance: &Lower) -> Vec<Vec<f64>> {
    let width = covariance.len();
    let mut inverse = vec![vec![0.0; width]; width];
    for row in whitening(covariance, &vec![f64::MIN_POSITIVE; width]) {
        for (sums, own) in inverse.iter_mut().zip(&row) {
            sums.iter_mut().zip(&row).for_each(|(sum, other)| *sum += own * other);
        }
    }
    inverse
}

/// The variance of a sum of the features with these `weights`.
pub(super) fn variance_along(covariance: &Lower, weights: &[f64]) -> f64 {
    let part =
        |(k, row): (usize, &Vec<f64>)| weights[k] * (2.0 * dot(row, weights) - row[k] * weights[k]);
    covariance.iter().enumerate().map(part).sum()
}
