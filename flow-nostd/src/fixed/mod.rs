//! The flow on integers.

mod affine;
mod conditional;
pub mod elementary;
mod layer;
mod mixture;
pub mod number;

use core::f32::consts::LOG2_E;

use bytemuck::{Pod, Zeroable, must_cast};
use nalgebra::Vector2;

use self::affine::FixedAffine;
use self::elementary::{exp2_neg_fraction, log2_1p, to_nats};
use self::layer::{FixedLayer, FixedWalk};
use self::mixture::{Drawn, FixedComponent};
use self::number::{finest_q, is_convertible, product, square};
use crate::affine::{Affine, Balanced, Triangular};
use crate::arithmetic::{Engine, Sample};
use crate::base::{Component, SIGMAS, alias, normal};
use crate::chain::{Chain, Direction, Place, Slope};
use crate::envelope::ConditionalLayer;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::Weights;
use crate::margins::MarginMath;
use crate::math::binary::{exponent, from_float, largest, quantise, rank, to_float};

/// A state any coarser would cost the log-density its second decimal.
const COARSEST_STATE: i32 = 15;
/// Log-densities are in this format, which holds ±32,768 nats.
pub const LOG_Q: i32 = 16;
/// Rounding can lengthen a point's way through the layers by less than this factor and this sum.
const TRAVEL_SLACK: [f32; 2] = [1.001, 0.1];

/// The [`Arithmetic`](crate::Arithmetic) of a [`FixedFlow`](crate::FixedFlow), which has an example.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Fixed {
    /// The fraction bits of each of the state's coordinates. Where there is an affine map they are
    /// the same, and 26 or less.
    qs: [i32; 2],
    /// As [`Float::enough`](crate::Float::enough), in the format of log-densities.
    enough: i32,
    /// A state that starts within this cannot overflow on its way through the layers.
    limit: u32,
    /// The affine map's log-determinant.
    log_det: i32,
    /// The sum of the layers' [`growth`](crate::extent::growth).
    growth: u32,
    units: FixedAffine,
}

/// Loading.
impl Fixed {
    pub(crate) const fn set_scales(
        &mut self,
        affine: &Affine,
        extent: &Extent,
        threshold: f32,
        mixture_only: bool,
    ) -> Result<(), LoadError> {
        let balanced = attempt!(Balanced::new(affine));
        // The data lie within one travel of the base, and a point from there may travel again.
        let travel = extent.travel() * TRAVEL_SLACK[0] + TRAVEL_SLACK[1];
        let reach = if mixture_only { 0.0 } else { largest(extent.reach) };
        let q = finest_q(largest([reach, SIGMAS]) + 2.0 * travel);
        (self.qs, self.limit) = match mixture_only {
            true => ([finest_q(extent.reach[0]), finest_q(extent.reach[1])], u32::MAX),
            false => ([q; 2], (i32::MAX - quantise(travel, q)) as u32),
        };
        if q < COARSEST_STATE || !is_convertible(self.qs[0]) || !is_convertible(self.qs[1]) {
            return Err(LoadError::OutOfRange);
        }
        (self.growth, self.log_det) = (extent.growth, quantise(balanced.log_det, LOG_Q));
        self.enough = mixture::enough(threshold);
        self.units.set(&affine.offset, &balanced, q)
    }

    pub(crate) const fn layer(&self, weights: &Weights) -> Result<Place, LoadError> {
        Ok(must_cast(attempt!(FixedLayer::new(weights, self.qs[0]))))
    }

    pub(crate) const fn conditional_layer(
        &self,
        layer: &ConditionalLayer,
        slopes: &mut [Slope],
    ) -> Result<Place, LoadError> {
        conditional::prepare(layer, slopes, self.qs[0])
    }

    pub(crate) const fn gaussian(
        &self,
        own: &Component,
        mixture_only: bool,
    ) -> Result<Place, LoadError> {
        Ok(must_cast(attempt!(FixedComponent::new(own, self.qs, mixture_only))))
    }
}

impl Fixed {
    #[inline(always)]
    fn in_range(&self, z: &[i32; 2]) -> bool {
        z[0].unsigned_abs().max(z[1].unsigned_abs()) <= self.limit
    }

    #[inline(always)]
    fn state(&self, z: Vector2<f32>) -> Option<[i32; 2]> {
        Some([from_float(z.x, self.qs[0])?, from_float(z.y, self.qs[1])?])
    }

    #[inline(always)]
    fn floats(&self, [x, y]: [i32; 2]) -> Vector2<f32> {
        Vector2::new(to_float(x, self.qs[0]), to_float(y, self.qs[1]))
    }

    /// A point of the base, and which Gaussian it is from.
    #[inline(always)]
    fn base_point(&self, chain: Chain, words: [u32; 2]) -> ([i32; 2], Drawn) {
        let [x, y] = [normal::draw_fixed(words[0]), normal::draw_fixed(words[1])];
        let drawn =
            chain.mixture().and_then(|all| mixture::draw(all, alias::choice(words), [x, y]));
        let places = normal::DRAW_Q - self.qs[0];
        drawn.unwrap_or_else(|| ([x >> places, y >> places], Drawn::UNKNOWN))
    }

    /// The point at the other end, and the layers' log-determinant.
    #[inline(never)]
    fn walk(&self, chain: Chain, towards: Direction, z: [i32; 2]) -> ([i32; 2], i32) {
        let mut state = FixedWalk::new(z, chain.layout.layers.into(), self.growth);
        chain.walk(towards, usize::MAX, &mut state);
        (state.z, state.log_det())
    }

