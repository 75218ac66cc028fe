//! What the optimiser and the search need to know of a loss.

use flow_nostd::Direction;

use super::Rng;
use super::network::CompiledNetwork;
use super::scores::Batch;
use super::strata::Strata;
use crate::geometry::ConditionalAffine;

/// A loss whose gradient is a weighted sum of the scores ∂ log q/∂θ at some points.
pub(crate) trait Objective: Sync {
    fn tuning(&self) -> Tuning;

    /// Draws from the target.
    fn draws(&self) -> &Strata;

    /// The Gaussian that is about like the target, at each setting of the inputs.
    fn initial_affine(&self) -> &ConditionalAffine;

    /// Chooses the batch's settings, and its points on the side where the network's layers start.
    fn draw(&self, network: &CompiledNetwork, rng: &mut Rng, batch: &mut Batch);

    /// Sets each point's two weights once the batch has run, and returns the loss. As `heat`
    /// goes from 0 to 1, covering all of the target's mass takes over from fitting it closely.
    fn weigh(&self, network: &CompiledNetwork, batch: &mut Batch, heat: f32) -> Loss;

    /// What to add along the metric's diagonal at this loss.
    fn damping(&self, loss: f64) -> f64;
}

/// In nats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    /// What is minimised.
    pub total: f64,
    /// KL(p‖q) where that is known, and otherwise zero.
    pub forward: f64,
    /// What `total` leaves out of its share of that, for points that no step could reach.
    pub clipped: f64,
    /// The standard error of KL(q‖p), likewise.
    pub error: f64,
}

/// The hyperparameters that suit an objective.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// The precision of the normal prior on each layer's sharpness, stretch and shear, and on all
    /// that the inputs do but move the offset.
    pub prior: f64,
    /// How many independent rows the draws stand for, if they are data.
    pub rows: Option<f64>,
    /// What is worth adding to the loss to cut a chip's excess rounding error by a factor of e.
    pub accuracy_cost: f64,
    /// The points in a batch, at first.
    pub batch: usize,
    /// The steps of the first attempt at a planar flow of sixteen layers.
    pub steps: usize,
    /// Unless the user gives the steps, there is a further attempt for each of these losses that
    /// the best so far is above.
    pub retry_above: &'static [f64],
}

impl Tuning {
    pub fn is_data(&self) -> bool {
        self.rows.is_some()
    }

    /// Data are to be scored, and a known density sampled, so that is the way the layers run.
    pub fn direction(&self) -> Direction {
        if self.is_data() { Direction::DataToBase } else { Direction::BaseToData }
    }
}
