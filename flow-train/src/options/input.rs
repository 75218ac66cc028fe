//! A number that a distribution depends on.

use std::str::FromStr;

use serde::Serialize;

use crate::geometry::MAX_INPUTS;
use crate::source::formula::Formula;

/// A model's input, and the range that it is trained over.
///
/// ```
/// let turn: flow_train::Input = "turn=-pi/2..pi/2".parse()?;
/// assert_eq!((turn.name.as_str(), turn.range[1]), ("turn", std::f32::consts::FRAC_PI_2));
/// # Ok::<(), flow_train::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// What it is called in a formula or a table.
    pub name: String,
    /// Its least and its greatest value.
    pub range: [f32; 2],
}

/// Why text or numbers do not make an input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The text is not a name and a range.
    #[error("{0:?} is not an input with its range, as in speed=0.5..3")]
    Malformed(String),
    /// The range has no width, or more than a model can hold.
    #[error("the range of {0:?} must rise, and lie between -1e30 and 1e30")]
    Range(String),
    /// A chip could not tell the values in the range apart.
    #[error("the range of {0:?} is too narrow for 32-bit numbers; subtract an offset from it")]
    BeyondF32(String),
}

impl Input {
    /// The most inputs that a model may have.
    pub const MOST: usize = MAX_INPUTS;

    /// The input that runs from `low` to `high`.
    pub fn new(name: &str, low: f64, high: f64) -> Result<Self, InputError> {
        let size = low.abs().max(high.abs());
        if !(low < high && size <= 1e30) {
            Err(InputError::Range(name.into()))
        } else if high - low < f64::max(1e-5 * size, 1e-30) {
            Err(InputError::BeyondF32(name.into()))
        } else {
            Ok(Self { name: name.into(), range: [low as f32, high as f32] })
        }
    }

    /// `value` on a scale that runs from −1 to 1 over the range.
    pub(crate) fn scaled(&self, value: f64) -> f64 {
        let [low, high] = self.range.map(f64::from);
        (2.0 * value - low - high) / (high - low)
    }
}

impl FromStr for Input {
    type Err = InputError;

    /// `NAME=LO..HI`, where each end is a formula with no variables.
    fn from_str(text: &str) -> Result<Self, InputError> {
        let end = |text: &str| {
            let value = text.parse::<Formula>().ok()?.at(f64::NAN, f64::NAN);
            (!value.is_nan()).then_some(value)
        };
        let parts = text.split_once('=').and_then(|(name, range)| {
            // 1...5 could run to 5 or to 0.5.
            let (low, high) = range.split_once("..").filter(|_| !range.contains("..."))?;
            Some((name.trim(), end(low)?, end(high)?))
        });
        let (name, low, high) = parts.ok_or_else(|| InputError::Malformed(text.into()))?;
        Self::new(name, low, high)
    }
}
