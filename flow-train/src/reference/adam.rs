//! Kingma and Ba's optimiser, at the reference recipe's rate.

use fearless_simd::Simd;
use flow_nostd::Real;

use crate::simd::{Block, Lanes, Math};

const RATE: f64 = 0.005;
const DECAYS: [f64; 2] = [0.9, 0.999];

pub(super) struct Adam {
    /// Running means of each gradient and of its square.
    moments: Vec<[Block; 2]>,
    /// Each decay to the power of the steps taken.
    powers: [f64; 2],
}

impl Adam {
    pub fn new(blocks: usize) -> Self {
        Self { moments: vec![Default::default(); blocks], powers: [1.0; 2] }
    }

    #[inline(always)]
    pub fn step<S: Simd>(&mut self, zero: Lanes<S>, parameters: &mut [Block], gradient: &[Block]) {
        self.powers = [0, 1].map(|k| self.powers[k] * DECAYS[k]);
        for ((parameter, g), moments) in parameters.iter_mut().zip(gradient).zip(&mut self.moments)
        {
            let g = zero.load(g);
            let mut estimates = [g, g * g];
            for (k, estimate) in estimates.iter_mut().enumerate() {
                let old = zero.load(&moments[k]);
                let new = (*estimate - old).mul_add(zero.precise(1.0 - DECAYS[k]), old);
                moments[k] = new.block();
                *estimate = new * zero.precise((1.0 - self.powers[k]).recip());
            }
            let [mean, square] = estimates;
            let step = zero.precise(RATE) * mean / (square.sqrt() + zero.constant(1e-8));
            *parameter = (zero.load(parameter) - step).block();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{WIDTH, on_lanes};

    #[test]
    fn takes_the_steps_of_the_published_rule() {
        let (mut adam, mut parameter) = (Adam::new(1), [Block::default()]);
        let mut step = |g: f32| {
            on_lanes!(zero => adam.step(zero, &mut parameter, &[Block([g; WIDTH])]));
            parameter[0].0[7]
        };
        assert!((step(4.0) + 0.005).abs() < 1e-8);
        let (mean, square) = ((0.36 - 0.2) / 0.19, (0.015_984 + 0.004) / 0.001_999);
        assert!((step(-2.0) + 0.005 + 0.005 * mean / f32::sqrt(square)).abs() < 1e-8);
    }
}
