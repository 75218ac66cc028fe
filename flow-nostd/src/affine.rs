//! The affine map that carries the user's units.

use core::f32::consts::LN_2;

use bytemuck::{Pod, Zeroable, must_cast};

use crate::error::LoadError;
use crate::math::binary::{careful_dot, exponent, scale, to_float};
use crate::math::elementary::cold_ln;

/// The map y ↦ matrix·y + offset, from the layers' units to the user's.
///
/// ```
/// // A pressure near 1000 against a strain near 0.001.
/// let units = flow_nostd::Affine { matrix: [[5.0, 0.0], [0.0, 2e-4]], offset: [1000.0, 0.001] };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Affine {
    /// The matrix, row by row.
    pub matrix: [[f32; 2]; 2],
    /// Where the origin lands.
    pub offset: [f32; 2],
}

impl Affine {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self { matrix: [[1.0, 0.0], [0.0, 1.0]], offset: [0.0; 2] };

    pub(crate) const fn is_identity(&self) -> bool {
        const ONE: u32 = 1f32.to_bits();
        let bits: [u32; 6] = must_cast([self.matrix[0], self.matrix[1], self.offset]);
        matches!(bits, [ONE, 0, 0, ONE, 0, 0])
    }
}

/// A matrix with a power of two taken out of each row, so that no choice of units can overflow
/// its determinant.
pub struct Balanced {
    /// Each row's magnitudes sum to less than 1, and to about ½ or more.
    pub matrix: [[f32; 2]; 2],
    /// The inverse of `matrix`.
    pub inverse: [[f32; 2]; 2],
    /// The power taken out of each row.
    pub powers: [i32; 2],
    /// ln |det| of the whole, powers included.
    pub log_det: f32,
}

impl Balanced {
    /// The numbers must be finite, as a file's are.
    #[inline(never)]
    pub const fn new(affine: &Affine) -> Result<Self, LoadError> {
        let ([a, b], top) = balance(affine.matrix[0]);
        let ([c, d], bottom) = balance(affine.matrix[1]);
        let det = careful_dot([a, b], [d, -c]);
        if !det.is_normal() {
            return Err(LoadError::NotInvertible);
        }
        Ok(Self {
            matrix: [[a, b], [c, d]],
            inverse: [[d / det, -b / det], [-c / det, a / det]],
            powers: [top, bottom],
            log_det: cold_ln(det.abs()) + to_float(top + bottom, 0) * LN_2,
        })
    }
}

/// The map whose matrix is [[s₁, 0], [k·s₁, s₂]], with s₁ and s₂ positive and normal. Its inverse
/// takes far fewer steps than another's.
pub struct Triangular {
    pub scales: [f32; 2],
    pub shear: f32,
    pub offset: [f32; 2],
    pub log_det: f32,
}

/// A row of [`Balanced`], and the power taken out of it.
#[inline(never)]
pub const fn balance([a, b]: [f32; 2]) -> ([f32; 2], i32) {
    let power = exponent(a.abs() + b.abs());
    ([scale(a, -power), scale(b, -power)], power)
}
