//! The affine map, between the integer state and the user's floats.

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector2;

use super::number::{Factor, finest_q, is_convertible};
use crate::affine::{Balanced, Triangular, balance};
use crate::error::LoadError;
use crate::float::AffineMap;
use crate::math::binary::{exponent, from_float, largest, quantise, scale, shift, to_float};

/// A map nearer to singular than this format allows would magnify rounding too much.
const COARSEST_INVERSE: i32 = 14;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FixedAffine {
    axes: [Reading; 2],
    /// Takes readings less their offsets to a state with `inverse_q` more fraction bits.
    inverse: [[i32; 2]; 2],
    inverse_q: u32,
}

/// One of the user's two readings.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    /// The balanced matrix's row, in Q30.
    row: [Factor; 2],
    /// The reading's format, which leaves room for the offset.
    q: i32,
    offset: i32,
    /// How many bits that room costs: from 1 to 31.
    spare: u32,
}

impl Reading {
    /// `centred_q` is the format of the reading less its offset. Returns whether it all fits.
    #[inline(never)]
    const fn set(&mut self, row: &[f32; 2], offset: f32, centred_q: i32) -> bool {
        let q = finest_q(scale(1.0, 31 - centred_q) + offset.abs());
        let spare = if centred_q - q < 31 { centred_q - q } else { 31 };
        let row = [Factor::at(row[0], 30), Factor::at(row[1], 30)];
        *self = Self { row, q, offset: quantise(offset, q), spare: spare as u32 };
        is_convertible(q)
    }

    #[inline(always)]
    fn reading(&self, [x, y]: [i32; 2]) -> f32 {
        let centred = (self.row[0].times(x) + self.row[1].times(y)) << 1;
        to_float((centred >> (self.spare - 1)) + self.offset, self.q)
    }

    #[inline(always)]
    fn centre(&self, reading: f32) -> Option<i32> {
        let centred = from_float(reading, self.q)?.checked_sub(self.offset)?;
        Some(centred << self.spare).filter(|wide| wide >> self.spare == centred)
    }
}

impl FixedAffine {
    pub const fn set(
        &mut self,
        offset: &[f32; 2],
        balanced: &Balanced,
        state_q: i32,
    ) -> Result<(), LoadError> {
        let (Balanced { matrix, inverse, powers, .. }, mut i) = (balanced, 0);
        // With a bit to spare, so that two products can be added.
        let q = finest_q(largest([largest(inverse[0]), largest(inverse[1])])) - 1;
        self.inverse_q = q as u32;
        while i < 2 {
            let fits = self.axes[i].set(&matrix[i], offset[i], state_q - powers[i]);
            if !fits || q < COARSEST_INVERSE {
                return Err(LoadError::OutOfRange);
            }
            self.inverse[i] = [quantise(inverse[i][0], q), quantise(inverse[i][1], q)];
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
            i32::try_from(wide >> (self.inverse_q % 32)).ok()
        };
        Some([coordinate(self.inverse[0])?, coordinate(self.inverse[1])?])
    }
}

/// What [`Balanced::new`] makes of the same map, in far fewer steps.
#[inline(always)]
pub fn balanced(
    &Triangular { scales: [first, second], shear, offset, log_det }: &Triangular,
) -> Balanced {
    let top = exponent(first);
    let (a, ([c, d], bottom)) = (shift(first, -top), balance([shear * first, second]));
    let AffineMap { inverse, .. } =
        AffineMap::triangular([a, d], scale(shear, top - bottom), offset);
    Balanced { matrix: [[a, 0.0], [c, d]], inverse, powers: [top, bottom], log_det }
}
