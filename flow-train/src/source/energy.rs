//! Targets given as an energy: the density is proportional to exp(−energy).

use crate::geometry::Bounds;
use crate::source::formula::Formula;

/// A function U(x, y) whose exp(−U) is the density, up to a constant factor.
///
/// Where it is infinite or not a number, the density is zero. Closures and [`Formula`]s are
/// energies.
///
/// ```
/// use flow_train::Energy;
///
/// let bowl = |x: f64, y: f64| x * x + y * y;
/// assert_eq!(bowl.evaluate(&[[3.0, 4.0]]), [25.0]);
/// ```
pub trait Energy: Sync {
    /// The energy at each of `points`.
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64>;

    /// The formula, if there is one. Its parts and intervals guide the search for the mass, and the
    /// reference recipe takes its derivatives with dual numbers instead of differences.
    fn formula(&self) -> Option<&Formula> {
        None
    }
}

impl<F: Fn(f64, f64) -> f64 + Sync> Energy for F {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        points.iter().map(|&[x, y]| self(x, y)).collect()
    }
}

/// An energy within its bounds, with +∞ wherever the density is zero.
#[derive(Clone, Copy)]
pub(crate) struct Landscape<'a> {
    pub energy: &'a dyn Energy,
    pub bounds: Option<Bounds>,
}

impl Landscape<'_> {
    pub fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        if points.is_empty() {
            return Vec::new();
        }
        let mut energies = self.energy.evaluate(points);
        for energy in &mut energies {
            // −∞ too: a pole itself has no area, and its neighbourhood speaks for it.
            *energy = if energy.is_finite() { *energy } else { f64::INFINITY };
        }
        if let Some(bounds) = self.bounds {
            for (energy, &point) in energies.iter_mut().zip(points) {
                *energy = if bounds.contains(point) { *energy } else { f64::INFINITY };
            }
        }
        energies
    }
}
