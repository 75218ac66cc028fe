//! What the tests and the chip's benchmark share.

pub mod models;
