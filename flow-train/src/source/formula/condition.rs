//! Conditions, which choose the rows of a log or the region of an energy.

use std::str::FromStr;

use super::names::{self, Names};
use super::program::{Builder, Op, Program};
use super::{FormulaError, parse};

/// Comparisons between formulas in any names, joined by `and`, `or` and `not`.
///
/// ```
/// let condition: flow_train::Condition = "power > 0 or 1 <= 'wind speed' < 5".parse()?;
/// assert_eq!(condition.names(), ["power", "wind speed"]);
///
/// let rows = [[0.0, 9.0], [f64::NAN, 3.0], [f64::NAN, 9.0]];
/// let verdicts = condition.holds(rows.len(), |row, name| rows[row][name]);
/// assert_eq!(verdicts, [Some(false), Some(true), None]);
/// # Ok::<(), flow_train::FormulaError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Condition {
    program: Program,
    names: Vec<String>,
    words: Vec<[usize; 2]>,
    text: String,
}

impl Condition {
    /// The names that it uses, each once, as they were typed.
    ///
    /// `e` and `pi` are among them, since a column may have such a name. Where none has, their
    /// value is [`constant`](Self::constant).
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The places among [`names`](Self::names) of each two that `==` or `!=` compares, the second
    /// being in quotes. In `mode == "heat"` it is a word, unless a column is called heat.
    pub fn words(&self) -> &[[usize; 2]] {
        &self.words
    }

    /// What `name` stands for if nothing else has that name.
    pub fn constant(name: &str) -> Option<f64> {
        names::constant(name)
    }

    /// Whether it holds in each of `rows` rows. `value(row, k)` is that of `names()[k]`.
    ///
    /// The verdict is `None` where it hangs on a value that is missing (NaN) or undefined.
    pub fn holds(&self, rows: usize, value: impl Fn(usize, usize) -> f64) -> Vec<Option<bool>> {
        let truths = self.program.evaluate_exactly(rows, value);
        truths.into_iter().map(|truth| (truth != 0.0).then_some(truth > 0.0)).collect()
    }

    /// `formula`, whose inputs are x, y and `given`, made infinite wherever this does not hold.
    pub(super) fn restrict(
        &self,
        formula: &Program,
        given: &[String],
    ) -> Result<Program, FormulaError> {
        let mut builder = Builder::default();
        let inputs: Vec<_> = (0..2 + given.len()).map(|index| builder.input(index)).collect();
        let look_up = |name: &String| {
            names::variable(name, given, &mut builder)
                .map_err(|message| FormulaError::at_word(message, &self.text, name))
        };
        let values = self.names.iter().map(look_up).collect::<Result<Vec<_>, _>>()?;
        let (value, truth) =
            (builder.inline(formula, &inputs), builder.inline(&self.program, &values));
        let result = builder.binary(Op::Within, value, truth);
        Ok(builder.finish(result))
    }
}

impl FromStr for Condition {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        let parse::Compiled { program, names, words } =
            parse::compile(text, Names::Any(Vec::new()))?;
        Ok(Self { program, names, words, text: text.into() })
    }
}
