//! A mixture of Gaussians on integers.
//!
//! One Gaussian may be a hundred thousand times narrower than the next, so each widens a point's
//! distance from its mean to a scale of its own, at which 16 sigma all but fill an `i32`. A point
//! that does not fit there is too far away to count.

use core::f32::consts::LOG2_E;

use bytemuck::{Pod, Zeroable, must_cast_ref, must_cast_slice};

use super::LOG_Q;
use super::elementary::{exp2_neg, ln, to_nats};
use super::number::{Factor, finest_q, product};
use crate::base::{Component, NEGLIGIBLE_BITS, SIGMAS, alias, spread};
use crate::chain::Place;
use crate::error::LoadError;
use crate::math::binary::{exponent, quantise, scale, shift, to_float};

/// A sigma of under 64 units would cost the log-density its first decimal.
const MOST_WIDENING: i32 = 20;
/// Terms on integers are only good to about 1e-3, so they can be left out a bit sooner.
const NEGLIGIBLE: i32 = (NEGLIGIBLE_BITS - 1) << LOG_Q;
/// A verdict passes over a Gaussian that is this many quarters of a sigma away in x. Only one of
/// its points in a thousand lies farther, and is left to the whole sum.
const REACH_QUARTERS: u32 = 13;
/// The bits of a wide distance that are dropped to fit a sigma in 16, and a reach in 8.
const SIGMA_SHIFT: i32 = 11;
const REACH_SHIFT: i32 = 22;
/// A rough term drops up to 1/256 sigma of each distance, which at 4 sigma is 0.023 bits.
/// What is left of this covers the rounding of the logarithm.
const ROUGH_ERROR: i32 = (1 << LOG_Q) / 20;
/// The sum of up to 256 terms, each over the largest, is in this format.
const SUM_Q: i32 = 22;

/// One Gaussian. Its two axes are dx, and the residual dy − shear·dx.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FixedComponent {
    mean: [i32; 2],
    /// How many places dx, dy and the residual are widened by.
    widening: [u8; 3],
    /// The wide distance of [`REACH_QUARTERS`], or 0 if dx is widened by more than [`REACH_SHIFT`].
    reach: u8,
    /// Takes the wide dx to a quarter of the wide dy.
    shear: Factor,
    /// For each axis, what takes the square of its top 16 bits to bits of density, in Q22.
    curvature: [u16; 2],
    /// Each axis's wide sigma.
    sigma: [u16; 2],
    /// The weighted density at the mean, in bits.
    peak: i32,
    /// The alias table keeps its own word here.
    bucket: u32,
}

impl FixedComponent {
    /// For a state whose coordinates have `qs` fraction bits.
    pub const fn new(
        gaussian: &Component,
        qs: [i32; 2],
        mixture_only: bool,
    ) -> Result<Self, LoadError> {
        let (x, residual) = (AxisScale::new(gaussian.sigma[0]), AxisScale::new(gaussian.sigma[1]));
        let y_q = finest_q(SIGMAS * spread(gaussian.sigma, gaussian.shear)[1]);
        let widening = [x.q - qs[0], y_q - qs[1], residual.q - (y_q - 2)];
        let mean = [quantise(gaussian.mean[0], qs[0]), quantise(gaussian.mean[1], qs[1])];
        let resolved = is_resolved(widening[0], mean[0], mixture_only)
            && is_resolved(residual.q - qs[1], mean[1], mixture_only);
        if !resolved || widening[2] > MOST_WIDENING {
            return Err(LoadError::OutOfRange);
        }
        let reach = (x.sigma as u32 * REACH_QUARTERS / 4) >> (REACH_SHIFT - SIGMA_SHIFT);
        Ok(Self {
            mean,
            widening: [widening[0] as u8, widening[1] as u8, widening[2] as u8],
            reach: if widening[0] > REACH_SHIFT { 0 } else { reach as u8 },
            shear: Factor::at(scale(gaussian.shear, y_q + 30 - x.q), 0),
            curvature: [x.curvature, residual.curvature],
            sigma: [x.sigma, residual.sigma],
            peak: quantise(gaussian.log_peak * LOG2_E, LOG_Q),
            bucket: 0,
        })
    }

    #[inline(always)]
    pub fn of(place: &Place) -> &Self {
        must_cast_ref(place)
    }

