//! The negative log-likelihood: the objective for data.

use flow_nostd::Real;

use super::Rng;
use super::network::CompiledNetwork;
use super::objective::{Loss, Objective, Tuning};
use super::scores::Batch;
use super::strata::{Draw, Strata};
use crate::geometry::ConditionalAffine;
use crate::simd::{Block, WIDTH, on_lanes};

/// The prior's precision, times the number of rows. It is what keeps a flow from fitting noise.
const PRIOR: f64 = 3.0;
/// The squared distance beyond which a point counts as far out: a quarter of a Gaussian's do.
const FAR: f32 = 2.6;
/// Under this many rows, a small batch already has less noise than the rows do.
const FEW_ROWS: usize = 1000;
/// Enough to hold still what the batch says next to nothing of.
const DAMPING: f64 = 3e-3;

pub(crate) struct Likelihood {
    draws: Strata,
    initial_affine: ConditionalAffine,
    rows: usize,
}

impl Likelihood {
    /// `draws` are in random order, and stand for this many `rows`.
    pub fn new(draws: &[Draw], initial_affine: ConditionalAffine, rows: usize) -> Self {
        Self { draws: Strata::new(draws, initial_affine.inputs()), initial_affine, rows }
    }
}

impl Objective for Likelihood {
    fn tuning(&self) -> Tuning {
        let rows = self.rows as f64;
        Tuning {
            prior: PRIOR / rows,
            rows: Some(rows),
            accuracy_cost: 0.2,
            batch: if self.rows < FEW_ROWS { 512 } else { 1024 },
            // Few rows can support only a small model, which is soon found.
            steps: (self.rows / 3).clamp(120, 1600),
            retry_above: &[],
        }
    }

    fn draws(&self) -> &Strata {
        &self.draws
    }

    fn initial_affine(&self) -> &ConditionalAffine {
        &self.initial_affine
    }

    fn draw(&self, _: &CompiledNetwork, _: &mut Rng, batch: &mut Batch) {
        self.draws.next(batch, 0..batch.blocks());
    }

    fn weigh(&self, _: &CompiledNetwork, batch: &mut Batch, _: f32) -> Loss {
        let share = (batch.len() as f32).recip();
        batch.gradient_weights.fill(Block([-share; WIDTH]));
        let total = on_lanes!(zero => {
            let mut sum = zero;
            for ((log_q, distance), weight) in batch.log_q.iter().zip(&batch.distances).zip(&mut batch.metric_weights) {
                // Far out, the loss is half the squared distance, which curves far less than its score's
                // square has it. Unless the weight allows for that, the flow abandons its outermost rows.
                *weight = (zero.constant(share * FAR) / zero.load(distance).max(zero.constant(FAR))).block();
                sum = sum + zero.load(log_q);
            }
            sum.sum()
        });
        Loss { total: f64::from(-total * share), forward: 0.0, clipped: 0.0, error: 0.0 }
    }

    fn damping(&self, _: f64) -> f64 {
        DAMPING
    }
}
