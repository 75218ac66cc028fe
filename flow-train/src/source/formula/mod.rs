//! Energies and conditions typed as text: parsed, compiled to a flat program, and run on any kind of number.

mod algebra;
mod clues;
mod condition;
mod doubles;
mod family;
mod interval;
mod landmarks;
mod machine;
mod names;
mod parse;
mod program;
mod quadratic;
mod tangents;

use std::fmt;
use std::str::FromStr;

pub use condition::Condition;
pub(crate) use doubles::exponentiate;
pub use family::FormulaFamily;
pub(crate) use program::Program;
pub(crate) use tangents::Tangents;

use crate::source::energy::Energy;

/// A formula in x and y.
///
/// ```
/// let formula: flow_train::Formula = "-log(exp(-x^2) + exp(-y^2))".parse()?;
/// assert_eq!(formula.at(30.0, 31.0), 900.0);
/// # Ok::<(), flow_train::FormulaError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formula(pub(crate) Program);

impl Formula {
    /// The most characters that a formula may have.
    pub const MAX_LENGTH: usize = 20_000;
    /// How deeply brackets, signs and powers may nest.
    pub const MAX_NESTING: usize = 100;

    /// The value at one point.
    pub fn at(&self, x: f64, y: f64) -> f64 {
        self.evaluate(&[[x, y]])[0]
    }

    /// The value, if it depends on neither x nor y.
    pub(crate) fn constant(&self) -> Option<f64> {
        (!self.0.reads(0) && !self.0.reads(1)).then(|| self.at(0.0, 0.0))
    }

    /// This formula where `region`, a condition on x and y, holds, and infinite elsewhere.
    ///
    /// ```
    /// let flat: flow_train::Formula = "0".parse()?;
    /// let disc = flat.within(&"x^2 + y^2 < 1".parse()?)?;
    /// assert_eq!((disc.at(0.5, 0.5), disc.at(1.0, 1.0)), (0.0, f64::INFINITY));
    /// # Ok::<(), flow_train::FormulaError>(())
    /// ```
    pub fn within(&self, region: &Condition) -> Result<Self, FormulaError> {
        region.restrict(&self.0, &[]).map(Self)
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        Ok(FormulaFamily::parse(text, &[] as &[&str])?.given(&[]))
    }
}

impl Energy for Formula {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        self.0.evaluate(points, &[])
    }

    fn formula(&self) -> Option<&Formula> {
        Some(self)
    }
}

/// A mistake in a formula. It displays with a caret under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormulaError {
    /// What is wrong.
    pub message: String,
    /// Where, in characters from the start.
    pub position: usize,
    text: String,
}

impl FormulaError {
    /// A mistake at the first place where `word` stands by itself in `text`.
    fn at_word(message: String, text: &str, word: &str) -> Self {
        let is_alone = |&at: &usize| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + word.len()..].starts_with(char::is_alphanumeric)
        };
        let at = text.match_indices(word).map(|(at, _)| at).find(is_alone).unwrap_or(0);
        Self { message, position: text[..at].chars().count(), text: text.into() }
    }
}

impl fmt::Display for FormulaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = self.position.saturating_sub(60);
        let shown = self.text.chars().skip(skipped).take(76);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = self.position - skipped;
        write!(
            f,
            "{}, at character {}\n  {shown}\n  {:indent$}^",
            self.message,
            self.position + 1,
            ""
        )
    }
}

impl std::error::Error for FormulaError {}
