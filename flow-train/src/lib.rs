//! Fits planar normalizing flows.

mod batch;
mod blueprint;
mod bounds;
mod constraint;
mod error;
mod frame;
mod model;
mod number;
mod options;
mod report;

pub use batch::Sampler;
pub use bounds::{Bounds, BoundsError};
pub use error::TrainError;
pub use flow_nostd::{Direction, LoadError, Sample, Vector2};
pub use model::Model;
pub use options::{Options, Recipe};
pub use report::{DataReport, EnergyReport, Fit, Progress, Quality};
