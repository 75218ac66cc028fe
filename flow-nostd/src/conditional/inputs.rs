//! The inputs' ranges, and how the affine map and the threshold follow the inputs.
//!
//! The sums are on integers in both arithmetics: that is as exact as `f32`, and needs no FPU.

use core::f32::consts::LOG2_E;

use crate::affine::{Affine, Balanced};
use crate::error::{LoadError, attempt};
use crate::file::{Floats, Header, MAX_INPUTS};
use crate::fixed::elementary::{exp2, to_nats};
use crate::fixed::number::{Factor, is_convertible, point_for, to_float};
use crate::math::binary::{all_finite, from_float, largest, quantise, rank};
use crate::math::elementary::ln;

/// Each input, and each product of two.
pub const fn terms(inputs: usize) -> usize {
    inputs + inputs * (inputs + 1) / 2
}

/// What the terms move: two scales' logarithms, the shear, the offset and the threshold.
pub const MOVED: usize = 6;
/// The scales' logarithms are in bits, at this point.
const BITS_POINT: i32 = 24;

/// The inputs, each from −1 to 1 at point 31.
pub type Scaled = [i32; MAX_INPUTS];

#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    pub count: usize,
    pub ranges: [Range; MAX_INPUTS],
    /// The map and the threshold at the middle of the ranges.
    scales: [f32; 2],
    others: [f32; 4],
    log_det: f32,
    /// The point of each sum of terms. Its slopes have two bits more.
    points: [i32; MOVED],
    slopes: [[Factor; MOVED]; terms(MAX_INPUTS)],
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub least: f32,
    pub greatest: f32,
    /// One over its length.
    gain: f32,
}

impl Inputs {
    /// Takes the ranges and the terms off the front of `numbers`. With them come affine maps that
    /// are harder to hold than any in the range: the smallest, the largest and the flattest.
    pub const fn new(
        header: &Header,
        count: usize,
        numbers: &mut Floats,
    ) -> Result<(Self, [Affine; 3]), LoadError> {
        let Affine { matrix: [[first, 0.0], [sheared, second]], offset: [x, y] } = header.affine
        else {
            return Err(LoadError::Damaged);
        };
        if first < f32::MIN_POSITIVE || second < f32::MIN_POSITIVE {
            return Err(LoadError::NotInvertible);
        }
        let mut inputs = Self {
            count,
            ranges: attempt!(Range::all(count, numbers)),
            scales: [first, second],
            others: [sheared / first, x, y, header.threshold],
            log_det: ln(first) + ln(second),
            points: [BITS_POINT; MOVED],
            slopes: [[Factor::new(0); MOVED]; terms(MAX_INPUTS)],
        };
        let swings = attempt!(inputs.take_slopes(numbers));
        Ok((inputs, attempt!(inputs.extremes(swings))))
    }

    /// Returns the most that the terms can add to each thing that they move.
    const fn take_slopes(&mut self, numbers: &mut Floats) -> Result<[f32; MOVED], LoadError> {
        let (mut slopes, mut term) = ([[0.0; MOVED]; terms(MAX_INPUTS)], 0);
        while term < terms(self.count) && term < slopes.len() {
            let Some([first, second, k, x, y, threshold]) = numbers.take() else { break };
            slopes[term] = [first * LOG2_E, second * LOG2_E, k, x, y, threshold];
            term += 1;
        }
        let (mut swings, mut moved) = ([0.0; MOVED], 0);
        while moved < MOVED {
            let mut term = 0;
            while term < slopes.len() {
                swings[moved] += slopes[term][moved].abs();
                term += 1;
            }
            let finest = point_for(largest([swings[moved], 1e-27])) - 2;
            let point = if moved < 2 { BITS_POINT } else { finest };
            if point > finest || !is_convertible(point) {
                return Err(LoadError::OutOfRange);
            }
            self.points[moved] = point;
            while term > 0 {
                term -= 1;
                self.slopes[term][moved] = Factor::at(slopes[term][moved], point + 2);
            }
            moved += 1;
        }
        Ok(swings)
    }

