//! Going up and down in size, rung by rung. Every rung goes to the frontier.

use super::Search;
use crate::natural::frontier::{Goal, Rated};
use crate::natural::moves::Part;
use crate::natural::network::Network;
use crate::natural::optimiser::Optimiser;

/// A climb ends after this many rungs in a row that are no better than its best.
const PATIENCE: usize = 3;
/// A rung up adds one in this many of a part, and at least one.
const RUNG_UP: usize = 5;
/// A rung down removes one in this many, on the careful thread and on the quick one.
const RUNGS_DOWN: [usize; 2] = [8, 3];

impl Search<'_, '_> {
    /// Adds a part to each network, rung by rung, for as long as that is allowed and helps.
    pub(super) fn climb(&mut self, starts: [Network; 2], part: Part) {
        let batch = self.batch;
        self.explore(|which, optimiser, goal| {
            let (mut network, mut rungs) = (starts[which].clone(), Vec::<Rated>::new());
            // On an energy with many like modes, components gain nothing until there are enough.
            let may_give_up = part == Part::Layer || goal.may_shrink();
            let (mut best, mut misses) = (f64::INFINITY, 0);
            loop {
                let size = network.size();
                let owed = goal.components[0].saturating_sub(size.components);
                let is_done = misses == PATIENCE && may_give_up
                    || rungs.last().is_some_and(|last| last.meets_goal);
                let count = (1..=(size.count(part) / RUNG_UP).max(1))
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

    /// Takes a part from the choice, a few at a time, for as long as it does as well.
    pub(super) fn thin(&mut self, part: Part) {
        let start = self.choice().clone();
        self.explore(|which, optimiser, goal| {
            let does_as_well =
                |rated: &Rated| rated.meets_goal || goal.may_shrink() && rated.score <= start.score;
            rungs_down(optimiser, goal, &start, part, RUNGS_DOWN[which], does_as_well)
        });
    }
}

/// Smaller flows than `start` right to the bottom, in few rungs, for the report to show.
pub(super) fn all_the_way_down(
    optimiser: &mut Optimiser,
    goal: &Goal,
    start: &Rated,
) -> Vec<Rated> {
    rungs_down(optimiser, goal, start, Part::Layer, RUNGS_DOWN[1], |_| true)
}

/// Removes one in `share` of a part, rung by rung, while `goes_on` holds of the last.
fn rungs_down(
    optimiser: &mut Optimiser,
    goal: &Goal,
    start: &Rated,
    part: Part,
    share: usize,
    goes_on: impl Fn(&Rated) -> bool,
) -> Vec<Rated> {
    let least = if part == Part::Layer { 1 } else { goal.components[0].max(2) };
    let mut rungs: Vec<Rated> = Vec::new();
    loop {
        let last = rungs.last().unwrap_or(start);
        let count = last.network.size().count(part);
        if count <= least || !goes_on(last) {
            return rungs;
        }
        let mut network = last.network.clone();
        optimiser.reduce(
            &mut network,
            part,
            count.div_ceil(share).min(count - least),
            goal.needs.batch,
        );
        rungs.push(goal.rate(optimiser, network));
    }
}
