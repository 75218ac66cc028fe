//! A mixture of Gaussians, on any kind of number.

use core::f32::consts::FRAC_1_SQRT_2;

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector2;

use crate::base::Gaussian;
use crate::base::alias::{self, Column};
use crate::math::real::Real;

/// The weighted density e^(peak − p² − q²), where p = gain₁·dx and q = gain₂·(dy − shear·dx).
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
        let gain = [FRAC_1_SQRT_2 / sigma[0], FRAC_1_SQRT_2 / sigma[1]];
        Self { mean, shear, gain, peak, column, spare: 0 }
    }

    pub fn gaussian(&self) -> Gaussian {
        let sigma = self.gain.map(|gain| FRAC_1_SQRT_2 / gain);
        Gaussian::with_log_peak(self.peak, self.mean, sigma, self.shear)
    }

    #[inline(always)]
    fn log_density<T: Real>(&self, z: Vector2<T>) -> T {
        let like = z.x;
        let (dx, dy) = (z.x - like.constant(self.mean[0]), z.y - like.constant(self.mean[1]));
        let p = dx * like.constant(self.gain[0]);
        let q = (dy - dx * like.constant(self.shear)) * like.constant(self.gain[1]);
        like.constant(self.peak) - p * p - q * q
    }
}

/// The point for standard normal `noise` in the Gaussian that `choice` picks, if there are any.
#[inline(always)]
pub fn draw(components: &[Component], choice: u32, noise: Vector2<f32>) -> Option<Vector2<f32>> {
    let Component { mean, shear, gain, .. } = alias::pick(components, |own| own.column, choice)?;
    let (dx, rest) = (noise.x * FRAC_1_SQRT_2 / gain[0], noise.y * FRAC_1_SQRT_2 / gain[1]);
    Some(Vector2::new(mean[0] + dx, mean[1] + (rest + shear * dx)))
}

/// The log-density at `z`, or about `f32::MIN` where there is none.
#[inline(always)]
pub fn log_prob<T: Real>(components: &[Component], z: Vector2<T>) -> T {
    // A term this many nats below the largest is left out.
    let negligible = z.x.constant(if T::WIDER_THAN_F32 { 30.0 } else { 11.0 });
    let (one, least) = (z.x.constant(1.0), z.x.constant(f32::MIN));
    // The sum is kept relative to the largest term so far, so one pass is enough.
    let (mut best, mut floor, mut sum) = (least, least, one);
    for component in components {
        let term = component.log_density(z);
        if term.any_above(floor) {
            let term = term.max(least);
            let ratio = (term - best).abs().decay();
            sum = best.if_below(term, sum.mul_add(ratio, one), sum + ratio);
            best = best.max(term);
            floor = best - negligible;
        }
    }
    best + sum.ln()
}
