//! The search round the optimiser.
//!
//! An attempt grows several networks from nothing, keeps the best, trades its weakest layers for
//! new ones, and polishes it. A hard target gets longer attempts. A deep flow is the best shallow
//! one, deepened. Every change is a round: two threads try it, and it stays only if it helps.

use rand::{RngExt, SeedableRng};

use super::optimiser::{Optimiser, Stage, WINDOW};
use super::{Network, Objective, Rng, knob};
use crate::Options;
use crate::blueprint::Blueprint;
use crate::frame::Frame;
use crate::journal::Journal;

/// The depth at which attempts are made.
const SHALLOW: usize = 16;
/// The steps that grow a network from nothing.
const START_STEPS: usize = 200;
/// The steps of a trade: with the new layers, to fade out the old ones, and to settle.
const TRADE_STEPS: [usize; 3] = [20, 12, 12];
/// The heat during a trade, which lets mass move between modes.
const TRADE_HEAT: f64 = 0.07;
/// Attempts are compared on this many batches, and rounds on a few.
const VERDICT_BATCHES: usize = 32;

/// A flow for the objective, in the user's units, to which `units` carries the standard ones.
pub(crate) fn search(
    objective: &dyn Objective,
    units: &Frame,
    options: &Options,
    journal: &mut Journal,
) -> Blueprint {
    let needs = objective.needs();
    let mut seeds = Rng::seed_from_u64(options.seed);
    let optimisers = [(); 2].map(|()| Optimiser::new(objective, seeds.random()));
    let mut search = Search { optimisers, batch: needs.batch, journal };
    let shallow = options.layers.min(SHALLOW);
    let deepening = match options.steps {
        Some(steps) if options.layers > shallow => steps / 2,
        _ => 40 * (options.layers - shallow).min(16) + 8 * (options.layers - shallow),
    };

    let mut best = Rated::unrated(Network::idle(needs.direction, shallow));
    let mut length =
        (knob("steps", needs.steps as f64) as usize * shallow / SHALLOW).max(needs.steps / 4);
    for attempt in 0.. {
        let steps = match options.steps.map(|steps| steps - deepening - search.journal.step) {
            Some(left) if left < 2 * length => left,
            None if attempt > 0
                && needs.retry_above.get(attempt - 1).is_none_or(|&loss| best.loss <= loss) =>
            {
                0
            }
            _ => length,
        };
        if steps == 0 {
            break;
        }
        search.journal.planned = options.steps.unwrap_or(search.journal.step + steps + deepening);
        best = best.or_better(search.attempt(shallow, steps));
        // Noise is what holds a hard target back.
        (length, search.batch) = (2 * length, needs.batch.max(1024));
    }
    if options.layers > shallow {
        best = search.deepen(best, options.layers, deepening);
    }
    best.network.blueprint(units)
}

#[derive(Clone)]
struct Rated {
    network: Network,
    loss: f64,
}

impl Rated {
    fn unrated(network: Network) -> Self {
        Self { network, loss: f64::INFINITY }
    }

    fn or_better(self, other: Self) -> Self {
        if other.loss < self.loss { other } else { self }
    }
}

struct Search<'a, 'j> {
    optimisers: [Optimiser<'a>; 2],
    batch: usize,
    journal: &'a mut Journal<'j>,
}

impl Search<'_, '_> {
    fn attempt(&mut self, layers: usize, steps: usize) -> Rated {
        let end = self.journal.step + steps;
        let start = Stage {
            steps: steps.min(knob("start", 200.0) as usize),
            batch: self.batch,
            rates: [knob("r0", 0.7); 2],
            heats: [1.0; 2],
        };
        let mut best =
            Rated::unrated(Network::idle(self.optimisers[0].objective.needs().direction, layers));
        for _ in 0..((steps as f64 * knob("share", 0.4)) as usize / start.steps).max(1) {
            best =
                self.round(best, start.steps, |optimiser, network| optimiser.start(network, start));
        }
        self.improve(best, end)
    }

