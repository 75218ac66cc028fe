//! A flow in plain `f64`, which shares nothing with the product but the file's decoder.

use std::f64::consts::TAU;

use flow_nostd::{Direction, Vector2, file};
use nalgebra::Matrix2;

type Point = Vector2<f64>;

/// A model, from its file.
pub struct Reference {
    direction: Direction,
    matrix: Matrix2<f64>,
    offset: Point,
    layers: Vec<(Point, Point, f64)>,
    /// Weight, μ₁, μ₂, σ₁, σ₂ and k.
    gaussians: Vec<[f64; 6]>,
    /// For each axis, the edges and then their margins.
    bounds: Vec<[f64; 4]>,
}

impl Reference {
    /// The flow in a file. With inputs, it is the one at their middles.
    pub fn new(bytes: &[u8]) -> Self {
        let contents = file::read(bytes).unwrap();
        let layers = contents.layers().map(|l| (l.w.cast(), l.u.cast(), l.b.into())).collect();
        let file::Header { direction, affine, .. } = contents.header;
        let matrix = Matrix2::from(affine.matrix).transpose().cast();
        let offset = Vector2::from(affine.offset).cast();
        let standard = vec![1.0, 0.0, 0.0, 1.0, 1.0, 0.0];
        let gaussians = section(bytes, 1).map_or(standard, floats).as_chunks().0.to_vec();
        let bounds = section(bytes, 2).map_or(vec![], floats).as_chunks().0.to_vec();
        Self { direction, matrix, offset, layers, gaussians, bounds }
    }

    /// The flow that a file with inputs is at these values, and its threshold there.
    pub fn given(bytes: &[u8], values: &[f32]) -> (Self, f64) {
        let (mut flow, n) = (Self::new(bytes), values.len());
        let numbers = floats(&section(bytes, 3).unwrap()[1..]);
        let (ranges, rest) = numbers.split_at(2 * n);
        let scale = |(&value, range): (&f32, &[f64])| {
            2.0 * (f64::from(value) - range[0]) / (range[1] - range[0]) - 1.0
        };
        let inputs: Vec<_> = values.iter().zip(ranges.chunks(2)).map(scale).collect();
        let mut terms = inputs.clone();
        (0..n).for_each(|i| terms.extend((i..n).map(|j| inputs[i] * inputs[j])));
        let (of_terms, of_layers) = rest.split_at(6 * terms.len());
        let [first, second, shear, x, y, threshold] = std::array::from_fn(|moved| {
            terms.iter().zip(of_terms.chunks(6)).map(|(term, row)| term * row[moved]).sum::<f64>()
        });
        let (old, first) = (flow.matrix, flow.matrix.m11 * first.exp());
        let sheared = (old.m21 / old.m11 + shear) * first;
        flow.matrix = Matrix2::new(first, 0.0, sheared, old.m22 * second.exp());
        flow.offset += Point::new(x, y);
        for ((_, u, b), slopes) in flow.layers.iter_mut().zip(of_layers.chunks(3 * n)) {
            for (input, slope) in inputs.iter().zip(slopes.chunks(3)) {
                (*u, *b) = (*u + Point::new(slope[0], slope[1]) * *input, *b + slope[2] * input);
            }
        }
        (flow, f64::from(file::read(bytes).unwrap().header.threshold) + threshold)
    }

    /// The point of the data that `base` maps to.
    pub fn to_data(&self, base: Point) -> Point {
        let mut point = self.matrix * self.walk(base, Direction::BaseToData).0 + self.offset;
        for (v, &[low, high, below, above]) in point.iter_mut().zip(&self.bounds) {
            if *v < low + below {
                *v = low + below * ((*v - low) / below - 1.0).exp();
            } else if *v > high - above {
                *v = high - above * ((high - *v) / above - 1.0).exp();
            }
        }
        point
    }

    /// The points of the data that come from a grid within 5 sigma of each Gaussian of the base.
    pub fn probes(&self, per_side: u32) -> impl Iterator<Item = Vector2<f32>> {
        self.gaussians.iter().flat_map(move |&[_, x, y, first, second, shear]| {
            let stretch = Matrix2::new(first, 0.0, shear * first, second);
            base_grid(per_side).map(move |p| self.to_data(Point::new(x, y) + stretch * p).cast())
        })
    }

    /// The log-density at `point`.
    pub fn log_prob(&self, point: Vector2<f32>) -> f64 {
        let (mut point, mut gain) = (point.cast::<f64>(), 0.0);
        for (x, &[low, high, below, above]) in point.iter_mut().zip(&self.bounds) {
            let depth = |gap: f64, width: f64| if gap == 0.0 { 3.0 } else { (width / gap).ln() };
            if *x < low || *x > high {
                return f64::NEG_INFINITY;
            } else if *x < low + below {
                let t = depth(*x - low, below);
                (*x, gain) = (low + below * (1.0 - t), gain + t);
            } else if *x > high - above {
                let t = depth(high - *x, above);
                (*x, gain) = (high - above * (1.0 - t), gain + t);
            }
        }
        let y = self.matrix.try_inverse().unwrap() * (point - self.offset);
        let (base, log_det) = self.walk(y, Direction::DataToBase);
        gain + log_det + self.in_base(base) - self.matrix.determinant().abs().ln()
    }

    fn in_base(&self, z: Point) -> f64 {
        let total: f64 = self.gaussians.iter().map(|gaussian| gaussian[0]).sum();
        let terms = self.gaussians.iter().map(|&[weight, x, y, first, second, shear]| {
            let (p, q) = ((z.x - x) / first, (z.y - y - shear * (z.x - x)) / second);
            (weight / (total * first * second * TAU)).ln() - (p * p + q * q) / 2.0
        });
        let largest = terms.clone().fold(f64::MIN, f64::max);
        largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()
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

fn section(bytes: &[u8], tag: u8) -> Option<&[u8]> {
    file::read(bytes).unwrap().sections().find(|part| part.tag == tag).map(|part| part.bytes)
}

fn floats(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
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
pub fn base_grid(per_side: u32) -> impl Iterator<Item = Point> + Clone {
    let axis =
        move || (0..per_side).map(move |i| 10.0 * f64::from(i) / f64::from(per_side - 1) - 5.0);
    axis().flat_map(move |x| axis().map(move |y| Point::new(x, y))).filter(|z| z.norm() <= 5.0)
}
