//! Boxes and affine maps in the plane.

mod bounds;
mod frame;
mod least_squares;
mod margins;
mod placement;

pub use bounds::{Bounds, BoundsError};
pub(crate) use frame::{Frame, THINNEST, Whitening};
pub(crate) use least_squares::regress;
pub(crate) use margins::Margins;
pub(crate) use placement::{MAX_INPUTS, MAX_TERMS, Placement, Setting, term_count, terms};
