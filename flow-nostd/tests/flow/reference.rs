//! A flow in plain `f64`, which shares nothing with the product but the file's decoder.

use std::f64::consts::TAU;

use flow_nostd::{Direction, Vector2, file};
use nalgebra::Matrix2;

type Point = Vector2<f64>;

pub struct Reference {
    direction: Direction,
    matrix: Matrix2<f64>,
    offset: Point,
    layers: Vec<(Point, Point, f64)>,
}

impl Reference {
    pub fn new(bytes: &[u8]) -> Self {
        let mut layers = Vec::new();
        let header = file::decode(bytes, |layer| {
            layers.push((layer.w.cast(), layer.u.cast(), layer.b.into()));
            Ok(())
        });
        let file::Header { direction, affine, .. } = header.unwrap();
        let matrix = Matrix2::from(affine.matrix).transpose().cast();
        Self { direction, matrix, offset: Vector2::from(affine.offset).cast(), layers }
    }

    /// The point of the data that `base` maps to.
    pub fn to_data(&self, base: Point) -> Point {
        self.matrix * self.walk(base, Direction::BaseToData).0 + self.offset
    }

    pub fn log_prob(&self, point: Vector2<f32>) -> f64 {
        let y = self.matrix.try_inverse().unwrap() * (point.cast() - self.offset);
        let (base, log_det) = self.walk(y, Direction::DataToBase);
        log_det - base.norm_squared() / 2.0 - TAU.ln() - self.matrix.determinant().abs().ln()
    }

    /// The point at the other end, and the log-determinant of the map that took it there.
    fn walk(&self, mut z: Point, towards: Direction) -> (Point, f64) {
        let mut log_det = 0.0;
        let ln_det = |a: f64, c: f64| (c / a.cosh().powi(2)).ln_1p();
        if towards == self.direction {
            for (w, u, b) in &self.layers {
                let a = w.dot(&z) + b;
                z += u * a.tanh();
                log_det += ln_det(a, w.dot(u));
            }
        } else {
            for (w, u, b) in self.layers.iter().rev() {
                let a = bisect(w.dot(&z) + b, w.dot(u));
                z -= u * a.tanh();
                log_det -= ln_det(a, w.dot(u));
            }
        }
        (z, log_det)
    }
}

/// The a that solves a + c·tanh a = y.
fn bisect(y: f64, c: f64) -> f64 {
    let (mut a, mut step) = (y, c.abs());
    while step > 1e-12 {
        step /= 2.0;
        a -= step.copysign(a + c * a.tanh() - y);
    }
    a
}

/// A grid over the part of the base within 5 sigma.
pub fn base_grid(per_side: u32) -> impl Iterator<Item = Point> {
    let axis =
        move || (0..per_side).map(move |i| 10.0 * f64::from(i) / f64::from(per_side - 1) - 5.0);
    axis().flat_map(move |x| axis().map(move |y| Point::new(x, y))).filter(|z| z.norm() <= 5.0)
}