    const fn extremes(&self, swings: [f32; MOVED]) -> Result<[Affine; 3], LoadError> {
        // With a bit to spare, since an arithmetic's scales go by whole powers of two.
        const fn most(bits: f32) -> f32 {
            2.0 * exp2(quantise(bits, BITS_POINT), BITS_POINT)
        }
        let ([first, second], [k, x, y, threshold]) = (self.scales, self.others);
        let (wider, taller) = (most(swings[0]), most(swings[1]));
        let ([narrow, wide], [short, tall]) =
            ([first / wider, first * wider], [second / taller, second * taller]);
        let sheared = (k.abs() + swings[2]) * wide;
        let offset = [1.01 * (x.abs() + swings[3]), 1.01 * (y.abs() + swings[4])];
        let farthest = [wide, tall, sheared, offset[0], offset[1], threshold.abs() + swings[5]];
        if !all_finite(&farthest) || !narrow.is_normal() || !short.is_normal() {
            return Err(LoadError::OutOfRange);
        }
        Ok([
            Affine { matrix: [[narrow, 0.0], [0.0, short]], offset: [0.0; 2] },
            Affine { matrix: [[wide, 0.0], [sheared, tall]], offset },
            Affine { matrix: [[wide, 0.0], [sheared, short]], offset },
        ])
    }

    /// `None` unless there is a value for each input, and it is within its range.
    #[inline(always)]
    pub fn scale(&self, values: &[f32]) -> Option<Scaled> {
        let mut scaled = [0; MAX_INPUTS];
        for ((scaled, range), &value) in scaled.iter_mut().zip(&self.ranges).zip(values) {
            *scaled = range.scale(value)?;
        }
        (values.len() == self.count).then_some(scaled)
    }

    /// The affine map, and the threshold.
    #[inline(always)]
    pub fn at(&self, scaled: &[i32]) -> (Affine, Balanced, f32) {
        let (mut sums, mut slopes) = ([0; MOVED], self.slopes.iter());
        let mut include = |term: i32| add(&mut sums, slopes.next(), term);
        scaled.iter().for_each(|input| include(input >> 1));
        let mut rest = scaled;
        while let [first, later @ ..] = rest {
            rest.iter().for_each(|&second| include(Factor::new(first >> 1).times(second) << 1));
            rest = later;
        }

        let scale = |i: usize| self.scales[i] * exp2(sums[i], BITS_POINT);
        let (first, second) = (scale(0), scale(1));
        let mut others = self.others;
        for ((other, &sum), &point) in others.iter_mut().zip(&sums[2..]).zip(&self.points[2..]) {
            *other += to_float(sum, point);
        }
        let [k, x, y, threshold] = others;
        let affine = Affine { matrix: [[first, 0.0], [k * first, second]], offset: [x, y] };
        let log_det = self.log_det + to_float(to_nats(sums[0] + sums[1]), BITS_POINT);
        (affine, Balanced::triangular(&affine, log_det), threshold)
    }
}

/// Adds a term, at point 30, to each sum.
#[inline(never)]
fn add(sums: &mut [i32; MOVED], slopes: Option<&[Factor; MOVED]>, term: i32) {
    let Some(slopes) = slopes else { return };
    sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope.times(term));
}

impl Range {
    const fn all(count: usize, numbers: &mut Floats) -> Result<[Self; MAX_INPUTS], LoadError> {
        let (mut ranges, mut i) = ([Self { least: 0.0, greatest: 0.0, gain: 0.0 }; MAX_INPUTS], 0);
        while i < count && i < MAX_INPUTS {
            let Some([least, greatest]) = numbers.take() else { break };
            ranges[i] = Self { least, greatest, gain: 1.0 / (greatest - least) };
            if least >= greatest {
                return Err(LoadError::Damaged);
            } else if !ranges[i].gain.is_normal() {
                return Err(LoadError::OutOfRange);
            }
            i += 1;
        }
        Ok(ranges)
    }

    #[inline(always)]
    fn scale(&self, value: f32) -> Option<i32> {
        if !(rank(self.least)..=rank(self.greatest)).contains(&rank(value)) {
            return None;
        }
        // Rounding may carry the share to 1, or past it.
        let share = from_float((value - self.least) * self.gain, 31).unwrap_or(i32::MAX);
        Some((share - (1 << 30)) << 1)
    }
}
