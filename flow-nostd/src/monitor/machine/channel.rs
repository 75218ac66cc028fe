//! A mixture of Gaussians over many features, with flows on pairs of their residuals.

use nalgebra::Vector2;

use super::formulas::pair_bits;
use crate::float::LogSum;
use crate::layer::{Layer, Response};
use crate::math::real::Real;

/// An `f32` as a file stores it.
pub type Number = [u8; 4];

/// A layer is w, u and b.
const PER_LAYER: usize = 5;

/// Where a feature waits to be scored: an `f32` here, and a block of rows on the host.
pub trait Feature<T> {
    /// The feature, as a number of the same kind as `like`.
    fn load(&self, like: T) -> T;
}

impl Feature<f32> for f32 {
    #[inline(always)]
    fn load(&self, _like: f32) -> f32 {
        *self
    }
}

/// One line of evidence: the density of the features' levels, or that of their changes.
/// `docs/format.md` describes its tables.
#[derive(Clone, Copy, Debug)]
pub struct Channel<'a> {
    /// The mean log-density of the log's own rows.
    pub usual: f32,
    /// What a nat of this channel counts for.
    pub weight: f32,
    /// So many leading features are conditioned on.
    pub given: usize,
    /// Each feature's slot: twice its column, plus one for a vibration.
    pub sources: &'a [u8],
    /// Each regime's two peaks and its triangle.
    pub regimes: &'a [Number],
    /// The regime of each pair flow.
    pub owners: &'a [u8],
    /// The layers in each pair flow.
    pub depth: usize,
    /// Each pair flow's two rows and its layers.
    pub pairs: &'a [Number],
}

/// What a channel makes of a row.
#[derive(Clone, Copy, Debug)]
pub struct Scored<T> {
    /// The log-density of the features that are watched.
    pub log_prob: T,
    /// The index of the likeliest regime.
    pub regime: T,
}

impl Scored<f32> {
    /// The score of a channel that is not there.
    pub const NONE: Self = Self { log_prob: 0.0, regime: 0.0 };
}

/// The numbers in the record of a regime over so many features.
pub const fn regime_length(features: usize) -> usize {
    2 + features * (features + 3) / 2
}

/// The numbers in the record of a pair flow.
pub const fn pair_length(features: usize, depth: usize) -> usize {
    2 * (features + 1) + PER_LAYER * depth
}

impl<'a> Channel<'a> {
    /// A channel with no features.
    pub const NONE: Self = Self {
        usual: 0.0,
        weight: 0.0,
        given: 0,
        sources: &[],
        regimes: &[],
        owners: &[],
        depth: 0,
        pairs: &[],
    };

    /// The log-density of the features that are watched, given the others.
    #[inline(always)]
    pub fn score<T: Real, X: Feature<T>>(&self, like: T, features: &[X]) -> Scored<T> {
        let (zero, one) = (like.constant(0.0), like.constant(1.0));
        let [mut joint, mut marginal] = [LogSum::new(like.constant(f32::MIN)); 2];
        let (mut likeliest, mut place) = (zero, zero);
        let (mut records, length) = (self.regimes, regime_length(features.len()));
        let mut index = 0u8;
        while let Some(([given_peak, peak, rows @ ..], later)) = records.split_at_checked(length) {
            let mut residuals = Residuals::new(rows);
            let mut term = like.constant(f32::from_le_bytes(*peak));
            if self.given > 0 {
                let mut distance = zero;
                for _ in 0..self.given {
                    let Some(residual) = residuals.next(like, features) else { break };
                    distance = residual.mul_add(residual, distance);
                }
                marginal.add(like.constant(f32::from_le_bytes(*given_peak)) - distance);
                term = term - distance;
            }
            for pair in self.pairs_of(index) {
                let (z, det) = pair.to_base(pair.residuals(like, features));
                term = term + pair_bits(z, det);
            }
            // The term only falls from here, so a regime that is far behind needs no more rows.
            while term.any_above(joint.floor)
                && let Some(residual) = residuals.next(like, features)
            {
                term = term - residual * residual;
            }
            likeliest = joint.best.if_below(term, place, likeliest);
            joint.add(term);
            (records, index, place) = (later, index.wrapping_add(1), place + one);
        }
        let given = if self.given > 0 { marginal.ln() } else { zero };
        Scored { log_prob: joint.ln() - given, regime: likeliest }
    }

    /// The rows of one regime.
    pub fn residuals_of(&self, regime: u8) -> Residuals<'a> {
        let length = regime_length(self.sources.len());
        let record = self.regimes.get(usize::from(regime) * length..).unwrap_or_default();
        Residuals::new(record.get(2..length).unwrap_or_default())
    }

    /// The pair flows of one regime.
    #[inline(always)]
    pub fn pairs_of(&self, regime: u8) -> Pairs<'a> {
        let (features, depth) = (self.sources.len(), self.depth);
        Pairs { regime, owners: self.owners, records: self.pairs, features, depth }
    }
}

