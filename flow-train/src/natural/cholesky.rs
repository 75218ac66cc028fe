//! A small symmetric matrix in `f32`, and its Cholesky factor, on lanes.
//!
//! At 85 parameters nalgebra's factorisation and inverse cost as much as the flow itself.

use fearless_simd::Simd;
use flow_nostd::Real;

use crate::simd::{Block, Lanes, WIDTH, on_lanes};

/// Added to each diagonal entry, as a share of it, to outweigh the rounding of `f32` sums.
const SLACK: f32 = 5e-5;

/// The lower triangle of a matrix, in columns that are padded to whole blocks.
#[derive(Clone, Debug)]
pub(crate) struct LowerTriangle {
    size: usize,
    blocks: Vec<Block>,
}

impl LowerTriangle {
    pub fn zeros(size: usize) -> Self {
        Self { size, blocks: vec![Block::default(); size * size.div_ceil(WIDTH)] }
    }

    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut triangle = Self::zeros(size);
        for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            *triangle.at(row, column) = entry(row, column) as f32;
        }
        triangle
    }

    #[inline(always)]
    fn height(&self) -> usize {
        self.size.div_ceil(WIDTH)
    }

    #[inline(always)]
    pub fn at(&mut self, row: usize, column: usize) -> &mut f32 {
        let block = column * self.height() + row / WIDTH;
        &mut self.blocks[block].0[row % WIDTH]
    }

    /// Factorises this symmetric matrix plus `damping` times the identity, if that is positive.
    pub fn factorise(mut self, damping: f32) -> Option<Cholesky> {
        let height = self.height();
        let mut reciprocals = Vec::with_capacity(self.size);
        on_lanes!(zero => for j in 0..self.size {
            *self.at(j, j) = self.at(j, j).mul_add(1.0 + SLACK, damping);
            let (done, rest) = self.blocks.split_at_mut(j * height);
            let (first, lane) = (j / WIDTH, j % WIDTH);
            let mut scale = zero;
            for block in first..height {
                let mut sum = zero.load(&rest[block]);
                for column in done.chunks_exact(height) {
                    sum = zero.load(&column[block]).mul_add(zero.constant(-column[first].0[lane]), sum);
                }
                if block == first {
                    reciprocals.push(sum.block().0[lane].sqrt().recip());
                    scale = zero.constant(reciprocals[j]);
                    sum = zero.constant(lane as f32).if_below(zero.ranks(), sum, zero);
                }
                rest[block] = (sum * scale).block();
            }
        });
        reciprocals.iter().all(|r| r.is_finite()).then_some(Cholesky { below: self, reciprocals })
    }
}

/// The L of L·Lᵀ.
#[derive(Clone, Debug)]
pub(crate) struct Cholesky {
    /// What lies below the diagonal, with zeros elsewhere.
    below: LowerTriangle,
    /// One over each diagonal entry.
    reciprocals: Vec<f32>,
}

impl Cholesky {
    /// The x for which L·Lᵀ·x is `right`.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut x = vec![Block::default(); self.below.height()];
        for (k, &value) in right.iter().enumerate() {
            x[k / WIDTH].0[k % WIDTH] = value as f32;
        }
        on_lanes!(zero => self.substitute(zero, &mut x));
        x.iter().flat_map(|block| block.0).take(right.len()).map(f64::from).collect()
    }

    /// The force on the unknowns from `first` on that moves them by `push`, while all the others
    /// give way freely. It is zero if there is none.
    pub fn force(&self, first: usize, push: &[f64]) -> Vec<f64> {
        let column = |k: usize| {
            let mut unit = vec![0.0; self.below.size];
            unit[first + k] = 1.0;
            self.solve(&unit)
        };
        let inverse: Vec<_> = (0..push.len()).map(column).collect();
        let compliance =
            LowerTriangle::from_fn(push.len(), |row, column| inverse[column][first + row]);
        compliance.factorise(0.0).map_or_else(|| vec![0.0; push.len()], |factor| factor.solve(push))
    }

    #[inline(always)]
    fn substitute<S: Simd>(&self, zero: Lanes<S>, x: &mut [Block]) {
        let columns = self.below.blocks.chunks_exact(x.len()).zip(&self.reciprocals).enumerate();
        for (j, (column, reciprocal)) in columns.clone() {
            let value = x[j / WIDTH].0[j % WIDTH] * reciprocal;
            for (x, column) in x.iter_mut().zip(column).skip(j / WIDTH) {
                *x = zero.load(column).mul_add(zero.constant(-value), zero.load(x)).block();
            }
        }
        // Each x[j] is now L[j][j] times too large for L·x = right, which the next pass allows for.
        for (j, (column, reciprocal)) in columns.rev() {
            let mut sum = zero;
            for (x, column) in x.iter().zip(column).skip(j / WIDTH) {
                sum = zero.load(column).mul_add(zero.load(x), sum);
            }
            let value = &mut x[j / WIDTH].0[j % WIDTH];
            *value = (*value * reciprocal - sum.sum()) * reciprocal;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_solution_times_the_matrix_is_the_right_side() {
        let mut rng = crate::natural::Rng::seed_from_u64(1);
        for size in [1, 5, 32, 33, 85] {
            let rows: Vec<[f64; 200]> = (0..size).map(|_| rng.random()).collect();
            let entry = |i: usize, j: usize| {
                (0..200).map(|k| (rows[i][k] - 0.5) * (rows[j][k] - 0.5)).sum::<f64>()
            };
            let triangle = LowerTriangle::from_fn(size, entry);
            let right: Vec<f64> = (0..size).map(|_| rng.random()).collect();
            let x = triangle.factorise(0.5).unwrap().solve(&right);
            for i in 0..size {
                let added = (0.5 + f64::from(SLACK) * entry(i, i)) * x[i];
                let product: f64 = (0..size).map(|j| entry(i, j) * x[j]).sum();
                assert!((product + added - right[i]).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn refuses_a_matrix_that_is_not_positive() {
        let mut triangle = LowerTriangle::zeros(2);
        *triangle.at(1, 0) = 3.0;
        assert!(triangle.factorise(1.0).is_none());
    }
}
