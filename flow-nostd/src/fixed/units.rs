//! The affine map, between the integer state and the user's floats.

use bytemuck::Zeroable;
use nalgebra::Vector2;

use super::number::{Factor, is_convertible, point_for};
use crate::affine::Balanced;
use crate::error::LoadError;
use crate::math::binary::{from_float, largest, quantise, scale, to_float};

/// A map nearer to singular than this point allows would magnify rounding too much.
const COARSEST_INVERSE: i32 = 14;

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Units {
    axes: [Axis; 2],
    /// Takes readings less their offsets to a state at `inverse_point` more than its own.
    inverse: [[i32; 2]; 2],
    inverse_point: u32,
}

/// One of the user's two readings.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Axis {
    /// The balanced matrix's row, at point 30.
    row: [Factor; 2],
    /// The reading's point, which leaves room for the offset.
    point: i32,
    offset: i32,
    /// How many bits that room costs: from 1 to 31.
    spare: u32,
}

impl Axis {
    /// `centred_point` is the point of the reading less its offset. Returns whether it all fits.
    #[inline(never)]
    const fn plan(&mut self, row: &[f32; 2], offset: f32, centred_point: i32) -> bool {
        let point = point_for(scale(1.0, 31 - centred_point) + offset.abs());
        let spare = if centred_point - point < 31 { centred_point - point } else { 31 };
        let row = [Factor::at(row[0], 30), Factor::at(row[1], 30)];
        *self = Self { row, point, offset: quantise(offset, point), spare: spare as u32 };
        is_convertible(point)
    }

    #[inline(always)]
    fn reading(&self, [x, y]: [i32; 2]) -> f32 {
        let centred = (self.row[0].times(x) + self.row[1].times(y)) << 1;
        to_float((centred >> (self.spare - 1)) + self.offset, self.point)
    }

    #[inline(always)]
    fn centre(&self, reading: f32) -> Option<i32> {
        let centred = from_float(reading, self.point)?.checked_sub(self.offset)?;
        Some(centred << self.spare).filter(|wide| wide >> self.spare == centred)
    }
}

impl Units {
    pub const fn plan(
        &mut self,
        offset: &[f32; 2],
        balanced: &Balanced,
        state_point: i32,
    ) -> Result<(), LoadError> {
        let (Balanced { matrix, inverse, powers, .. }, mut i) = (balanced, 0);
        // With a bit to spare, so that two products can be added.
        let point = point_for(largest([largest(inverse[0]), largest(inverse[1])])) - 1;
        self.inverse_point = point as u32;
        while i < 2 {
            let fits = self.axes[i].plan(&matrix[i], offset[i], state_point - powers[i]);
            if !fits || point < COARSEST_INVERSE {
                return Err(LoadError::OutOfRange);
            }
            self.inverse[i] = [quantise(inverse[i][0], point), quantise(inverse[i][1], point)];
            i += 1;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn readings(&self, z: [i32; 2]) -> Vector2<f32> {
        Vector2::new(self.axes[0].reading(z), self.axes[1].reading(z))
    }

    /// `None` if the state cannot hold the point.
    #[inline(always)]
    pub fn state(&self, point: Vector2<f32>) -> Option<[i32; 2]> {
        let (x, y) = (self.axes[0].centre(point.x)?, self.axes[1].centre(point.y)?);
        // The density is at its steepest on this side, so these products keep all their bits.
        let coordinate = |[a, b]: [i32; 2]| {
            let wide = i64::from(a) * i64::from(x) + i64::from(b) * i64::from(y);
            i32::try_from(wide >> (self.inverse_point % 32)).ok()
        };
        Some([coordinate(self.inverse[0])?, coordinate(self.inverse[1])?])
    }
}
