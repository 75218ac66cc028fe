//! Fits planar normalizing flows.
