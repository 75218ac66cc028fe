//! The flow as one would first port it: libm's functions, a logarithm a layer, Newton's method.

use core::f32::consts::TAU;

use flow_nostd::{Affine, Direction, Layer, Sample, Vector2, file};
use libm::{logf, sincosf, sqrtf, tanhf};
use rand_core::Rng;

pub struct PlainFlow {
    direction: Direction,
    affine: Affine,
    inverse: [[f32; 2]; 2],
    log_norm: f32,
    layers: heapless::Vec<Layer, { qemu::CAPACITY }>,
}

impl PlainFlow {
    pub fn new(model: &[u8]) -> Self {
        let mut layers = heapless::Vec::new();
        let keep = |layer| layers.push(layer).map_err(|_| flow_nostd::LoadError::TooManyLayers);
        let file::Header { direction, affine, .. } = file::decode(model, keep).unwrap();
        let [[a, b], [c, d]] = affine.matrix;
        let det = a * d - b * c;
        let inverse = [[d / det, -b / det], [-c / det, a / det]];
        Self { direction, affine, inverse, log_norm: logf(TAU * det.abs()), layers }
    }

    pub fn sample(&self, rng: &mut impl Rng) -> Sample {
        let mut uniform = || (rng.next_u32() as f32 + 0.5) / 4_294_967_296.0;
        let (radius, (sin, cos)) = (sqrtf(-2.0 * logf(uniform())), sincosf(TAU * uniform()));
        let base = Vector2::new(cos, sin) * radius;
        let (z, log_det) = self.walk(base, Direction::BaseToData);
        let point = multiply(self.affine.matrix, z) + Vector2::from(self.affine.offset);
        Sample { point, log_prob: -0.5 * base.norm_squared() - self.log_norm - log_det }
    }

    pub fn log_prob(&self, point: Vector2<f32>) -> f32 {
        let z = multiply(self.inverse, point - Vector2::from(self.affine.offset));
        let (base, log_det) = self.walk(z, Direction::DataToBase);
        -0.5 * base.norm_squared() - self.log_norm + log_det
    }

    fn walk(&self, mut z: Vector2<f32>, towards: Direction) -> (Vector2<f32>, f32) {
        let mut log_det = 0.0;
        if towards == self.direction {
            for Layer { w, u, b, c } in &self.layers {
                let t = tanhf(w.dot(&z) + b);
                z += u * t;
                log_det += logf(1.0 + c * (1.0 - t * t));
            }
        } else {
            for Layer { w, u, b, c } in self.layers.iter().rev() {
                let t = solve(w.dot(&z) + b, *c);
                z -= u * t;
                log_det -= logf(1.0 + c * (1.0 - t * t));
            }
        }
        (z, log_det)
    }
}

/// tanh a, where a + c·tanh a = y.
fn solve(y: f32, c: f32) -> f32 {
    let mut a = y - c * (y / (1.0 + c)).clamp(-1.0, 1.0);
    let mut t = 0.0;
    for _ in 0..20 {
        t = tanhf(a);
        let step = (a + c * t - y) / (1.0 + c * (1.0 - t * t));
        if step.abs() < 1e-3 {
            return t - step * (1.0 - t * t);
        }
        a -= step;
    }
    t
}

fn multiply(rows: [[f32; 2]; 2], v: Vector2<f32>) -> Vector2<f32> {
    rows.map(|[a, b]| a * v.x + b * v.y).into()
}
