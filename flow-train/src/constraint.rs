//! The textbook constraint that keeps a planar layer invertible.

use flow_nostd::{Layer, Vector2, dot};

use crate::number::Math;

/// The layer for raw parameters: û = u + (softplus(w·u) − 1 − w·u)·w/‖w‖².
pub(crate) fn softplus_layer<T: Math>([wx, wy, ux, uy, b]: [T; 5]) -> Layer<T> {
    let (w, u) = (Vector2::new(wx, wy), Vector2::new(ux, uy));
    let raw = dot(w, u);
    let c = raw.log_add_exp(raw.constant(0.0)) - raw.constant(1.0);
    let shift = (c - raw) / dot(w, w);
    Layer { w, u: Vector2::new(shift.mul_add(wx, ux), shift.mul_add(wy, uy)), b, c }
}
