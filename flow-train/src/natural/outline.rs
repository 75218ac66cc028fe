//! Least squares on the terms of the inputs.

use super::cholesky::Triangle;
use super::strata::Draw;
use crate::geometry::{Frame, MAX_TERMS, Placement, Setting, term_count, terms};

/// Enough to settle inputs that repeat each other, as a share of the rows.
const RIDGE: f32 = 1e-5;

/// The Gaussian that is about like `draws` at each setting of the inputs. The draws are in standard
/// units, so with no inputs it is the standard normal.
pub(crate) fn outline(draws: &[Draw], inputs: usize) -> Placement {
    let mut outline = Placement::identity(inputs);
    if inputs > 0 {
        let means = regress(inputs, draws.iter().map(|draw| (draw.inputs, draw.point)));
        outline
            .coefficients
            .iter_mut()
            .zip(means)
            .for_each(|(all, mean)| all[3..].copy_from_slice(&mean));
        let residuals: Vec<_> =
            draws.iter().map(|draw| outline.at(&draw.inputs).inverse().apply(draw.point)).collect();
        outline.coefficients[0][..3].copy_from_slice(&Frame::of_bulk(&residuals).parameters()[..3]);
    }
    outline
}

/// The coefficients of the quadratics in `inputs` inputs that come closest to each row's values.
pub(super) fn regress<const N: usize>(
    inputs: usize,
    rows: impl Iterator<Item = (Setting, [f64; N])>,
) -> Vec<[f64; N]> {
    let count = term_count(inputs);
    let (mut products, mut sums) = ([[0.0; MAX_TERMS]; MAX_TERMS], [[0.0; MAX_TERMS]; N]);
    let mut all = [0.0; MAX_TERMS];
    for (setting, values) in rows {
        terms(1.0, &setting[..inputs], &mut all);
        let factors = all[..count].iter().zip(&mut products).chain(values.iter().zip(&mut sums));
        for (factor, totals) in factors {
            totals[..count].iter_mut().zip(all).for_each(|(total, term)| *total += factor * term);
        }
    }
    let rows = products[0][0].max(1.0);
    let solved = Triangle::from_fn(count, |i, j| products[i][j] / rows)
        .factorise(RIDGE)
        .map(|cholesky| sums.map(|sums| cholesky.solve(&sums.map(|sum| sum / rows)[..count])));
    (0..count)
        .map(|k| solved.as_ref().map_or([0.0; N], |all| all.each_ref().map(|c| c[k])))
        .collect()
}
