//! The base distribution: a standard normal in two dimensions.

use nalgebra::Vector2;

use crate::real::{Real, dot};

const LN_TAU: f32 = 1.837_877;

/// The log-density of the base at `z`.
#[inline(always)]
pub fn base_log_prob<T: Real>(z: Vector2<T>) -> T {
    dot(z, z).mul_add(z.x.constant(-0.5), z.x.constant(-LN_TAU))
}

/// A draw from the base, by Box and Muller's method.
pub(crate) fn draw(first: u32, second: u32) -> Vector2<f32> {
    let unit = |bits: u32| (bits as f32 + 0.5) / 4_294_967_296.0;
    let radius = libm::sqrtf(-2.0 * libm::logf(unit(first)));
    let (sin, cos) = libm::sincosf(core::f32::consts::TAU * unit(second));
    Vector2::new(radius * cos, radius * sin)
}
