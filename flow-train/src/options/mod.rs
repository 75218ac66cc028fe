//! What a caller can choose about training.

mod input;

use std::ops::RangeInclusive;

use flow_nostd::MAX_LAYERS;
pub use input::{Input, InputError};

use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::model::cost::Core;

/// How to train. The defaults need no tuning.
///
/// ```
/// let options = flow_train::Options { layers: 32, ..Default::default() };
/// assert_eq!(options.false_alarm, 0.01);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The most places: a layer takes one, and a base of K Gaussians takes K. `Flow<N>` loads a
    /// model that was given N.
    pub layers: usize,
    /// Asks for the cheapest model within this many nats of the target or, for data, of the best
    /// model found. Zero uses every place. `None` is 0.0005 on a standard normal for an energy, and
    /// for data as close as held-out rows can tell.
    pub kl: Option<f64>,
    /// The core whose instructions "cheapest" counts.
    pub core: Core,
    /// Whether "cheapest" counts `draw`, which gives a point without its density. An energy's `kl`
    /// is then 0.005 unless given.
    pub points_only: bool,
    /// The number of Gaussians in the base, where 1 is the standard normal. `None` lets the trainer
    /// choose.
    pub components: Option<usize>,
    /// The number of optimiser steps. `None` lets the trainer choose.
    pub steps: Option<usize>,
    /// The same seed gives the same model on one machine.
    pub seed: u64,
    /// The training procedure.
    pub recipe: Recipe,
    /// The box that an energy or data is restricted to, or that a picture fills.
    pub bounds: Option<Bounds>,
    /// The share of ordinary points that the anomaly threshold flags.
    pub false_alarm: f64,
    /// The successive anomalies that make an alarm.
    pub persist: u16,
}

/// A training procedure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipe {
    /// Natural gradient, with a search over the model's size and layout.
    #[default]
    Default,
    /// The textbook procedure with Adam, for energies only. It is there to compare with.
    Reference,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layers: 16,
            kl: None,
            core: Core::default(),
            points_only: false,
            components: None,
            steps: None,
            seed: 0,
            recipe: Recipe::Default,
            bounds: None,
            false_alarm: 0.01,
            persist: 1,
        }
    }
}

impl Options {
    /// The values that `layers` may take.
    pub const LAYERS: RangeInclusive<usize> = 1..=MAX_LAYERS;
    /// The values that `kl` may take.
    pub const KL: RangeInclusive<f64> = 0.0..=100.0;
    /// The values that `steps` may take.
    pub const STEPS: RangeInclusive<usize> = 1..=10_000_000;
    /// The values that `false_alarm` may take.
    pub const FALSE_ALARM: RangeInclusive<f64> = 1e-6..=0.5;

    pub(crate) fn check(&self) -> Result<(), TrainError> {
        within("layers", self.layers, Self::LAYERS)?;
        self.steps.map_or(Ok(()), |steps| within("steps", steps, Self::STEPS))?;
        self.kl.map_or(Ok(()), |kl| within("kl", kl, Self::KL))?;
        let asks_for_size =
            self.kl.is_some_and(|kl| kl > 0.0) || self.components > Some(1) || self.points_only;
        if self.recipe == Recipe::Reference && asks_for_size {
            return Err(TrainError::ReferenceHasOneSize);
        }
        if let Some(components) = self.components {
            within("components", components, Self::LAYERS)?;
            if components > self.layers {
                return Err(TrainError::TooManyComponents { components, places: self.layers });
            }
        }
        within("persist", self.persist, 1..=u16::MAX)?;
        within("false_alarm", self.false_alarm, Self::FALSE_ALARM)
    }
}

pub(crate) fn within<T: PartialOrd + ToString>(
    option: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), TrainError> {
    range.contains(&value).then_some(()).ok_or_else(|| TrainError::OutOfRange {
        option,
        from: range.start().to_string(),
        to: range.end().to_string(),
    })
}
