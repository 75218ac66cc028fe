//! How well a chip would compute a network.

use std::f64::consts::TAU;

use flow_nostd::{FixedFlow, MAX_LAYERS, Vector2};

use super::network::Network;
use crate::geometry::{Frame, Setting};

use crate::simd::GOLDEN_TURN;

const PROBES: usize = 96;
/// The errors in log-density that `Flow` and `FixedFlow` should keep to, out to this many sigma.
const ALLOWED: [f64; 2] = [1e-3, 1e-2];
const SIGMAS: f64 = 5.0;
/// The largest error anywhere is up to about this many times the largest at the probes.
const MARGIN: f64 = 5.0;

impl Network {
    /// By how many factors of e a chip's rounding may pass what is allowed: usually zero, and
    /// infinity if some chip would refuse the model.
    pub(super) fn inaccuracy(&self, units: &Frame) -> f64 {
        let whole = self.draft(units).provisional();
        if !whole.is_ok_and(|model| model.fixed_point().is_ok()) {
            return f64::INFINITY;
        }
        // A plain mixture rounds well, and nothing that the search does could help it if not.
        if self.layers.is_empty() {
            return 0.0;
        }
        let corners: &[f64] = if self.inputs() == 0 { &[0.0] } else { &[-1.0, 1.0] };
        corners.iter().map(|&end| self.excess_error(&[end; _])).fold(1.0, f64::max).ln()
    }

    /// The error over what is allowed. What the user's units cost in rounding is left out.
    fn excess_error(&self, setting: &Setting) -> f64 {
        let Ok(model) = self.draft_at(&Frame::IDENTITY, setting).provisional() else {
            return f64::INFINITY;
        };
        let Ok(fixed) = FixedFlow::<MAX_LAYERS>::from_bytes(model.bytes()) else {
            return f64::INFINITY;
        };
        let excess = |k: usize| {
            let (sin, cos) = (TAU * GOLDEN_TURN * k as f64).sin_cos();
            let radius = SIGMAS * (k as f64 / PROBES as f64).sqrt();
            let base = self.base[k % self.base.len()].frame.apply([radius * cos, radius * sin]);
            let (point, _) = model.flow().push(Vector2::from(base).cast::<f32>());
            let exact = model.flow().pull(point.cast::<f64>()).1;
            let [float, fixed] = [model.flow().log_prob(point), fixed.log_prob(point)]
                .map(|got| (f64::from(got) - exact).abs());
            MARGIN * f64::max(float / ALLOWED[0], fixed / ALLOWED[1])
        };
        (1..=PROBES).map(excess).fold(0.0, f64::max)
    }
}
