//! A mixture of Gaussians on integers.
//!
//! One Gaussian may be a hundred thousand times narrower than the next, so each widens a point's
//! distance from its mean to a scale of its own, at which 16 sigma all but fill an `i32`. A point
//! that does not fit there is too far away to count.

use core::f32::consts::LOG2_E;

use bytemuck::{Pod, Zeroable};

use super::LOG_POINT;
use super::elementary::{halvings, ln, to_nats};
use super::number::{Factor, point_for, product};
use crate::base::alias::{self, Column};
use crate::base::rosenblatt::Hump;
use crate::base::{Gaussian, SIGMAS};
use crate::error::LoadError;
use crate::math::binary::{exponent, quantise, scale, shift, to_float};

/// A sigma of under 64 units would cost the log-density its first decimal.
const MOST_WIDENING: i32 = 20;
/// A term this many bits below the largest is left out.
const NEGLIGIBLE: i32 = 13 << LOG_POINT;
/// The sum of up to 256 terms, each over the largest, is at this point.
const SUM_POINT: i32 = 22;

/// One Gaussian. Its two axes are dx, and the residual dy − shear·dx.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Component {
    mean: [i32; 2],
    /// How many places dx, dy and the residual are widened by.
    widening: [u8; 4],
    /// Takes the wide dx to a quarter of the wide dy.
    shear: Factor,
    /// For each axis, what takes the square of its top 16 bits to bits of density, at point 22.
    curvature: [u16; 2],
    /// Each axis's wide sigma, in units of 2¹¹.
    sigma: [u16; 2],
    /// The weighted density at the mean, in bits.
    peak: i32,
    column: Column,
}

impl Component {
    /// For a state whose coordinates are at `points`.
    pub const fn new(
        gaussian: &Gaussian,
        peak: f32,
        column: Column,
        points: [i32; 2],
        bare: bool,
    ) -> Result<Self, LoadError> {
        let (x, residual) = (Axis::new(gaussian.sigma[0]), Axis::new(gaussian.sigma[1]));
        let y_point = point_for(SIGMAS * gaussian.spread()[1]);
        let widening = [x.point - points[0], y_point - points[1], residual.point - (y_point - 2)];
        let mean = [quantise(gaussian.mean[0], points[0]), quantise(gaussian.mean[1], points[1])];
        let resolved = is_resolved(widening[0], mean[0], bare)
            && is_resolved(residual.point - points[1], mean[1], bare);
        if !resolved || widening[2] > MOST_WIDENING {
            return Err(LoadError::OutOfRange);
        }
        Ok(Self {
            mean,
            widening: [widening[0] as u8, widening[1] as u8, widening[2] as u8, 0],
            shear: Factor::at(scale(gaussian.shear, y_point + 30 - x.point), 0),
            curvature: [x.curvature, residual.curvature],
            sigma: [x.sigma, residual.sigma],
            peak: quantise(peak * LOG2_E, LOG_POINT),
            column,
        })
    }

