//! The mixture in floats, with short polynomials for the exponential and the logarithm.

use core::f32::consts::LN_2;

use flow_nostd::Real;
use flow_nostd::formulas::draw_float;

use crate::{Component, MOST_COMPONENTS, NEGLIGIBLE_BITS};

pub struct Mixture {
    /// For each component: p = a·x + p₀, q = b·x + c·y + q₀, and the peak.
    scored: heapless::Vec<[f32; 6], MOST_COMPONENTS>,
    /// Its mean and its colouring.
    drawn: [([f32; 2], [f32; 3]); MOST_COMPONENTS],
}

impl Mixture {
    pub fn new(components: impl Iterator<Item = Component>) -> Self {
        let (mut scored, mut drawn) = (heapless::Vec::new(), [Default::default(); MOST_COMPONENTS]);
        for (Component { mean: [x, y], whiten: [a, b, c], peak, colour }, drawn) in
            components.zip(&mut drawn)
        {
            scored.extend([[a, -a * x, b, c, -b * x - c * y, peak]]);
            *drawn = ([x, y], colour);
        }
        Self { scored, drawn }
    }

    #[inline(always)]
    pub fn draw(&self, component: usize, words: [u32; 2]) -> [f32; 2] {
        let ([x, y], [a, b, c]) = self.drawn[component];
        let (p, q) = (draw_float(words[0]), draw_float(words[1]));
        [x + a * p, y + b * p + c * q]
    }

    pub fn floats(point: [f32; 2]) -> [f32; 2] {
        point
    }

    pub fn log_prob(&self, point: [f32; 2]) -> f32 {
        self.score(point)
    }

    #[inline(always)]
    pub fn score(&self, [x, y]: [f32; 2]) -> f32 {
        // The sum is kept relative to the best term so far, so one pass is enough.
        const SPAN: f32 = NEGLIGIBLE_BITS as f32;
        let (mut best, mut floor, mut sum) = (f32::MIN, f32::MIN, 1.0);
        for &[a, p0, b, c, q0, peak] in &self.scored {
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
