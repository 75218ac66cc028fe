//! Rosenblatt's map between a mixture and the standard normal: it matches the distribution
//! functions of the first coordinates, and then those of the second given the first.
//!
//! Only `to_base` and `to_data` come here, so it is plain `f32` on every core. Probabilities are
//! kept as logarithms, and on the side of the smaller tail, so that far points keep their digits.

use core::f32::consts::FRAC_1_SQRT_2;

use nalgebra::Vector2;

use super::Gaussian;
use super::normal::LN_TAU;
use crate::math::elementary::{cold_ln as ln, decay};

/// Bisection alone narrows any bracket to the last bit of a narrow Gaussian in fewer.
const MAX_ITERATIONS: usize = 96;

/// The Gaussians of a mixture, by index.
pub type Mixture<'a> = &'a dyn Fn(usize) -> Option<Gaussian>;

/// The standard normal, as a mixture.
pub fn standard(index: usize) -> Option<Gaussian> {
    (index == 0).then_some(Gaussian::new([1.0, 0.0, 0.0, 1.0, 1.0, 0.0]))
}

/// The point that lies in `to` as `point` does in `from`.
#[inline(never)]
pub fn transport(from: Mixture, to: Mixture, point: Vector2<f32>) -> Vector2<f32> {
    let x = Line::new(from, None).carry(point.x, Line::new(to, None));
    Vector2::new(x, Line::new(from, Some(point.x)).carry(point.y, Line::new(to, Some(x))))
}

/// A mixture in one dimension: that of the first coordinate, or of the second given the `first`.
#[derive(Clone, Copy)]
struct Line<'a> {
    mixture: Mixture<'a>,
    first: Option<f32>,
    /// 1, or −1 for the mirror image, whose upper tail is the lower one.
    sign: f32,
}

/// One Gaussian of a [`Line`].
struct Normal {
    log_weight: f32,
    mean: f32,
    sigma: f32,
}

impl<'a> Line<'a> {
    fn new(mixture: Mixture<'a>, first: Option<f32>) -> Self {
        Self { mixture, first, sign: 1.0 }
    }

    fn normals(self) -> impl Iterator<Item = Normal> {
        (0..usize::MAX).map_while(self.mixture).map(move |gaussian| {
            let Gaussian { weight, mean, sigma, shear } = gaussian;
            let (log_weight, mean, sigma) = match self.first.map(|first| first - mean[0]) {
                None => (ln(weight), mean[0], sigma[0]),
                Some(dx) => {
                    let log_weight = ln(weight) + log_density(dx / sigma[0]) - ln(sigma[0]);
                    (log_weight, mean[1] + shear * dx, sigma[1])
                }
            };
            Normal { log_weight, mean: self.sign * mean, sigma }
        })
    }

    /// The point of `other` that has as much on either side of it as `z` has here.
    fn carry(self, z: f32, other: Self) -> f32 {
        let [upper, lower] = [1.0, -1.0].map(|sign| Self { sign, ..self }.tail(sign * z).0);
        let (sign, log_tail) = if upper < lower { (1.0, upper) } else { (-1.0, lower) };
        sign * Self { sign, ..other }.quantile(log_tail)
    }

    /// The logarithms of the probability above `z`, and of the density there.
    #[inline(never)]
    fn tail(self, z: f32) -> (f32, f32) {
        let likeliest = self.normals().map(|normal| normal.log_weight).fold(f32::MIN, f32::max);
        let [mut total, mut tail, mut density] = [f32::MIN; 3];
        for Normal { log_weight, mean, sigma } in self.normals() {
            let (log_weight, p) = (log_weight - likeliest, (z - mean) / sigma);
            total = log_add(total, log_weight);
            tail = log_add(tail, log_weight + log_tail(p));
            density = log_add(density, log_weight + log_density(p) - ln(sigma));
        }
        (tail - total, density - total)
    }

    /// The point with this much above it, at most a half: Newton's method, kept within a bracket.
    fn quantile(self, log_tail: f32) -> f32 {
        // A normal's tail beyond p is under e^(−p²/2).
        let farthest = libm::sqrtf(-2.0 * log_tail);
        let (mut low, mut high) = self.normals().fold((f32::MAX, f32::MIN), |(low, high), n| {
            (low.min(n.mean - n.sigma), high.max(n.mean + farthest * n.sigma))
        });
        let (mut z, mut last_excess) = (0.5 * low + 0.5 * high, f32::MAX);
        for _ in 0..MAX_ITERATIONS {
            let (tail, density) = self.tail(z);
            let excess = tail - log_tail;
            (low, high) = if excess > 0.0 { (z, high) } else { (low, z) };
            let newton = z + excess * libm::expf(tail - density);
            if newton == z || excess.abs() < -4.0 * f32::EPSILON * log_tail {
                break;
            }
            let converging = low < newton && newton < high && excess.abs() < 0.5 * last_excess;
            z = if converging { newton } else { 0.5 * low + 0.5 * high };
            last_excess = excess.abs();
            if !(low < z && z < high) {
                break;
            }
        }
        // A tail too thin for `f32` has no point.
        if farthest < 1e18 { z } else { f32::NAN }
    }
}

/// ln(eᵃ + eᵇ). A `b` that is NaN is left out.
#[inline(never)]
fn log_add(a: f32, b: f32) -> f32 {
    a.max(b) + ln(1.0 + decay((a - b).abs()))
}

fn log_density(p: f32) -> f32 {
    -0.5 * (p * p + LN_TAU)
}

/// The logarithm of the probability that a standard normal is above `p`.
fn log_tail(p: f32) -> f32 {
    if p < 12.0 {
        ln(0.5 * libm::erfcf(p * FRAC_1_SQRT_2))
    } else {
        // Here erfc nears the least `f32`, and Laplace's continued fraction needs few terms.
        log_density(p) - ln(p + 1.0 / (p + 2.0 / p))
    }
}
