//! The stages of a search that only a target with inputs needs.

use super::trades::{NOTABLE_SHARE, POLISH_STEPS};
use super::{Done, Search};
use crate::natural::frontier::{FINAL_BATCHES, Rated};
use crate::natural::moves::Part;
use crate::natural::network::Network;

/// The most Gaussians that are tried beside a good planar flow.
const FEW_COMPONENTS: usize = 4;
/// One of those mixtures is worth a polish if its loss is under this.
const PROMISING: f64 = 0.05;
/// With a mean loss under this, the worst setting is good without a polish.
const EVEN_ENOUGH: f64 = 1e-3;

impl Search<'_, '_> {
    /// The best Gaussian, with an affine map that stays still. Where only the shares of some modes
    /// follow the inputs, the Gaussian's mean follows them too, and would smear the modes.
    pub(super) fn still_gaussian(&self) -> Network {
        let mut still = self.gaussian.clone();
        still.affine.coefficients.fill([0.0; 5]);
        still
    }

    /// Looks for a small mixture that meets the goal by moving its weights, which takes many layers.
    pub fn few_modes(&mut self) -> Done {
        if self.choice().meets_goal && self.choice().network.size().places() <= FEW_COMPONENTS {
            return Ok(());
        }
        let (still, batch) = (self.still_gaussian(), self.batch);
        self.explore(&|_, optimiser, goal| {
            let mut network = still.clone();
            while network.base.len() < FEW_COMPONENTS
                && goal.allows(network.size().plus(Part::Component, 1))
            {
                optimiser.enlarge(&mut network, Part::Component, 1, batch);
                if optimiser.evaluate(&network, batch).total < PROMISING {
                    optimiser.polish(&mut network, POLISH_STEPS, batch);
                    let rated = goal.rate(optimiser, network.clone());
                    if rated.meets_goal {
                        return vec![rated];
                    }
                }
            }
            Vec::new()
        })
    }

    /// Polishes a choice that meets the goal, which evens out its fit over the range. If its weights
    /// move, it is also tried with them still, since moving them costs a chip time.
    pub fn even_out(&mut self) -> Done {
        let (choice, batch) = (self.choice().clone(), self.batch);
        let moves_weights = choice.network.weight_inputs() > 0;
        if !moves_weights && (!choice.meets_goal || choice.loss < EVEN_ENOUGH) {
            return Ok(());
        }
        let [mut first, mut second] = self.round(&|which, optimiser, goal| {
            let mut network = choice.network.clone();
            if which == 1 && moves_weights {
                network.moves_weights = false;
                network.base.iter_mut().for_each(|component| component.slopes.fill(0.0));
            }
            optimiser.polish(&mut network, POLISH_STEPS, batch);
            vec![goal.rate_on(FINAL_BATCHES, optimiser, network)]
        })?;
        let (polished, other) = (first.remove(0), second.remove(0));
        let is_as_good = |rated: &Rated| match choice.meets_goal {
            true => rated.meets_goal,
            false => rated.score <= (1.0 + NOTABLE_SHARE) * choice.score,
        };
        if moves_weights && is_as_good(&other) {
            self.frontier.replace(other);
        } else {
            self.frontier.admit(polished.or_better(other));
        }
        self.record(self.choice().loss)
    }

    /// Asks for `share` of the choice's loss, and trades towards that.
    pub fn tighten(&mut self, share: f64) -> Done {
        self.frontier.tighten(share * self.choice().loss);
        self.trade(0)
    }
}
