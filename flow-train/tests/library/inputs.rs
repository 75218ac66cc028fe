//! Distributions that depend on inputs.
