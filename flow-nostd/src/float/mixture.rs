//! A mixture of Gaussians, on any kind of number.

use core::f32::consts::{LN_2, LOG2_E};

use bytemuck::{must_cast, must_cast_ref};
use nalgebra::Vector2;

use crate::base::{Component, NEGLIGIBLE_BITS, alias};
use crate::chain::Place;
use crate::error::LoadError;
use crate::math::binary::all_finite;
use crate::math::real::{Real, lift};

/// √(log₂e / 2): over a sigma, it makes a distance whose square is in bits.
pub const ROOT_BITS: f32 = 0.849_321_8;
/// Numbers wider than `f32` serve as a reference, so they leave out only what is under 1e-13.
const WIDE_NEGLIGIBLE_BITS: f32 = 45.0;
/// The greatest argument of [`Real::exp2_neg`].
const GREATEST_LAG: f32 = 100.0;
/// With a mean within 3e22 sigma of 0, rounding a draw moves it by a distance whose square is finite.
const SIGMA_HEADROOM: f32 = 1e16;

/// The weighted density 2^(peak − p² − q²), where p = gain₁·dx and q = gain₂·(dy − shear·dx).
///
/// The mean is taken off first, which is exact near it, however narrow the Gaussian is.
#[derive(Clone, Copy, Debug)]
pub struct FloatComponent<T> {
    mean: [T; 2],
    shear: T,
    gain: [T; 2],
    peak: T,
}

impl<T: Real> FloatComponent<T> {
    /// The Gaussian with these numbers, in the order of its place.
    #[inline(always)]
    pub fn new([x, y, shear, first, second, peak]: [T; 6]) -> Self {
        Self { mean: [x, y], shear, gain: [first, second], peak }
    }

    #[inline(always)]
    fn of(place: &Place, like: T) -> Self {
        let [numbers @ .., _, _]: [f32; 8] = *must_cast_ref(place);
        Self::new(lift(numbers, like))
    }

    /// The weighted density at `z`, in bits.
    #[inline(always)]
    pub fn log2_density(&self, z: Vector2<T>) -> T {
        let (dx, dy) = (z.x - self.mean[0], z.y - self.mean[1]);
        let (p, q) = (dx * self.gain[0], (dy - dx * self.shear) * self.gain[1]);
        self.peak - p * p - q * q
    }

    /// Whether that is above `level`. Most Gaussians are ruled out by x alone.
    #[inline(always)]
    pub fn exceeds(&self, z: Vector2<T>, level: T) -> bool {
        let p = (z.x - self.mean[0]) * self.gain[0];
        (self.peak - p * p).any_above(level) && self.log2_density(z).any_above(level)
    }

    /// The point for standard normal `noise`, and the weighted density there, in bits.
    #[inline(always)]
    pub fn point(&self, noise: Vector2<T>) -> (Vector2<T>, T) {
        let Self { mean, shear, gain, peak } = *self;
        let (p, q) = (noise.x * peak.constant(ROOT_BITS), noise.y * peak.constant(ROOT_BITS));
        let (dx, rest) = (p / gain[0], q / gain[1]);
        (Vector2::new(mean[0] + dx, mean[1] + (rest + shear * dx)), peak - p * p - q * q)
    }
}

/// A sum of terms that are given in bits. It is kept relative to the largest so far, so one pass
/// is enough.
#[derive(Clone, Copy, Debug)]
pub struct LogSum<T> {
    /// The largest term.
    pub best: T,
    /// A term below this is left out.
    pub floor: T,
    /// The sum, over the largest term.
    pub sum: T,
}

impl<T: Real> LogSum<T> {
    /// An empty sum. `best` is a term that is known to come, or else `f32::MIN`.
    #[inline(always)]
    pub fn new(best: T) -> Self {
        let negligible =
            if T::WIDER_THAN_F32 { WIDE_NEGLIGIBLE_BITS } else { NEGLIGIBLE_BITS as f32 };
        Self { best, floor: best - best.constant(negligible), sum: best.constant(0.0) }
    }

    /// Takes in the next term.
    #[inline(always)]
    pub fn add(&mut self, term: T) {
        if !term.any_above(self.floor) {
            return;
        }
        let (lag, zero, one) = (self.best - term, term.constant(0.0), term.constant(1.0));
        if zero.any_above(lag) {
            let ratio = lag.abs().min(term.constant(GREATEST_LAG)).exp2_neg();
            let sum = lag.if_below(zero, self.sum.mul_add(ratio, one), self.sum + ratio);
            *self = Self { sum, ..Self::new(lag.if_below(zero, term, self.best)) };
        } else {
            self.sum = self.sum + lag.exp2_neg();
        }
    }

    /// The natural logarithm of a sum that is not empty.
    #[inline(always)]
    pub fn ln(&self) -> T {
        self.best.mul_add(self.best.constant(LN_2), self.sum.ln())
    }
}

/// The place of a Gaussian.
pub const fn place(
    &Component { log_peak, mean, sigma, shear }: &Component,
) -> Result<Place, LoadError> {
    let tall = mean[1].abs() + shear.abs() * (mean[0].abs() + sigma[0]);
    if !all_finite(&[mean[0] / sigma[0] * SIGMA_HEADROOM, tall / sigma[1] * SIGMA_HEADROOM]) {
        return Err(LoadError::OutOfRange);
    }
    let (first, second) = (ROOT_BITS / sigma[0], ROOT_BITS / sigma[1]);
    Ok(must_cast([mean[0], mean[1], shear, first, second, log_peak * LOG2_E, 0.0, 0.0]))
}

/// The Gaussian that a place holds.
pub fn component(place: &Place) -> Component {
    let FloatComponent { mean, shear, gain, peak } = FloatComponent::of(place, 0.0);
    Component { log_peak: peak * LN_2, mean, sigma: gain.map(|gain| ROOT_BITS / gain), shear }
}

/// [`FloatComponent::point`] of the Gaussian that `choice` picks.
#[inline(always)]
pub fn draw(mixture: &[Place], choice: u32, noise: Vector2<f32>) -> Option<(Vector2<f32>, f32)> {
    let (_, place) = alias::pick(mixture, choice)?;
    Some(FloatComponent::of(place, 0.0).point(noise))
}

/// The level in bits above which one term puts [`log_prob`] at `threshold` or more.
pub const fn enough(threshold: f32) -> f32 {
    /// More than the product by log₂e here, and that by ln 2 there, can lose between them.
    const SLACK: f32 = 4.0 * f32::EPSILON;
    let bits = LOG2_E * (threshold + SLACK * threshold.abs());
    if bits > f32::MIN { bits } else { f32::MIN }
}

/// Whether a Gaussian has a weighted density at `z` above `level`, in bits.
#[inline(always)]
pub fn any_exceeds(mixture: &[Place], z: Vector2<f32>, level: f32) -> bool {
    mixture.iter().any(|place| FloatComponent::of(place, 0.0).exceeds(z, level))
}

/// The log-density at `z`, or `f32::MIN` where there is none.
///
/// `drawn` is what [`draw`] gave with `z`, if it made `z`. It saves adding up terms that would turn
/// out to be negligible.
#[inline(always)]
pub fn log_prob<T: Real>(mixture: &[Place], z: Vector2<T>, drawn: Option<T>) -> T {
    let (zero, least) = (z.x.constant(0.0), z.x.constant(f32::MIN));
    let mut terms = LogSum::new(drawn.unwrap_or(least));
    for place in mixture {
        terms.add(FloatComponent::of(place, zero).log2_density(z));
    }
    if drawn.is_some() { terms.ln() } else { least.if_below(terms.best, terms.ln(), least) }
}
