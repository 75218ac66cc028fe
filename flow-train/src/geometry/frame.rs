//! Affine changes of coordinates, in `f64`.

use flow_nostd::{Affine, Layer};
use nalgebra::{Matrix2, Vector2};

use super::bounds::{Bounds, TAIL};
use crate::autodiff::Dual;
use crate::error::TrainError;
use crate::simd::Math;

/// The least width of a slanted target, as a share of its length, that every chip can resolve.
pub(crate) const THINNEST: f64 = 1e-4;
/// The least spread as a share of the distance from zero: some twenty steps of an `f32`.
const FINEST: f64 = 2e-6;
/// The spreads that leave room in an `f32` for narrow parts and for far tails.
const SPREADS: std::ops::Range<f64> = 1e-24..1e28;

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

    /// Like [`of_gaussian`](Self::of_gaussian), without the tails, which may be heavy.
    pub fn of_bulk(points: &[[f64; 2]]) -> Self {
        let bulk = Bounds::of_bulk(points, TAIL);
        Self::of_gaussian(
            points.iter().filter(|&&point| bulk.contains(point)).map(|&point| (point, 1.0)),
        )
    }

    pub fn apply(&self, point: [f64; 2]) -> [f64; 2] {
        (self.matrix * Vector2::from(point) + self.offset).into()
    }

    /// The frame of these [`parameters`](Self::parameters).
    pub fn from_parameters([log_x, log_y, slope, x, y]: [f64; 5]) -> Self {
        Self::new([log_x.exp(), log_y.exp()], slope * log_x.exp(), [x, y])
    }

    /// The logarithms of the two scales, the slope of y against x, and the offset.
    pub fn parameters(&self) -> [f64; 5] {
        let (m, offset) = (self.matrix, self.offset);
        [m.m11.ln(), m.m22.ln(), m.m21 / m.m11, offset.x, offset.y]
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
            let least = f64::max(FINEST * centre.abs(), THINNEST * self.matrix.row(axis).norm());
            if !(least.max(SPREADS.start)..SPREADS.end).contains(&spread) {
                return Err(TrainError::BeyondF32 { name: name.into(), centre, spread });
            }
        }
        Ok(self)
    }

    pub fn rounded(&self) -> Affine {
        Affine { matrix: self.matrix.transpose().cast().into(), offset: self.offset.cast().into() }
    }
}

/// The inverse of a frame, on any kind of number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Whitening<T> {
    /// One over each scale.
    pub shrink: [T; 2],
    pub slope: T,
    pub offset: [T; 2],
    /// Of the frame, not of its inverse.
    pub log_det: T,
}

impl<T: Math> Whitening<T> {
    /// For a frame's [`parameters`](Frame::parameters).
    #[inline(always)]
    pub fn new([log_x, log_y, slope, x, y]: [T; 5]) -> Self {
        let shrink = [(-log_x).exp(), (-log_y).exp()];
        Self { shrink, slope, offset: [x, y], log_det: log_x + log_y }
    }

    #[inline(always)]
    pub fn apply(&self, point: Vector2<T>) -> Vector2<T> {
        let (x, y) = (point.x - self.offset[0], point.y - self.offset[1]);
        Vector2::new(x * self.shrink[0], (-self.slope).mul_add(x, y) * self.shrink[1])
    }

    /// The frame itself.
    #[inline(always)]
    pub fn undo(&self, white: Vector2<T>) -> Vector2<T> {
        let (x, y) = (white.x / self.shrink[0], white.y / self.shrink[1]);
        Vector2::new(x + self.offset[0], self.slope.mul_add(x, y) + self.offset[1])
    }

    /// The same map on dual numbers, none of whose directions moves it.
    #[inline(always)]
    pub fn fixed<const N: usize>(&self) -> Whitening<Dual<T, N>> {
        Whitening {
            shrink: [Dual::fixed(self.shrink[0]), Dual::fixed(self.shrink[1])],
            slope: Dual::fixed(self.slope),
            offset: [Dual::fixed(self.offset[0]), Dual::fixed(self.offset[1])],
            log_det: Dual::fixed(self.log_det),
        }
    }

    /// The same map on dual numbers, with a direction for each of the frame's parameters.
    #[inline(always)]
    pub fn variable(&self) -> Whitening<Dual<T, 5>> {
        let zero = self.slope.constant(0.0);
        let [log_x, log_y] = [Dual::variable(zero, 0), Dual::variable(zero, 1)];
        Whitening {
            shrink: [(-log_x).exp_being(self.shrink[0]), (-log_y).exp_being(self.shrink[1])],
            slope: Dual::variable(self.slope, 2),
            offset: [Dual::variable(self.offset[0], 3), Dual::variable(self.offset[1], 4)],
            log_det: Dual::fixed(self.log_det) + log_x + log_y,
        }
    }
}

impl Whitening<f64> {
    pub const IDENTITY: Self =
        Self { shrink: [1.0; 2], slope: 0.0, offset: [0.0; 2], log_det: 0.0 };

    /// This map in numbers of the same kind as `like`.
    #[inline(always)]
    pub fn lift<T: Math>(&self, like: T) -> Whitening<T> {
        Whitening {
            shrink: [like.precise(self.shrink[0]), like.precise(self.shrink[1])],
            slope: like.precise(self.slope),
            offset: [like.precise(self.offset[0]), like.precise(self.offset[1])],
            log_det: like.precise(self.log_det),
        }
    }
}
