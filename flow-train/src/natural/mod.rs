//! The default trainer: natural gradient, inside a search over where the layers go.

mod cholesky;
mod divergence;
mod fisher;
mod grow_prune;
mod likelihood;
mod moves;
mod network;
mod optimiser;
mod rounding;
mod scores;
mod search;
mod strata;

pub(crate) use divergence::Divergence;
use flow_nostd::Direction;
pub(crate) use likelihood::Likelihood;
use network::{Compiled, Network};
use scores::Batch;
pub(crate) use search::search;

type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// A loss whose gradient is a weighted sum of the scores ∂ log q/∂θ at some points.
pub(crate) trait Objective: Sync {
    fn needs(&self) -> Needs;

    /// Chooses the batch's inputs.
    fn draw(&self, network: &Compiled, rng: &mut Rng, batch: &mut Batch);

    /// Sets each point's pull and weight once the batch has run, and returns the loss. As `heat`
    /// goes from 0 to 1, covering all of the target's mass takes over from fitting it closely.
    fn weigh(&self, batch: &mut Batch, heat: f32) -> f64;

    /// What to add along the metric's diagonal at this loss.
    fn damping(&self, loss: f64) -> f64;
}

/// What an objective asks of the search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub direction: Direction,
    /// The precision of the normal prior on each layer's sharpness, stretch and slide.
    pub prior: f64,
    /// What a layer must take off the loss to be worth having.
    pub layer_cost: f64,
    /// What is worth adding to the loss to cut a chip's excess rounding error by a factor of e.
    pub accuracy_cost: f64,
    /// The points in a batch, at first.
    pub batch: usize,
    /// The steps of the first attempt.
    pub steps: usize,
    /// Unless the user gives the steps, there is a further attempt for each of these losses that
    /// the best so far is above.
    pub retry_above: &'static [f64],
}