    fn deepen(&mut self, mut best: Rated, layers: usize, steps: usize) -> Rated {
        let end = self.journal.step + steps;
        self.batch = self.batch.max(1024);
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
        let (batch, trade_steps) = (self.batch, trade_steps().iter().sum::<usize>());
        for _ in 0..(end - self.journal.step) * 7 / 8 / trade_steps {
            best =
                self.round(best, trade_steps, |optimiser, network| optimiser.trade(network, batch));
        }
        let polish = Stage {
            steps: end - self.journal.step,
            batch: 2 * batch,
            rates: [0.3, 0.0],
            heats: [0.0; 2],
        };
        if polish.steps == 0 && self.journal.step == self.journal.planned {
            return best;
        }
        let points = VERDICT_BATCHES * self.optimisers[0].objective.needs().batch;
        best.loss = self.optimisers[0].judge(&best.network, points);
        self.judged_round(best, polish.steps, points, |optimiser, network| {
            optimiser.descend(network, polish, None)
        })
    }

    fn judged(&self) -> usize {
        knob("judged", 6.0) as usize * self.batch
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
        let try_out = |optimiser: &mut Optimiser| {
            let mut network = best.network.clone();
            optimiser.losses.clear();
            change(optimiser, &mut network);
            Rated { loss: optimiser.judge(&network, points), network }
        };
        let [first, second] = &mut self.optimisers;
        let challenger = if knob("threads", 1.0) == 0.0 {
            try_out(first).or_better(try_out(second))
        } else {
            std::thread::scope(|scope| {
                let other = scope.spawn(|| try_out(second));
                try_out(first).or_better(
                    other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                )
            })
        };
        let best = best.or_better(challenger);
        // The first round makes most of the progress, so its course is worth showing.
        let course = if self.journal.step == 0 { &self.optimisers[0].losses[..] } else { &[] };
        self.journal.advance(steps, course, best.loss);
        best
    }
}

impl Optimiser<'_> {
    /// Grows `network` anew to its present depth while hot, a few layers at a time, then cools it.
    fn start(&mut self, network: &mut Network, stage: Stage) {
        let (layers, hot_steps) = (network.bends.len(), stage.steps * 3 / 4);
        let spurts = (hot_steps / knob("spurt", 14.0) as usize).clamp(1, layers.div_ceil(2));
        *network = Network::idle(network.direction, 0);
        for spurt in 1..=spurts {
            self.grow(network, layers * spurt / spurts - network.bends.len(), 1.0);
            self.descend(network, Stage { steps: hot_steps / spurts, ..stage }, None);
        }
        let steps = stage.steps - hot_steps / spurts * spurts;
        self.descend(
            network,
            Stage { steps, rates: [stage.rates[0], 0.08], heats: [1.0, 0.0], ..stage },
            None,
        );
    }

    /// Adds a layer or three, and then removes as many.
    fn trade(&mut self, network: &mut Network, batch: usize) {
        let count = self.rng.random_range(1.0..1.0 + knob("extra", 3.0)) as usize;
        let [with_new, fading, settling] = trade_steps();
        let stage =
            Stage { steps: with_new, batch, rates: [knob("ra", 0.7); 2], heats: [TRADE_HEAT; 2] };
        self.grow(network, count, TRADE_HEAT);
        self.descend(network, stage, None);
        for _ in 0..count {
            self.prune(network, Stage { steps: (fading / count).max(1), rates: [0.5; 2], ..stage });
        }
        self.descend(
            network,
            Stage {
                steps: settling,
                rates: [knob("rb", 0.5), 0.06],
                heats: [TRADE_HEAT, 0.0],
                batch,
            },
            None,
        );
    }
}
fn trade_steps() -> [usize; 3] {
    [knob("sa", 20.0), knob("sf", 12.0), knob("sb", 12.0)].map(|v| v as usize)
}
