//! How well a chip would compute a network.

use std::f64::consts::TAU;

use flow_nostd::{FixedFlow, MAX_LAYERS, Vector2};

use super::Network;
use crate::geometry::Frame;
use crate::simd::GOLDEN_TURN;

const PROBES: u32 = 96;
/// The errors in log-density that `Flow` and `FixedFlow` should keep to, out to 5 sigma.
const ALLOWED: [f64; 2] = [1e-3, 1e-2];
/// The largest error anywhere is up to about this many times the largest at the probes.
const MARGIN: f64 = 5.0;

impl Network {
    /// By how many factors of e a chip's rounding may pass what is allowed: usually zero, and
    /// infinity if some chip would refuse the model.
    pub fn inaccuracy(&self, units: &Frame) -> f64 {
        let load = |frame: &Frame| {
            let model = self.draft(frame).provisional().ok()?;
            FixedFlow::<MAX_LAYERS>::from_bytes(model.bytes()).ok().map(|fixed| (model, fixed))
        };
        // What the user's units cost in rounding no network can help, so it is left out.
        let Some((model, fixed)) = load(units).and(load(&Frame::IDENTITY)) else {
            return f64::INFINITY;
        };
        let excess = |k: u32| {
            let (sin, cos) = (TAU * GOLDEN_TURN * f64::from(k)).sin_cos();
            let base = Vector2::new(cos, sin) * 5.0 * (f64::from(k) / f64::from(PROBES)).sqrt();
            let point = model.flow().to_data(base.cast()).point;
            let exact = model.flow().pull(point.cast::<f64>()).1;
            let [float, fixed] = [model.flow().log_prob(point), fixed.log_prob(point)]
                .map(|got| (f64::from(got) - exact).abs());
            MARGIN * f64::max(float / ALLOWED[0], fixed / ALLOWED[1])
        };
        (1..=PROBES).map(excess).fold(1.0, f64::max).ln()
    }
}
