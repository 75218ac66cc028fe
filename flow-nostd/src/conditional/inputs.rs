//! The inputs' ranges, and how the affine map and the threshold follow the inputs.

use core::f32::consts::LOG2_E;

use bytemuck::Zeroable;

use super::integers::{BITS_Q, product, rescale, to_float};
use super::maps::InputMaps;
use super::range::InputRange;
use crate::Fixed;
use crate::affine::{Affine, Triangular};
use crate::arithmetic::Engine;
use crate::error::{LoadError, attempt};
use crate::file::{Floats, Header, MAX_INPUTS, PER_TERM, term_count};
use crate::fixed::elementary::to_nats;
use crate::fixed::number::{finest_q, is_convertible};
use crate::math::binary::{all_finite, is_positive, largest, quantise};
use crate::math::elementary::cold_ln;

/// The log-determinant of any affine map fits in this format.
const LOG_DET_Q: i32 = 22;
/// A sum that is always 0 is scaled as one this large, whose format still converts to `f32`.
const LEAST_SUM: f32 = 1e-28;
/// The extremes' offsets are this much farther out than any can be, to allow for rounding.
const OFFSET_SLACK: f32 = 1.01;

/// The inputs, each from −1 to 1 in Q31.
pub type Scaled = heapless::Vec<i32, MAX_INPUTS>;

/// Hands `include` each term of a parabola in `inputs`, in the file's order, as its factors: each
/// input alone, and then each two.
#[inline(always)]
pub fn for_each_term<T: Copy>(mut inputs: &[T], mut include: impl FnMut(T, Option<T>)) {
    for &input in inputs {
        include(input, None);
    }
    while let [first, later @ ..] = inputs {
        for &second in inputs {
            include(*first, Some(second));
        }
        inputs = later;
    }
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Inputs {
    count: usize,
    ranges: [InputRange; MAX_INPUTS],
    /// At the middle of the ranges.
    scales: [f32; 2],
    threshold: f32,
    /// In [`LOG_DET_Q`].
    log_det: i32,
    /// The format of each sum of terms. Its slopes have two bits more.
    qs: [i32; PER_TERM],
    /// What each sum starts from: 0 for the scales and the threshold.
    starts: [i32; PER_TERM],
    slopes: [[i32; PER_TERM]; term_count(MAX_INPUTS)],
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
            self.ranges[self.count] = attempt!(InputRange::new(least, greatest));
            self.count += 1;
        }
        (self.scales, self.threshold) = ([first, second], header.threshold);
        self.log_det = quantise(cold_ln(first) + cold_ln(second), LOG_DET_Q);
        let bounds = attempt!(self.take_sums([0.0, 0.0, sheared / first, x, y, 0.0], numbers));
        self.extremes(bounds)
    }

    pub const fn ranges(&self) -> &[InputRange] {
        if let Some((ranges, _)) = self.ranges.split_at_checked(self.count) { ranges } else { &[] }
    }

    /// Returns the most that each sum can be.
    const fn take_sums(
        &mut self,
        starts: [f32; PER_TERM],
        numbers: &mut Floats,
    ) -> Result<[f32; PER_TERM], LoadError> {
        let (mut slopes, mut term) = ([[0.0; PER_TERM]; term_count(MAX_INPUTS)], 0);
        while term < term_count(self.count) && term < slopes.len() {
            let Some([first, second, k, x, y, threshold]) = numbers.take() else { break };
            slopes[term] = [first * LOG2_E, second * LOG2_E, k, x, y, threshold];
            term += 1;
        }
        let (mut bounds, mut sum) = ([0.0; PER_TERM], 0);
        while sum < PER_TERM {
            let (mut bound, mut term) = (starts[sum].abs(), 0);
            while term < slopes.len() {
                bound += slopes[term][sum].abs();
                term += 1;
            }
            let finest = finest_q(largest([bound, LEAST_SUM])) - 2;
            let q = if sum < 2 { BITS_Q } else { finest };
            if q > finest || !is_convertible(q) {
                return Err(LoadError::OutOfRange);
            }
            (bounds[sum], self.qs[sum]) = (bound, q);
            self.starts[sum] = quantise(starts[sum], q);
            while term > 0 {
                term -= 1;
                self.slopes[term][sum] = quantise(slopes[term][sum], q + 2);
            }
            sum += 1;
        }
        Ok(bounds)
    }

    const fn extremes(&self, bounds: [f32; PER_TERM]) -> Result<[Affine; 3], LoadError> {
        // With a bit to spare, since an arithmetic's scales go by whole powers of two.
        const fn most(bits: f32) -> f32 {
            rescale::<Fixed>(2.0, quantise(bits, BITS_Q))
        }
        let ([first, second], [across, up, k, x, y, threshold]) = (self.scales, bounds);
        let [narrow, wide] = [first / most(across), first * most(across)];
        let [short, tall] = [second / most(up), second * most(up)];
        let (sheared, offset) = (k * wide, [OFFSET_SLACK * x, OFFSET_SLACK * y]);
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
    pub fn scale<A: Engine>(&self, maps: &InputMaps, values: &[f32]) -> Option<Scaled> {
        let mut scaled = Scaled::new();
        for (range, &value) in self.ranges.iter().zip(values) {
            if !range.contains(value) {
                return None;
            }
            let own = match maps.is_empty() {
                true => range.scale::<A>(value),
                false => maps.scale::<A>(scaled.len(), value)?,
            };
            scaled.push(own).ok()?;
        }
        (values.len() == self.count).then_some(scaled)
    }

    /// The affine map, and the threshold.
    #[inline(always)]
    pub fn at<A: Engine>(&self, scaled: &[i32]) -> (Triangular, f32) {
        let (mut sums, mut slopes) = (self.starts, self.slopes.iter());
        for_each_term(scaled, |first, second| {
            let Some(slopes) = slopes.next() else { return };
            // A term is in Q30.
            let term = second.map_or(first >> 1, |second| product::<A>(first, second));
            sums.iter_mut().zip(slopes).for_each(|(sum, &slope)| *sum += product::<A>(term, slope));
        });

        let scale = |i: usize| rescale::<A>(self.scales[i], sums[i]);
        let real = |i: usize| to_float::<A>(sums[i], self.qs[i]);
        let log_det = self.log_det + (to_nats(sums[0] + sums[1]) >> (BITS_Q - LOG_DET_Q));
        let (scales, offset) = ([scale(0), scale(1)], [real(3), real(4)]);
        let log_det = to_float::<A>(log_det, LOG_DET_Q);
        (Triangular { scales, shear: real(2), offset, log_det }, self.threshold + real(5))
    }
}
