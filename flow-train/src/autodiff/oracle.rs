//! The oracle for tests of derivatives: whole flows on another crate's `f64` dual numbers,
//! written straight from the formulas and sharing no code with the fast path.

use std::f64::consts::TAU;

pub use num_dual::{Dual64 as D, DualNum};

pub type Point = [D; 2];

#[derive(Clone, Copy)]
pub struct Planar {
    pub w: Point,
    pub u: Point,
    pub b: D,
}

impl Planar {
    /// The image of `z`, and the determinant there.
    pub fn forward(&self, z: Point) -> (Point, D) {
        let t = (self.w[0] * z[0] + self.w[1] * z[1] + self.b).tanh();
        let det = (self.w[0] * self.u[0] + self.w[1] * self.u[1]) * (-t * t + 1.0) + 1.0;
        ([z[0] + self.u[0] * t, z[1] + self.u[1] * t], det)
    }

    /// Bisects for the value, and takes one Newton step on duals for the derivative.
    pub fn inverse(&self, image: Point) -> Point {
        let y = self.w[0] * image[0] + self.w[1] * image[1] + self.b;
        let c = self.w[0] * self.u[0] + self.w[1] * self.u[1];
        let (mut low, mut high) = (y.re - c.re.abs() - 1.0, y.re + c.re.abs() + 1.0);
        for _ in 0..60 {
            let a = low.midpoint(high);
            *(if a + c.re * a.tanh() < y.re { &mut low } else { &mut high }) = a;
        }
        let t = low.tanh();
        let a = -(c * t + low - y) / (1.0 + c.re * (1.0 - t * t)) + low;
        [image[0] - self.u[0] * a.tanh(), image[1] - self.u[1] * a.tanh()]
    }
}

pub fn log_normal(z: Point) -> D {
    -(z[0] * z[0] + z[1] * z[1]) * 0.5 - TAU.ln()
}

/// The gradient of `function`, a pass for each parameter.
pub fn gradient(parameters: &[f64], function: impl Fn(&[D]) -> D) -> Vec<f64> {
    let along = |k: usize| {
        let seeded = parameters.iter().enumerate().map(|(j, &p)| D::new(p, f64::from(j == k)));
        function(&seeded.collect::<Vec<_>>()).eps
    };
    (0..parameters.len()).map(along).collect()
}

/// Asserts that two vectors agree to what `f32` can hold.
pub fn assert_close(got: &[f64], expected: &[f64]) {
    let size = expected.iter().fold(1.0, |top, value| value.abs().max(top));
    assert_eq!(got.len(), expected.len());
    for (k, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).abs() < 5e-4 * size, "entry {k}: {got} against {expected}");
    }
}

/// Few cases, the same on every run.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 12,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
