//! The search among flows on any base.
//!
//! Layers win on curves, tails and hard edges, and components on separate lumps. So it climbs through
//! plain mixtures, tries layers alone, adds layers to some of the mixtures, and then trades.

use super::planar::start_steps;
use super::{Search, USUAL_PLACES};
use crate::natural::frontier::Rated;
use crate::natural::moves::Part;
use crate::natural::network::{Network, Size};

/// A climb ends after this many rungs in a row that are no better than its best.
const PATIENCE: usize = 3;
/// A rung adds this share of the places that are taken, and at least one.
const RUNG: usize = 5;

impl Search<'_, '_> {
    pub fn mixed(&mut self) {
        let gaussian = Network::gaussian(self.optimisers[0].objective);
        let [least, most] = self.frontier.goal.components;
        if most == 1 {
            return self.planar();
        }
        self.climb([gaussian.clone(), gaussian], Part::Component);

        let goal = self.frontier.goal;
        let planar = |layers: usize| Size { components: 1, layers };
        let depth = (1..=USUAL_PLACES).rfind(|&layers| least == 1 && goal.allows(planar(layers)));
        let mixtures = |components: usize| self.frontier.of_size(Size { components, layers: 0 });
        let best = (1..=most)
            .filter_map(mixtures)
            .filter(|rated| rated.cost <= goal.cost)
            .min_by(|a, b| a.score.total_cmp(&b.score));
        let top = best.map_or(least, |rated| rated.network.size().components);
        // The nearest smaller mixture to each of these eighths of the best.
        let seed = |eighths: usize| {
            (least..=(top * eighths / 8).max(least.max(2)).min(most)).rev().find_map(mixtures)
        };
        let seeds = [[seed(2), seed(6)], [seed(0), seed(4)]]
            .map(|pair| pair.map(|seed| seed.map(|rated| rated.network.clone())));

        match (depth, goal.loss.is_some() || goal.uses_every_place && goal.needs.rows.is_infinite())
        {
            // An energy's layers find their places best while it is hot.
            (Some(layers), true) => {
                let (steps, batch) = (
                    start_steps(layers).min(self.steps_left().unwrap_or(usize::MAX) / 3),
                    self.batch,
                );
                self.explore(|_, optimiser, goal| {
                    let network = optimiser.start(layers, steps, batch);
                    vec![goal.rate(optimiser, network)]
                });
            }
            (Some(_), false) => {
                let gaussian = Network::gaussian(self.optimisers[0].objective);
                self.climb([gaussian.clone(), gaussian], Part::Layer);
            }
            (None, _) => {}
        }
        for pair in seeds.into_iter().take(if top > 4 { 2 } else { 1 }) {
            if let [Some(first), Some(second)] = pair {
                self.climb([first, second], Part::Layer);
            }
        }
        self.trade();
    }

    /// Adds a part to each network, rung by rung, for as long as that is allowed and helps.
    pub(super) fn climb(&mut self, starts: [Network; 2], part: Part) {
        let batch = self.batch;
        self.explore(|which, optimiser, goal| {
            let (mut network, mut rungs) = (starts[which].clone(), Vec::<Rated>::new());
            let (mut best, mut misses) = (f64::INFINITY, 0);
            loop {
                let size = network.size();
                let owed = goal.components[0].saturating_sub(size.components);
                let is_done =
                    misses == PATIENCE || rungs.last().is_some_and(|last| last.meets_goal);
                let count = (1..=(size.count(part) / RUNG).max(1))
                    .rfind(|&count| goal.allows(size.plus(part, count)));
                let Some(count) = count.filter(|_| !is_done || owed > 0 || goal.uses_every_place)
                else {
                    return rungs;
                };
                optimiser.enlarge(&mut network, part, count, batch);
                let rated = goal.rate(optimiser, network.clone());
                (best, misses) = if rated.score < best {
                    (rated.score, 0)
                } else {
                    (best, PATIENCE.min(misses + 1))
                };
                rungs.push(rated);
            }
        });
    }
}
