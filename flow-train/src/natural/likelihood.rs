//! The negative log-likelihood of a set of points: the objective for data and pictures.

use flow_nostd::{Direction, Real};

use super::{Batch, Compiled, Objective, Rng};
use crate::number::{Block, WIDTH, on_lanes};

/// The most points that networks are compared on.
const JUDGED: usize = 1 << 14;

pub(crate) struct Likelihood {
    blocks: Vec<[Block; 2]>,
    prior: f64,
}

impl Likelihood {
    /// `points` are in standard units and in random order. `prior` is as in [`Objective::prior`].
    pub fn new(points: &[[f64; 2]], prior: f64) -> Self {
        let block =
            |chunk: &[[f64; 2]; WIDTH]| [0, 1].map(|axis| Block(chunk.map(|p| p[axis] as f32)));
        Self { blocks: points.as_chunks().0.iter().map(block).collect(), prior }
    }

    /// Fills `blocks` with the points that follow `cursor`.
    pub(super) fn next(&self, cursor: &mut usize, blocks: &mut [[Block; 2]]) {
        for block in blocks {
            *cursor = (*cursor + 1) % self.blocks.len();
            *block = self.blocks[*cursor];
        }
    }
}

impl Objective for Likelihood {
    fn draw(&self, network: &Compiled, _: &mut Rng, batch: &mut Batch) {
        self.next(&mut batch.cursor, &mut batch.inputs);
        if network.direction == Direction::BaseToData {
            network.pull_back(&mut batch.inputs);
        }
    }

    fn weigh(&self, batch: &mut Batch, _: f64) -> f64 {
        let share = (batch.len() as f32).recip();
        batch.pulls.fill(Block([-share; WIDTH]));
        batch.weights.fill(Block([share; WIDTH]));
        let total = on_lanes!(zero => {
            let mut sum = zero;
            for log_q in &batch.log_q {
                sum = sum + zero.load(log_q).max(zero.constant(-100.0));
            }
            sum.sum()
        });
        f64::from(-total * share)
    }

    fn judged_points(&self) -> usize {
        JUDGED.min(self.blocks.len() * WIDTH)
    }

    fn prior(&self) -> f64 {
        self.prior
    }
}
