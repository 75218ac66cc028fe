//! Least squares on the terms of the inputs.

use nalgebra::SMatrix;

use super::placement::{MAX_TERMS, Setting, terms};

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
