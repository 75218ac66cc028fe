//! The search round the optimiser.
//!
//! An attempt grows several networks from nothing, keeps the best, trades its weakest layers for
//! new ones, and polishes it. A hard target gets longer attempts. A deep flow is the best shallow
//! one, deepened. Every change is a round: two threads try it, and it stays only if it helps.

use rand::{RngExt, SeedableRng};

use super::moves::TRADE_STEPS;
use super::optimiser::{Optimiser, Stage, WINDOW};
use super::{Needs, Network, Objective, Rng};
use crate::fit::progress::Tracker;
use crate::geometry::Frame;
use crate::model::draft::Draft;
use crate::options::Options;

/// The depth at which attempts are made.
const SHALLOW: usize = 16;
/// The steps that grow a network from nothing.
const START_STEPS: usize = 200;
/// The batch for later attempts and for deep flows.
const LARGE_BATCH: usize = 1024;
/// Rounds are judged on this many batches, and attempts on more.
const ROUND_BATCHES: usize = 6;
const VERDICT_BATCHES: usize = 32;

/// A flow for the objective, in the user's units, to which `units` carries the standard ones.
pub(crate) fn search(
    objective: &dyn Objective,
    units: &Frame,
    options: &Options,
    tracker: &mut Tracker,
) -> Draft {
    let needs = objective.needs();
    let mut seeds = Rng::seed_from_u64(options.seed);
    let optimisers = [(); 2].map(|()| Optimiser::new(objective, seeds.random()));
    let mut search = Search { optimisers, needs, units: *units, batch: needs.batch, tracker };
    let shallow = options.layers.min(SHALLOW);
    let extra = options.layers - shallow;
    let deepening = match options.steps {
        Some(steps) if extra > 0 => steps / 2,
        _ => 40 * extra.min(SHALLOW) + 8 * extra,
    };

    let mut best = Rated::unrated(Network::idle(needs.direction, shallow));
    let mut length = (needs.steps * shallow / SHALLOW).max(needs.steps / 4);
    let mut retry_above = needs.retry_above.iter();
    loop {
        let left = options.steps.map(|steps| steps - deepening - search.tracker.step);
        let last = left.filter(|&left| left < 2 * length);
        let steps = last.unwrap_or(length);
        search.tracker.planned = options.steps.unwrap_or(search.tracker.step + steps + deepening);
        let before = best.loss;
        best = best.or_better(search.attempt(shallow, steps));
        // A poor fit that twice the steps hardly helped needs more layers, not more time.
        let is_stuck = best.loss > f64::max(0.1, 0.7 * before);
        let is_content =
            left.is_none() && retry_above.next().is_none_or(|&loss| best.loss <= loss || is_stuck);
        if last.is_some() || is_content {
            break;
        }
        // Noise is what holds a hard target back.
        (length, search.batch) = (2 * length, LARGE_BATCH);
    }
    if extra > 0 {
        best = search.deepen(best, options.layers, deepening);
    }
    best.network.draft(units)
}

struct Rated {
    network: Network,
    loss: f64,
    penalty: f64,
}

impl Rated {
    fn unrated(network: Network) -> Self {
        Self { network, loss: f64::INFINITY, penalty: 0.0 }
    }

    /// A challenger whose loss or penalty is not finite never wins.
    fn or_better(self, challenger: Self) -> Self {
        let [own, other] = [&self, &challenger].map(|rated| rated.loss + rated.penalty);
        if other.is_finite() && other < own { challenger } else { self }
    }
}

struct Search<'a, 'j> {
    optimisers: [Optimiser<'a>; 2],
    needs: Needs,
    units: Frame,
    batch: usize,
    tracker: &'a mut Tracker<'j>,
}

impl Search<'_, '_> {
    fn attempt(&mut self, layers: usize, steps: usize) -> Rated {
        let end = self.tracker.step + steps;
        let (start, batch) = (steps.min(START_STEPS), self.batch);
        let mut best = Rated::unrated(Network::idle(self.needs.direction, layers));
        // The start settles which part of the base goes to which mode, so it gets half the steps.
        for _ in 0..(steps * 5 / 9 / start).max(1) {
            best = self
                .round(best, start, |optimiser, network| optimiser.start(network, start, batch));
        }
        self.improve(best, end)
    }

    fn deepen(&mut self, mut best: Rated, layers: usize, steps: usize) -> Rated {
        let end = self.tracker.step + steps;
        self.batch = LARGE_BATCH;
        let first = best.network.bends.len();
        best.loss = self.optimisers[0].judge(&best.network, self.judged());
        let mut planned = first;
        while planned < layers {
            let count = (planned / 8).min(WINDOW / 2).min(layers - planned);
            let steps = steps * 2 / 3 * count / (layers - first);
            let stage = Stage { steps, batch: self.batch, rates: [0.6, 0.05], heats: [0.0; 2] };
            best = self.round(best, steps, |optimiser, network| {
                optimiser.grow(network, count, 0.0);
                optimiser.descend(network, stage, None);
            });
            planned += count;
        }
        best = self.improve(best, end);
        // Layers that did not help are there as asked, and do nothing.
        best.network.bends.resize(layers, [0.0; 5]);
        best
    }

    /// Trades layers and then polishes, up to step `end`. The loss returned is a verdict's.
    fn improve(&mut self, mut best: Rated, end: usize) -> Rated {
        let batch = self.batch;
        for _ in 0..(end - self.tracker.step) * 7 / 8 / TRADE_STEPS {
            best =
                self.round(best, TRADE_STEPS, |optimiser, network| optimiser.trade(network, batch));
        }
        let polish = Stage {
            steps: end - self.tracker.step,
            batch: 2 * batch,
            rates: [0.3, 0.0],
            heats: [0.0; 2],
        };
        // So short an attempt is the only one, and needs no verdict.
        if polish.steps == 0 {
            return best;
        }
        let points = VERDICT_BATCHES * self.needs.batch;
        best.loss = self.optimisers[0].judge(&best.network, points);
        self.judged_round(best, polish.steps, points, |optimiser, network| {
            optimiser.descend(network, polish, None)
        })
    }

    fn judged(&self) -> usize {
        ROUND_BATCHES * self.batch
    }

    fn round(
        &mut self,
        best: Rated,
        steps: usize,
        change: impl Fn(&mut Optimiser, &mut Network) + Sync,
    ) -> Rated {
        self.judged_round(best, steps, self.judged(), change)
    }

    /// Lets both optimisers `change` a copy of `best`, and keeps the best of the three. There are
    /// two on any machine, so that a seed gives one model however many cores are free.
    fn judged_round(
        &mut self,
        best: Rated,
        steps: usize,
        points: usize,
        change: impl Fn(&mut Optimiser, &mut Network) + Sync,
    ) -> Rated {
        let Self { needs, units, .. } = *self;
        let try_out = |optimiser: &mut Optimiser| {
            let mut network = best.network.clone();
            optimiser.losses.clear();
            change(optimiser, &mut network);
            Rated {
                loss: optimiser.judge(&network, points),
                penalty: network.penalty(needs, &units),
                network,
            }
        };
        let [first, second] = &mut self.optimisers;
        let challengers = std::thread::scope(|scope| {
            let other = crate::simd::threads::start(scope, || try_out(second));
            [try_out(first), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))]
        });
        let best = challengers.into_iter().fold(best, Rated::or_better);
        // The first round makes most of the progress, so its course is worth showing.
        let course = if self.tracker.step == 0 { &self.optimisers[0].losses[..] } else { &[] };
        self.tracker.advance(steps, course, best.loss);
        best
    }
}
