//! The few sums that move the affine map. They are on integers in both arithmetics, which is as
//! exact as `f32`; a core with an FPU only takes a shorter way to each result.

use crate::arithmetic::Engine;
use crate::fixed::number::signed_product;
use crate::math::binary::{self, exponent, shift};

/// The scales' logarithms are in bits, in this format.
pub const BITS_Q: i32 = 24;

/// a·b·2⁻³².
#[inline(always)]
pub const fn product<A: Engine>(a: i32, b: i32) -> i32 {
    if A::FLOATS { ((a as i64 * b as i64) >> 32) as i32 } else { signed_product(a, b) }
}

/// What `number` in Q`q` stands for.
#[inline(always)]
pub const fn to_float<A: Engine>(number: i32, q: i32) -> f32 {
    if A::FLOATS { number as f32 * shift(1.0, -q) } else { binary::to_float(number, q) }
}

/// `value`, which is known to fit, in Q`q`.
#[inline(always)]
pub const fn quantise<A: Engine>(value: f32, q: i32) -> i32 {
    if A::FLOATS { (value * shift(1.0, q)) as i32 } else { binary::quantise(value, q) }
}

/// scale·2ᵇⁱᵗˢ, within 2e-7 of itself, where both it and `scale` are positive and normal.
#[inline(never)]
pub const fn rescale<A: Engine>(scale: f32, bits: i32) -> f32 {
    /// Taylor's series of 2ˣ in Q30, from the seventh power down, for x from −½ to ½.
    const SERIES: [i32; 8] = {
        let (mut series, mut term, mut power) = ([0; 8], (1 << 30) as f64, 0);
        while power < series.len() {
            power += 1;
            series[series.len() - power] = term as i32;
            term *= core::f64::consts::LN_2 / power as f64;
        }
        series
    };
    let (x, mut sum, mut i) = (bits << (32 - BITS_Q), SERIES[0], 1);
    while i < SERIES.len() {
        sum = product::<A>(x, sum) + SERIES[i];
        i += 1;
    }
    let whole = (bits + (1 << (BITS_Q - 1))) >> BITS_Q;
    let mantissa = ((scale.to_bits() << 8 | 1 << 31) >> 1) as i32;
    shift(to_float::<A>(product::<A>(mantissa, sum), 29), exponent(scale) + whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Fixed, Float};

    #[test]
    fn rescale_keeps_its_stated_error() {
        for bits in (-32i32 << BITS_Q..32 << BITS_Q).step_by(10_007) {
            let scale = [1.0, 3e-20, 1.999e20][bits.rem_euclid(3) as usize];
            let exact = f64::from(scale) * (f64::from(bits) / 2f64.powi(BITS_Q)).exp2();
            for got in [rescale::<Float>(scale, bits), rescale::<Fixed>(scale, bits)] {
                assert!((f64::from(got) / exact - 1.0).abs() < 2e-7, "at {bits}");
            }
        }
    }
}
