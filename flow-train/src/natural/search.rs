//! The search round the optimiser: starts, regrowth of layers, and a final polish.

use std::f64::consts::PI;

use flow_nostd::Direction;
use rand::{RngExt, SeedableRng};

use super::network::SHARPNESS;
use super::optimiser::{Optimiser, Stage};
use super::{Divergence, Likelihood, Network, Objective, Rng, knob};
use crate::Options;
use crate::frame::Frame;
use crate::report::Journal;

struct Search<'a, 'j> {
    objective: &'a dyn Objective,
    optimisers: [Optimiser; 2],
    best: (Network, f64),
    journal: &'a mut Journal<'j>,
}

impl<'a, 'j> Search<'a, 'j> {
    fn new(
        objective: &'a dyn Objective,
        direction: Direction,
        seed: u64,
        journal: &'a mut Journal<'j>,
    ) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        let optimisers = [(); 2].map(|()| Optimiser::new(rng.random()));
        Self { objective, optimisers, best: (Network::empty(direction), f64::INFINITY), journal }
    }

    fn round(
        &mut self,
        steps: usize,
        force: bool,
        attempt: impl Fn(&mut Optimiser, &mut Network, usize) + Sync,
    ) {
        let (objective, start) = (self.objective, &self.best.0);
        let run = |optimiser: &mut Optimiser, k: usize| {
            let mut network = start.clone();
            attempt(optimiser, &mut network, k);
            let loss = optimiser.judge(objective, &network);
            (network, loss)
        };
        let [first, second] = &mut self.optimisers;
        let results = if knob("threads", 0.0) > 0.0 {
            std::thread::scope(|scope| {
                let other = scope.spawn(|| run(second, 1));
                [run(first, 0), other.join().unwrap()]
            })
        } else {
            [run(first, 0), run(second, 1)]
        };
        if knob("log", 0.0) > 0.0 {
            eprintln!(
                "{} {} {:.4} | {:.4} {:.4}",
                self.journal.step + steps,
                results[0].0.bends.len(),
                self.best.1,
                results[0].1,
                results[1].1
            );
        }
        if force {
            self.best.1 = f64::INFINITY;
        }
        for result in results {
            if result.1 < self.best.1 {
                self.best = result;
            }
        }
        self.journal.step += steps;
        self.journal.record(self.best.1);
    }

    fn refine(&mut self, layers: usize, until: usize) {
        let objective = self.objective;
        let (a, b) = (knob("sa", 20.0), knob("sb", 20.0));
        let heat = knob("rheat", 0.05).min(1.0);
        while self.journal.step < until {
            self.round(a as usize + b as usize, false, |optimiser, network, _| {
                let count = optimiser.rng.random_range(1.0..1.0 + knob("extra", 2.0)) as usize;
                optimiser.grow(objective, network, count, heat);
                optimiser.descend(
                    objective,
                    network,
                    Stage {
                        steps: a as usize,
                        batch: batch("batch", 512.0),
                        rates: [knob("ra", 0.5); 2],
                        heats: [heat; 2],
                    },
                    |_, _| {},
                );
                while network.bends.len() > layers {
                    optimiser.prune(objective, network);
                }
                optimiser.descend(
                    objective,
                    network,
                    Stage {
                        steps: b as usize,
                        batch: batch("batch", 512.0),
                        rates: [knob("rb", 0.5), knob("r1", 0.1)],
                        heats: [heat, 0.0],
                    },
                    |_, _| {},
                );
            });
        }
    }

    fn polish(&mut self, steps: usize) {
        let objective = self.objective;
        let stage = Stage {
            steps,
            batch: batch("pbatch", 1024.0),
            rates: [knob("pr", 0.3), 0.0],
            heats: [0.0; 2],
        };
        self.round(steps, false, |optimiser, network, _| {
            optimiser.descend(objective, network, stage, |_, _| {})
        });
    }
}

pub(super) fn batch(name: &'static str, default: f64) -> usize {
    (knob(name, default) / 128.0).round().max(1.0) as usize * 128
}

fn run(
    objective: &dyn Objective,
    direction: Direction,
    options: &Options,
    journal: &mut Journal,
) -> Network {
    let total = options.steps.unwrap_or(knob("steps", 1000.0) as usize);
    let mut search = Search::new(objective, direction, options.seed, journal);
    let steps = total.min(knob("start", 200.0) as usize);
    let layers = options.layers;
    for _ in 0..knob("starts", 1.0) as usize {
        search.round(steps, false, |optimiser, network, _| {
            *network = Network::empty(direction);
            let per = knob("per", 2.0).round().max(1.0) as usize;
            let tail = (steps as f64 * knob("tail", 0.3).min(0.8)) as usize;
            let stage = Stage {
                steps: (steps - tail) / layers.div_ceil(per),
                batch: batch("sbatch", 512.0),
                rates: [knob("r0", 0.7); 2],
                heats: [1.0; 2],
            };
            while network.bends.len() < layers {
                optimiser.grow(objective, network, per.min(layers - network.bends.len()), 1.0);
                optimiser.descend(objective, network, stage, |_, _| {});
            }
            optimiser.descend(
                objective,
                network,
                Stage {
                    steps: tail,
                    rates: [knob("r0", 0.7), knob("r1", 0.1)],
                    heats: [1.0, 0.0],
                    ..stage
                },
                |_, _| {},
            );
        });
    }
    let polish = ((total - steps) as f64 * knob("polish", 0.1)) as usize;
    search.refine(layers, total - polish);
    search.polish(polish);
    search.best.0
}

pub(crate) fn fit_divergence(
    objective: &Divergence,
    options: &Options,
    journal: &mut Journal,
) -> Network {
    run(objective, Direction::BaseToData, options, journal)
}

pub(crate) fn fit_likelihood(
    objective: &Likelihood,
    direction: Direction,
    options: &Options,
    journal: &mut Journal,
) -> Network {
    run(objective, direction, options, journal)
}
