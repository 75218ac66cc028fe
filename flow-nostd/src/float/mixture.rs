//! A mixture of Gaussians, on any kind of number.

use core::f32::consts::{LN_2, LOG2_E};

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector2;

use crate::base::Gaussian;
use crate::base::alias::{self, Column};
use crate::base::rosenblatt::Hump;
use crate::math::real::Real;

/// √(log₂e / 2): over a sigma, it makes a distance whose square is in bits.
const ROOT_BITS: f32 = 0.849_321_8;

/// The weighted density 2^(peak − p² − q²), where p = gain₁·dx and q = gain₂·(dy − shear·dx).
///
/// The mean is taken off first, which is exact near it, however narrow the Gaussian is.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Component {
    mean: [f32; 2],
    shear: f32,
    gain: [f32; 2],
    peak: f32,
    column: Column,
    spare: u32,
}

impl Component {
    pub const fn new(gaussian: &Gaussian, peak: f32, column: Column) -> Self {
        let Gaussian { mean, sigma, shear, .. } = *gaussian;
        let gain = [ROOT_BITS / sigma[0], ROOT_BITS / sigma[1]];
        Self { mean, shear, gain, peak: peak * LOG2_E, column, spare: 0 }
    }

    pub fn hump(&self) -> Hump {
        let sigma = self.gain.map(|gain| ROOT_BITS / gain);
        Hump { log_peak: self.peak * LN_2, mean: self.mean, sigma, shear: self.shear }
    }

    #[inline(always)]
    fn log2_density<T: Real>(&self, z: Vector2<T>) -> T {
        let like = z.x;
        let (dx, dy) = (z.x - like.constant(self.mean[0]), z.y - like.constant(self.mean[1]));
        let p = dx * like.constant(self.gain[0]);
        let q = (dy - dx * like.constant(self.shear)) * like.constant(self.gain[1]);
        like.constant(self.peak) - p * p - q * q
    }
}

/// The point for standard normal `noise` in the Gaussian that `choice`
/// picks. With it comes that Gaussian's weighted density there, in bits.
#[inline(always)]
pub fn draw(
    components: &[Component],
    choice: u32,
    noise: Vector2<f32>,
) -> Option<(Vector2<f32>, f32)> {
    let (_, Component { mean, shear, gain, peak, .. }) =
        alias::pick(components, |c| c.column, choice)?;
    let (p, q) = (noise.x * ROOT_BITS, noise.y * ROOT_BITS);
    let (dx, rest) = (p / gain[0], q / gain[1]);
    Some((Vector2::new(mean[0] + dx, mean[1] + (rest + shear * dx)), peak - p * p - q * q))
}

/// The log-density at `z`, or `f32::MIN` where there is none.
///
/// `drawn` is what [`draw`] gave with `z`, if it made `z`. It saves adding up terms that would turn
/// out to be negligible.
#[inline(always)]
pub fn log_prob<T: Real>(components: &[Component], z: Vector2<T>, drawn: Option<T>) -> T {
    // A term this many bits below the largest is left out.
    let negligible = z.x.constant(if T::WIDER_THAN_F32 { 45.0 } else { 14.0 });
    let (zero, one, least) = (z.x.constant(0.0), z.x.constant(1.0), z.x.constant(f32::MIN));
    let known = drawn.unwrap_or(least);
    // The sum is kept relative to the largest term so far, so one pass is enough.
    let (mut best, mut floor, mut sum) = (known, known - negligible, zero);
    for component in components {
        let term = component.log2_density(z);
        if !term.any_above(floor) {
            continue;
        }
        let lag = best - term;
        if zero.any_above(lag) {
            let ratio = lag.abs().min(z.x.constant(100.0)).halvings();
            sum = lag.if_below(zero, sum.mul_add(ratio, one), sum + ratio);
            best = lag.if_below(zero, term, best);
            floor = best - negligible;
        } else {
            sum = sum + lag.halvings();
        }
    }
    let log_prob = best.mul_add(z.x.constant(LN_2), sum.ln());
    if drawn.is_some() { log_prob } else { zero.if_below(sum, log_prob, least) }
}
