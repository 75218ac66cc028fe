//! What a monitor asks of its model.

use nalgebra::Vector2;

use crate::conditional::GenericConditionalFlow;
use crate::{Arithmetic, GenericFlow, Place};

/// A row's log-density, and the threshold for its inputs. [`Policy`](crate::Policy) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The log-density of the row's readings, given its inputs.
    pub log_prob: f32,
    /// The threshold for those inputs.
    pub threshold: f32,
}

impl Score {
    /// Whether the log-density is below the threshold, or is NaN.
    #[inline]
    pub fn is_anomaly(&self) -> bool {
        self.log_prob.is_nan() || self.log_prob < self.threshold
    }
}

/// A model that a [`Monitor`](crate::Monitor) can run. Every kind of flow is one.
pub trait Scorer {
    /// `None` if an input is outside its range, or the row has the wrong length.
    fn score(&self, readings: &[f32]) -> Option<Score>;

    /// The column to blame for a row that is an anomaly, if the model can tell.
    fn blame(&self, _readings: &[f32]) -> Option<usize> {
        None
    }
}

/// A score that was computed beforehand, as the host does in batches.
impl Scorer for Option<Score> {
    fn score(&self, _readings: &[f32]) -> Option<Score> {
        *self
    }
}

impl<A: Arithmetic, const N: usize, S: AsRef<[Place]>> Scorer for GenericFlow<A, N, S> {
    #[inline]
    fn score(&self, readings: &[f32]) -> Option<Score> {
        let &[x, y] = readings else { return None };
        Some(Score { log_prob: self.log_prob(Vector2::new(x, y)), threshold: self.threshold() })
    }
}

impl<A: Arithmetic, const N: usize, const I: usize> Scorer for GenericConditionalFlow<A, N, I> {
    fn score(&self, readings: &[f32]) -> Option<Score> {
        let (point, inputs) = readings.split_at_checked(2)?;
        self.given(inputs.try_into().ok()?).as_ref()?.score(point)
    }

    fn blame(&self, readings: &[f32]) -> Option<usize> {
        Some(2 + self.plan.first_outside(readings.get(2..)?)?)
    }
}
