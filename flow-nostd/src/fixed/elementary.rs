//! tanh, the inverse of a + c·tanh a, the logarithm and the exponential, on integers.

use super::number::Factor;
use crate::math::exact;
use crate::math::parabola::Parabola;

/// tanh's cells are 2⁻⁵ wide.
const CELL_BITS: u32 = 5;

/// tanh from 0 to 8.
static TANH: [Parabola; 256] = {
    const WIDTH: f64 = 1.0 / (1 << CELL_BITS) as f64;
    let mut table = [Parabola::FULL; 256];
    let mut cell = 0;
    while cell < 255 {
        let a = cell as f64 * WIDTH;
        let (middle, end) = (exact::tanh(a + WIDTH / 2.0), exact::tanh(a + WIDTH));
        table[cell] = Parabola::through(exact::tanh(a), middle, end);
        cell += 1;
    }
    table
};

/// tanh a as a fraction, within 2e-6, for `a` at point 26, and below 8 or all ones.
#[inline(always)]
pub fn tanh(a: u32) -> u32 {
    TANH[usize::from((a >> 21) as u8)].at((a >> 5) as u16)
}

/// tanh a for the a that solves a + c·tanh a = y, with `y` and `c` both at `point`.
///
/// It bisects, 24 times whatever the input, which needs no divider.
#[inline(always)]
pub fn solve(y: i32, c: Factor, point: u32) -> u32 {
    let width = 1 << (point - CELL_BITS);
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

    // Within the cell, slope·x − bend·x² = rest. Step towards x by ½, ¼, … as a long division does,
    // with the rest and the bend counted in steps. After six, the bend no longer shows.
    let (slope, bend) = TANH[cell].coefficients();
    let (mut slope, mut bend) = (width + c.times_fraction(slope), c.times_fraction(bend));
    let (mut x, mut rest) = (0, rest(cell));
    for step in 0..16 {
        let sign = rest >> 31;
        x = 2 * x + (sign | 1);
        rest = 2 * rest - (slope ^ sign);
        if step < 6 {
            slope -= bend ^ sign;
            bend >>= 1;
            rest += bend;
        }
    }
    TANH[cell].at(x as u16)
}

/// A quarter of log₂ from 1 to 2.
static LOG2: [Parabola; 16] = {
    const fn quarter(cells: f64) -> f64 {
        exact::log2(1.0 + cells / 16.0) / 4.0
    }
    let mut table = [Parabola::FULL; 16];
    let mut cell = 0;
    while cell < 16 {
        let x = cell as f64;
        table[cell] = Parabola::through(quarter(x), quarter(x + 0.5), quarter(x + 1.0));
        cell += 1;
    }
    table
};

/// ln(mantissa·2ᵖᵒʷᵉʳ) within 5e-5, for a mantissa of 2²⁸ or more. It and `power` are at point 16.
#[inline(never)]
pub fn ln(mut mantissa: u32, mut power: i32) -> i32 {
    for places in [2, 1] {
        if mantissa >> (32 - places) == 0 {
            (mantissa, power) = (mantissa << places, power - (places << 16));
        }
    }
    to_nats(power + (31 << 16) + (part_doubling(mantissa << 1) >> 14) as i32)
}

/// bits·ln 2.
#[inline(always)]
pub fn to_nats(bits: i32) -> i32 {
    const LN_2: u32 = (core::f64::consts::LN_2 * (1u64 << 32) as f64) as u32;
    Factor::new(bits).times_fraction(LN_2)
}

/// log₂(1 + x) at point 30, within 1e-5, for a fraction `x`.
#[inline(always)]
pub fn part_doubling(x: u32) -> u32 {
    LOG2[(x >> 28) as usize].at((x >> 12) as u16)
}

/// Half of 1 − 2⁻ˣ from 0 to 1.
static FALL: [Parabola; 16] = {
    const fn half(cells: f64) -> f64 {
        (1.0 - exact::exp(-cells / 16.0 * core::f64::consts::LN_2)) / 2.0
    }
    let mut table = [Parabola::FULL; 16];
    let mut cell = 0;
    while cell < 16 {
        let x = cell as f64;
        table[cell] = Parabola::through(half(x), half(x + 0.5), half(x + 1.0));
        cell += 1;
    }
    table
};

/// 2⁻ˣ at point 31, within 4e-6 of itself, for a fraction `x`.
#[inline(always)]
pub fn part_halving(x: u32) -> u32 {
    (1 << 31) - FALL[(x >> 28) as usize].at((x >> 12) as u16)
}

/// 2⁻ˣ at point 31, for `x` at point 16 and below 32.
#[inline(always)]
pub fn halvings(x: u32) -> u32 {
    part_halving(x << 16).wrapping_shr(x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(number: impl Into<f64>, point: i32) -> f64 {
        number.into() / 2f64.powi(point)
    }

    #[test]
    fn tanh_keeps_its_stated_error() {
        for a in (0..8 << 26).step_by(127).chain([u32::MAX]) {
            assert!((real(tanh(a), 32) - real(a, 26).tanh()).abs() < 2e-6, "at {a}");
        }
    }

    #[test]
    fn solve_undoes_the_layer() {
        for (c, point) in [(-0.98, 26), (-0.5, 26), (0.0, 26), (5.0, 26), (1000.0, 20)] {
            let factor = Factor::new((c * 2f64.powi(point)) as i32);
            for a in (0..9000).map(|i| f64::from(i) / 1000.0) {
                let y = ((a + c * a.tanh()) * 2f64.powi(point)) as i32;
                let error = real(solve(y, factor, point as u32), 32) - a.tanh();
                assert!(error.abs() < 4e-6 / f64::min(1.0 + c, 1.0), "{error} at {a}, c = {c}");
            }
        }
    }

    #[test]
    fn powers_of_two_keep_their_stated_errors() {
        for x in (0..=u32::MAX).step_by(10_007) {
            assert!((real(part_halving(x), 31) * real(x, 32).exp2() - 1.0).abs() < 4e-6, "at {x}");
            assert!((real(part_doubling(x), 30) - (1.0 + real(x, 32)).log2()).abs() < 1e-5);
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
