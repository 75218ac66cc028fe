//! The mixture on integers, for readings in standard units: one multiplication a product, and
//! tables for the exponential and the logarithm.

use core::f32::consts::LN_2;

use flow_nostd::formulas::{draw_fixed, to_float};
use libm::{exp2f, log2f, roundf};

use crate::{Component, MOST_COMPONENTS, NEGLIGIBLE_BITS};

/// Bits after the point: in readings and in p and q; in the whitening matrix; in logarithms.
const READING: i32 = 12;
const MATRIX: i32 = 10;
const LOG: i32 = 12;

pub struct Mixture {
    /// Mean, whitening matrix and peak.
    components: heapless::Vec<[i32; 6], MOST_COMPONENTS>,
    /// Mean and colouring.
    drawn: [([i32; 2], [i32; 3]); MOST_COMPONENTS],
    /// 2⁻ˣ from 0 to 1, in units of 2⁻¹⁵.
    exp2: [u16; 256],
    /// log₂ from 1 to 2.
    log2: [u16; 256],
}

fn fixed(value: f32, point: i32) -> i32 {
    roundf(value * exp2f(point as f32)) as i32
}

/// `value` as an integer, clamped to ±8, without a call to soft float.
fn reading(value: f32) -> i32 {
    let bits = value.abs().to_bits().min(8f32.to_bits());
    let places = 158 - READING as u32 - (bits >> 23);
    let magnitude = ((bits << 8) | (1 << 31)).unbounded_shr(places) as i32;
    if value.is_sign_negative() { -magnitude } else { magnitude }
}

impl Mixture {
    pub fn new(all: impl Iterator<Item = Component>) -> Self {
        let (mut components, mut drawn) =
            (heapless::Vec::new(), [Default::default(); MOST_COMPONENTS]);
        for (Component { mean, whiten, peak, colour }, drawn) in all.zip(&mut drawn) {
            let [x, y] = mean.map(|v| fixed(v, READING));
            let [a, b, c] = whiten.map(|v| fixed(v, MATRIX));
            components.extend([[x, y, a, b, c, fixed(peak, LOG)]]);
            *drawn = ([x, y], colour.map(|v| fixed(v, READING)));
        }
        let middle = |cell: usize| (cell as f32 + 0.5) / 256.0;
        Self {
            components,
            drawn,
            exp2: core::array::from_fn(|cell| fixed(exp2f(-middle(cell)), 15) as u16),
            log2: core::array::from_fn(|cell| fixed(log2f(1.0 + middle(cell)), LOG) as u16),
        }
    }

    #[inline(always)]
    pub fn draw(&self, component: usize, words: [u32; 2]) -> [i32; 2] {
        let ([x, y], [a, b, c]) = self.drawn[component];
        let (p, q) = (draw_fixed(words[0]) >> 16, draw_fixed(words[1]) >> 16);
        [x + ((a * p) >> 12), y + ((b * p + c * q) >> 12)]
    }

    #[inline(always)]
    pub fn floats([x, y]: [i32; 2]) -> [f32; 2] {
        [to_float(x, READING), to_float(y, READING)]
    }

    pub fn log_prob(&self, [x, y]: [f32; 2]) -> f32 {
        self.score([reading(x), reading(y)])
    }

    #[inline(always)]
    pub fn score(&self, [x, y]: [i32; 2]) -> f32 {
        let (mut terms, mut best) = (heapless::Vec::<i32, MOST_COMPONENTS>::new(), i32::MIN);
        for &[mean_x, mean_y, a, b, c, peak] in &self.components {
            let dx = x - mean_x;
            let p = ((a * dx) >> MATRIX).unsigned_abs();
            let q = ((b * dx + c * (y - mean_y)) >> MATRIX).unsigned_abs();
            if (p | q) >> 15 == 0 {
                let term = peak - ((p * p + q * q) >> (2 * READING - LOG)) as i32;
                best = best.max(term);
                let _ = terms.push(term);
            }
        }
        let mut sum = 0u32;
        for lag in terms.iter().map(|term| best - term).filter(|lag| lag >> LOG < NEGLIGIBLE_BITS) {
            sum += u32::from(self.exp2[(lag >> (LOG - 8)) as usize % 256]) >> (lag >> LOG);
        }
        if sum == 0 {
            return f32::MIN;
        }
        let mut power = -1;
        while sum >> 15 != 0 {
            (sum, power) = (sum >> 1, power + 1);
        }
        let log2 = best + (power << LOG) + i32::from(self.log2[(sum >> 6) as usize % 256]);
        to_float((log2 >> 1) * (LN_2 * 4096.0) as i32, LOG + 11)
    }
}
