//! The affine map and its inverse, on any kind of number.

use nalgebra::Vector2;

use crate::math::real::{Real, dot};

/// The map between the layers' units and the user's.
#[derive(Clone, Copy, Debug)]
pub struct AffineMap<T> {
    /// Row by row.
    pub matrix: [[T; 2]; 2],
    /// Where the origin lands.
    pub offset: [T; 2],
    /// The inverse of `matrix`.
    pub inverse: [[T; 2]; 2],
}

impl<T: Real> AffineMap<T> {
    /// The map whose matrix is [[s₁, 0], [k·s₁, s₂]].
    #[inline(always)]
    pub fn triangular([first, second]: [T; 2], shear: T, offset: [T; 2]) -> Self {
        let (zero, one) = (shear.constant(0.0), shear.constant(1.0));
        let inverse = [[one / first, zero], [-shear * (one / second), one / second]];
        Self { matrix: [[first, zero], [shear * first, second]], offset, inverse }
    }

    /// From the layers' units to the user's.
    #[inline(always)]
    pub fn to_user(&self, y: Vector2<T>) -> Vector2<T> {
        let moved = multiply(self.matrix, y);
        Vector2::new(moved.x + self.offset[0], moved.y + self.offset[1])
    }

    /// And back.
    #[inline(always)]
    pub fn to_layers(&self, x: Vector2<T>) -> Vector2<T> {
        multiply(self.inverse, Vector2::new(x.x - self.offset[0], x.y - self.offset[1]))
    }
}

#[inline(always)]
fn multiply<T: Real>([[a, b], [c, d]]: [[T; 2]; 2], v: Vector2<T>) -> Vector2<T> {
    Vector2::new(dot(v, Vector2::new(a, b)), dot(v, Vector2::new(c, d)))
}
