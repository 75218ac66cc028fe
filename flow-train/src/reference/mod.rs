//! The reference recipe: Adam on the reverse KL divergence, exactly as the textbooks have it.

mod adam;
mod sweep;

use adam::Adam;
use flow_nostd::Direction;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sweep::Sweep;

use crate::blueprint::Blueprint;
use crate::constraint::softplus_layer;
use crate::energy::Landscape;
use crate::frame::Frame;
use crate::journal::Journal;
use crate::number::{Noise, on_lanes};
use crate::{Options, TrainError};

const STEPS: usize = 3000;
/// The loss is worked out at every step that is a multiple of this.
const LOSS_INTERVAL: usize = 20;

pub(crate) fn train(
    landscape: Landscape,
    options: &Options,
    journal: &mut Journal,
) -> Result<Blueprint, TrainError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let mut parameters: Vec<[f64; 5]> = (0..options.layers)
        .map(|_| [(); 5].map(|()| rng.sample(rand_distr::StandardNormal)))
        .collect();
    let mut adam = Adam::new(5 * options.layers);
    journal.planned = options.steps.unwrap_or(STEPS);
    on_lanes!(zero => {
        let mut sweep = Sweep::new(zero, landscape, Noise::new(rng.random()));
        for step in 1..=journal.planned {
            let wants_loss = step % LOSS_INTERVAL == 0 || step == 1 || step == journal.planned;
            let (gradient, loss) = sweep.gradient(&parameters, wants_loss);
            if !gradient.iter().chain([&loss]).all(|value| value.is_finite()) {
                return Err(TrainError::Diverged);
            }
            adam.step(parameters.as_flattened_mut(), &gradient);
            if wants_loss {
                journal.record(step, loss);
            }
        }
        Ok(())
    })?;
    let layers = parameters.into_iter().map(softplus_layer).collect();
    Ok(Blueprint { direction: Direction::BaseToData, layers, frame: Frame::IDENTITY })
}
