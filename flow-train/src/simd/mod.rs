//! What makes the host fast: SIMD lanes, their functions and noise, and a second thread.

mod lanes;
mod math;
mod noise;
pub(crate) mod threads;

#[cfg(test)]
pub(crate) use lanes::every_level;
pub(crate) use lanes::{Block, Lanes, WIDTH, at_level, on_lanes, operation};
pub(crate) use math::Math;
pub(crate) use noise::{GOLDEN_TURN, Noise, Spiral};