    pub fn component(&self, qs: [i32; 2]) -> Component {
        let [dx, dy, residual] = self.widening.map(i32::from);
        let (x_q, y_q) = (qs[0] + dx, qs[1] + dy);
        let real = |number: i32, q: i32| scale(number as f32, -q);
        Component {
            log_peak: to_float(to_nats(self.peak), LOG_Q),
            mean: [real(self.mean[0], qs[0]), real(self.mean[1], qs[1])],
            sigma: [
                real(self.sigma[0].into(), x_q - SIGMA_SHIFT),
                real(self.sigma[1].into(), y_q - 2 + residual - SIGMA_SHIFT),
            ],
            shear: real(self.shear.number(), y_q + 30 - x_q),
        }
    }

    /// The weighted density in bits, if it is above `floor`.
    #[inline(always)]
    fn log2_density(&self, [x, y]: [i32; 2], floor: i32) -> Option<i32> {
        let dx = widen(x.checked_sub(self.mean[0])?, self.widening[0])?;
        let term = self.peak - fall(dx, self.curvature[0]);
        if term <= floor {
            return None;
        }
        let dy = widen(y.checked_sub(self.mean[1])?, self.widening[1])?;
        let residual = widen((dy >> 2) - self.shear.times(dx), self.widening[2])?;
        Some(term - fall(residual, self.curvature[1])).filter(|&term| term > floor)
    }

    /// The same density to within [`ROUGH_ERROR`], if the point is near on both axes.
    #[inline(always)]
    fn rough_log2_density(&self, [x, y]: [i32; 2]) -> Option<i32> {
        // Every point that is near fits the state, so a difference that wrapped round is ruled out.
        // The first field is read first, which lets the compiler walk the places with one pointer.
        let (dx, places) = (x.wrapping_sub(self.mean[0]), self.widening[0].into());
        // Only zeros go round, and on a Cortex-M0 a rotation is the cheaper shift.
        if magnitude(dx) >= (u32::from(self.reach) << REACH_SHIFT).rotate_right(places) {
            return None;
        }
        let dx = dx.wrapping_shl(places);
        let dy = widen(y.wrapping_sub(self.mean[1]), self.widening[1])?;
        let (residual, places) = ((dy >> 2) - self.shear.times(dx), self.widening[2].into());
        if magnitude(residual)
            >= (u32::from(self.sigma[1]) << (SIGMA_SHIFT + 2)).wrapping_shr(places)
        {
            return None;
        }
        let residual = residual.wrapping_shl(places);
        // Within 4 sigma, 12 bits of a distance give its fall in Q27 with one product.
        let fall =
            |wide: i32, curvature: u16| ((wide >> 18).pow(2) >> 5) as u32 * u32::from(curvature);
        let falls = fall(dx, self.curvature[0]) + fall(residual, self.curvature[1]);
        Some(self.peak - (falls >> (27 - LOG_Q)) as i32)
    }
}

/// Whether the state is fine enough for a sigma that needs this much widening.
const fn is_resolved(widening: i32, mean: i32, mixture_only: bool) -> bool {
    // Far from 0, the state of a mixture without a map holds every `f32` exactly.
    let exact = mixture_only && mean.unsigned_abs() >> f32::MANTISSA_DIGITS != 0;
    widening <= if exact { 31 } else { MOST_WIDENING }
}

/// The scale of one of a Gaussian's axes.
struct AxisScale {
    /// Here sigma is from 2²⁶ to 2²⁷.
    q: i32,
    sigma: u16,
    curvature: u16,
}

impl AxisScale {
    #[inline(never)]
    const fn new(sigma: f32) -> Self {
        let q = 27 - exponent(sigma);
        let wide = shift(sigma, q);
        /// ½·log₂e, for a square whose roots lost 15 bits each, to Q22 through a product that loses 16.
        const BITS: f32 = LOG2_E / 2.0 * (1u128 << (2 * 15 + 22 + 16)) as f32;
        let (sigma, curvature) =
            (quantise(wide, -SIGMA_SHIFT), quantise(BITS / (wide * wide), 1) + 1);
        Self { q, sigma: sigma as u16, curvature: (curvature >> 1) as u16 }
    }
}

#[inline(always)]
fn widen(distance: i32, places: u8) -> Option<i32> {
    Some(distance.wrapping_shl(places.into()))
        .filter(|wide| wide.wrapping_shr(places.into()) == distance)
}

/// The magnitude, one short if it is negative.
#[inline(always)]
fn magnitude(distance: i32) -> u32 {
    (distance ^ (distance >> 31)) as u32
}

/// How many bits the density falls by over a wide distance.
#[inline(always)]
fn fall(wide: i32, curvature: u16) -> i32 {
    let (top, curvature) = (magnitude(wide) >> 15, u32::from(curvature));
    // The bits that were dropped come to a half, on average.
    let square = top * (top + 1);
    (((square >> 16) * curvature + (((square & 0xffff) * curvature) >> 16)) >> (22 - LOG_Q)) as i32
}

