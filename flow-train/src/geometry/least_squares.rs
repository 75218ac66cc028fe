//! Least squares on the terms of the inputs.

use nalgebra::SMatrix;

use super::Frame;
use super::conditional::{MAX_TERMS, Setting, terms};

/// Enough to settle inputs that repeat each other, as a share of the rows.
const RIDGE: f64 = 1e-6;

/// The multiples of the first `count` [`terms`] of `inputs` inputs whose sums come closest to each
/// row's values.
pub(crate) fn regress<const N: usize>(
    inputs: usize,
    count: usize,
    rows: impl Iterator<Item = (Setting, [f64; N])>,
) -> Vec<[f64; N]> {
    let (mut products, mut sums) = ([[0.0; MAX_TERMS]; MAX_TERMS], [[0.0; MAX_TERMS]; N]);
    let mut all = [0.0; MAX_TERMS];
    for (setting, values) in rows {
        terms(1.0, &setting[..inputs], &mut all);
        let factors = all[..count].iter().zip(&mut products).chain(values.iter().zip(&mut sums));
        for (factor, totals) in factors {
            totals[..count].iter_mut().zip(&all).for_each(|(total, term)| *total += factor * term);
        }
    }
    // The constant term is spared, since the values may lie far from zero.
    (1..MAX_TERMS).for_each(|k| products[k][k] += RIDGE * products[0][0]);
    let cholesky = SMatrix::<f64, MAX_TERMS, MAX_TERMS>::from(products).cholesky();
    let solved = cholesky.map_or_else(SMatrix::zeros, |factor| {
        factor.solve(&SMatrix::<f64, MAX_TERMS, N>::from(sums))
    });
    (0..count).map(|k| std::array::from_fn(|value| solved[(k, value)])).collect()
}

/// The values that the `multiples` from [`regress`] give at these inputs.
pub(crate) fn sum_of_terms<const N: usize>(inputs: &[f64], multiples: &[[f64; N]]) -> [f64; N] {
    let mut all = [0.0; MAX_TERMS];
    terms(1.0, inputs, &mut all);
    std::array::from_fn(|k| all.iter().zip(multiples).map(|(term, own)| term * own[k]).sum())
}

/// The Gaussian of `points` given their inputs: the multiples of the first `count` terms that make its
/// mean, and what `spread` makes of the residuals.
pub(crate) fn gaussian_given(
    inputs: usize,
    count: usize,
    points: &[(Setting, [f64; 2])],
    spread: fn(&[[f64; 2]]) -> Frame,
) -> (Vec<[f64; 2]>, Frame) {
    let means = regress(inputs, count, points.iter().copied());
    let residual = |&(setting, [x, y]): &(Setting, [f64; 2])| {
        let mean = sum_of_terms(&setting[..inputs], &means);
        [x - mean[0], y - mean[1]]
    };
    let spread = spread(&points.iter().map(residual).collect::<Vec<_>>());
    (means, spread)
}
