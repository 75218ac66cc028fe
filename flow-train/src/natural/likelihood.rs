//! The negative log-likelihood of a set of points: the objective for data and pictures.

use flow_nostd::{Direction, Vector2};

use super::batch::values;
use super::{Batch, Compiled, Objective, Rng};
use crate::Model;
use crate::number::{Block, WIDTH, on_lanes};

/// The most points that networks are compared on.
const JUDGED: usize = 1 << 14;

pub(crate) struct Likelihood {
    blocks: Vec<[Block; 2]>,
    judged: Vec<Vector2<f32>>,
    prior: f64,
}

impl Likelihood {
    /// `points` are in standard units and in random order. `prior` is as in [`Objective::prior`].
    pub fn new(points: &[[f64; 2]], prior: f64) -> Self {
        let block =
            |chunk: &[[f64; 2]; WIDTH]| [0, 1].map(|axis| Block(chunk.map(|p| p[axis] as f32)));
        let blocks = points.as_chunks().0.iter().map(block).collect();
        let judged = points.iter().take(JUDGED).map(|&point| Vector2::from(point).cast()).collect();
        Self { blocks, judged, prior }
    }
}

impl Objective for Likelihood {
    fn draw(&self, network: &Compiled, _: &mut Rng, batch: &mut Batch) {
        for input in &mut batch.inputs {
            batch.cursor = (batch.cursor + 1) % self.blocks.len();
            *input = self.blocks[batch.cursor];
        }
        if network.direction == Direction::BaseToData {
            let inverse = network.affine.inverse();
            on_lanes!(zero => for [x, y] in &mut batch.inputs {
                let mut z = inverse.apply_on(Vector2::new(zero.load(x), zero.load(y)));
                for layer in network.layers.iter().rev() {
                    z = layer.lift(zero).inverse(z).0;
                }
                (*x, *y) = (z.x.block(), z.y.block());
            });
        }
    }

    fn weigh(&self, batch: &mut Batch, _: f64) -> f64 {
        let share = (batch.len() as f32).recip();
        batch.pulls.fill(Block([-share; WIDTH]));
        batch.weights.fill(Block([share; WIDTH]));
        -f64::from(values(&batch.log_q).map(|log_q| log_q.max(-30.0)).sum::<f32>() * share)
    }

    fn judge(&self, model: &Model) -> f64 {
        -model.log_probs(&self.judged).into_iter().map(f64::from).sum::<f64>()
            / self.judged.len() as f64
    }

    fn prior(&self) -> f64 {
        self.prior
    }
}
