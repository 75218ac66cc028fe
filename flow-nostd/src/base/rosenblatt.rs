//! Rosenblatt's map between a mixture and the standard normal: it matches the distribution
//! functions of the first coordinates, and then those of the second given the first.
//!
//! Only `to_base` and `to_data` come here, so it is plain `f32` on every core. Probabilities are
//! kept as logarithms, and on the side of the smaller tail, so that far points keep their digits.

use core::f32::consts::LN_2;

use nalgebra::Vector2;

use super::Component;
use crate::math::elementary::{cold_ln as ln, exp_neg};

/// Bisection alone narrows any bracket to the last bit of a narrow Gaussian in fewer.
const MAX_ITERATIONS: usize = 96;
/// The logarithm of a tail is known no better than this, which is twice the error of [`exp_neg`].
const NOISE: f32 = 2e-5;
/// Past this many sigma the square of a distance overflows, and a tail has no point.
const FARTHEST: f32 = 1e18;
/// 1/√(2π).
const NORMAL_PEAK: f32 = 0.398_942_3;

/// The Gaussians of a mixture, by index.
pub type Mixture<'a> = &'a dyn Fn(usize) -> Option<Component>;

/// The standard normal, as a mixture.
pub fn standard(index: usize) -> Option<Component> {
    (index == 0).then_some(Component { log_peak: 0.0, mean: [0.0; 2], sigma: [1.0; 2], shear: 0.0 })
}

/// The point that lies in `to` as `point` does in `from`.
#[inline(never)]
pub fn transport(from: Mixture, to: Mixture, point: Vector2<f32>) -> Vector2<f32> {
    let x = Marginal::new(from, None).carry(point.x, Marginal::new(to, None));
    Vector2::new(x, Marginal::new(from, Some(point.x)).carry(point.y, Marginal::new(to, Some(x))))
}

/// A mixture in one dimension: that of the first coordinate, or of the second given the `first`.
#[derive(Clone, Copy)]
struct Marginal<'a> {
    mixture: Mixture<'a>,
    first: Option<f32>,
    /// 1, or −1 for the mirror image, whose upper tail is the lower one.
    sign: f32,
    /// The greatest log-weight, and that of the whole beside it. In one number, a far `first` would
    /// leave no digits for the tail.
    likeliest: f32,
    log_total: f32,
}

/// One Gaussian of a [`Marginal`].
struct Normal {
    log_weight: f32,
    mean: f32,
    sigma: f32,
}

/// The weight above a point and the density there, both in units of e to the power `scale`.
struct Tail {
    scale: f32,
    weight: f32,
    density: f32,
}

impl<'a> Marginal<'a> {
    fn new(mixture: Mixture<'a>, first: Option<f32>) -> Self {
        let line = Self { mixture, first, sign: 1.0, likeliest: 0.0, log_total: 0.0 };
        let whole = line.tail(f32::NEG_INFINITY);
        Self { likeliest: whole.scale, log_total: ln(whole.weight), ..line }
    }

    fn components(self) -> impl Iterator<Item = Component> {
        (0..usize::MAX).map_while(self.mixture)
    }

    fn normal(self, Component { log_peak, mean, sigma, shear }: Component) -> Normal {
        let (along_first, mean, own) = match self.first.map(|first| first - mean[0]) {
            None => (ln(sigma[0]), mean[0], sigma[0]),
            Some(dx) => (-half_square(dx / sigma[0]), mean[1] + shear * dx, sigma[1]),
        };
        let log_weight = log_peak + ln(sigma[1]) + along_first - self.likeliest;
        Normal { log_weight, mean: self.sign * mean, sigma: own }
    }

    /// The point of `other` that has as much on either side of it as `z` has here.
    fn carry(self, z: f32, other: Self) -> f32 {
        let log_tail = |sign: f32| self.log_share(&Self { sign, ..self }.tail(sign * z));
        let upper = log_tail(1.0);
        let (sign, log_tail) = if upper < -LN_2 { (1.0, upper) } else { (-1.0, log_tail(-1.0)) };
        sign * Self { sign, ..other }.quantile(log_tail)
    }

    fn log_share(self, tail: &Tail) -> f32 {
        tail.scale + ln(tail.weight) - self.log_total
    }

    #[inline(never)]
    fn tail(self, z: f32) -> Tail {
        let mut sum = Tail { scale: f32::MIN, weight: 0.0, density: 0.0 };
        for Normal { log_weight, mean, sigma } in
            self.components().map(|component| self.normal(component))
        {
            let p = (z - mean) / sigma;
            let (fall, beyond, peak) = (half_square(p), scaled_tail(p.abs()), NORMAL_PEAK / sigma);
            sum = sum.plus(if p < 0.0 {
                let height = exp_neg(fall);
                Tail { scale: log_weight, weight: 1.0 - height * beyond, density: height * peak }
            } else {
                Tail { scale: log_weight - fall, weight: beyond, density: peak }
            });
        }
        sum
    }

    /// The point with this much above it, at most a half: Newton's method, kept within a bracket.
    fn quantile(self, log_tail: f32) -> f32 {
        // A normal's tail beyond p is under e^(−p²/2).
        let farthest = libm::sqrtf(-2.0 * log_tail);
        let normals = self.components().map(|component| self.normal(component));
        let (mut low, mut high) = normals.fold((f32::MAX, f32::MIN), |(low, high), n| {
            (low.min(n.mean - n.sigma), high.max(n.mean + farthest * n.sigma))
        });
        let (mut z, mut last_excess) = (0.5 * low + 0.5 * high, f32::MAX);
        for _ in 0..MAX_ITERATIONS {
            let tail = self.tail(z);
            let excess = self.log_share(&tail) - log_tail;
            (low, high) = if excess > 0.0 { (z, high) } else { (low, z) };
            let newton = z + excess * tail.weight / tail.density;
            if newton == z || excess.abs() < NOISE - 4.0 * f32::EPSILON * log_tail {
                break;
            }
            let converging = low < newton && newton < high && excess.abs() < 0.5 * last_excess;
            z = if converging { newton } else { 0.5 * low + 0.5 * high };
            last_excess = excess.abs();
            if !(low < z && z < high) {
                break;
            }
        }
        if farthest < FARTHEST { z } else { f32::NAN }
    }
}

impl Tail {
    fn plus(self, other: Self) -> Self {
        let (large, small) = if other.scale > self.scale { (other, self) } else { (self, other) };
        let ratio = exp_neg(large.scale - small.scale);
        Self {
            scale: large.scale,
            weight: large.weight + ratio * small.weight,
            density: large.density + ratio * small.density,
        }
    }
}

fn half_square(p: f32) -> f32 {
    0.5 * p * p
}

/// The probability that a standard normal is above `p` ≥ 0, times e^(p²/2), within 2e-6 of itself.
fn scaled_tail(p: f32) -> f32 {
    /// A least-squares fit at Chebyshev nodes, highest power first.
    const POLYNOMIAL: [f32; 8] = [
        -0.040_078_778,
        0.088_638_98,
        0.003_053_902_6,
        0.076_305_985,
        0.078_958_69,
        0.093_652_9,
        0.099_732_06,
        0.099_735_58,
    ];
    let t = 4.0 / (4.0 + p);
    POLYNOMIAL.iter().fold(0.0, |sum, coefficient| (sum + coefficient) * t)
}
