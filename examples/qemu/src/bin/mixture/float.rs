//! The mixture in floats, with short polynomials for the exponential and the logarithm.

use core::f32::consts::LN_2;

use flow_nostd::Real;

use crate::{Component, MOST_COMPONENTS, NEGLIGIBLE_BITS};

pub struct Mixture(heapless::Vec<Component, MOST_COMPONENTS>);

impl Mixture {
    pub fn new(components: &[Component]) -> Self {
        Self(components.iter().copied().collect())
    }

    pub fn log_prob(&self, [x, y]: [f32; 2]) -> f32 {
        // The sum is kept relative to the likeliest term so far, so one pass is enough.
        let (mut best, mut sum) = (f32::MIN, 1.0);
        for &Component { mean, whiten: [a, b, c], peak } in &self.0 {
            let dx = x - mean[0];
            let (p, q) = (a * dx, b * dx + c * (y - mean[1]));
            let term = peak - p * p - q * q;
            let lead = term - best;
            if lead > NEGLIGIBLE_BITS as f32 {
                (best, sum) = (term, 1.0);
            } else if lead > 0.0 {
                (best, sum) = (term, 1.0 + sum * exp2(-lead));
            } else if lead > -NEGLIGIBLE_BITS as f32 {
                sum += exp2(lead);
            }
        }
        best * LN_2 + Real::ln(sum)
    }
}

/// Within 0.1 %.
fn exp2(x: f32) -> f32 {
    const ROUNDER: f32 = (3 << 22) as f32;
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    let power = 1.0 + rest * (0.693_1 + rest * (0.242_2 + rest * 0.055_8));
    f32::from_bits(power.to_bits().wrapping_add(rounded.to_bits() << 23))
}