/// The rows of a regime's triangle that are still to come. Each is a bias, and then a weight for
/// each feature up to its own.
#[derive(Clone, Copy, Debug)]
pub struct Residuals<'a> {
    rows: &'a [Number],
    length: usize,
}

impl<'a> Residuals<'a> {
    /// All the rows of a triangle.
    #[inline(always)]
    pub fn new(rows: &'a [Number]) -> Self {
        Self { rows, length: 2 }
    }

    /// The numbers of the next row.
    #[inline(always)]
    pub fn next_row(&mut self) -> Option<&'a [Number]> {
        let (row, later) = self.rows.split_at_checked(self.length)?;
        *self = Self { rows: later, length: self.length.wrapping_add(1) };
        Some(row)
    }

    /// How far the next feature is from what those before it predict. Its square is in bits.
    #[inline(always)]
    pub fn next<T: Real, X: Feature<T>>(&mut self, like: T, features: &[X]) -> Option<T> {
        Some(affine(self.next_row()?, like, features))
    }
}

/// The bias that `row` starts with, plus its weights times the features.
#[inline(always)]
pub fn affine<T: Real, X: Feature<T>>(row: &[Number], like: T, features: &[X]) -> T {
    let [bias, weights @ ..] = row else { return like.constant(0.0) };
    let mut sum = like.constant(f32::from_le_bytes(*bias));
    for (weight, feature) in weights.iter().zip(features) {
        sum = feature.load(like).mul_add(like.constant(f32::from_le_bytes(*weight)), sum);
    }
    sum
}

/// The pair flows of a regime that are still to come.
#[derive(Clone, Copy, Debug)]
pub struct Pairs<'a> {
    regime: u8,
    owners: &'a [u8],
    records: &'a [Number],
    features: usize,
    depth: usize,
}

impl<'a> Iterator for Pairs<'a> {
    type Item = Pair<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Pair<'a>> {
        loop {
            let (&owner, owners) = self.owners.split_first()?;
            let (record, records) =
                self.records.split_at_checked(pair_length(self.features, self.depth))?;
            (self.owners, self.records) = (owners, records);
            if owner == self.regime {
                let (first, rest) = record.split_at_checked(self.features + 1)?;
                let (second, layers) = rest.split_at_checked(self.features + 1)?;
                return Some(Pair { rows: [first, second], layers: layers.as_chunks().0 });
            }
        }
    }
}

/// A planar flow on two residuals of a regime, which stands in for their rows in its triangle.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    /// What gives each residual: a bias, and a weight for each feature.
    pub rows: [&'a [Number]; 2],
    /// The layers, from the data to the base.
    pub layers: &'a [[Number; PER_LAYER]],
}

impl Pair<'_> {
    /// The point that the first layer is given.
    #[inline(always)]
    pub fn residuals<T: Real, X: Feature<T>>(&self, like: T, features: &[X]) -> Vector2<T> {
        Vector2::new(affine(self.rows[0], like, features), affine(self.rows[1], like, features))
    }

    /// Where the layers carry `z`, and the product of their determinants.
    #[inline(always)]
    pub fn to_base<T: Real>(&self, mut z: Vector2<T>) -> (Vector2<T>, T) {
        let mut product = z.x.constant(1.0);
        for numbers in self.layers {
            let layer = layer(numbers).lift(z.x);
            let Response { t, det } = Response::from_tanh(tanh(layer.activation(z)), layer.c);
            (z, product) = (layer.displace(z, t), product * det);
        }
        (z, product)
    }
}

/// The layer of a pair flow with these numbers.
#[inline(always)]
pub const fn layer(&[wx, wy, ux, uy, b]: &[Number; PER_LAYER]) -> Layer {
    let (wx, wy) = (f32::from_le_bytes(wx), f32::from_le_bytes(wy));
    let (ux, uy) = (f32::from_le_bytes(ux), f32::from_le_bytes(uy));
    let (w, u) = (Vector2::new(wx, wy), Vector2::new(ux, uy));
    Layer { w, u, b: f32::from_le_bytes(b), c: wx * ux + wy * uy }
}

/// tanh a, within 1e-5. A flow's is quicker, but its table would be a quarter of a monitor's flash.
#[inline(always)]
fn tanh<T: Real>(a: T) -> T {
    let (one, decay) = (a.constant(1.0), (a.abs() + a.abs()).exp_neg());
    let size = (one - decay) / (one + decay);
    a.if_below(a.constant(0.0), -size, size)
}
