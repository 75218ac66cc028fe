//! Energies that depend on inputs. A plain energy is a family with none.

use super::energy::Energy;
use super::formula::{Formula, FormulaFamily};
use crate::geometry::Setting;

/// An [`Energy`] that also depends on inputs. Closures of x, y and a slice of the inputs are
/// families, and so is a [`FormulaFamily`].
pub trait Family: Sync {
    /// The energy at each of `points`, given the inputs in the same place of `inputs`.
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64>;

    /// The formula at these inputs, if there is one.
    fn formula(&self, _inputs: &[f64]) -> Option<Formula> {
        None
    }

    /// The formula for all inputs, if there is one. Its parts show which values of them to look at.
    fn formula_family(&self) -> Option<&FormulaFamily> {
        None
    }
}

impl<F: Fn(f64, f64, &[f64]) -> f64 + Sync> Family for F {
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64> {
        points.iter().zip(inputs).map(|(&[x, y], inputs)| self(x, y, inputs)).collect()
    }
}

impl Family for FormulaFamily {
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64> {
        self.evaluate(points, &inputs.iter().map(|inputs| padded(inputs)).collect::<Vec<_>>())
    }

    fn formula(&self, inputs: &[f64]) -> Option<Formula> {
        Some(self.given(&padded(inputs)))
    }

    fn formula_family(&self) -> Option<&FormulaFamily> {
        Some(self)
    }
}

/// An input that was not given is undefined.
pub(crate) fn padded(inputs: &[f64]) -> Setting {
    std::array::from_fn(|k| inputs.get(k).copied().unwrap_or(f64::NAN))
}

/// The family whose one member is this energy.
pub(crate) struct NoInputs<'a>(pub &'a dyn Energy);

impl Family for NoInputs<'_> {
    fn evaluate(&self, points: &[[f64; 2]], _: &[&[f64]]) -> Vec<f64> {
        self.0.evaluate(points)
    }

    fn formula(&self, _: &[f64]) -> Option<Formula> {
        self.0.formula().cloned()
    }
}

/// A family's energy at one setting of its inputs.
pub(crate) struct Member<'a> {
    family: &'a dyn Family,
    pub inputs: Vec<f64>,
    formula: Option<Formula>,
}

impl<'a> Member<'a> {
    pub fn new(family: &'a dyn Family, inputs: &[f32]) -> Self {
        let inputs: Vec<f64> = inputs.iter().copied().map(f64::from).collect();
        Self { family, formula: family.formula(&inputs), inputs }
    }
}

impl Energy for Member<'_> {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        match &self.formula {
            Some(formula) if !self.inputs.is_empty() => formula.evaluate(points),
            _ => self.family.evaluate(points, &vec![&self.inputs[..]; points.len()]),
        }
    }

    fn formula(&self) -> Option<&Formula> {
        self.formula.as_ref()
    }
}
