//! The flow in floating point.

mod affine;
pub mod mixture;

use bytemuck::{Pod, Zeroable, must_cast, must_cast_ref, must_cast_slice, must_cast_slice_mut};
use nalgebra::Vector2;

pub use self::affine::AffineMap;
pub use self::mixture::{FloatComponent, LogSum};
use crate::affine::{Affine, Balanced, Triangular};
use crate::arithmetic::{Engine, Sample};
use crate::base::normal::{self, base_log_prob};
use crate::base::{Component, alias};
use crate::chain::{Chain, Direction, Place, Slope, Visitor};
use crate::envelope::ConditionalLayer;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::Weights;
use crate::layer::Layer;
use crate::margins::MarginMath;
use crate::math::binary::{all_finite, largest, scale, shift};
use crate::math::real::{Real, lift};

/// Past this bias a layer is saturated wherever a draw can go, and the solve would overflow.
const SATURATED: f32 = 1e31;
/// The solve divides an activation by 1 + c, which may be as small as 2⁻²⁴.
const ACTIVATION_HEADROOM: f32 = 1e8;

/// The [`Arithmetic`](crate::Arithmetic) of a [`Flow`](crate::Flow), which has an example.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Float {
    /// The map from the layers' units to the user's.
    pub affine: Affine,
    pub(crate) inverse: [[f32; 2]; 2],
    /// The affine map's.
    pub log_det: f32,
    /// How many determinants can be multiplied before their logarithm must be taken.
    pub run: u32,
    /// In a mixture that is the whole model, a term above this many bits makes a point normal.
    pub enough: f32,
}

/// Loading.
impl Float {
    pub(crate) const fn set_scales(
        &mut self,
        affine: &Affine,
        extent: &Extent,
        threshold: f32,
    ) -> Result<(), LoadError> {
        let Balanced { inverse: [[a, b], [c, d]], powers: [x, y], log_det, .. } =
            attempt!(Balanced::new(affine));
        // No draw may overflow, in the layers or in the user's units, with a factor of two to spare.
        let farthest = 2.0 * largest(extent.reach) + 4.0 * extent.travel();
        let (activation, offset) = (farthest * extent.steepest, largest(affine.offset));
        let reach = [scale(farthest, x) + offset, scale(farthest, y) + offset];
        if !all_finite(&[activation * ACTIVATION_HEADROOM, reach[0], reach[1]]) {
            return Err(LoadError::OutOfRange);
        }
        let inverse = [[scale(a, -x), scale(b, -y)], [scale(c, -x), scale(d, -y)]];
        let enough = mixture::enough(threshold);
        *self = Self { affine: *affine, inverse, log_det, run: extent.safe_run(), enough };
        if all_finite(inverse.as_flattened()) { Ok(()) } else { Err(LoadError::NotInvertible) }
    }

    pub(crate) const fn layer(&Weights { w, u, b, c }: &Weights) -> Place {
        must_cast([w[0], w[1], u[0], u[1], b.clamp(-SATURATED, SATURATED), c, 0.0, 0.0])
    }

    pub(crate) const fn conditional_layer(
        layer: &ConditionalLayer,
        slopes: &mut [Slope],
    ) -> Result<Place, LoadError> {
        let ConditionalLayer { middle: [x, y, b, c], envelope, .. } = *layer;
        let (Some((own, _)), ..SATURATED) =
            (layer.slopes.split_at_checked(slopes.len()), envelope.b)
        else {
            return Err(LoadError::OutOfRange);
        };
        must_cast_slice_mut(slopes).copy_from_slice(own);
        Ok(Self::layer(&Weights { w: envelope.w, u: [x, y], b, c }))
    }
}

/// The layer that a place holds.
#[inline(always)]
pub fn layer(place: &Place) -> Layer {
    let [wx, wy, ux, uy, b, c, ..]: [f32; 8] = *must_cast_ref(place);
    Layer { w: Vector2::new(wx, wy), u: Vector2::new(ux, uy), b, c }
}