    #[inline(always)]
    fn push(&self, chain: Chain, base: [i32; 2], drawn: Drawn) -> Sample {
        let (point, log_det) = if chain.layout.mixture_only {
            (self.floats(base), 0)
        } else {
            let (z, log_det) = self.walk(chain, Direction::BaseToData, base);
            (self.units.readings(z), log_det)
        };
        Sample { point, log_prob: self.density(chain, base, drawn, log_det) }
    }

    #[inline(always)]
    fn pull(&self, chain: Chain, point: Vector2<f32>) -> Option<([i32; 2], i32)> {
        if chain.layout.mixture_only {
            return Some((self.state(point)?, 0));
        }
        let z = self.units.state(point).filter(|z| self.in_range(z))?;
        Some(self.walk(chain, Direction::DataToBase, z))
    }

    #[inline(always)]
    fn density(&self, chain: Chain, base: [i32; 2], drawn: Drawn, log_det: i32) -> f32 {
        let in_base = match chain.mixture() {
            Some(components) => mixture::log_prob(components, base, drawn),
            None => self.normal_log_prob(base),
        };
        let Some(in_base) = in_base else { return f32::MIN };
        to_float(chain.density(in_base - self.log_det, log_det), LOG_Q)
    }

    #[inline(never)]
    fn normal_log_prob(&self, base: [i32; 2]) -> Option<i32> {
        const LN_TAU: i32 = quantise(normal::LN_TAU, LOG_Q);
        let ([x, y], q) = ([base[0].unsigned_abs(), base[1].unsigned_abs()], self.qs[0]);
        // Q26 holds up to 64. The square is then in Q20, and half of that is wanted in Q16.
        let half_square = |z: u32| (square(z << (26 - q)) >> 5) as i32;
        ((x | y) >> q < 64).then(|| -half_square(x) - half_square(y) - LN_TAU)
    }
}

impl Engine for Fixed {
    const FLOATS: bool = false;

    #[inline(always)]
    fn draw(&self, chain: Chain, words: [u32; 2]) -> Vector2<f32> {
        let (mut z, _) = self.base_point(chain, words);
        if chain.layout.mixture_only {
            return self.floats(z);
        }
        chain.walk(Direction::BaseToData, usize::MAX, &mut z);
        self.units.readings(z)
    }

    #[inline(always)]
    fn sample(&self, chain: Chain, words: [u32; 2]) -> Sample {
        let (base, drawn) = self.base_point(chain, words);
        self.push(chain, base, drawn)
    }

    #[inline(always)]
    fn log_prob(&self, chain: Chain, point: Vector2<f32>) -> f32 {
        let Some((base, log_det)) = self.pull(chain, point) else { return f32::MIN };
        self.density(chain, base, Drawn::UNKNOWN, log_det)
    }

    fn to_data(&self, chain: Chain, base: Vector2<f32>) -> Sample {
        let base = self.state(base).filter(|z| self.in_range(z));
        base.map_or(Sample::NAN, |base| self.push(chain, base, Drawn::UNKNOWN))
    }

    fn to_base(&self, chain: Chain, point: Vector2<f32>) -> Vector2<f32> {
        self.pull(chain, point).map_or(Sample::NAN.point, |(base, _)| self.floats(base))
    }

    fn component(&self, place: &Place) -> Component {
        FixedComponent::of(place).component(self.qs)
    }

    #[inline(always)]
    fn is_surely_normal(&self, mixture: &[Place], point: Vector2<f32>) -> bool {
        self.state(point).is_some_and(|z| mixture::any_exceeds(mixture, z, self.enough))
    }

    #[inline(always)]
    fn set_affine(&mut self, map: &Triangular) -> Result<(), LoadError> {
        (self.log_det, self.growth) = (quantise(map.log_det, LOG_Q), 0);
        self.units.set(&map.offset, &affine::balanced(map), self.qs[0])
    }

    #[inline(always)]
    fn layer_at(&mut self, middle: &Place, slopes: &[Slope], inputs: &[i32]) -> Place {
        let (layer, growth) = conditional::apply(middle, slopes, inputs);
        self.growth += growth;
        must_cast(layer)
    }

    #[inline(always)]
    fn reweighted(gaussian: &Place, bits: i32) -> Place {
        mixture::reweighted(gaussian, bits)
    }
}

/// On the bits of the floats, so that a point in no margin costs no soft float at all.
impl MarginMath<f32> for Fixed {
    #[inline(always)]
    fn exceeds(a: f32, b: f32) -> bool {
        rank(a) > rank(b)
    }

    #[inline(always)]
    fn if_exceeds(a: f32, b: f32, then: f32, otherwise: f32) -> f32 {
        if Self::exceeds(a, b) { then } else { otherwise }
    }

    #[inline(never)]
    fn ln(x: f32) -> f32 {
        let bits = ((exponent(x) - 1) << 24) + (log2_1p(x.to_bits() << 9) >> 6) as i32;
        to_float(to_nats(bits), 24)
    }

    #[inline(never)]
    fn exp_neg(x: f32) -> f32 {
        const HALF_LOG2_E: u32 = (LOG2_E * (1u32 << 31) as f32) as u32;
        let Some(x @ 0..) = from_float(x, 25) else { return 0.0 };
        let bits = product(x as u32, HALF_LOG2_E);
        to_float((exp2_neg_fraction(bits << 8) >> 1) as i32, 30 + (bits >> 24) as i32)
    }
}
