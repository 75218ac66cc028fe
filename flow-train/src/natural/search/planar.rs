//! The search among flows on the standard normal.
//!
//! An attempt grows several networks from nothing, keeps the best, trades its weakest layers for new
//! ones, and polishes it. A hard target gets longer attempts. A deep flow is the best shallow one,
//! deepened, and a smaller one is the best, thinned.

use rand::RngExt;

use super::resize::smaller_flows;
use super::{BEFORE_POLISH, Done, Search, USUAL_PLACES};
use crate::natural::frontier::{FINAL_BATCHES, Rated};
use crate::natural::moves::{Part, TRADE_STEPS};
use crate::natural::network::Network;
use crate::natural::optimiser::Optimiser;

/// The batch for later attempts and for deep flows: noise is what holds a hard target back.
pub(super) const LARGE_BATCH: usize = 1024;
/// The most layers that a trade adds, and then removes.
const MOST_TRADED: usize = 3;
/// The share of an attempt's steps for starts, which settle what part of the base goes to which mode.
const START_SHARE: f64 = 0.556;
/// A fit needs more places, not more steps, if an attempt leaves it above this loss and this share of
/// the one before.
const STUCK_LOSS: f64 = 0.1;
const STUCK_SHARE: f64 = 0.7;

/// The steps that grow a network from nothing. One of fewer layers than this takes half as many, as
/// it gains more from twice as many starts.
const START_STEPS: usize = 200;
const SHALLOW: usize = 12;

pub(super) fn start_steps(layers: usize) -> usize {
    if layers < SHALLOW { START_STEPS / 2 } else { START_STEPS }
}

impl Search<'_, '_> {
    pub fn planar(&mut self) -> Done {
        let goal = self.frontier.goal;
        self.frontier.goal.components[1] = 1;
        let depth = goal.places.min(USUAL_PLACES);
        // Deepening gets half of the steps that the user gives.
        let spare = if goal.places > depth { self.steps_left().unwrap_or(0) / 2 } else { 0 };
        // One or two layers have few ways to lie.
        let mut length = self.usual_steps(depth) * depth.min(3) / 3;
        // A shallow flow has had many starts by then, and a deep one has more layers to come.
        let retries = if goal.places == USUAL_PLACES {
            usize::MAX
        } else {
            usize::from(goal.places > USUAL_PLACES / 2)
        };
        let mut retry_above = goal.tuning.retry_above.iter().take(retries);
        while self.frontier.cheapest_enough().is_none() {
            let left = self.steps_left().map(|left| left - spare);
            let last = left.filter(|&left| left < 2 * length);
            let before = self.choice().loss;
            self.attempt(depth, last.unwrap_or(length))?;
            let loss = self.choice().loss;
            let is_stuck = loss > f64::max(STUCK_LOSS, STUCK_SHARE * before);
            let is_content = left.is_none() && retry_above.next().is_none_or(|&most| loss <= most);
            if last.is_some() || is_stuck || is_content {
                break;
            }
            (length, self.batch) = (2 * length, LARGE_BATCH);
        }
        self.thin(Part::Layer)?;
        if goal.places > depth && self.frontier.cheapest_enough().is_none() {
            self.batch = LARGE_BATCH;
            self.climb([(); 2].map(|()| self.choice().network.clone()), Part::Layer)?;
        }
        if self.choice().network.size().layers > depth {
            self.trade(0)?;
        } else if self.frontier.cheapest_enough().is_some() {
            self.trade(self.tracker.step)?;
        }
        self.frontier.goal.components = goal.components;
        Ok(())
    }

    fn attempt(&mut self, layers: usize, steps: usize) -> Done {
        let (end, start, batch) =
            (self.tracker.step + steps, steps.min(start_steps(layers)), self.batch);
        self.tracker.planned = self.tracker.planned.max(end);
        let gaussian = self.gaussian.clone();
        let fresh = |optimiser: &mut Optimiser| optimiser.start(&gaussian, layers, start, batch);
        let mut best = self.best_of(None, &fresh)?;
        for _ in 1..(START_SHARE * steps as f64) as usize / start.max(1) {
            best = self.best_of(Some(best), &fresh)?;
        }
        for _ in 0..(BEFORE_POLISH * (end - self.tracker.step) as f64) as usize / TRADE_STEPS {
            let network = best.network.clone();
            best = self.best_of(Some(best), &|optimiser| {
                let (mut network, count) =
                    (network.clone(), optimiser.rng.random_range(1..=MOST_TRADED));
                optimiser.trade(
                    &mut network,
                    (Part::Layer, count),
                    &vec![Part::Layer; count],
                    batch,
                );
                network
            })?;
        }
        if !best.meets_goal {
            best = self.polished(best, end - self.tracker.step, self.last_step.is_none())?;
        }
        self.frontier.admit(best);
        Ok(())
    }

    /// The best of `best` and of what each thread makes, unless `best` already meets the goal.
    fn best_of(
        &mut self,
        best: Option<Rated>,
        make: &(dyn Fn(&mut Optimiser) -> Network + Sync),
    ) -> Done<Rated> {
        let best = match best {
            Some(best) if best.meets_goal => return Ok(best),
            best => best,
        };
        let [mut first, second] = self.round(&|_, optimiser, goal| {
            let network = make(optimiser);
            vec![goal.rate(optimiser, network)]
        })?;
        let best = best.into_iter().chain(second).fold(first.remove(0), Rated::or_better);
        self.record(best.loss).map(|()| best)
    }

    /// The best of `rated` as it is and after a polish. If it is to be `shown` beside smaller
    /// flows, the second thread looks for those instead.
    pub(super) fn polished(&mut self, rated: Rated, steps: usize, shown: bool) -> Done<Rated> {
        if steps == 0 {
            return Ok(rated);
        }
        let batch = self.batch;
        let [first, second] = self.round(&|which, optimiser, goal| {
            if which == 1 && shown {
                return smaller_flows(optimiser, goal, &rated);
            }
            let mut network = rated.network.clone();
            optimiser.polish(&mut network, steps, batch);
            let networks = [network].into_iter().chain((which == 0).then(|| rated.network.clone()));
            networks.map(|network| goal.rate_on(FINAL_BATCHES, optimiser, network)).collect()
        })?;
        let is_same = |other: &Rated| other.network.size() == rated.network.size();
        let (same, smaller): (Vec<_>, Vec<_>) = first.into_iter().chain(second).partition(is_same);
        smaller.into_iter().for_each(|rated| self.frontier.admit(rated));
        let best = same.into_iter().reduce(Rated::or_better).unwrap_or(rated);
        self.record(best.loss).map(|()| best)
    }
}
