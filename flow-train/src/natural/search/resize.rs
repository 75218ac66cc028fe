//! Growing and shrinking a network a few parts at a time. Every size goes to the frontier.

use super::{Done, Search};
use crate::natural::frontier::{Goal, Rated};
use crate::natural::moves::Part;
use crate::natural::network::Network;
use crate::natural::optimiser::Optimiser;

/// A climb ends after this many sizes in a row that are no better than its best.
const PATIENCE: usize = 3;
/// A climb adds one in this many of a part, and at least one.
const GROWTH_DIVISOR: usize = 5;
/// Thinning removes one in this many, on the careful thread and on the quick one.
const SHRINK_DIVISORS: [usize; 2] = [8, 3];

impl Search<'_, '_> {
    /// Adds a part to each network, a few at a time, for as long as that is allowed and helps.
    pub(super) fn climb(&mut self, starts: [Network; 2], part: Part) -> Done {
        let batch = self.batch;
        self.explore(&|which, optimiser, goal| {
            let (mut network, mut met) = (starts[which].clone(), Vec::<Rated>::new());
            // On an energy with many like modes, components gain nothing until there are enough.
            let may_give_up = part == Part::Layer || goal.may_shrink();
            let (mut best, mut misses) = (f64::INFINITY, 0);
            while !(optimiser.is_cancelled)() {
                let size = network.size();
                let owed = goal.components[0].saturating_sub(size.components);
                let is_done = misses == PATIENCE && may_give_up
                    || met.last().is_some_and(|last| last.meets_goal);
                let count = (1..=(size.count(part) / GROWTH_DIVISOR).max(1))
                    .rfind(|&count| goal.allows(size.plus(part, count)));
                let Some(count) = count.filter(|_| !is_done || owed > 0 || goal.uses_every_place)
                else {
                    break;
                };
                optimiser.enlarge(&mut network, part, count, batch);
                let rated = goal.rate(optimiser, network.clone());
                (best, misses) = if rated.score < best {
                    (rated.score, 0)
                } else {
                    (best, PATIENCE.min(misses + 1))
                };
                met.push(rated);
            }
            met
        })
    }

    /// Takes a part from the choice, a few at a time, for as long as it does as well.
    pub(super) fn thin(&mut self, part: Part) -> Done {
        let start = self.choice().clone();
        self.explore(&|which, optimiser, goal| {
            let does_as_well =
                |rated: &Rated| rated.meets_goal || goal.may_shrink() && rated.score <= start.score;
            shrink_while(optimiser, goal, &start, part, SHRINK_DIVISORS[which], does_as_well)
        })
    }
}

/// Smaller flows than `start` right to the bottom, in large strides, for the report to show.
pub(super) fn smaller_flows(optimiser: &mut Optimiser, goal: &Goal, start: &Rated) -> Vec<Rated> {
    shrink_while(optimiser, goal, start, Part::Layer, SHRINK_DIVISORS[1], |_| true)
}

/// Removes one in `share` of a part, again and again, while `goes_on` holds of the last.
fn shrink_while(
    optimiser: &mut Optimiser,
    goal: &Goal,
    start: &Rated,
    part: Part,
    share: usize,
    goes_on: impl Fn(&Rated) -> bool,
) -> Vec<Rated> {
    let least = if part == Part::Layer { 1 } else { goal.components[0].max(2) };
    let mut met: Vec<Rated> = Vec::new();
    loop {
        let last = met.last().unwrap_or(start);
        let count = last.network.size().count(part);
        if count <= least || !goes_on(last) || (optimiser.is_cancelled)() {
            return met;
        }
        let mut network = last.network.clone();
        optimiser.reduce(
            &mut network,
            part,
            count.div_ceil(share).min(count - least),
            goal.tuning.batch,
        );
        met.push(goal.rate(optimiser, network));
    }
}
