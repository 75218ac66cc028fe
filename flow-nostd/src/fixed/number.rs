//! Fixed-q numbers. An integer in Q16 stands for itself times 2⁻¹⁶, and `q` is that number of
//! fraction bits. A fraction is a `u32` in Q32.
//!
//! A Cortex-M0 multiplies only to 32 bits, so a product is put together from three of 16 by 16.

use bytemuck::{Pod, Zeroable};

use crate::math::binary::{exponent, quantise};

/// Whether conversion from and to `f32` in Q`q` can neither overflow nor underflow.
pub const fn is_convertible(q: i32) -> bool {
    matches!(q, -96..=125)
}

/// The finest format in which an `i32` holds numbers up to `bound`, with a little to spare.
#[inline(never)]
pub const fn finest_q(bound: f32) -> i32 {
    // Adding this to its bits carries a number within 0.1 % of a power of two past it.
    const SPARE: u32 = 2f32.to_bits() - (2.0f32 / 1.001).to_bits();
    31 - exponent(f32::from_bits(bound.abs().to_bits() + SPARE))
}

/// a·b·2⁻³², about one unit low.
#[inline(always)]
pub const fn product(a: u32, b: u32) -> u32 {
    (a >> 16) * (b >> 16) + (((a >> 16) * (b & 0xffff)) >> 16) + (((a & 0xffff) * (b >> 16)) >> 16)
}

/// a·b·2⁻³², up to three units low.
#[inline(always)]
pub const fn signed_product(a: i32, b: i32) -> i32 {
    (a >> 16) * (b >> 16) + (((a >> 16) * (b & 0xffff)) >> 16) + (((a & 0xffff) * (b >> 16)) >> 16)
}

/// a²·2⁻³², up to two units low.
#[inline(always)]
pub fn square(a: u32) -> u32 {
    (a >> 16) * (a >> 16) + (((a >> 16) * (a & 0xffff)) >> 15)
}

/// An `i32` split ahead of time for multiplying, into signed halves: high·2¹⁶ − low.
///
/// The minus makes the two shifts in a product round opposite ways, so that it has no bias.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Factor {
    high: i16,
    low: i16,
}

impl Factor {
    /// `number` must be 2¹⁵ short of the ends of `i32`, as [`finest_q`] makes it.
    #[inline(always)]
    pub const fn new(number: i32) -> Self {
        Self { high: ((number + 0x7fff) >> 16) as i16, low: -number as i16 }
    }

    /// `value`, which is known to fit, in Q`q`.
    #[inline(never)]
    pub const fn at(value: f32, q: i32) -> Self {
        Self::new(quantise(value, q))
    }

    /// The `i32` that it was made of.
    pub const fn number(self) -> i32 {
        ((self.high as i32) << 16).wrapping_sub(self.low as i32)
    }

    /// self·number·2⁻³², within two units.
    #[inline(always)]
    pub fn times(self, number: i32) -> i32 {
        self.times_halves(number >> 16, number & 0xffff)
    }

    /// self·fraction, within two units.
    #[inline(always)]
    pub const fn times_fraction(self, fraction: u32) -> i32 {
        self.times_halves((fraction >> 16) as i32, (fraction & 0xffff) as i32)
    }

    #[inline(always)]
    const fn times_halves(self, high: i32, low: i32) -> i32 {
        let (own_high, own_low) = (self.high as i32, self.low as i32);
        own_high * high + ((own_high * low) >> 16) - ((own_low * high) >> 16)
    }
}
