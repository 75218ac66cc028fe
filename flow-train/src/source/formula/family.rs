//! Formulas that depend on inputs besides x and y.

use super::names::{self, Names};
use super::program::{Builder, Program};
use super::{Condition, Formula, FormulaError, parse};
use crate::geometry::Setting;

/// A formula in x, y and up to four named inputs.
///
/// ```
/// let rings = flow_train::FormulaFamily::parse("(hypot(x, y) - r)^2", &["r"])?;
/// assert_eq!(rings.given(&[2.0]).at(3.0, 4.0), 9.0);
/// assert_eq!(rings.evaluate(&[[3.0, 4.0]], &[[1.0, 0.0, 0.0, 0.0]]), [16.0]);
/// # Ok::<(), flow_train::FormulaError>(())
/// ```
#[derive(Clone, Debug)]
pub struct FormulaFamily {
    program: Program,
    names: Vec<String>,
}

impl FormulaFamily {
    /// The most inputs that a formula may have.
    pub const MAX_INPUTS: usize = 4;

    /// Reads a formula whose inputs have these names. One called `e` or `pi` hides that constant.
    pub fn parse(text: &str, names: &[impl AsRef<str>]) -> Result<Self, FormulaError> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().into()).collect();
        for (k, name) in names.iter().enumerate() {
            let message = match names::input(name, &names[..k]) {
                Some(0 | 1) => format!("{name} is a coordinate, so an input needs another name"),
                Some(_) => format!("two inputs are called {name}"),
                None if k < Self::MAX_INPUTS => continue,
                None => format!("a formula takes at most {} inputs", Self::MAX_INPUTS),
            };
            return Err(FormulaError::at_word(message, &names.join(", "), name));
        }
        let parse::Compiled { program: parsed, names, .. } =
            parse::compile(text, Names::Given(names))?;
        Ok(Self { program: bind(&parsed, &[]), names })
    }

    /// The names of the inputs.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The inputs on which it does not depend.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let names = self.names.iter().enumerate();
        names.filter(|&(k, _)| !self.program.reads(2 + k)).map(|(_, name)| name.as_str())
    }

    /// Like [`Formula::within`]. The region may depend on the inputs.
    pub fn within(&self, region: &Condition) -> Result<Self, FormulaError> {
        Ok(Self {
            program: region.restrict(&self.program, &self.names)?,
            names: self.names.clone(),
        })
    }

    /// The formula at one setting of the inputs. Further numbers are ignored.
    ///
    /// # Panics
    /// If there are fewer numbers than inputs.
    pub fn given(&self, inputs: &[f64]) -> Formula {
        Formula(bind(&self.program, &inputs[..self.names.len()]))
    }

    /// The values of one input that stand out, while the others are as in `setting`.
    pub(crate) fn landmarks(&self, input: usize, range: [f32; 2], setting: &Setting) -> Vec<f64> {
        self.program.landmarks(input, range.map(f64::from), setting)
    }

    /// The value at each of `points`, each with its own `inputs`.
    ///
    /// # Panics
    /// If the two differ in length.
    pub fn evaluate(&self, points: &[[f64; 2]], inputs: &[[f64; Self::MAX_INPUTS]]) -> Vec<f64> {
        assert_eq!(points.len(), inputs.len(), "each point needs its inputs");
        self.program.evaluate(points, inputs)
    }
}

/// `program`, with these constants for the first inputs after x and y.
fn bind(program: &Program, values: &[f64]) -> Program {
    let mut builder = Builder::default();
    let mut inputs: Vec<_> = (0..2 + FormulaFamily::MAX_INPUTS).map(|k| builder.input(k)).collect();
    for (input, &value) in inputs[2..].iter_mut().zip(values) {
        *input = builder.constant(value);
    }
    let result = builder.inline(program, &inputs);
    builder.finish(result)
}
