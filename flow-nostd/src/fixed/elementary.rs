//! tanh, the inverse of a + c·tanh a, and the logarithm, on integers.

use super::number::Factor;
use crate::exact;
use crate::parabola::Parabola;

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

/// tanh a as a fraction, within 2e-6, for `a` at a `point` from 6 to 27.
#[inline(always)]
pub fn tanh(a: u32, point: u32) -> u32 {
    let places = point - CELL_BITS;
    TANH[(a >> places).min(255) as usize].at(((a << (32 - places)) >> 16) as u16)
}

/// tanh a for the a that solves a + c·tanh a = y, with `y` and `c` both at `point`.
///
/// It bisects, 24 times whatever the input: a core without a divider has no faster way.
#[inline(always)]
pub fn solve(y: u32, c: Factor, point: u32) -> u32 {
    let width = 1 << (point - CELL_BITS);
    let (mut cell, mut left) = (0, y as i32);
    for bit in (0..8).rev() {
        let trial = cell | (1 << bit);
        let rest = y as i32
            - c.times_fraction(TANH[usize::from(trial)].start)
            - 1
            - i32::from(trial) * width;
        if rest >= 0 {
            (cell, left) = (trial, rest);
        }
    }
    if cell == u8::MAX {
        return u32::MAX;
    }

    // Within the cell, slope·x − bend·x² = left: find x bit by bit, as in a long square root.
    let parabola = &TANH[usize::from(cell)];
    let (slope, bend) = parabola.coefficients();
    let (mut slope, mut bend) = (width + c.times_fraction(slope) + 1, c.times_fraction(bend));
    let mut x = 0u16;
    for _ in 0..16 {
        (x, left, bend) = (x << 1, left.wrapping_mul(2), bend >> 1);
        let chord = slope - bend;
        if left >= chord {
            (x, left, slope) = (x + 1, left.wrapping_sub(chord), chord - bend);
        }
    }
    parabola.at(x)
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

/// ln(mantissa·2ᵖᵒʷᵉʳ) at point 16, within 5e-5, for a mantissa of 2²⁸ or more.
#[inline(always)]
pub fn ln(mut mantissa: u32, mut power: i32) -> i32 {
    const LN_2: u32 = (core::f64::consts::LN_2 * (1u64 << 32) as f64) as u32;
    for places in [2, 1] {
        if mantissa >> (32 - places) == 0 {
            (mantissa, power) = (mantissa << places, power - places);
        }
    }
    let fraction = LOG2[(mantissa >> 27) as usize % 16].at((mantissa >> 11) as u16) >> 14;
    Factor::new(((power + 31) << 16) + fraction as i32).times_fraction(LN_2) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(number: impl Into<f64>, point: i32) -> f64 {
        number.into() / 2f64.powi(point)
    }

    #[test]
    fn tanh_keeps_its_stated_error() {
        for point in [6, 21, 27] {
            for a in (0..10 << point).step_by(1 + (1 << point) / 300_007).chain([1 << 31]) {
                let error = real(tanh(a, point), 32) - real(a, point as i32).tanh();
                assert!(error.abs() < 2e-6, "{error} for {a} at {point}");
            }
        }
    }

    #[test]
    fn solve_undoes_the_layer() {
        for (c, point) in [(-0.98, 27), (-0.5, 27), (0.0, 27), (5.0, 26), (1000.0, 20)] {
            let factor = Factor::new((c * 2f64.powi(point)) as i32);
            for a in (0..9000).map(|i| f64::from(i) / 1000.0) {
                let y = ((a + c * a.tanh()) * 2f64.powi(point)) as u32;
                let error = real(solve(y, factor, point as u32), 32) - a.tanh();
                assert!(error.abs() < 4e-6 / f64::min(1.0 + c, 1.0), "{error} at {a}, c = {c}");
            }
        }
    }

    #[test]
    fn ln_keeps_its_stated_error() {
        for power in [-6000, -31, 0, 4000] {
            for mantissa in (1 << 28..=u32::MAX).step_by(10_007) {
                let exact = f64::from(mantissa).ln() + f64::from(power) * 2f64.ln();
                assert!((real(ln(mantissa, power), 16) - exact).abs() < 5e-5, "at {mantissa}");
            }
        }
    }
}
