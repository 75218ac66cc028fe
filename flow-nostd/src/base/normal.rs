//! The standard normal in two dimensions.

use nalgebra::Vector2;

use crate::math::exact;
use crate::math::parabola::Parabola;
use crate::math::real::{Real, dot};

/// ln 2π.
pub const LN_TAU: f32 = 1.837_877;

/// A draw on integers is in Q28, which holds ±8.
pub const DRAW_Q: i32 = 28;

/// The log-density of the base, a standard normal, at `z`.
///
/// ```
/// use flow_nostd::{Vector2, base_log_prob};
/// let peak = base_log_prob(Vector2::new(0.0f32, 0.0));
/// assert!((peak.exp() * std::f32::consts::TAU - 1.0).abs() < 1e-6);
/// ```
#[inline(always)]
pub fn base_log_prob<T: Real>(z: Vector2<T>) -> T {
    dot(z, z).mul_add(z.x.constant(-0.5), z.x.constant(-LN_TAU))
}

/// The quantile at the start, the middle and the end of each cell. There are four cells for each of
/// the 32 octaves of probability below ½, and the octaves run outwards.
const KNOTS: [[f64; 3]; 128] = {
    let (mut knots, mut rank, mut end) = ([[0.0; 3]; 128], 0, 0.0);
    while rank < knots.len() {
        let cell = rank ^ 3;
        let (tail, width) = span(cell);
        let middle = exact::normal_quantile(tail + width / 2.0, end);
        let start = exact::normal_quantile(tail, 2.0 * middle - end);
        (knots[cell], end, rank) = ([-start, -middle, -end], start, rank + 1);
    }
    knots
};

/// The probability at which a cell starts, and its width.
const fn span(cell: usize) -> (f64, f64) {
    let width = 1.0 / (1u64 << (4 + cell / 4)) as f64;
    ((4 + cell % 4) as f64 * width, width)
}

/// (7 + z)/8 in each cell. It ends short of 1, so that rounding cannot overflow.
static FIXED_CELLS: [Parabola; 128] = {
    let (mut table, mut cell) = ([Parabola::FULL; 128], 0);
    while cell < table.len() {
        let [start, middle, end] = KNOTS[cell];
        table[cell] =
            Parabola::through((7.0 + start) / 8.0, (7.0 + middle) / 8.0, (7.0 + end) / 8.0);
        cell += 1;
    }
    table
};

/// A parabola for the draw in each cell, in powers of the tail as an `f32`, whose bits find the cell.
pub static FLOAT_CELLS: [[f32; 3]; 128] = {
    const UNIT: f64 = (1u64 << 33) as f64;
    let (mut table, mut cell) = ([[0.0; 3]; 128], 0);
    while cell < table.len() {
        let ([start, middle, end], (from, width)) = (KNOTS[cell], span(cell));
        let (from, width) = (from * UNIT, width * UNIT);
        let curvature = 2.0 * (start + end - 2.0 * middle) / (width * width);
        let slope = (end - start) / width - curvature * (2.0 * from + width);
        let constant = start - from * (slope + from * curvature);
        table[float_cell(from as f32)] = [constant as f32, slope as f32, curvature as f32];
        cell += 1;
    }
    // Only the least tail, 1, falls in its cell, and one that rounds up to 2³² wraps round to it.
    let farthest = KNOTS[124][0] as f32;
    table[float_cell(1.0)] = [farthest, -farthest / (1u64 << 32) as f32, 0.0];
    table
};

#[inline(always)]
const fn float_cell(tail: f32) -> usize {
    (tail.to_bits() >> 21) as usize % 128
}

/// Turns 32 random bits into a standard normal draw, by the inverse of its distribution function.
///
/// The top bit is the sign and the rest the tail probability, so draws reach ±6.33. Each is within
/// 2e-4 of the exact quantile.
#[inline(always)]
pub fn draw_float(bits: u32) -> f32 {
    let tail = ((bits << 1) | 1) as f32;
    let [constant, slope, curvature] = FLOAT_CELLS[float_cell(tail)];
    let z = constant + tail * (slope + tail * curvature);
    if bits >> 31 == 0 { z } else { -z }
}

/// The same draw, in Q28.
#[inline(always)]
pub fn draw_fixed(bits: u32) -> i32 {
    // This runs once on average, and many cores have no instruction for it.
    let (mut tail, mut octave) = ((bits << 1) | 1, 0);
    while tail >> 31 == 0 {
        (tail, octave) = (tail << 1, octave + 1);
    }
    // The two bits after the leading one count the cells of the octave.
    let cell = (4 * octave + (tail >> 29) % 4) as usize % FIXED_CELLS.len();
    let z = (FIXED_CELLS[cell].at((tail >> 13) as u16) >> 1) as i32 - (7 << DRAW_Q);
    if bits >> 31 == 0 { z } else { -z }
}
