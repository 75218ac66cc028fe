//! Samples and scores planar normalizing flows, without `std` or an allocator.

#![no_std]

mod affine;
mod error;
pub mod file;
mod flow;
mod layer;
mod normal;
mod real;

pub use affine::Affine;
pub use error::LoadError;
pub use flow::{Direction, Flow, Sample};
pub use layer::{Layer, Response};
pub use nalgebra::Vector2;
pub use normal::base_log_prob;
pub use real::{Real, dot};

/// The most layers that a model may have.
pub const MAX_LAYERS: usize = 256;
