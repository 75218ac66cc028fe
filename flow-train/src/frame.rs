//! Affine changes of coordinates, in `f64`.

use flow_nostd::{Affine, Layer};
use nalgebra::{Matrix2, Vector2};

/// The map y ↦ matrix·y + offset, with a lower triangular matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    pub matrix: Matrix2<f64>,
    pub offset: Vector2<f64>,
}

impl Frame {
    pub const IDENTITY: Self = Self::new([1.0; 2], 0.0, [0.0; 2]);

    /// `shear` is what a unit of the first coordinate adds to the second.
    pub const fn new(scale: [f64; 2], shear: f64, offset: [f64; 2]) -> Self {
        Self {
            matrix: Matrix2::new(scale[0], 0.0, shear, scale[1]),
            offset: Vector2::new(offset[0], offset[1]),
        }
    }

    /// The map from the standard normal to the Gaussian that fits these weighted points.
    pub fn of_gaussian(points: impl Iterator<Item = ([f64; 2], f64)> + Clone) -> Self {
        let points = points.map(|(point, weight)| (Vector2::from(point), weight));
        let total: f64 = points.clone().map(|(_, weight)| weight).sum();
        let mean = points.clone().map(|(p, weight)| p * weight).sum::<Vector2<f64>>() / total;
        let spread: Matrix2<f64> =
            points.map(|(p, weight)| (p - mean) * (p - mean).transpose() * (weight / total)).sum();
        let scale = spread.m11.sqrt();
        let shear = spread.m21 / scale;
        Self::new([scale, (spread.m22 - shear * shear).max(0.0).sqrt()], shear, mean.into())
    }

    pub fn apply(&self, point: [f64; 2]) -> [f64; 2] {
        (self.matrix * Vector2::from(point) + self.offset).into()
    }

    pub fn inverse(&self) -> Self {
        let (x, y) = (self.matrix.m11.recip(), self.matrix.m22.recip());
        let linear = Self::new([x, y], -self.matrix.m21 * x * y, [0.0; 2]);
        Self { offset: -linear.matrix * self.offset, ..linear }
    }

    /// The map that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        Self { matrix: self.matrix * inner.matrix, offset: self.apply(inner.offset.into()).into() }
    }

    pub fn log_det(&self) -> f64 {
        self.matrix.m11.ln() + self.matrix.m22.ln()
    }

    /// The layer g with `layer` ∘ self = self ∘ g. It has the same c.
    pub fn conjugate(&self, layer: &Layer<f64>) -> Layer<f64> {
        let (w, u) = (self.matrix.transpose() * layer.w, self.inverse().matrix * layer.u);
        Layer { w, u, b: layer.activation(self.offset), c: layer.c }
    }

    pub fn rounded(&self) -> Affine {
        Affine { matrix: self.matrix.transpose().cast().into(), offset: self.offset.cast().into() }
    }
}
