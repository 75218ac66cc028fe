//! One input's range, and where a value lies in it.

use bytemuck::Zeroable;

use super::integers::{self, product};
use crate::arithmetic::Engine;
use crate::error::LoadError;
use crate::fixed::number::{finest_q, is_convertible};
use crate::math::binary::{largest, quantise, rank, to_float};

/// ξ is worked out in this format, which has room for rounding to carry it past ±1.
pub const SCALED_Q: i32 = 29;

/// `scaled` within ±1, and in Q31.
#[inline(always)]
pub fn widened(scaled: i32) -> i32 {
    const ALMOST_ONE: i32 = (1 << SCALED_Q) - 1;
    scaled.clamp(-ALMOST_ONE, ALMOST_ONE) << (31 - SCALED_Q)
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct InputRange {
    pub least: f32,
    pub greatest: f32,
    /// A value is read in this format, in which the two ends can be added.
    q: i32,
    sum_of_ends: i32,
    /// How many places the range's length is short of filling an `i32`.
    widening: u32,
    /// 2⁶¹ over that wide length.
    gain: i32,
}

impl InputRange {
    pub const fn new(least: f32, greatest: f32) -> Result<Self, LoadError> {
        let q = finest_q(largest([least, greatest])) - 1;
        if rank(least) >= rank(greatest) {
            return Err(LoadError::Damaged);
        } else if !is_convertible(q) {
            return Err(LoadError::OutOfRange);
        }
        let (from, to) = (quantise(least, q), quantise(greatest, q));
        let widening = ((to - from) | 1).leading_zeros() - 1;
        // One step down keeps the gain of a power of two within an `i32`.
        let gain = quantise((1.0 / to_float((to - from) << widening, 0)).next_down(), 61);
        Ok(Self { least, greatest, q, sum_of_ends: from + to, widening, gain })
    }

    #[inline(always)]
    pub fn contains(&self, value: f32) -> bool {
        (rank(self.least)..=rank(self.greatest)).contains(&rank(value))
    }

    /// From −1 to 1 in Q31, for a `value` within the range.
    #[inline(always)]
    pub fn scale<A: Engine>(&self, value: f32) -> i32 {
        let centred = 2 * integers::quantise::<A>(value, self.q) - self.sum_of_ends;
        widened(product::<A>(centred.wrapping_shl(self.widening), self.gain))
    }
}
