//! The search round the optimiser, for the cheapest network that fits.
//!
//! It goes in rounds. Two threads each try a change, and the frontier keeps whatever is the best of
//! its size. There are two on any machine, so that a seed gives one model however many cores are free.

mod inputs;
mod mixed;
mod planar;
mod resize;
mod trades;

use std::sync::atomic::{AtomicBool, Ordering};

use rand::{RngExt, SeedableRng};

use super::Rng;
use super::frontier::{Frontier, Goal, Rated};
use super::network::Network;
use super::objective::Objective;
use super::optimiser::{Optimiser, Workspace};
use crate::error::TrainError;
use crate::fit::progress::Tracker;
use crate::geometry::Frame;
use crate::options::Options;
use crate::simd::threads;

/// The size that the search's efforts are set for.
const USUAL_PLACES: usize = 16;
/// The share of a run of steps that comes before its polish.
const BEFORE_POLISH: f64 = 0.875;

/// How a stage ends. The only error is that training was cancelled.
type Done<T = ()> = Result<T, TrainError>;

/// What each thread does in a round, given its number.
type Work<'w> = &'w (dyn Fn(usize, &mut Optimiser, &Goal) -> Vec<Rated> + Sync);

pub(crate) struct Search<'a, 't> {
    objective: &'a dyn Objective,
    workspaces: [Workspace; 2],
    frontier: Frontier,
    /// The best network with no parts, which climbs start from.
    gaussian: Network,
    batch: usize,
    /// Each thread's batch losses in the last round.
    losses: [Vec<f64>; 2],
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
        let (tuning, mut seeds) = (objective.tuning(), Rng::seed_from_u64(options.seed));
        let mut workspaces = [(); 2].map(|()| Workspace::new(seeds.random()));
        let mut frontier = Frontier::new(Goal::new(tuning, units, options));
        let mut optimiser = workspaces[0].optimiser(objective);
        let rated = optimiser.best_gaussian(&frontier.goal);
        let gaussian = rated.network.clone();
        frontier.admit(rated);
        drop(optimiser);
        let last_step = options.steps.map(|steps| tracker.step + steps);
        tracker.planned = last_step.unwrap_or(tracker.step + tuning.steps);
        Self {
            objective,
            workspaces,
            losses: Default::default(),
            frontier,
            gaussian,
            batch: tuning.batch,
            last_step,
            tracker,
        }
    }

    /// The cheapest network so far that meets the goal, or else the best.
    pub fn choice(&self) -> &Rated {
        self.frontier
            .choice()
            .expect("a search starts with a network of each base that it must have")
    }

    /// The networks that no cheaper one beats, cheapest first, and the choice that follows them.
    pub fn finish(mut self) -> Done<(Vec<Rated>, Rated)> {
        if let Some(steps) = self.steps_left() {
            self.polish(self.choice().clone(), steps)?;
        }
        let choice = self.choice().clone();
        Ok((self.frontier.under(choice.cost), choice))
    }

    pub fn steps_left(&self) -> Option<usize> {
        self.last_step.map(|last| last - self.tracker.step)
    }

    /// The steps that take as long on this many places as a first attempt does on the usual number.
    fn usual_steps(&self, places: usize) -> usize {
        (self.frontier.goal.tuning.steps as f64 * speedup(places)) as usize
    }

    /// Lets both threads do `work`, which is told which of the two it is on.
    fn round(&mut self, work: Work) -> Done<[Vec<Rated>; 2]> {
        let (objective, goal) = (self.objective, self.frontier.goal);
        let max_steps = self.steps_left().unwrap_or(usize::MAX);
        let run = |which, workspace: &mut Workspace, is_cancelled: &mut dyn FnMut() -> bool| {
            let is_cancelled = Box::new(is_cancelled);
            let mut optimiser =
                Optimiser { max_steps, is_cancelled, ..workspace.optimiser(objective) };
            (work(which, &mut optimiser, &goal), optimiser.losses)
        };
        // Only this thread may call the listener, so it passes the answer on to the other.
        let cancelled = AtomicBool::new(false);
        let mut ask = || {
            let is_cancelled = self.tracker.poll().is_err();
            cancelled.store(is_cancelled, Ordering::Relaxed);
            is_cancelled
        };
        let [here, there] = &mut self.workspaces;
        let (first, second) = threads::join(
            || run(0, here, &mut ask),
            || run(1, there, &mut || cancelled.load(Ordering::Relaxed)),
        );
        self.losses = [first.1, second.1];
        self.tracker.poll().map(|()| [first.0, second.0])
    }

    /// Counts the last round's steps, which brought the loss to `loss`.
    fn record(&mut self, loss: f64) -> Done {
        let [first, second] = &self.losses;
        // The first round makes most of the progress, so its course is worth showing.
        let course = if self.tracker.step == 0 { &first[..] } else { &[] };
        self.tracker.advance(first.len().max(second.len()), course, loss)
    }

    /// A round whose networks all go to the frontier.
    fn explore(&mut self, work: Work) -> Done {
        self.round(work)?.into_iter().flatten().for_each(|rated| self.frontier.admit(rated));
        self.record(self.choice().loss)
    }
}

/// About how many steps on this many places take the time of one on the usual number.
fn speedup(places: usize) -> f64 {
    // A step also has work that does not depend on the network, of about this many places.
    const OVERHEAD: f64 = 6.0;
    // The time grows faster than the size, as the metric has a product for each pair of parameters.
    const POWER: f64 = 1.5;
    // More steps than this find nothing new in a small network.
    const MOST: f64 = 3.0;
    ((USUAL_PLACES as f64 + OVERHEAD) / (places as f64 + OVERHEAD)).powf(POWER).clamp(1.0, MOST)
}
