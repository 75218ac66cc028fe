//! The search round the optimiser, for the cheapest network that fits.
//!
//! It goes in rounds. Two threads each try a change, and the frontier keeps whatever is the best of
//! its size. There are two on any machine, so that a seed gives one model however many cores are free.

mod ladders;
mod mixed;
mod planar;
mod trades;

use rand::{RngExt, SeedableRng};

use super::Rng;
use super::frontier::{Frontier, Goal, Rated};
use super::network::Network;
use super::objective::Objective;
use super::optimiser::Optimiser;
use crate::fit::progress::Tracker;
use crate::geometry::Frame;
use crate::options::Options;
use crate::simd::threads;

/// The size that the search's efforts are set for.
const USUAL_PLACES: usize = 16;

pub(crate) struct Search<'a, 't> {
    optimisers: [Optimiser<'a>; 2],
    frontier: Frontier,
    /// The best network with no parts, which climbs start from.
    gaussian: Network,
    batch: usize,
    /// The step to stop at, if the user has given one.
    last_step: Option<usize>,
    tracker: &'a mut Tracker<'t>,
}

impl<'a, 't> Search<'a, 't> {
    /// `units` carries the objective's standard units to the user's.
    pub fn new(
        objective: &'a dyn Objective,
        units: Frame,
        options: &Options,
        tracker: &'a mut Tracker<'t>,
    ) -> Self {
        let (needs, mut seeds) = (objective.needs(), Rng::seed_from_u64(options.seed));
        let mut optimisers = [(); 2].map(|()| Optimiser::new(objective, seeds.random()));
        let mut frontier = Frontier::new(Goal::new(needs, units, options));
        let gaussian = optimisers[0].best_gaussian();
        frontier.admit(frontier.goal.rate(&mut optimisers[0], gaussian.clone()));
        let last_step = options.steps.map(|steps| tracker.step + steps);
        tracker.planned = last_step.unwrap_or(tracker.step + needs.steps);
        Self { optimisers, frontier, gaussian, batch: needs.batch, last_step, tracker }
    }

    /// The cheapest network so far that meets the goal, or else the best.
    pub fn choice(&self) -> &Rated {
        self.frontier
            .choice()
            .expect("a search starts with a network of each base that it must have")
    }

    /// The networks that no cheaper one beats, cheapest first, and the choice that follows them.
    pub fn finish(mut self) -> (Vec<Rated>, Rated) {
        if let Some(steps) = self.steps_left() {
            self.polish(self.choice().clone(), steps);
        }
        let choice = self.choice().clone();
        (self.frontier.under(choice.cost), choice)
    }

    pub fn steps_left(&self) -> Option<usize> {
        self.last_step.map(|last| last - self.tracker.step)
    }

    /// The steps that take as long on this many places as a first attempt does on the usual number.
    fn usual_steps(&self, places: usize) -> usize {
        (self.frontier.goal.needs.steps as f64 * cheapness(places)) as usize
    }

    /// Lets both optimisers do `work`, which is told which of the two it has.
    fn round<R: Send>(
        &mut self,
        work: impl Fn(usize, &mut Optimiser, &Goal) -> R + Sync,
    ) -> [R; 2] {
        let (goal, allowance) = (self.frontier.goal, self.steps_left().unwrap_or(usize::MAX));
        let [first, second] = &mut self.optimisers;
        threads::both([(0, first), (1, second)], |(which, optimiser)| {
            optimiser.losses.clear();
            optimiser.allowance = allowance;
            work(which, optimiser, &goal)
        })
    }

    /// Counts the last round's steps, which brought the loss to `loss`.
    fn record(&mut self, loss: f64) {
        let [first, second] = self.optimisers.each_ref().map(|optimiser| &optimiser.losses[..]);
        // The first round makes most of the progress, so its course is worth showing.
        let course = if self.tracker.step == 0 { first } else { &[] };
        self.tracker.advance(first.len().max(second.len()), course, loss);
    }

    /// A round whose networks all go to the frontier.
    fn explore(&mut self, work: impl Fn(usize, &mut Optimiser, &Goal) -> Vec<Rated> + Sync) {
        self.round(work).into_iter().flatten().for_each(|rated| self.frontier.admit(rated));
        self.record(self.choice().loss);
    }
}

/// About how many steps on this many places take the time of one on the usual number.
fn cheapness(places: usize) -> f64 {
    // A step also has work that does not depend on the network, of about this many places.
    const OVERHEAD: f64 = 6.0;
    ((USUAL_PLACES as f64 + OVERHEAD) / (places as f64 + OVERHEAD)).powf(1.5).clamp(1.0, 3.0)
}
