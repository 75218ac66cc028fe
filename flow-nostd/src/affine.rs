//! The affine map that carries the user's units.

use nalgebra::Vector2;
use serde::{Deserialize, Serialize};

use crate::real::Real;

/// The map y ↦ matrix·y + offset, from the layers' units to the user's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affine {
    /// The matrix, row by row.
    pub matrix: [[f32; 2]; 2],
    /// Where the origin lands.
    pub offset: [f32; 2],
}

impl Affine {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self { matrix: [[1.0, 0.0], [0.0, 1.0]], offset: [0.0; 2] };
}

/// An affine map with its inverse and log-determinant worked out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Units {
    affine: Affine,
    inverse: [[f32; 2]; 2],
    pub(crate) log_det: f32,
}

impl Units {
    /// `None` unless the map is finite and invertible.
    pub(crate) fn new(affine: Affine) -> Option<Self> {
        let [[a, b], [c, d]] = affine.matrix;
        let det = a * d - b * c;
        let inverse = [[d / det, -b / det], [-c / det, a / det]];
        let finite = inverse.as_flattened().iter().chain(&affine.offset).all(|v| v.is_finite());
        (det.is_normal() && finite).then(|| Self { affine, inverse, log_det: Real::ln(det.abs()) })
    }

    #[inline(always)]
    pub(crate) fn to_user<T: Real>(self, y: Vector2<T>) -> Vector2<T> {
        let [x0, y0] = self.affine.offset;
        let moved = multiply(self.affine.matrix, y);
        Vector2::new(moved.x + y.x.constant(x0), moved.y + y.x.constant(y0))
    }

    #[inline(always)]
    pub(crate) fn to_layers<T: Real>(self, x: Vector2<T>) -> Vector2<T> {
        let [x0, y0] = self.affine.offset;
        multiply(self.inverse, Vector2::new(x.x - x.x.constant(x0), x.y - x.x.constant(y0)))
    }
}

#[inline(always)]
fn multiply<T: Real>([[a, b], [c, d]]: [[f32; 2]; 2], v: Vector2<T>) -> Vector2<T> {
    let like = v.x;
    Vector2::new(
        v.x.mul_add(like.constant(a), v.y * like.constant(b)),
        v.x.mul_add(like.constant(c), v.y * like.constant(d)),
    )
}
