//! The network with no parts, which every search starts from, and the choice of its inputs' maps.

use super::frontier::{Goal, Rated};
use super::network::Network;
use super::optimiser::{Optimiser, Stage};
use crate::geometry::{ConditionalAffine, InputMap};

/// The steps of one stage, which are enough for a scale to change thirtyfold over the inputs.
const STAGE_STEPS: usize = 40;
/// Another stage follows one that gained this many nats, up to so many.
const NOTABLE_GAIN: f64 = 0.05;
const MAX_STAGES: usize = 8;
/// Two Gaussians are compared on this many batches. Within these nats the simpler one wins.
const BATCHES: usize = 8;
const AS_GOOD: f64 = 2e-4;
/// So many draws place a Gaussian to start from.
const INITIAL_DRAWS: usize = 1 << 13;

impl Optimiser<'_> {
    /// With no inputs it is the standard normal. Otherwise it is fitted, and an input's map is made
    /// straight if that does as well.
    pub fn best_gaussian(&mut self, goal: &Goal) -> Rated {
        let mut best = Network::gaussian(self.objective);
        if best.inputs() == 0 {
            return goal.rate(self, best);
        }
        let mut least = self.fit_gaussian(&mut best);
        for input in 0..best.inputs() {
            let mut maps = best.affine.maps.clone();
            if maps[input].is_learned {
                maps[input] = InputMap::straight(&maps[input].input, maps[input].knots.clone());
                let draws = self.objective.draws().iter().take(INITIAL_DRAWS);
                let affine = ConditionalAffine::initial(&maps, draws);
                let mut straight = Network { affine, ..Network::gaussian(self.objective) };
                let loss = self.fit_gaussian(&mut straight);
                if loss <= least + AS_GOOD {
                    (best, least) = (straight, loss);
                }
            }
        }
        let mut rated = goal.rate(self, best);
        // A known density has no noise to overfit, and its shape may need maps where its moments do not.
        if !goal.tuning.is_data() && !rated.meets_goal {
            rated.network.affine.maps.iter_mut().for_each(|map| map.is_learned = true);
            self.fit_gaussian(&mut rated.network);
            rated = goal.rate(self, rated.network);
        }
        rated
    }

    /// Matches the target's moments at each setting. Returns the loss, with what noise accounts for.
    fn fit_gaussian(&mut self, network: &mut Network) -> f64 {
        let tuning = self.objective.tuning();
        if let Some(rows) = tuning.rows {
            self.prune_terms(network, rows);
        }
        let stage =
            Stage { steps: STAGE_STEPS, batch: tuning.batch, rates: [1.0, 0.1], heats: [1.0; 2] };
        let mut loss = self.evaluate_at(1.0, network, BATCHES * tuning.batch).total;
        for _ in 0..MAX_STAGES {
            let before = loss;
            self.descend(network, stage, None);
            loss = self.evaluate_at(1.0, network, BATCHES * tuning.batch).total;
            if before - loss < NOTABLE_GAIN {
                break;
            }
        }
        loss + tuning.rows.map_or(0.0, |rows| network.overfit(rows))
    }
}
