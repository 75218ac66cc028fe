//! The negative log-likelihood: the objective for data.

use flow_nostd::{Direction, Real};

use super::Rng;
use super::network::Compiled;
use super::objective::{Loss, Needs, Objective};
use super::scores::Batch;
use super::strata::{Draw, Strata};
use crate::geometry::Placement;
use crate::simd::{Block, WIDTH, on_lanes};

/// The prior's precision, times the number of rows. It is what keeps a flow from fitting noise.
const PRIOR: f64 = 3.0;
/// The squared distance beyond which a point counts as far out: a quarter of a Gaussian's do.
const FAR: f32 = 2.6;
/// Enough to hold still what the batch says next to nothing of.
const DAMPING: f64 = 3e-3;

pub(crate) struct Likelihood {
    draws: Strata,
    outline: Placement,
    rows: usize,
}

impl Likelihood {
    /// `draws` are in random order, and stand for this many `rows`.
    pub fn new(draws: &[Draw], outline: Placement, rows: usize) -> Self {
        Self { draws: Strata::new(draws, outline.inputs), outline, rows }
    }
}

impl Objective for Likelihood {
    fn needs(&self) -> Needs {
        let rows = self.rows as f64;
        Needs {
            direction: Direction::DataToBase,
            prior: PRIOR / rows,
            rows,
            accuracy_cost: 0.2,
            batch: if self.rows < 1000 { 512 } else { 1024 },
            // Few rows can support only a small model, which is soon found.
            steps: (self.rows / 3).clamp(120, 1600),
            retry_above: &[],
        }
    }

    fn draws(&self) -> &Strata {
        &self.draws
    }

    fn outline(&self) -> &Placement {
        &self.outline
    }

    fn draw(&self, _: &Compiled, _: &mut Rng, batch: &mut Batch) {
        self.draws.next(batch, 0..batch.blocks());
    }

    fn weigh(&self, _: &Compiled, batch: &mut Batch, _: f32) -> Loss {
        let share = (batch.len() as f32).recip();
        batch.pulls.fill(Block([-share; WIDTH]));
        let total = on_lanes!(zero => {
            let mut sum = zero;
            for ((log_q, distance), weight) in batch.log_q.iter().zip(&batch.distances).zip(&mut batch.weights) {
                // Far out, the loss is half the squared distance, which curves far less than its score's
                // square has it. Unless the weight allows for that, the flow abandons its outermost rows.
                *weight = (zero.constant(share * FAR) / zero.load(distance).max(zero.constant(FAR))).block();
                sum = sum + zero.load(log_q);
            }
            sum.sum()
        });
        Loss { total: f64::from(-total * share), forward: 0.0, forgiven: 0.0, error: 0.0 }
    }

    fn damping(&self, _: f64) -> f64 {
        DAMPING
    }
}