impl Float {
    /// The affine map and its inverse, in numbers of the same kind as `like`.
    #[inline(always)]
    pub fn map<T: Real>(&self, like: T) -> AffineMap<T> {
        let Self { affine: Affine { matrix, offset }, inverse, .. } = *self;
        AffineMap {
            matrix: [lift(matrix[0], like), lift(matrix[1], like)],
            offset: lift(offset, like),
            inverse: [lift(inverse[0], like), lift(inverse[1], like)],
        }
    }

    /// The point at the other end, and the layers' log-determinant.
    #[inline(always)]
    fn walk<T: Real>(&self, chain: Chain, towards: Direction, z: Vector2<T>) -> (Vector2<T>, T) {
        let mut walk = FloatWalk { z, product: z.x.constant(1.0), log_det: z.x.constant(0.0) };
        chain.walk(towards, self.run as usize, &mut walk);
        (walk.z, walk.log_det)
    }

    #[inline(always)]
    pub(crate) fn push<T: Real>(&self, chain: Chain, base: Vector2<T>) -> (Vector2<T>, T) {
        let in_base = in_base(chain, base);
        if chain.layout.mixture_only { (base, in_base) } else { self.carry(chain, base, in_base) }
    }

    /// Takes a point of the base, and its log-density there, to the data.
    #[inline(always)]
    fn carry<T: Real>(&self, chain: Chain, base: Vector2<T>, in_base: T) -> (Vector2<T>, T) {
        let (z, log_det) = self.walk(chain, Direction::BaseToData, base);
        (self.map(log_det).to_user(z), self.density(chain, in_base, log_det))
    }

    #[inline(always)]
    pub(crate) fn pull<T: Real>(&self, chain: Chain, point: Vector2<T>) -> (Vector2<T>, T) {
        if chain.layout.mixture_only {
            return (point, in_base(chain, point));
        }
        let (z, log_det) =
            self.walk(chain, Direction::DataToBase, self.map(point.x).to_layers(point));
        (z, self.density(chain, in_base(chain, z), log_det))
    }

    /// The log-density of the data, never NaN: overflow and NaN readings get `f32::MIN`.
    #[inline(always)]
    fn density<T: Real>(&self, chain: Chain, in_base: T, log_det: T) -> T {
        let in_units = in_base - log_det.constant(self.log_det);
        chain.density(in_units, log_det).max(log_det.constant(f32::MIN))
    }
}

impl Engine for Float {
    const FLOATS: bool = true;

    #[inline(always)]
    fn draw(&self, chain: Chain, words: [u32; 2]) -> Vector2<f32> {
        let noise = noise(words);
        let base = match chain.mixture().and_then(|all| Self::draw_mixture(all, words)) {
            Some(point) if chain.layout.mixture_only => return point,
            Some(point) => point,
            None => noise,
        };
        self.map(0.0).to_user(self.walk(chain, Direction::BaseToData, base).0)
    }

    #[inline(always)]
    fn sample(&self, chain: Chain, words: [u32; 2]) -> Sample {
        let noise = noise(words);
        let base = match chain.mixture().and_then(|all| Self::sample_mixture(all, words)) {
            Some(sample) if chain.layout.mixture_only => return sample,
            Some(sample) => sample,
            None => Sample { point: noise, log_prob: base_log_prob(noise) },
        };
        let (point, log_prob) = self.carry(chain, base.point, base.log_prob);
        Sample { point, log_prob }
    }

    #[inline(always)]
    fn log_prob(&self, chain: Chain, point: Vector2<f32>) -> f32 {
        self.pull(chain, point).1
    }

    #[inline(always)]
    fn to_data(&self, chain: Chain, base: Vector2<f32>) -> Sample {
        let (point, log_prob) = self.push(chain, base);
        Sample { point, log_prob }
    }

    fn to_base(&self, chain: Chain, point: Vector2<f32>) -> Vector2<f32> {
        self.pull(chain, point).0
    }