/// The Gaussian that a point was drawn from, and its weighted density there, in bits.
#[derive(Clone, Copy)]
pub struct Drawn {
    index: usize,
    term: i32,
}

impl Drawn {
    /// Its term is below any that a Gaussian can give.
    pub const UNKNOWN: Self = Self { index: usize::MAX, term: i32::MIN / 2 };
}

/// The point for two standard normal draws in the Gaussian that `choice` picks, if there are any.
#[inline(always)]
pub fn draw(mixture: &[Place], choice: u32, [p, q]: [i32; 2]) -> Option<([i32; 2], Drawn)> {
    const HALF_LOG2_E: u32 = (LOG2_E * (1 << 15) as f32) as u32;
    let (index, place) = alias::pick(mixture, choice)?;
    let FixedComponent { mean, widening, shear, sigma, peak, .. } = FixedComponent::of(place);
    let stretch = |draw: i32, sigma: u16| {
        let sigma = u32::from(sigma);
        ((sigma as i32 * (draw >> 16)) >> 1) + ((sigma * (draw & 0xffff) as u32) >> 17) as i32
    };
    let narrow = |wide: i32, places: u8| wide.wrapping_shr(places.into());
    let dx = stretch(p, sigma[0]);
    let dy = (shear.times(dx) + narrow(stretch(q, sigma[1]), widening[2])) << 2;
    let point = [mean[0] + narrow(dx, widening[0]), mean[1] + narrow(dy, widening[1])];
    let square = |draw: i32| ((draw >> 16) * ((draw >> 16) + 1)) as u32;
    let term = peak - ((((square(p) + square(q)) >> 14) * HALF_LOG2_E) >> 10) as i32;
    Some((point, Drawn { index, term }))
}

/// The level in bits above which one rough term puts [`log_prob`] at `threshold` or more.
pub const fn enough(threshold: f32) -> i32 {
    /// No term is 2 to this power from 0, so a threshold that far can be left to the whole sum.
    const FAR: i32 = 12;
    if exponent(threshold) > FAR {
        i32::MAX
    } else {
        quantise(threshold * LOG2_E, LOG_Q) + ROUGH_ERROR
    }
}

/// Whether a Gaussian near `z` has a weighted density there above `level`, in bits.
#[inline(always)]
pub fn any_exceeds(mixture: &[Place], z: [i32; 2], level: i32) -> bool {
    let components: &[FixedComponent] = must_cast_slice(mixture);
    components.iter().any(|own| own.rough_log2_density(z).is_some_and(|term| term > level))
}

/// The log-density at `z`, unless it is far from every Gaussian.
#[inline(never)]
pub fn log_prob(mixture: &[Place], z: [i32; 2], drawn: Drawn) -> Option<i32> {
    const ONE: u32 = 1 << SUM_Q;
    let components: &[FixedComponent] = must_cast_slice(mixture);
    // The sum is kept relative to the largest term so far, so one pass is enough.
    let (mut floor, mut sum) = (drawn.term - NEGLIGIBLE, ONE);
    let mut part = components.get(..drawn.index).unwrap_or(components);
    let mut later = components.get(drawn.index.saturating_add(1)..).unwrap_or_default();
    loop {
        for component in part {
            let Some(term) = component.log2_density(z, floor) else { continue };
            let lead = term - floor - NEGLIGIBLE;
            // An earlier sum may be of many terms, so it counts for longer than one would.
            let ratio = if lead < 2 * NEGLIGIBLE { exp2_neg(lead.unsigned_abs()) } else { 0 };
            if lead <= 0 {
                sum += ratio >> (31 - SUM_Q);
            } else {
                (sum, floor) = (ONE + product(sum << 1, ratio), term - NEGLIGIBLE);
            }
        }
        let [_, ..] = later else { break };
        part = core::mem::take(&mut later);
    }
    if floor < Drawn::UNKNOWN.term {
        return None;
    }
    let mut power = floor + NEGLIGIBLE - (SUM_Q << LOG_Q);
    while sum >> 28 == 0 {
        (sum, power) = (sum << 4, power - (4 << LOG_Q));
    }
    Some(ln(sum, power))
}

/// The Gaussian with 2ᵇⁱᵗˢ times the weight.
pub fn reweighted(place: &Place, bits: i32) -> Place {
    let gaussian: FixedComponent = bytemuck::must_cast(*place);
    bytemuck::must_cast(FixedComponent { peak: gaussian.peak + bits, ..gaussian })
}
