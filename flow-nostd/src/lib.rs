#![doc = include_str!("../README.md")]
#![no_std]

mod affine;
mod binary;
mod chain;
mod error;
mod exact;
mod extent;
pub mod file;
mod fixed;
mod float;
mod flow;
mod layer;
mod normal;
mod parabola;
mod real;

pub use affine::Affine;
pub use chain::Direction;
pub use error::LoadError;
pub use fixed::{Fixed, FixedFlow};
pub use float::{Float, Flow};
pub use flow::{Arithmetic, BorrowedFlow, GenericFlow, Sample};
pub use layer::{Layer, Response, Weights};
pub use nalgebra::Vector2;
pub use normal::base_log_prob;
pub use real::{Real, dot};

/// The most layers that a model may have.
///
/// ```
/// use flow_nostd::{Flow, MAX_LAYERS};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let any_model = Flow::<MAX_LAYERS>::from_bytes(bytes)?;
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub const MAX_LAYERS: usize = 256;
