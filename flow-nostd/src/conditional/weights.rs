//! A mixture whose weights follow the inputs: each one's logarithm is a line in them.
//!
//! A Gaussian has a [`Slope`] for each input, as a layer has. All of it is on integers, in bits.

use core::f32::consts::LOG2_E;

use super::integers::product;
use crate::arithmetic::Engine;
use crate::base::{Gaussian, alias};
use crate::chain::{Place, Slope};
use crate::error::LoadError;
use crate::file::Floats;
use crate::fixed::LOG_Q;
use crate::fixed::elementary::{exp2_neg, log2_1p};
use crate::math::binary::{quantise, rank};
use crate::math::elementary::cold_ln;

/// The words of a slope: what a unit of its input adds, with one more bit than [`LOG_Q`], and the
/// logarithm of the weight at ξ = 0.
const RISE: usize = 0;
const MIDDLE: usize = 1;
/// No input may move a weight by more bits than this, so that every sum fits.
const GREATEST_RISE: f32 = 128.0;

/// Fills a slope for each Gaussian of `base` and each input, from the section's `numbers`.
pub const fn load(
    mut base: Floats,
    mut numbers: Floats,
    inputs: usize,
    mut slopes: &mut [Slope],
) -> Result<(), LoadError> {
    let log_total = cold_ln(Gaussian::total_weight(base));
    while let Some(gaussian) = base.take() {
        let (middle, mut input) =
            ((cold_ln(Gaussian::new(gaussian).weight) - log_total) * LOG2_E, 0);
        while input < inputs {
            let Some([rise]) = numbers.take() else { return Err(LoadError::Damaged) };
            let [slope, later @ ..] = slopes else { return Err(LoadError::TooManyLayers) };
            if rank((rise * LOG2_E).abs()) > rank(GREATEST_RISE) {
                return Err(LoadError::OutOfRange);
            }
            slope[RISE] = quantise(rise * LOG2_E, LOG_Q + 1) as u32;
            slope[MIDDLE] = quantise(middle, LOG_Q) as u32;
            (slopes, input) = (later, input + 1);
        }
    }
    if numbers.is_empty() { Ok(()) } else { Err(LoadError::Damaged) }
}

/// Makes `mixture` of the Gaussians in `middle`, with the weights that they have at `inputs`.
#[inline(never)]
pub fn apply<A: Engine>(mixture: &mut [Place], middle: &[Place], slopes: &[Slope], inputs: &[i32]) {
    // A Gaussian's log-weight at ξ = 0, and at the inputs before the weights are normalised.
    let logs = |k: usize| {
        let own = slopes.get(k * inputs.len()..).unwrap_or_default();
        let before = own.first().map_or(0, |slope| slope[MIDDLE] as i32);
        let rises =
            own.iter().zip(inputs).map(|(slope, &input)| product::<A>(input, slope[RISE] as i32));
        (before, before + rises.sum::<i32>())
    };
    let count = mixture.len();
    let top = (0..count).fold(i32::MIN, |top, k| top.max(logs(k).1));
    let log_total = top + log2((0..count).map(|k| weight(logs(k).1 - top)).sum());
    for (k, place) in mixture.iter_mut().enumerate() {
        alias::start(place, k, weight(logs(k).1 - log_total) * count as u32);
    }
    alias::level(mixture);
    for (k, (place, gaussian)) in mixture.iter_mut().zip(middle).enumerate() {
        let (before, after) = logs(k);
        alias::finish(place, A::reweighted(gaussian, after - log_total - before));
    }
}

/// 2ᵇⁱᵗˢ as the alias table counts it, for `bits` up to zero.
fn weight(bits: i32) -> u32 {
    exp2_neg((-bits).clamp(0, 31 << LOG_Q) as u32) >> (31 - alias::HEIGHT_Q)
}

/// The inverse of [`weight`], for a sum of weights that is at least 1.
fn log2(sum: u32) -> i32 {
    let zeros = sum.leading_zeros();
    let whole = 31 - alias::HEIGHT_Q - zeros as i32;
    (whole << LOG_Q) + (log2_1p(sum.wrapping_shl(zeros + 1)) >> (30 - LOG_Q)) as i32
}
