#![doc = include_str!("../README.md")]
#![no_std]

mod affine;
mod base;
mod bounds;
mod chain;
mod conditional;
mod engine;
mod error;
mod extent;
pub mod file;
mod fixed;
mod float;
mod flow;
mod layer;
mod load;
mod math;
mod monitor;

pub use affine::Affine;
pub use chain::Direction;
pub use conditional::{ConditionalFlow, FixedConditionalFlow, GenericConditionalFlow};
pub use error::LoadError;
pub use file::{MAX_INPUTS, MAX_LAYERS};
pub use fixed::{Fixed, FixedFlow};
pub use float::{Float, Flow};
pub use flow::{Arithmetic, BorrowedFlow, GenericFlow, Sample};
pub use layer::{Layer, Weights};
pub use monitor::{Alarm, Monitor, Policy, Score, Scorer, State, Verdict};
pub use nalgebra::Vector2;
// What flow-train, the C library and the benchmarks build on. None of it is promised to other programs.
#[doc(hidden)]
pub use {
    base::Gaussian,
    base::normal::{base_log_prob, draw_fixed, draw_float},
    conditional::Family,
    float::Place,
    layer::Response,
    math::binary::to_float,
    math::real::{Real, dot},
};
