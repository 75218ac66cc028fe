//! tanh, the inverse of a + c·tanh a, the logarithm and the exponential, on integers.

use core::f64::consts::LN_2;

use super::number::Factor;
use crate::math::exact;
use crate::math::parabola::{Parabola, parabolas};

/// tanh's cells are 2⁻⁵ wide.
const CELL_BITS: u32 = 5;

/// tanh from 0 to 8.
static TANH: [Parabola; 256] = {
    let mut table = parabolas!(256, 1.0 / (1 << CELL_BITS) as f64, |a| exact::tanh(a));
    table[255] = Parabola::FULL;
    table
};

/// tanh a as a fraction, within 2e-6, for `a` in Q26, and below 8 or all ones.
#[inline(always)]
pub fn tanh(a: u32) -> u32 {
    TANH[usize::from((a >> 21) as u8)].at((a >> 5) as u16)
}

/// tanh a for the a that solves a + c·tanh a = y, with `y` and `c` both in Q`q`.
///
/// It bisects, 24 times whatever the input, which needs no divider.
#[inline(always)]
pub fn solve(y: i32, c: Factor, q: u32) -> u32 {
    let width = 1 << (q - CELL_BITS);
    let rest = |cell: usize| y - cell as i32 * width - c.times_fraction(TANH[cell].start);
    let mut cell = 0;
    for bit in (0..8).rev() {
        if rest(cell + (1 << bit)) >= 0 {
            cell += 1 << bit;
        }
    }
    if cell == 255 {
        return TANH[cell].start;
    }

    // Within the cell, slope·x − curvature·x² = rest. Step towards x by ½, ¼, … as a long division does,
    // with the rest and the curvature counted in steps. After six, the curvature no longer shows.
    let (slope, curvature) = TANH[cell].coefficients();
    let (mut slope, mut curvature) = (width + c.times_fraction(slope), c.times_fraction(curvature));
    let (mut x, mut rest) = (0, rest(cell));
    for step in 0..16 {
        let sign = rest >> 31;
        x = 2 * x + (sign | 1);
        rest = 2 * rest - (slope ^ sign);
        if step < 6 {
            slope -= curvature ^ sign;
            curvature >>= 1;
            rest += curvature;
        }
    }
    TANH[cell].at(x as u16)
}

/// A quarter of log₂ from 1 to 2.
static LOG2: [Parabola; 16] = parabolas!(16, 1.0 / 16.0, |x| exact::log2(1.0 + x) / 4.0);

/// ln(mantissa·2ᵖᵒʷᵉʳ) within 5e-5, for a mantissa of 2²⁸ or more. It and `power` are in Q16.
#[inline(never)]
pub fn ln(mut mantissa: u32, mut power: i32) -> i32 {
    for places in [2, 1] {
        if mantissa >> (32 - places) == 0 {
            (mantissa, power) = (mantissa << places, power - (places << 16));
        }
    }
    to_nats(power + (31 << 16) + (log2_1p(mantissa << 1) >> 14) as i32)
}

/// bits·ln 2.
#[inline(always)]
pub fn to_nats(bits: i32) -> i32 {
    Factor::new(bits).times_fraction(const { (LN_2 * (1u64 << 32) as f64) as u32 })
}

/// log₂(1 + x) in Q30, within 1e-5, for a fraction `x`.
#[inline(always)]
pub fn log2_1p(x: u32) -> u32 {
    LOG2[(x >> 28) as usize].at((x >> 12) as u16)
}

/// Half of 1 − 2⁻ˣ from 0 to 1.
static EXP2_NEG: [Parabola; 16] =
    parabolas!(16, 1.0 / 16.0, |x| (1.0 - exact::exp(-x * LN_2)) / 2.0);

/// 2⁻ˣ in Q31, within 4e-6 of itself, for a fraction `x`.
#[inline(always)]
pub fn exp2_neg_fraction(x: u32) -> u32 {
    (1 << 31) - EXP2_NEG[(x >> 28) as usize].at((x >> 12) as u16)
}

/// 2⁻ˣ in Q31, for `x` in Q16 and below 32.
#[inline(always)]
pub fn exp2_neg(x: u32) -> u32 {
    exp2_neg_fraction(x << 16).wrapping_shr(x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(number: impl Into<f64>, q: i32) -> f64 {
        number.into() / 2f64.powi(q)
    }

    #[test]
    fn tanh_keeps_its_stated_error() {
        for a in (0..8 << 26).step_by(127).chain([u32::MAX]) {
            assert!((real(tanh(a), 32) - real(a, 26).tanh()).abs() < 2e-6, "at {a}");
        }
    }

    #[test]
    fn solve_undoes_the_layer() {
        for (c, q) in [(-0.98, 26), (-0.5, 26), (0.0, 26), (5.0, 26), (1000.0, 20)] {
            let factor = Factor::new((c * 2f64.powi(q)) as i32);
            for a in (0..9000).map(|i| f64::from(i) / 1000.0) {
                let y = ((a + c * a.tanh()) * 2f64.powi(q)) as i32;
                let error = real(solve(y, factor, q as u32), 32) - a.tanh();
                assert!(error.abs() < 4e-6 / f64::min(1.0 + c, 1.0), "{error} at {a}, c = {c}");
            }
        }
    }

    #[test]
    fn powers_of_two_keep_their_stated_errors() {
        for x in (0..=u32::MAX).step_by(10_007) {
            assert!(
                (real(exp2_neg_fraction(x), 31) * real(x, 32).exp2() - 1.0).abs() < 4e-6,
                "at {x}"
            );
            assert!((real(log2_1p(x), 30) - (1.0 + real(x, 32)).log2()).abs() < 1e-5);
        }
    }

    #[test]
    fn ln_keeps_its_stated_error() {
        for power in [-6000, -31, 0, 4000] {
            for mantissa in (1 << 28..=u32::MAX).step_by(10_007) {
                let exact = f64::from(mantissa).ln() + f64::from(power) * 2f64.ln();
                assert!(
                    (real(ln(mantissa, power << 16), 16) - exact).abs() < 5e-5,
                    "at {mantissa}"
                );
            }
        }
    }
}
