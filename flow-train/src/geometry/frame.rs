//! Affine changes of coordinates, in `f64`.

use flow_nostd::{Affine, Layer, Real};
use nalgebra::{Matrix2, Vector2};

use crate::error::TrainError;

/// The least width of a slanted target, as a share of its length, that every chip can resolve.
pub(crate) const THINNEST: f64 = 1e-4;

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

    /// Like [`apply`](Self::apply), on lanes.
    #[inline(always)]
    pub fn apply_on<T: Real>(&self, v: Vector2<T>) -> Vector2<T> {
        let (m, offset, like) = (self.matrix.cast::<f32>(), self.offset.cast::<f32>(), v.x);
        let sheared = v.x.mul_add(like.constant(m.m21), like.constant(offset.y));
        let x = v.x.mul_add(like.constant(m.m11), like.constant(offset.x));
        Vector2::new(x, v.y.mul_add(like.constant(m.m22), sheared))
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

    /// This frame, unless a unit of it is too small or too large for a model's `f32`s.
    pub fn representable(self, names: [&str; 2]) -> Result<Self, TrainError> {
        for (axis, name) in names.into_iter().enumerate() {
            let (centre, spread) = (self.offset[axis], self.matrix[(axis, axis)]);
            // The spread must not drown in the rounding of the centre, or of what x adds to y.
            let least = f64::max(2e-6 * centre.abs(), THINNEST * self.matrix.row(axis).norm());
            if !(least.max(1e-24)..1e28).contains(&spread) {
                return Err(TrainError::BeyondF32 { name: name.into(), centre, spread });
            }
        }
        Ok(self)
    }

    pub fn rounded(&self) -> Affine {
        Affine { matrix: self.matrix.transpose().cast().into(), offset: self.offset.cast().into() }
    }
}
