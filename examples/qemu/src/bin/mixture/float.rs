//! The mixture in floats, with short polynomials for the exponential and the logarithm.

use core::f32::consts::LN_2;

use flow_nostd::Real;

use crate::{Component, MOST_COMPONENTS, NEGLIGIBLE_BITS};

/// For each component: p = a·x + p₀, q = b·x + c·y + q₀, and the peak.
pub struct Mixture(heapless::Vec<[f32; 6], MOST_COMPONENTS>);

impl Mixture {
    pub fn new(components: &[Component]) -> Self {
        let fold = |&Component { mean: [x, y], whiten: [a, b, c], peak }: &Component| {
            [a, -a * x, b, c, -b * x - c * y, peak]
        };
        Self(components.iter().map(fold).collect())
    }

    pub fn log_prob(&self, [x, y]: [f32; 2]) -> f32 {
        // The sum is kept relative to the best term so far, so one pass is enough.
        const SPAN: f32 = NEGLIGIBLE_BITS as f32;
        let (mut best, mut floor, mut sum) = (f32::MIN, f32::MIN, 1.0);
        for &[a, p0, b, c, q0, peak] in &self.0 {
            let (p, q) = (p0 + a * x, q0 + b * x + c * y);
            let term = peak - p * p - q * q;
            if term > floor {
                let lead = term - best;
                if lead < 0.0 {
                    sum += exp2(lead);
                } else {
                    sum = if lead < SPAN { 1.0 + sum * exp2(-lead) } else { 1.0 };
                    (best, floor) = (term, term - SPAN);
                }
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
    let power = 1.0 + rest * (LN_2 + rest * (0.242_2 + rest * 0.055_8));
    f32::from_bits(power.to_bits().wrapping_add(rounded.to_bits() << 23))
}
