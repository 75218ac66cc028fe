//! The reference recipe: Adam on the reverse KL divergence, exactly as the textbooks have it.

mod adam;
mod gradient;
mod parameters;
mod worker;

use adam::Adam;
use fearless_simd::Simd;
use flow_nostd::Direction;
use gradient::Batches;
use parameters::{Parameters, rows};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::TrainError;
use crate::fit::progress::Tracker;
use crate::geometry::{Frame, Margins};
use crate::model::constraint::softplus_layer;
use crate::model::draft::Draft;
use crate::options::Options;
use crate::simd::{Lanes, on_lanes};
use crate::source::energy::Energy;

const STEPS: usize = 3000;
/// The loss is worked out at every step that is a multiple of this.
const LOSS_INTERVAL: usize = 20;

/// An energy, with the margins that the flow is fitted through if it has bounds.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub energy: &'a dyn Energy,
    pub margins: Option<Margins>,
}

pub(crate) fn train(
    target: Problem,
    options: &Options,
    tracker: &mut Tracker,
) -> Result<Draft, TrainError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let first: Vec<[f32; 5]> = (0..options.layers)
        .map(|_| [(); 5].map(|()| rng.sample(rand_distr::StandardNormal)))
        .collect();
    let mut parameters = Parameters::new(&first);
    tracker.planned = options.steps.unwrap_or(STEPS);
    on_lanes!(zero => std::thread::scope(|scope| {
        let batches = Batches::new(scope, zero, target, rng.random());
        zero.simd().vectorize(#[inline(always)] || descend(zero, batches, &mut parameters, tracker))
    }))?;
    let layers = rows(&parameters.groups).take(options.layers).map(softplus_layer).collect();
    Ok(Draft {
        margins: target.margins,
        ..Draft::new(Direction::BaseToData, layers, Frame::IDENTITY)
    })
}

#[inline(always)]
fn descend<S: Simd>(
    zero: Lanes<S>,
    mut batches: Batches<S>,
    parameters: &mut Parameters,
    tracker: &mut Tracker,
) -> Result<(), TrainError> {
    let mut adam = Adam::new(parameters.groups.as_flattened().len());
    for step in 1..=tracker.planned {
        let wants_loss = step % LOSS_INTERVAL == 0 || step == 1 || step == tracker.planned;
        let (gradient, loss) = batches.gradient(parameters, wants_loss);
        adam.step(zero, parameters.groups.as_flattened_mut(), gradient.as_flattened());
        if wants_loss {
            if !loss.is_finite() || rows(&parameters.groups).flatten().any(f64::is_nan) {
                return Err(TrainError::Diverged);
            }
            tracker.record(step, loss)?;
        }
    }
    Ok(())
}
