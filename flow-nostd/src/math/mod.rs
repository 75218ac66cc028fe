//! Arithmetic that knows nothing of flows.

pub mod binary;
pub mod elementary;
pub mod exact;
pub mod parabola;
pub mod real;
