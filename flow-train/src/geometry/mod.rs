//! Boxes and affine maps in the plane.

mod bounds;
mod conditional;
mod frame;
mod input_map;
mod least_squares;
mod margins;

pub use bounds::{Bounds, BoundsError};
pub(crate) use conditional::{
    ConditionalAffine, MAX_INPUTS, MAX_TERMS, Setting, term_count, terms,
};
pub(crate) use frame::{Frame, THINNEST, Whitening};
pub(crate) use input_map::InputMap;
pub(crate) use least_squares::{gaussian_given, regress, sum_of_terms};
pub(crate) use margins::Margins;
