//! The search among flows on any base.
//!
//! Layers win on curves, tails and hard edges, and components on separate lumps. So it climbs through
//! plain mixtures, tries layers alone, adds layers to some of the mixtures, and then trades.

use super::planar::start_steps;
use super::trades::POLISH_GAIN;
use super::{Done, Search, USUAL_PLACES};
use crate::natural::moves::Part;
use crate::natural::network::{Network, Size};

/// The most rounds of fresh planar flows that an energy gets.
const STARTS: usize = 4;
/// Layers are added to mixtures of about these eighths of the best one's size, two at a time.
const SEEDS: [[usize; 2]; 2] = [[2, 6], [0, 4]];

impl Search<'_, '_> {
    pub fn mixed(&mut self) -> Done {
        let gaussian = self.gaussian.clone();
        let [least, most] = self.frontier.goal.components;
        if most == 1 {
            return self.planar();
        }
        self.climb([gaussian.clone(), self.still_gaussian()], Part::Component)?;
        // Splitting leaves components that straddle two clusters, and are of no use in the end.
        self.thin(Part::Component)?;
        let seeds = self.seeds();
        if least == 1 && self.frontier.goal.tuning.is_data() {
            self.climb([gaussian.clone(), gaussian], Part::Layer)?;
        } else if least == 1 {
            self.hot_starts(&gaussian)?;
        }
        for pair in seeds {
            self.climb(pair, Part::Layer)?;
        }
        self.trade(0)
    }

    /// Plain mixtures to add layers to.
    fn seeds(&self) -> Vec<[Network; 2]> {
        let [least, most] = self.frontier.goal.components;
        let mixture = |components: usize| self.frontier.of_size(Size { components, layers: 0 });
        let affordable =
            (1..=most).filter_map(mixture).filter(|rated| rated.cost <= self.frontier.goal.cost);
        let top = affordable
            .min_by(|a, b| a.score.total_cmp(&b.score))
            .map_or(least, |best| best.network.size().components);
        let seed = |eighths: usize| {
            let sizes = least..=(top * eighths / 8).max(least).max(2);
            sizes.rev().find_map(mixture).map(|rated| rated.network.clone())
        };
        // A small mixture has too few smaller ones for the second pair to differ from the first.
        let pairs = SEEDS.into_iter().take(if top > 4 && least == 1 { 2 } else { 1 });
        pairs.filter_map(|[first, second]| Some([seed(first)?, seed(second)?])).collect()
    }

    /// Tries the deepest planar flow that could be the answer, again while that comes close. An
    /// energy's layers find their places best while it is hot.
    fn hot_starts(&mut self, gaussian: &Network) -> Done {
        for _ in 0..STARTS {
            let (goal, batch) = (self.frontier.goal, self.batch);
            let planar = |layers: usize| Size { components: 1, layers };
            let Some(layers) = (1..=USUAL_PLACES).rfind(|&layers| goal.allows(planar(layers)))
            else {
                break;
            };
            let steps = start_steps(layers).min(self.steps_left().unwrap_or(usize::MAX) / 3);
            self.explore(&|_, optimiser, goal| {
                let network = optimiser.start(gaussian, layers, steps, batch);
                vec![goal.rate(optimiser, network)]
            })?;
            // Trades and a polish may each bring it down.
            let reach = goal.loss.unwrap_or(0.0) * POLISH_GAIN * POLISH_GAIN;
            if self.frontier.of_size(planar(layers)).is_none_or(|rated| rated.loss > reach) {
                break;
            }
        }
        Ok(())
    }
}
