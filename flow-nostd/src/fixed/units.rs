//! The affine map, between the integer state and the user's floats.

use nalgebra::Vector2;

use super::number::{POINTS, from_float, point_for, quantise, to_float};
use crate::affine::Balanced;
use crate::binary::largest;
use crate::{Affine, LoadError};

/// A map nearer to singular than this point allows would magnify rounding too much.
const COARSEST_INVERSE: i32 = 14;

type Matrix = [[i32; 2]; 2];

#[derive(Clone, Debug)]
pub struct Units {
    /// At point 31.
    matrix: Matrix,
    inverse: Matrix,
    inverse_point: u32,
    /// The point of each reading, once its offset is off.
    points: [i32; 2],
    offset: [f32; 2],
}

impl Units {
    pub const fn new(
        affine: &Affine,
        balanced: &Balanced,
        state_point: i32,
    ) -> Result<Self, LoadError> {
        let Balanced { matrix, inverse, powers, .. } = *balanced;
        let points = [state_point - powers[0], state_point - powers[1]];
        // With a bit to spare, so that two products can be added.
        let inverse_point = point_for(largest([largest(inverse[0]), largest(inverse[1])])) - 1;
        if inverse_point < COARSEST_INVERSE || !converts(points[0]) || !converts(points[1]) {
            return Err(LoadError::OutOfRange);
        }
        let (matrix, inverse) = (quantise_all(matrix, 31), quantise_all(inverse, inverse_point));
        Ok(Self {
            matrix,
            inverse,
            inverse_point: inverse_point as u32,
            points,
            offset: affine.offset,
        })
    }

    #[inline(always)]
    pub fn to_user(&self, z: [i32; 2]) -> Vector2<f32> {
        let reading = |i: usize| {
            to_float((dot(self.matrix[i], z) >> 31) as i32, self.points[i]) + self.offset[i]
        };
        Vector2::new(reading(0), reading(1))
    }

    /// `None` if the state cannot hold the point.
    #[inline(always)]
    pub fn to_layers(&self, point: Vector2<f32>) -> Option<[i32; 2]> {
        let centred = |i: usize| from_float(point[i] - self.offset[i], self.points[i]);
        let centred = [centred(0)?, centred(1)?];
        let coordinate = |row| i32::try_from(dot(row, centred) >> (self.inverse_point % 32)).ok();
        Some([coordinate(self.inverse[0])?, coordinate(self.inverse[1])?])
    }
}

const fn converts(point: i32) -> bool {
    *POINTS.start() <= point && point <= *POINTS.end()
}

const fn quantise_all([[a, b], [c, d]]: [[f32; 2]; 2], point: i32) -> Matrix {
    [[quantise(a, point), quantise(b, point)], [quantise(c, point), quantise(d, point)]]
}

#[inline(always)]
fn dot(a: [i32; 2], b: [i32; 2]) -> i64 {
    i64::from(a[0]) * i64::from(b[0]) + i64::from(a[1]) * i64::from(b[1])
}
