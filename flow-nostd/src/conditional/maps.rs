//! A scale of its own for each input: a rising line through knots, from its values to ξ.

use bytemuck::Zeroable;

use super::integers;
use super::range::{InputRange, SCALED_Q, widened};
use crate::arithmetic::Engine;
use crate::error::LoadError;
use crate::file::{Floats, MAX_INPUTS, MAX_SEGMENTS};
use crate::math::binary::{all_finite, quantise, rank};

/// The line from one knot to the next.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Segment {
    from: f32,
    /// ξ there, in [`SCALED_Q`].
    start: i32,
    slope: f32,
}

/// The maps of all inputs. Zeroed, it has none.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct InputMaps {
    /// For each input, its first segment and the one after its last.
    spans: [[u8; 2]; MAX_INPUTS],
    segments: [Segment; MAX_SEGMENTS],
}

impl InputMaps {
    /// Takes each input's knots, which run from one end of its range to the other.
    pub const fn load(
        &mut self,
        mut knots: Floats,
        ranges: &[InputRange],
    ) -> Result<(), LoadError> {
        if knots.is_empty() {
            return Ok(());
        }
        let (mut input, mut count) = (0, 0);
        while input < ranges.len() && input < MAX_INPUTS {
            let (first, InputRange { least, greatest, .. }) = (count, ranges[input]);
            let Some([mut from, mut start]) = knots.take() else { return Err(LoadError::Damaged) };
            let mut is_valid = rank(from) == rank(least) && rank(start) >= rank(-1.0);
            while is_valid && rank(from) < rank(greatest) {
                let (Some([to, end]), ..MAX_SEGMENTS) = (knots.take(), count) else {
                    return Err(LoadError::Damaged);
                };
                let slope = (end - start) / (to - from);
                is_valid =
                    rank(from) < rank(to) && rank(start) <= rank(end) && rank(end) <= rank(1.0);
                if is_valid && !all_finite(&[slope, to - from]) {
                    return Err(LoadError::OutOfRange);
                } else if is_valid {
                    self.segments[count] =
                        Segment { from, start: quantise(start, SCALED_Q), slope };
                }
                (from, start, count) = (to, end, count + 1);
            }
            if !is_valid || rank(from) != rank(greatest) {
                return Err(LoadError::Damaged);
            }
            self.spans[input] = [first as u8, count as u8];
            input += 1;
        }
        if knots.is_empty() { Ok(()) } else { Err(LoadError::Damaged) }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.spans[0][1] == 0
    }

    /// ξ in Q31, for a `value` within the range of this input.
    #[inline(always)]
    pub fn scale<A: Engine>(&self, input: usize, value: f32) -> Option<i32> {
        let [first, last] = self.spans.get(input)?.map(usize::from);
        let mut own = self.segments.get(first..last)?;
        while let (low @ [_, ..], high @ [next, ..]) = own.split_at(own.len() / 2) {
            own = if rank(value) < rank(next.from) { low } else { high };
        }
        let Segment { from, start, slope } = *own.first()?;
        Some(widened(start + integers::quantise::<A>((value - from) * slope, SCALED_Q)))
    }
}