    fn component(&self, place: &Place) -> Component {
        mixture::component(place)
    }

    #[inline(always)]
    fn is_surely_normal(&self, mixture: &[Place], point: Vector2<f32>) -> bool {
        mixture::any_exceeds(mixture, point, self.enough)
    }

    #[inline(always)]
    fn set_affine(&mut self, map: &Triangular) -> Result<(), LoadError> {
        let AffineMap { matrix, offset, inverse } =
            AffineMap::triangular(map.scales, map.shear, map.offset);
        (self.affine, self.inverse, self.log_det) =
            (Affine { matrix, offset }, inverse, map.log_det);
        Ok(())
    }

    #[inline(always)]
    fn layer_at(&mut self, middle: &Place, slopes: &[Slope], inputs: &[i32]) -> Place {
        let mut layer: [f32; 8] = must_cast(*middle);
        for (slope, &input) in must_cast_slice::<_, [f32; 4]>(slopes).iter().zip(inputs) {
            let input = input as f32 * shift(1.0, -31);
            // Rounding keeps order, so c stays within the envelope that was checked.
            layer[2..].iter_mut().zip(slope).for_each(|(number, slope)| *number += slope * input);
        }
        must_cast(layer)
    }

    #[inline(always)]
    fn reweighted(gaussian: &Place, bits: i32) -> Place {
        let [x, y, shear, first, second, peak, ..]: [f32; 8] = must_cast(*gaussian);
        let peak = peak + bits as f32 * shift(1.0, -crate::fixed::LOG_Q);
        must_cast([x, y, shear, first, second, peak, 0.0, 0.0])
    }

    #[inline(always)]
    fn draw_mixture(all: &[Place], words: [u32; 2]) -> Option<Vector2<f32>> {
        Some(mixture::draw(all, alias::choice(words), noise(words))?.0)
    }

    #[inline(always)]
    fn sample_mixture(all: &[Place], words: [u32; 2]) -> Option<Sample> {
        let (point, term) = mixture::draw(all, alias::choice(words), noise(words))?;
        Some(Sample { point, log_prob: mixture::log_prob(all, point, Some(term)) })
    }
}

/// Two standard normal draws.
#[inline(always)]
fn noise([first, second]: [u32; 2]) -> Vector2<f32> {
    Vector2::new(normal::draw_float(first), normal::draw_float(second))
}

/// The base's log-density.
#[inline(always)]
fn in_base<T: Real>(chain: Chain, z: Vector2<T>) -> T {
    match chain.mixture() {
        Some(mixture) => mixture::log_prob(mixture, z, None),
        None => base_log_prob(z),
    }
}

impl<T: Real> MarginMath<T> for Float {
    #[inline(always)]
    fn exceeds(a: T, b: T) -> bool {
        a.any_above(b)
    }

    #[inline(always)]
    fn if_exceeds(a: T, b: T, then: T, otherwise: T) -> T {
        b.if_below(a, then, otherwise)
    }

    #[inline(always)]
    fn ln(x: T) -> T {
        x.ln()
    }

    #[inline(always)]
    fn exp_neg(x: T) -> T {
        x.exp_neg()
    }
}

/// A point between two layers. One logarithm serves a whole run of determinants.
struct FloatWalk<T> {
    z: Vector2<T>,
    product: T,
    log_det: T,
}

impl<T: Real> Visitor for FloatWalk<T> {
    #[inline(always)]
    fn forward(&mut self, place: &Place) {
        let (z, det) = layer(place).lift(self.z.x).forward(self.z);
        (self.z, self.product) = (z, self.product * det);
    }

    #[inline(always)]
    fn inverse(&mut self, place: &Place) {
        let (z, det) = layer(place).lift(self.z.x).inverse(self.z);
        (self.z, self.product) = (z, self.product * det);
    }

    #[inline(always)]
    fn end_run(&mut self) {
        self.log_det = self.log_det + self.product.ln();
        self.product = self.product.constant(1.0);
    }
}
