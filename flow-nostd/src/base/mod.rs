//! The base distribution: a standard normal in two dimensions, or a mixture of Gaussians.

pub mod alias;
pub mod normal;
pub mod rosenblatt;

use self::normal::LN_TAU;
use crate::error::LoadError;
use crate::file::Floats;
use crate::math::binary::is_positive;
use crate::math::elementary::cold_ln;

/// Every point that maps to within this many sigma of a Gaussian of the base is in range.
pub const SIGMAS: f32 = 16.0;
/// A Gaussian this many bits below the likeliest is left out, which costs under 1e-4 of the density.
pub const NEGLIGIBLE_BITS: i32 = 14;

/// One Gaussian of a mixture, as a file stores it.
///
/// It draws z₁ = μ₁ + σ₁p and z₂ = μ₂ + kσ₁p + σ₂q, for standard normal p and q.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    /// Its share of the mixture, in proportion to the others'.
    pub weight: f32,
    /// μ.
    pub mean: [f32; 2],
    /// σ.
    pub sigma: [f32; 2],
    /// k.
    pub shear: f32,
}

impl Gaussian {
    pub(crate) const NUMBERS: usize = 6;

    /// The Gaussian with these numbers, in a file's order.
    pub const fn new([weight, x, y, first, second, shear]: [f32; 6]) -> Self {
        Self { weight, mean: [x, y], sigma: [first, second], shear }
    }

    pub(crate) const fn check(&self) -> Result<(), LoadError> {
        let all = is_positive(self.weight) && is_positive(self.sigma[0]);
        if all && is_positive(self.sigma[1]) { Ok(()) } else { Err(LoadError::NotInvertible) }
    }

    #[inline(never)]
    pub(crate) const fn total_weight(mut base: Floats) -> f32 {
        let mut total = 0.0;
        while let Some(numbers) = base.take() {
            total += Self::new(numbers).weight;
        }
        total
    }

    pub(crate) const fn component(&self, total_weight: f32) -> Component {
        let Self { weight, mean, sigma, shear } = *self;
        let log_share = cold_ln(weight) - cold_ln(total_weight);
        let log_peak = log_share - cold_ln(sigma[0]) - cold_ln(sigma[1]) - LN_TAU;
        Component { log_peak, mean, sigma, shear }
    }
}

/// A [`Gaussian`] as a flow needs it, with its height in place of its weight.
pub struct Component {
    /// The logarithm of its weighted density at its mean.
    pub log_peak: f32,
    pub mean: [f32; 2],
    pub sigma: [f32; 2],
    pub shear: f32,
}

/// How far a Gaussian's z₁ and z₂ are from its mean, at most, when p and q are within 1.
#[inline(never)]
pub const fn spread(sigma: [f32; 2], shear: f32) -> [f32; 2] {
    [sigma[0], shear.abs() * sigma[0] + sigma[1]]
}
