//! Rows of features, laid out for lanes, and the three kernels that run over them.

use fearless_simd::Simd;
use flow_nostd::Real;
use flow_nostd::formulas::machine::{self, Channel, Residuals, Scored, regime_length};

use super::moments::Moments;
use crate::simd::{Block, Lanes, WIDTH, on_lanes};

/// Sums over so many blocks keep their digits in `f32`, and the blocks stay in the cache.
const TILE: usize = 16;
/// A weight below this adds nothing to a sum.
const NEGLIGIBLE: f32 = 1e-6;

impl<S: Simd> machine::Feature<Lanes<S>> for Block {
    #[inline(always)]
    fn load(&self, like: Lanes<S>) -> Lanes<S> {
        like.load(self)
    }
}

/// A number for each row of a [`Table`], and zero for the rest of its last block.
#[derive(Clone, Debug, Default)]
pub(super) struct PerRow(pub Vec<Block>);

impl PerRow {
    pub fn zeros(rows: usize) -> Self {
        Self(vec![Block::default(); rows.div_ceil(WIDTH)])
    }

    /// 1 for each row that is a member, and 0 for the others.
    pub fn mask(rows: usize, is_member: impl Fn(usize) -> bool) -> Self {
        let mut mask = Self::zeros(rows);
        for row in 0..rows {
            mask.0[row / WIDTH].0[row % WIDTH] = f32::from(is_member(row));
        }
        mask
    }

    pub fn get(&self, row: usize) -> f32 {
        self.0[row / WIDTH].0[row % WIDTH]
    }

    pub fn times(&self, other: &Self) -> Self {
        let product = |(a, b): (&Block, &Block)| Block(std::array::from_fn(|k| a.0[k] * b.0[k]));
        Self(self.0.iter().zip(&other.0).map(product).collect())
    }
}

/// For each [`WIDTH`] rows, a block of each feature.
#[derive(Clone, Debug)]
pub(super) struct Table {
    width: usize,
    rows: usize,
    blocks: Vec<Block>,
}

impl Table {
    pub fn new(width: usize) -> Self {
        Self { width, rows: 0, blocks: Vec::new() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn clear(&mut self) {
        self.rows = 0;
        self.blocks.clear();
    }

    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = f32>) {
        let lane = self.rows % WIDTH;
        if lane == 0 {
            self.blocks.resize(self.blocks.len() + self.width, Block::default());
        }
        let start = self.blocks.len() - self.width;
        for (block, value) in self.blocks[start..].iter_mut().zip(row) {
            block.0[lane] = value;
        }
        self.rows += 1;
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.blocks[row / WIDTH * self.width..][..self.width].iter().map(move |b| b.0[row % WIDTH])
    }

    pub fn column(&self, feature: usize) -> impl Iterator<Item = f32> {
        self.blocks
            .iter()
            .skip(feature)
            .step_by(self.width)
            .flat_map(|block| block.0)
            .take(self.rows)
    }

    /// A table of these rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut table = Self::new(self.width);
        rows.iter().for_each(|&row| table.push(self.row(row)));
        table
    }

    /// A table of these features.
    pub fn reorder(&self, features: &[usize]) -> Self {
        let chunks = self.blocks.chunks_exact(self.width);
        let blocks = chunks.flat_map(|chunk| features.iter().map(|&k| chunk[k])).collect();
        Self { width: features.len(), rows: self.rows, blocks }
    }

    /// Each row's log-density and likeliest regime. With a mask, rows outside it may get zeros.
    pub fn scores(&self, channel: &Channel, mask: Option<&PerRow>) -> Scored<PerRow> {
        let [mut log_prob, mut regime] = [(); 2].map(|()| PerRow::zeros(self.rows));
        on_lanes!(zero => for (k, chunk) in self.blocks.chunks_exact(self.width).enumerate() {
            if let Some(mask) = mask && !zero.load(&mask.0[k]).any_above(zero) {
                continue;
            }
            let scored = channel.score(zero, chunk);
            (log_prob.0[k], regime.0[k]) = (scored.log_prob.block(), scored.regime.block());
        });
        Scored { log_prob, regime }
    }

    /// For each regime, the chance that each row is its own. Pair flows play no part in it.
    pub fn responsibilities(&self, channel: &Channel) -> Vec<PerRow> {
        let records = channel.regimes.chunks_exact(regime_length(self.width));
        let present = PerRow::mask(self.rows, |_| true);
        let mut shares = vec![present.clone(); records.len()];
        on_lanes!(zero => for (k, chunk) in self.blocks.chunks_exact(self.width).enumerate() {
            let mut best = zero.constant(f32::MIN);
            for (record, share) in records.clone().zip(&mut shares) {
                let mut term = zero.constant(f32::from_le_bytes(record[1]));
                let mut residuals = Residuals::new(&record[2..]);
                while let Some(residual) = residuals.next(zero, chunk) {
                    term = term - residual * residual;
                }
                (share.0[k], best) = (term.block(), term.max(best));
            }
            let mut total = zero;
            for share in &mut shares {
                let ratio = (best - zero.load(&share.0[k])).min(zero.constant(40.0)).exp2_neg();
                (share.0[k], total) = (ratio.block(), total + ratio);
            }
            let scale = zero.load(&present.0[k]) / total;
            for share in &mut shares {
                share.0[k] = (zero.load(&share.0[k]) * scale).block();
            }
        });
        shares
    }

    /// The weighted sums about `centre`, which should be near the mean if digits are to be kept.
    pub fn moments(&self, weights: &PerRow, centre: &[f64]) -> Moments {
        let mut moments = Moments::zero(centre);
        // The features less the centre, after a feature that is always 1.
        let mut tile = vec![[Block([1.0; WIDTH]); TILE]; self.width + 1];
        let [mut tile_weights, mut weighted] = [[Block::default(); TILE]; 2];
        let mut chunks = self.blocks.chunks_exact(self.width).zip(&weights.0);
        on_lanes!(zero => loop {
            let mut filled = 0;
            while filled < TILE && let Some((chunk, weight)) = chunks.next() {
                if zero.load(weight).any_above(zero.constant(NEGLIGIBLE)) {
                    for ((own, block), &centre) in tile[1..].iter_mut().zip(chunk).zip(&moments.centre) {
                        own[filled] = (zero.load(block) - zero.constant(centre as f32)).block();
                    }
                    (tile_weights[filled], filled) = (*weight, filled + 1);
                }
            }
            if filled == 0 {
                break;
            }
            for (i, first) in tile.iter().enumerate() {
                for k in 0..filled {
                    weighted[k] = (zero.load(&first[k]) * zero.load(&tile_weights[k])).block();
                }
                for (second, total) in tile.iter().zip(&mut moments.sums[i]) {
                    let mut sum = zero;
                    for (a, b) in weighted[..filled].iter().zip(second) {
                        sum = zero.load(a).mul_add(zero.load(b), sum);
                    }
                    *total += f64::from(sum.sum());
                }
            }
        });
        moments
    }
}
