//! tanh, ln and e⁻ˣ in `f32`, from additions, multiplications and divisions alone. IEEE 754 fixes
//! those, so every core gives the same bits.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::binary::{shift, to_float};
use super::exact;

/// These cover ±8, beyond which tanh is ±1 to within its error.
const CELLS: usize = 128;
const CELL_WIDTH: f64 = 0.125;

/// Cubics in a itself, constant term first. Cell i is centred on (i − 64)/8.
static TANH: [[f32; 4]; CELLS] = {
    let mut table = [[1.0, 0.0, 0.0, 0.0]; CELLS];
    table[0][0] = -1.0;
    let mut cell = 1;
    while cell < CELLS - 1 {
        table[cell] = cubic((cell as f64 - (CELLS / 2) as f64) * CELL_WIDTH);
        cell += 1;
    }
    table
};

/// The cubic that meets tanh at the Chebyshev nodes of the cell round `centre`.
const fn cubic(centre: f64) -> [f32; 4] {
    /// The nodes lie at cos(3π/8) and cos(π/8) of half a cell from its centre.
    const NEAR: f64 = 0.382_683_432_365 * CELL_WIDTH / 2.0;
    const FAR: f64 = 0.923_879_532_511 * CELL_WIDTH / 2.0;
    const fn even_and_odd(centre: f64, x: f64) -> (f64, f64) {
        let (right, left) = (exact::tanh(centre + x), exact::tanh(centre - x));
        ((right + left) / 2.0, (right - left) / (2.0 * x))
    }
    let (near, far) = (even_and_odd(centre, NEAR), even_and_odd(centre, FAR));
    let span = FAR * FAR - NEAR * NEAR;
    let (k2, k3) = ((far.0 - near.0) / span, (far.1 - near.1) / span);
    let (k0, k1) = (near.0 - k2 * NEAR * NEAR, near.1 - k3 * NEAR * NEAR);
    // From powers of a − centre to powers of a.
    let x = -centre;
    [
        (k0 + x * (k1 + x * (k2 + x * k3))) as f32,
        (k1 + x * (2.0 * k2 + x * 3.0 * k3)) as f32,
        (k2 + x * 3.0 * k3) as f32,
        k3 as f32,
    ]
}

/// tanh a, within 6e-7, and never beyond ±1. NaN unless `a` is finite.
#[inline(always)]
pub fn tanh(a: f32) -> f32 {
    // Floats near this one lie a cell apart, so adding it leaves the cell in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32 * CELL_WIDTH as f32;
    const FIRST: i32 = ROUNDER.to_bits() as i32 - CELLS as i32 / 2;
    let cell = ((a + ROUNDER).to_bits() as i32).saturating_sub(FIRST).clamp(0, CELLS as i32 - 1);
    let [k0, k1, k2, k3] = TANH[cell as usize];
    k0 + a * (k1 + a * (k2 + a * k3))
}

/// ln x for a positive, normal x, within 2e-7·(1 + |ln x|).
#[inline(always)]
pub const fn ln(x: f32) -> f32 {
    let (power, rest) = ln_in_parts(x);
    power as f32 * LN_2 + rest
}

/// The same bits, for where flash counts for more than time.
#[inline(never)]
pub const fn cold_ln(x: f32) -> f32 {
    let (power, rest) = ln_in_parts(x);
    to_float(power, 0) * LN_2 + rest
}

/// The power and ln m, where x = m·2ᵖᵒʷᵉʳ with m from √½ to √2.
#[inline(always)]
const fn ln_in_parts(x: f32) -> (i32, f32) {
    let power = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let m = shift(x, -power);
    // ln m = 2·artanh s.
    let s = (m - 1.0) / (m + 1.0);
    let s2 = s * s;
    (power, s * (2.0 + s2 * (2.0 / 3.0 + s2 * (2.0 / 5.0 + s2 * (2.0 / 7.0)))))
}

/// e⁻ˣ for x ≥ 0, within 1e-5 of itself, and never above 1. Past 80, and for NaN, it is 0.
#[inline(always)]
pub fn exp_neg(x: f32) -> f32 {
    /// Its power of two is then still that of a normal number.
    const GREATEST: f32 = 80.0;
    if x < GREATEST { exp2_neg(x * LOG2_E) } else { 0.0 }
}

/// 2⁻ˣ, likewise, for x from 0 to 120.
#[inline(always)]
pub fn exp2_neg(x: f32) -> f32 {
    // Floats near this one lie 1 apart, so a sum with it has a whole number in its low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let rounded = ROUNDER - x;
    let r = (ROUNDER - rounded) - x;
    // A fit of (2ʳ − 1)/r for r from −½ to ½.
    let series = 0.693_124_2 + r * (0.240_240_99 + r * (0.055_906_42 + r * 0.009_582_85));
    shift(1.0 + r * series, rounded.to_bits() as i32)
}
