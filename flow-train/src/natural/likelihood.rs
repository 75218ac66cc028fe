//! The negative log-likelihood: the objective for data.

use flow_nostd::{Direction, Real, dot};

use super::strata::Strata;
use super::{Batch, Compiled, Needs, Objective, Rng};
use crate::simd::{Block, WIDTH, on_lanes};

/// The prior's precision, times the number of rows. It is what keeps a flow from fitting noise.
const PRIOR: f64 = 9.0;
/// The |z|² beyond which a point counts as far out.
const FAR: f32 = 2.6;
/// About what a layer gains, in nats over all rows, by fitting noise alone.
const LAYER_COST: f64 = 6.0;

pub(crate) struct Likelihood {
    points: Strata,
    rows: usize,
}

impl Likelihood {
    /// `points` are in standard units and in random order, and stand for this many `rows`.
    pub fn new(points: Vec<[f64; 2]>, rows: usize) -> Self {
        Self { points: Strata::new(points), rows }
    }
}

impl Objective for Likelihood {
    fn needs(&self) -> Needs {
        let prior = PRIOR / self.rows as f64;
        Needs {
            direction: Direction::DataToBase,
            prior,
            layer_cost: LAYER_COST / self.rows as f64,
            accuracy_cost: 0.2,
            batch: 1024,
            steps: 2600,
            retry_above: &[],
        }
    }

    fn draw(&self, _: &Compiled, _: &mut Rng, batch: &mut Batch) {
        self.points.next(&mut batch.cursor, &mut batch.inputs);
    }

    fn weigh(&self, batch: &mut Batch, _: f32) -> f64 {
        let share = (batch.len() as f32).recip();
        batch.pulls.fill(Block([-share; WIDTH]));
        let total = on_lanes!(zero => {
            let mut sum = zero;
            for ((log_q, base), weight) in batch.log_q.iter().zip(&batch.outputs).zip(&mut batch.weights) {
                // Far out, the loss is |z|²/2, which curves far less than its score's square has it.
                // Unless the weight allows for that, the flow abandons its outermost rows.
                let z = zero.load_point(base);
                *weight = (zero.constant(share * FAR) / dot(z, z).max(zero.constant(FAR))).block();
                sum = sum + zero.load(log_q);
            }
            sum.sum()
        });
        f64::from(-total * share)
    }

    fn damping(&self, _: f64) -> f64 {
        3e-3
    }
}
