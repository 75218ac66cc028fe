//! A threshold that falls where an input lies past all that the model was fitted on.

use bytemuck::Zeroable;

use super::range::InputRange;
use crate::error::LoadError;
use crate::file::{Floats, MAX_INPUTS};
use crate::math::binary::rank;

/// A fall of up to this for each input leaves any finite threshold finite.
const GREATEST_FALL: f32 = 1e30;

/// Zeroed, it lowers nothing.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Extrapolation {
    count: usize,
    /// For each input, the least and the greatest value that was seen, and then what each unit
    /// below and above those takes off the threshold.
    inputs: [[f32; 4]; MAX_INPUTS],
}

impl Extrapolation {
    pub const fn load(
        &mut self,
        mut numbers: Floats,
        ranges: &[InputRange],
    ) -> Result<(), LoadError> {
        if numbers.is_empty() {
            return Ok(());
        }
        while self.count < ranges.len() && self.count < MAX_INPUTS {
            let InputRange { least, greatest, .. } = ranges[self.count];
            let Some([low, high, below, above]) = numbers.take() else {
                return Err(LoadError::Damaged);
            };
            let is_within = rank(least) <= rank(low) && rank(high) <= rank(greatest);
            if !is_within || rank(low) > rank(high) || rank(below) < 0 || rank(above) < 0 {
                return Err(LoadError::Damaged);
            }
            let falls = (low - least) * below + (greatest - high) * above;
            if rank(falls.abs()) > rank(GREATEST_FALL) {
                return Err(LoadError::OutOfRange);
            }
            self.inputs[self.count] = [low, high, below, above];
            self.count += 1;
        }
        if numbers.is_empty() { Ok(()) } else { Err(LoadError::Damaged) }
    }

    /// The threshold for these values. Only one that is past what was seen costs any arithmetic.
    #[inline(always)]
    pub fn lower(&self, mut threshold: f32, values: &[f32]) -> f32 {
        for (&[low, high, below, above], &value) in self.inputs.iter().take(self.count).zip(values)
        {
            if rank(value) < rank(low) {
                threshold -= (low - value) * below;
            } else if rank(value) > rank(high) {
                threshold -= (value - high) * above;
            }
        }
        threshold
    }
}
