//! The numbers that training runs on: SIMD lanes, dual numbers, and random numbers on lanes.

mod dual;
mod lanes;
mod math;
mod noise;

pub(crate) use dual::Dual;
pub(crate) use lanes::{Block, Lanes, WIDTH, on_lanes};
pub(crate) use math::Math;
pub(crate) use noise::{GOLDEN_TURN, Noise, Spiral};

#[cfg(test)]
pub(crate) use lanes::every_level;
