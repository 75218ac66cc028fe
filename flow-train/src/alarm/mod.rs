//! From a density to an alarm that holds, and from other logs to how well it does.

pub(crate) mod baselines;
mod calibration;
pub(crate) mod counter;
pub(crate) mod drift;
pub(crate) mod evaluation;
mod extrapolation;
pub(crate) mod folds;
pub(crate) mod monitor;
pub(crate) mod ranking;
pub(crate) mod regression;
mod states;
pub(crate) mod threshold;
