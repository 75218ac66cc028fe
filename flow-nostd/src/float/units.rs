//! The affine map and its inverse, on any kind of number.

use bytemuck::Zeroable;
use nalgebra::Vector2;

use crate::affine::{Affine, Balanced};
use crate::error::LoadError;
use crate::math::binary::{all_finite, scale};
use crate::math::real::Real;

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Units {
    pub affine: Affine,
    pub inverse: [[f32; 2]; 2],
}

impl Units {
    pub const fn new(affine: &Affine, balanced: &Balanced) -> Result<Self, LoadError> {
        let ([[a, b], [c, d]], [x, y]) = (balanced.inverse, balanced.powers);
        let inverse = [[scale(a, -x), scale(b, -y)], [scale(c, -x), scale(d, -y)]];
        if !all_finite(inverse.as_flattened()) {
            return Err(LoadError::NotInvertible);
        }
        Ok(Self { affine: *affine, inverse })
    }

    #[inline(always)]
    pub fn to_user<T: Real>(self, y: Vector2<T>) -> Vector2<T> {
        let [x0, y0] = self.affine.offset;
        let moved = multiply(self.affine.matrix, y);
        Vector2::new(moved.x + y.x.constant(x0), moved.y + y.x.constant(y0))
    }

    #[inline(always)]
    pub fn to_layers<T: Real>(self, x: Vector2<T>) -> Vector2<T> {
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
