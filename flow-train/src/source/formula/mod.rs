//! Energies typed as text: parsed, compiled to a flat program, and run on any kind of number.

mod algebra;
mod parse;
mod program;

use std::fmt;
use std::str::FromStr;

pub(crate) use program::{Machine, Program};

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
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        parse::compile(text).map(Self)
    }
}

impl Energy for Formula {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let mut machine = Machine::<f64, 32>::new(&self.0, 0.0);
        let mut values = Vec::with_capacity(points.len());
        for chunk in points.chunks(32) {
            values.extend(machine.run(chunk));
        }
        values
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