    pub fn hump(&self, points: [i32; 2]) -> Hump {
        let [dx, dy, residual, _] = self.widening.map(i32::from);
        let (x_point, y_point) = (points[0] + dx, points[1] + dy);
        let real = |number: i32, point: i32| scale(number as f32, -point);
        Hump {
            log_peak: to_float(to_nats(self.peak), LOG_POINT),
            mean: [real(self.mean[0], points[0]), real(self.mean[1], points[1])],
            sigma: [
                real(self.sigma[0].into(), x_point - 11),
                real(self.sigma[1].into(), y_point - 2 + residual - 11),
            ],
            shear: real(self.shear.number(), y_point + 30 - x_point),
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
}

/// Whether the state is fine enough for a sigma that needs this much widening.
const fn is_resolved(widening: i32, mean: i32, bare: bool) -> bool {
    // Far from 0, the state of a bare flow holds every `f32` exactly.
    let exact = bare && mean.unsigned_abs() >> f32::MANTISSA_DIGITS != 0;
    widening <= if exact { 31 } else { MOST_WIDENING }
}

/// The scale of one of a Gaussian's axes.
struct Axis {
    /// Here sigma is from 2²⁶ to 2²⁷.
    point: i32,
    sigma: u16,
    curvature: u16,
}

impl Axis {
    #[inline(never)]
    const fn new(sigma: f32) -> Self {
        let point = 27 - exponent(sigma);
        let wide = shift(sigma, point);
        const BITS: f32 = LOG2_E / 2.0 * (1u128 << (2 * 15 + 22 + 16)) as f32;
        let (sigma, curvature) = (quantise(wide, -11), quantise(BITS / (wide * wide), 1) + 1);
        Self { point, sigma: sigma as u16, curvature: (curvature >> 1) as u16 }
    }
}

#[inline(always)]
fn widen(distance: i32, places: u8) -> Option<i32> {
    Some(distance.wrapping_shl(places.into()))
        .filter(|wide| wide.wrapping_shr(places.into()) == distance)
}

/// How many bits the density falls by over a wide distance.
#[inline(always)]
fn fall(wide: i32, curvature: u16) -> i32 {
    let (top, curvature) = ((wide ^ (wide >> 31)) as u32 >> 15, u32::from(curvature));
    // The bits that were dropped come to a half, on average.
    let square = top * (top + 1);
    (((square >> 16) * curvature + (((square & 0xffff) * curvature) >> 16)) >> (22 - LOG_POINT))
        as i32
}

/// The Gaussian that a point was drawn from, and its weighted density there, in bits.
#[derive(Clone, Copy)]
pub struct Origin {
    index: usize,
    term: i32,
}

impl Origin {
    /// Its term is below any that a Gaussian can give.
    pub const UNKNOWN: Self = Self { index: usize::MAX, term: i32::MIN / 2 };
}

/// The point for two standard normal draws in the Gaussian that `choice` picks, if there are any.
#[inline(always)]
pub fn draw(components: &[Component], choice: u32, [p, q]: [i32; 2]) -> Option<([i32; 2], Origin)> {
    const HALF_LOG2_E: u32 = (LOG2_E * (1 << 15) as f32) as u32;
    let (index, component) = alias::pick(components, |own| own.column, choice)?;
    let Component { mean, widening, shear, sigma, peak, .. } = component;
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
    Some((point, Origin { index, term }))
}

/// The log-density at `z`, unless it is far from every Gaussian.
#[inline(never)]
pub fn log_prob(components: &[Component], z: [i32; 2], origin: Origin) -> Option<i32> {
    const ONE: u32 = 1 << SUM_POINT;
    // The sum is kept relative to the largest term so far, so one pass is enough.
    let (mut floor, mut sum) = (origin.term - NEGLIGIBLE, ONE);
    let mut part = components.get(..origin.index).unwrap_or(components);
    let mut later = components.get(origin.index.saturating_add(1)..).unwrap_or_default();
    loop {
        for component in part {
            let Some(term) = component.log2_density(z, floor) else { continue };
            let lead = term - floor - NEGLIGIBLE;
            // An earlier sum may be of many terms, so it counts for longer than one would.
            let ratio = if lead < 2 * NEGLIGIBLE { halvings(lead.unsigned_abs()) } else { 0 };
            if lead <= 0 {
                sum += ratio >> (31 - SUM_POINT);
            } else {
                (sum, floor) = (ONE + product(sum << 1, ratio), term - NEGLIGIBLE);
            }
        }
        let [_, ..] = later else { break };
        part = core::mem::take(&mut later);
    }
    if floor < Origin::UNKNOWN.term {
        return None;
    }
    let mut power = floor + NEGLIGIBLE - (SUM_POINT << LOG_POINT);
    while sum >> 28 == 0 {
        (sum, power) = (sum << 4, power - (4 << LOG_POINT));
    }
    Some(ln(sum, power))
}
