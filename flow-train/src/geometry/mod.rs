//! Boxes and affine maps in the plane.

mod bounds;
mod frame;

pub use bounds::{Bounds, BoundsError};
pub(crate) use frame::{Frame, THINNEST};
