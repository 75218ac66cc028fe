//! The choice of a model's size and base, and its bounds.
