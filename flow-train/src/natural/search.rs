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

fn judge(objective: &dyn Objective, network: &Network) -> f64 {
    let penalty: f64 =
        network.bends.iter().flat_map(|bend| &bend[SHARPNESS..]).map(|p| p * p).sum();
    let loss = network
        .blueprint(&Frame::IDENTITY)
        .draft()
        .map_or(f64::NAN, |model| objective.judge(&model));
    if loss.is_finite() { loss + objective.prior() / 2.0 * penalty } else { f64::INFINITY }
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
            let loss = judge(objective, &network);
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
        let stage = |steps: f64| Stage {
            steps: steps as usize,
            batch: knob("batch", 512.0) as usize,
            rates: [knob("r0", 0.5), knob("r1", 0.1)],
            annealing: 0.0,
        };
        let (a, b) = (knob("sa", 20.0), knob("sb", 20.0));
        while self.journal.step < until {
            self.round((a + b) as usize, false, |optimiser, network, _| {
                let count = optimiser.rng.random_range(1..=knob("extra", 2.0) as usize);
                if knob("first", 0.0) > 0.0 {
                    for _ in 0..count.min(layers) {
                        optimiser.prune(objective, network);
                    }
                    optimiser.descend(objective, network, stage(a), |_, _| {});
                    optimiser.grow(objective, network, count.min(layers));
                } else {
                    optimiser.grow(objective, network, count);
                    optimiser.descend(objective, network, stage(a), |_, _| {});
                    while network.bends.len() > layers {
                        optimiser.prune(objective, network);
                    }
                }
                optimiser.descend(objective, network, stage(b), |_, _| {});
            });
        }
    }

    fn polish(&mut self, steps: usize) {
        let objective = self.objective;
        let stage = Stage {
            steps,
            batch: knob("pbatch", 1024.0) as usize,
            rates: [knob("pr", 0.2), 0.0],
            annealing: 0.0,
        };
        self.round(steps, false, |optimiser, network, _| {
            optimiser.descend(objective, network, stage, |_, _| {})
        });
    }
}

fn grown(
    optimiser: &mut Optimiser,
    objective: &dyn Objective,
    network: &mut Network,
    layers: usize,
    steps: usize,
) {
    let per = knob("per", 2.0) as usize;
    let stage = Stage {
        steps: steps / layers.div_ceil(per),
        batch: knob("batch", 512.0) as usize,
        rates: [knob("r0", 0.5), knob("r1", 0.1)],
        annealing: 0.0,
    };
    while network.bends.len() < layers {
        optimiser.grow(objective, network, per.min(layers - network.bends.len()));
        optimiser.descend(objective, network, stage, |_, _| {});
    }
}

pub(crate) fn fit_divergence(
    objective: &Divergence,
    options: &Options,
    journal: &mut Journal,
) -> Network {
    let total = options.steps.unwrap_or(knob("steps", 1000.0) as usize);
    let mut search = Search::new(objective, Direction::BaseToData, options.seed, journal);
    let steps = total.min(knob("start", 200.0) as usize);
    let layers = options.layers;
    for _ in 0..knob("starts", 1.0) as usize {
        search.round(steps, false, |optimiser, network, k| {
            *network = Network::empty(Direction::BaseToData);
            let mut stage = Stage {
                steps,
                batch: knob("batch", 512.0) as usize,
                rates: [knob("r0", 0.5), knob("r1", 0.1)],
                annealing: knob("anneal", 0.3),
            };
            let mode = knob(["m0", "m1"][k], 0.0) as usize;
            if mode == 2 {
                grown(optimiser, &objective.likelihood, network, layers, steps * 2 / 3);
            } else {
                for _ in 0..layers {
                    let rng = &mut optimiser.rng;
                    let mut normal = || rng.sample::<f64, _>(rand_distr::StandardNormal);
                    let mut bend = [
                        0.0,
                        normal() * knob("iplace", 1.0),
                        knob("isharp", 0.3) + normal() * 0.4,
                        0.05 * normal(),
                        0.05 * normal(),
                    ];
                    bend[0] = rng.random_range(0.0..PI);
                    network.bends.push(bend);
                }
                if mode == 1 {
                    optimiser.descend(
                        &objective.likelihood,
                        network,
                        Stage { steps: steps * 2 / 3, annealing: 0.0, ..stage },
                        |_, _| {},
                    );
                }
            }
            if mode > 0 {
                stage.steps /= 3;
                stage.annealing = 0.0;
            }
            optimiser.descend(objective, network, stage, |_, _| {});
        });
    }
    let polish = (total - steps) / 8;
    search.refine(layers, total - polish);
    search.polish(polish);
    search.best.0
}

pub(crate) fn fit_likelihood(
    objective: &Likelihood,
    direction: Direction,
    options: &Options,
    journal: &mut Journal,
) -> Network {
    let total = options.steps.unwrap_or(knob("steps", 2000.0) as usize);
    let mut search = Search::new(objective, direction, options.seed, journal);
    let steps = total.min(knob("start", 320.0) as usize);
    search.round(steps, false, |optimiser, network, _| {
        grown(optimiser, objective, network, options.layers, steps)
    });
    let polish = (total - steps) / 16;
    search.refine(options.layers, total - polish);
    search.polish(polish);
    search.best.0
}
