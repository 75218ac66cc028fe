//! The standard normal in two dimensions.

use nalgebra::Vector2;

use crate::math::exact;
use crate::math::parabola::Parabola;
use crate::math::real::{Real, dot};

/// ln 2π.
pub const LN_TAU: f32 = 1.837_877;

/// A draw is an integer in units of 2⁻²⁸.
pub const POINT: i32 = 28;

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

/// (7 + z)/8 against the probability of a draw below z, with four cells for each of its 32 octaves
/// below ½. It ends short of 1, so that rounding cannot overflow.
static QUANTILES: [Parabola; 128] = {
    let mut table = [Parabola::FULL; 128];
    let (mut cell, mut end) = (table.len(), 0.0);
    while cell > 0 {
        cell -= 1;
        let width = 1.0 / (1u64 << (35 - cell / 4)) as f64;
        let tail = (4 + cell % 4) as f64 * width;
        let middle = exact::normal_quantile(tail + width / 2.0, end);
        let start = exact::normal_quantile(tail, 2.0 * middle - end);
        table[cell] =
            Parabola::through((7.0 - start) / 8.0, (7.0 - middle) / 8.0, (7.0 - end) / 8.0);
        end = start;
    }
    table
};

/// Turns 32 random bits into a standard normal draw, by the inverse of its distribution function.
///
/// The top bit is the sign and the rest the tail probability, so draws reach ±6.33. Each is within
/// 2e-4 of the exact quantile.
#[inline(always)]
pub fn draw(bits: u32) -> i32 {
    let tail = (bits << 1) | 1;
    let zeros = tail.leading_zeros();
    let scaled = tail << zeros;
    // The leading one adds 4, and the two bits after it count the cells of the octave.
    let cell = ((scaled >> 29) + 4 * (31 - zeros) - 4) as usize % QUANTILES.len();
    let z = (QUANTILES[cell].at((scaled >> 13) as u16) >> 1) as i32 - (7 << POINT);
    if bits >> 31 == 0 { z } else { -z }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    #[test]
    fn draws_are_the_normal_quantiles() {
        let octaves =
            (0..31).flat_map(|shift| (1 << 30..1 << 31).step_by(99_991).zip([shift; 11_000]));
        let edges = (1..=256).map(|cell: u32| (cell << 23) - 1);
        for bits in octaves.map(|(bits, shift): (u32, u32)| bits >> shift).chain(edges).chain([0]) {
            let exact = Normal::standard().inverse_cdf((f64::from(bits) + 0.5) / 2f64.powi(32));
            let z = f64::from(draw(bits)) / 2f64.powi(POINT);
            assert!((z - exact).abs() < 2e-4, "{bits}: {z} for {exact}");
            assert_eq!(draw(bits | 1 << 31), -draw(bits));
        }
        assert!(f64::from(draw(0)) / 2f64.powi(POINT) < -6.33);
    }
}
