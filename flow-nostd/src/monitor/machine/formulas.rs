//! A machine's arithmetic, a step at a time. The model's numbers are arguments like any other, so
//! the same steps run on a chip, run on the host's lanes, and write the exported C and Python.

use core::f32::consts::LOG2_E;

use nalgebra::Vector2;

use crate::math::binary::to_float;
use crate::math::real::{Real, dot};

/// A reading counts as no farther than this many standard deviations from its column's centre.
/// So a wild one cannot overflow a sum, or stay long in a mean.
pub const FARTHEST: f32 = 1000.0;

/// A row counts for at most this many nats, so that the alarm stops soon after the fault does.
pub const MOST_SURPRISE: f32 = 1000.0;

/// The step of the differences that give a pair flow's Jacobian.
pub const NUDGE: f32 = 1.0 / 64.0;

/// A reading in its column's standard units.
#[inline(always)]
pub fn standardise<T: Real>(reading: T, centre: T, scale: T) -> T {
    let farthest = reading.constant(FARTHEST);
    ((reading - centre) * scale).min(farthest).max(-farthest)
}

/// A window's sum and sum of squares, with one more value. Both are of the distance from the
/// window's `first` value, so a small vibration on a high level keeps its digits.
#[inline(always)]
pub fn accumulate<T: Real>(value: T, first: T, [sum, squares]: [T; 2]) -> [T; 2] {
    let distance = value - first;
    [sum + distance, distance.mul_add(distance, squares)]
}

/// A full window's level and vibration: its mean, and the logarithm of its standard deviation.
/// `share` is one over its length, and `floor` is added to the variance.
#[inline(always)]
pub fn summarise<T: Real>(first: T, [sum, squares]: [T; 2], share: T, floor: T) -> [T; 2] {
    let mean = sum * share;
    let variance = (squares * share - mean * mean).max(first.constant(0.0));
    [first + mean, (variance + floor).ln() * first.constant(0.5)]
}

/// What the latest value counts for in an exponential mean over about so many rows.
pub const fn rate(rows: u16) -> f32 {
    2.0 / to_float(rows as i32 + 1, 0)
}

/// An exponential mean, with one more value.
#[inline(always)]
pub fn smooth<T: Real>(mean: T, value: T, rate: T) -> T {
    (value - mean).mul_add(rate, mean)
}

/// The evidence of a fault in one row. A log-density that is NaN counts for the most.
#[inline(always)]
pub fn surprise<T: Real>(log_prob: T, usual: T, weight: T) -> T {
    ((usual - log_prob) * weight).min(usual.constant(MOST_SURPRISE))
}

/// What a pair flow adds to its regime's term, in bits. Its layers carried the pair to `z`, and
/// `det` is the product of their determinants.
#[inline(always)]
pub fn pair_bits<T: Real>(z: Vector2<T>, det: T) -> T {
    (det.ln() - dot(z, z) * det.constant(0.5)) * det.constant(LOG2_E)
}

/// The sums behind a feature's [`gain`], with one more residual, which moves by `slope` for each
/// unit of the feature.
#[inline(always)]
pub fn include_residual<T: Real>([gradient, curvature]: [T; 2], residual: T, slope: T) -> [T; 2] {
    [residual.mul_add(slope, gradient), slope.mul_add(slope, curvature)]
}

/// How much of a row's distance would go, if one feature were put where the others expect it.
#[inline(always)]
pub fn gain<T: Real>([gradient, curvature]: [T; 2]) -> T {
    (gradient * gradient / curvature).max(gradient.constant(0.0))
}
