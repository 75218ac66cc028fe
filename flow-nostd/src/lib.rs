#![doc = include_str!("../README.md")]
#![no_std]

mod affine;
mod arithmetic;
mod base;
mod chain;
mod conditional;
mod envelope;
mod error;
mod extent;
pub mod file;
mod fixed;
mod float;
mod flow;
pub mod formulas;
mod layer;
mod load;
mod margins;
mod math;
mod monitor;
mod plan;

pub use affine::Affine;
pub use arithmetic::{Arithmetic, Sample};
pub use base::Gaussian;
pub use base::normal::base_log_prob;
pub use chain::{Direction, Place, Slope};
pub use conditional::{ConditionalFlow, FixedConditionalFlow};
pub use conditional::{DynamicConditionalFlow, GenericConditionalFlow};
pub use error::LoadError;
pub use file::{MAX_INPUTS, MAX_LAYERS};
pub use fixed::Fixed;
pub use float::Float;
pub use flow::{BorrowedFlow, FixedFlow, Flow, GenericFlow};
pub use layer::{Layer, Response};
pub use math::real::{Real, dot};
pub use monitor::machine::{MAX_COLUMNS, Machine, MachineMonitor, MachineState};
pub use monitor::{Alarm, Monitor, Policy, Score, Scorer, State, Verdict};
pub use nalgebra::Vector2;
