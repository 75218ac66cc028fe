//! The inputs' ranges, and how the affine map and the threshold follow the inputs.

use core::f32::consts::LOG2_E;

use bytemuck::Zeroable;

use super::integers::{BITS_POINT, product, rescale, to_float};
use super::range::Range;
use crate::Fixed;
use crate::affine::{Affine, Triangular};
use crate::engine::Engine;
use crate::error::{LoadError, attempt};
use crate::file::{Floats, Header, MAX_INPUTS};
use crate::fixed::elementary::to_nats;
use crate::fixed::number::{is_convertible, point_for};
use crate::math::binary::{all_finite, is_positive, largest, quantise};
use crate::math::elementary::cold_ln;

/// Each input, and each product of two.
pub const fn terms(inputs: usize) -> usize {
    inputs + inputs * (inputs + 1) / 2
}

/// What the terms move: two scales' logarithms, the shear, the offset and the threshold.
pub const MOVED: usize = 6;
/// The log-determinant of any affine map fits at this point.
const LOG_POINT: i32 = 22;

/// The inputs, each from −1 to 1 at point 31.
pub type Scaled = [i32; MAX_INPUTS];

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Inputs {
    pub count: usize,
    pub ranges: [Range; MAX_INPUTS],
    /// At the middle of the ranges.
    scales: [f32; 2],
    threshold: f32,
    /// At [`LOG_POINT`].
    log_det: i32,
    /// The point of each sum of terms. Its slopes have two bits more.
    points: [i32; MOVED],
    /// What each sum starts from: 0 for the scales and the threshold.
    starts: [i32; MOVED],
    slopes: [[i32; MOVED]; terms(MAX_INPUTS)],
}

impl Inputs {
    /// Takes the ranges and the terms off the front of `numbers`. Returns affine maps that
    /// are harder to hold than any in the range: the smallest, the largest and the flattest.
    pub const fn load(
        &mut self,
        header: &Header,
        count: usize,
        numbers: &mut Floats,
    ) -> Result<[Affine; 3], LoadError> {
        let Affine { matrix: [[first, 0.0], [sheared, second]], offset: [x, y] } = header.affine
        else {
            return Err(LoadError::Damaged);
        };
        if !is_positive(first) || !is_positive(second) {
            return Err(LoadError::NotInvertible);
        }
        while self.count < count && self.count < MAX_INPUTS {
            let Some([least, greatest]) = numbers.take() else { break };
            self.ranges[self.count] = attempt!(Range::new(least, greatest));
            self.count += 1;
        }
        (self.scales, self.threshold) = ([first, second], header.threshold);
        self.log_det = quantise(cold_ln(first) + cold_ln(second), LOG_POINT);
        let bounds = attempt!(self.take_sums([0.0, 0.0, sheared / first, x, y, 0.0], numbers));
        self.extremes(bounds)
    }

    /// Returns the most that each sum can be.
    const fn take_sums(
        &mut self,
        starts: [f32; MOVED],
        numbers: &mut Floats,
    ) -> Result<[f32; MOVED], LoadError> {
        let (mut slopes, mut term) = ([[0.0; MOVED]; terms(MAX_INPUTS)], 0);
        while term < terms(self.count) && term < slopes.len() {
            let Some([first, second, k, x, y, threshold]) = numbers.take() else { break };
            slopes[term] = [first * LOG2_E, second * LOG2_E, k, x, y, threshold];
            term += 1;
        }
        let (mut bounds, mut moved) = ([0.0; MOVED], 0);
        while moved < MOVED {
            let (mut bound, mut term) = (starts[moved].abs(), 0);
            while term < slopes.len() {
                bound += slopes[term][moved].abs();
                term += 1;
            }
            let finest = point_for(largest([bound, 1e-28])) - 2;
            let point = if moved < 2 { BITS_POINT } else { finest };
            if point > finest || !is_convertible(point) {
                return Err(LoadError::OutOfRange);
            }
            (bounds[moved], self.points[moved]) = (bound, point);
            self.starts[moved] = quantise(starts[moved], point);
            while term > 0 {
                term -= 1;
                self.slopes[term][moved] = quantise(slopes[term][moved], point + 2);
            }
            moved += 1;
        }
        Ok(bounds)
    }

    const fn extremes(&self, bounds: [f32; MOVED]) -> Result<[Affine; 3], LoadError> {
        // With a bit to spare, since an arithmetic's scales go by whole powers of two.
        const fn most(bits: f32) -> f32 {
            rescale::<Fixed>(2.0, quantise(bits, BITS_POINT))
        }
        let ([first, second], [across, up, k, x, y, threshold]) = (self.scales, bounds);
        let [narrow, wide] = [first / most(across), first * most(across)];
        let [short, tall] = [second / most(up), second * most(up)];
        let (sheared, offset) = (k * wide, [1.01 * x, 1.01 * y]);
        let farthest = [wide, tall, sheared, self.threshold.abs() + threshold];
        if !all_finite(&farthest) || !is_positive(narrow) || !is_positive(short) {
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
    pub fn scale<A: Engine>(&self, values: &[f32]) -> Option<Scaled> {
        let mut scaled = [0; MAX_INPUTS];
        for ((scaled, range), &value) in scaled.iter_mut().zip(&self.ranges).zip(values) {
            *scaled = range.scale::<A>(value)?;
        }
        (values.len() == self.count).then_some(scaled)
    }

    /// The affine map, and the threshold.
    #[inline(always)]
    pub fn at<A: Engine>(&self, scaled: &[i32]) -> (Triangular, f32) {
        let (mut sums, mut slopes) = (self.starts, self.slopes.iter());
        // A term is at point 30.
        let mut include = |term: i32| {
            let Some(slopes) = slopes.next() else { return };
            sums.iter_mut().zip(slopes).for_each(|(sum, &slope)| *sum += product::<A>(term, slope));
        };
        scaled.iter().for_each(|input| include(input >> 1));
        let mut rest = scaled;
        while let [first, later @ ..] = rest {
            rest.iter().for_each(|&second| include(product::<A>(*first, second)));
            rest = later;
        }

        let scale = |i: usize| rescale::<A>(self.scales[i], sums[i]);
        let real = |i: usize| to_float::<A>(sums[i], self.points[i]);
        let log_det = self.log_det + (to_nats(sums[0] + sums[1]) >> (BITS_POINT - LOG_POINT));
        let (scales, offset) = ([scale(0), scale(1)], [real(3), real(4)]);
        let log_det = to_float::<A>(log_det, LOG_POINT);
        (Triangular { scales, shear: real(2), offset, log_det }, self.threshold + real(5))
    }
}
