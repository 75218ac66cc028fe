//! Sums over a batch: the gradient, and the metric that makes it natural.

use fearless_simd::prelude::*;
use flow_nostd::Real;

use super::cholesky::LowerTriangle;
use super::scores::Batch;
use crate::simd::{Block, Math, WIDTH, on_lanes};

impl Batch {
    /// The gradient. Afterwards each score carries the root of its point's weight.
    pub(super) fn fold_weights(&mut self) -> Vec<f64> {
        let stride = self.stride();
        let mut gradient = vec![0.0; self.scores.len() / stride];
        on_lanes!(zero => {
            for weight in &mut self.metric_weights {
                *weight = zero.load(weight).sqrt().block();
            }
            for (total, row) in gradient.iter_mut().zip(self.scores.chunks_mut(stride)) {
                let mut sum = zero;
                for ((score, gradient_weight), root) in row.iter_mut().zip(&self.gradient_weights).zip(&self.metric_weights) {
                    sum = zero.load(score).mul_add(zero.load(gradient_weight), sum);
                    *score = (zero.load(score) * zero.load(root)).block();
                }
                *total = sum.sum().into();
            }
        });
        gradient
    }

    /// stepᵀ·metric·step, once the weights are folded in: about twice the KL divergence moved.
    pub(super) fn squared_length(&self, step: &[f64]) -> f64 {
        on_lanes!(zero => {
            let mut sum = zero;
            for block in 0..self.blocks() {
                let mut change = zero;
                for (row, &step) in self.scores.chunks_exact(self.stride()).zip(step) {
                    change = zero.load(&row[block]).mul_add(zero.precise(step), change);
                }
                sum = change.mul_add(change, sum);
            }
            sum.sum().into()
        })
    }

    /// The metric among the parameters in `rows`, once the weights are folded in.
    pub(super) fn metric(&self, rows: std::ops::Range<usize>) -> LowerTriangle {
        let rows: Vec<&[Block]> =
            rows.map(|k| &self.scores[k * self.stride()..][..self.blocks()]).collect();
        on_lanes!(zero => gram(zero.simd(), &rows))
    }
}

/// The dot product of every pair of rows. A general matrix product would work out both triangles.
#[inline(always)]
fn gram<S: Simd>(simd: S, rows: &[&[Block]]) -> LowerTriangle {
    let count = rows.len();
    let mut products = LowerTriangle::zeros(count);
    for top in (0..count).step_by(4) {
        for left in (0..count.min(top + 4)).step_by(3) {
            let down = [0, 1, 2, 3].map(|k| (top + k).min(count - 1));
            let across = [0, 1, 2].map(|k| (left + k).min(count - 1));
            let sums = tile(simd, down.map(|k| rows[k]), across.map(|k| rows[k]));
            for (i, sums) in down.into_iter().zip(&sums) {
                for (j, sum) in across.into_iter().zip(sums) {
                    *products.at(i.max(j), i.min(j)) = sum.reduce_sum();
                }
            }
        }
    }
    products
}

/// Twelve dot products at once: with their operands, they fill the sixteen registers of AVX2.
#[inline(always)]
fn tile<S: Simd>(
    simd: S,
    [a, b, c, d]: [&[Block]; 4],
    [x, y, z]: [&[Block]; 3],
) -> [[S::f32s; 3]; 4] {
    let mut sums = [[S::f32s::splat(simd, 0.0); 3]; 4];
    for ((((((a, b), c), d), x), y), z) in a.iter().zip(b).zip(c).zip(d).zip(x).zip(y).zip(z) {
        for at in (0..WIDTH).step_by(S::f32s::LEN) {
            let across = [register(simd, x, at), register(simd, y, at), register(simd, z, at)];
            for (sums, block) in sums.iter_mut().zip([a, b, c, d]) {
                let down = register(simd, block, at);
                for k in 0..3 {
                    sums[k] = down.mul_add(across[k], sums[k]);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn register<S: Simd>(simd: S, block: &Block, at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &block.0[at..at + S::f32s::LEN])
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::simd::every_level;

    #[test]
    fn holds_every_dot_product_on_every_level() {
        let mut rng = crate::natural::Rng::seed_from_u64(1);
        let blocks: Vec<Block> = (0..3 * 35).map(|_| Block(rng.random())).collect();
        for (level, count) in every_level().into_iter().flat_map(|level| [(level, 2), (level, 35)])
        {
            let rows: Vec<&[Block]> = blocks.chunks(3).take(count).collect();
            let mut products = on_lanes!(level, zero => gram(zero.simd(), &rows));
            let values = |row: usize| rows[row].iter().flat_map(|block| block.0).map(f64::from);
            for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let expected: f64 = values(i).zip(values(j)).map(|(a, b)| a * b).sum();
                assert!((f64::from(*products.at(i, j)) - expected).abs() < 1e-4);
            }
        }
    }
}
