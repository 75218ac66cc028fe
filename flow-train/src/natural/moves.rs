//! The changes that the search tries.

use rand::RngExt;

use super::network::{Network, Size};
use super::objective::Objective;
use super::optimiser::{Optimiser, Stage, Workspace};
use crate::geometry::Frame;

/// The steps of a trade. A third each go to the new parts, to fading out old ones, and to settling.
pub(super) const TRADE_STEPS: usize = 54;
/// The heat during a trade, which lets mass move between modes.
const TRADE_HEAT: f64 = 0.07;
/// The steps that a new network takes between two rounds of growth, at least.
const GROWTH_STEPS: usize = 12;

/// A start's heat is up to this far below full, which finds thin shapes best but flings mass far.
const START_COOLING: f64 = 0.25;
/// The share of a start's steps that are hot. The rest cool it.
const HOT_SHARE: f64 = 0.75;

/// The steps that settle a network after its size has changed.
const SETTLING_STEPS: usize = 12;
/// The steps over which a layer fades, when several go in a row.
const FADING_STEPS: usize = 3;
/// Splitting finds fewer components than this well enough.
const MANY_COMPONENTS: usize = 6;

/// A refit moves the base by this many iterations of EM, and then the whole by this many steps.
const REFIT_ITERATIONS: usize = 6;
const REFIT_STEPS: usize = 40;

/// What a place can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Layer,
    Component,
}

impl Size {
    pub(super) fn count(self, part: Part) -> usize {
        if part == Part::Layer { self.layers } else { self.components }
    }

    pub(super) fn plus(self, part: Part, count: usize) -> Self {
        match part {
            Part::Layer => Self { layers: self.layers + count, ..self },
            Part::Component => Self { components: self.components + count, ..self },
        }
    }
}

impl Optimiser<'_> {
    /// Grows this many layers on `gaussian` while hot, a few at a time, then cools them.
    pub fn start(
        &mut self,
        gaussian: &Network,
        layers: usize,
        steps: usize,
        batch: usize,
    ) -> Network {
        let heat = 1.0 - START_COOLING * self.rng.random::<f64>().powi(2);
        let hot_steps = (HOT_SHARE * steps as f64) as usize;
        let rounds = (hot_steps / GROWTH_STEPS).clamp(1, layers.div_ceil(2));
        let hot = Stage { steps: hot_steps / rounds, batch, rates: [0.8; 2], heats: [heat; 2] };
        let mut network = gaussian.clone();
        for round in 1..=rounds {
            let count = layers * round / rounds - network.layers.len();
            self.grow(&mut network, count, heat);
            self.descend(&mut network, hot, None);
        }
        let steps = steps - rounds * hot.steps;
        self.descend(
            &mut network,
            Stage { steps, batch, rates: [0.8, 0.08], heats: [heat, 0.0] },
            None,
        );
        network
    }

    /// Adds `count` of a part, and lets the network make use of them.
    pub fn enlarge(&mut self, network: &mut Network, part: Part, count: usize, batch: usize) {
        self.add(network, part, count, 0.0);
        if part == Part::Component && network.base.len() >= MANY_COMPONENTS {
            self.reseed(network);
        }
        let steps = if part == Part::Layer { SETTLING_STEPS * (1 + count) } else { SETTLING_STEPS };
        self.descend(network, Stage { steps, batch, rates: [0.8, 0.1], heats: [0.0; 2] }, None);
    }

    /// Removes `count` of a part, and lets the rest make up for them.
    pub fn reduce(&mut self, network: &mut Network, part: Part, count: usize, batch: usize) {
        let stage = Stage { steps: FADING_STEPS, batch, rates: [0.6; 2], heats: [0.0; 2] };
        (0..count).for_each(|_| self.remove(network, part, stage));
        self.descend(network, Stage { steps: SETTLING_STEPS, rates: [0.7, 0.08], ..stage }, None);
    }

    /// Adds `count` of a part, and then removes those in `old`.
    pub fn trade(
        &mut self,
        network: &mut Network,
        (part, count): (Part, usize),
        old: &[Part],
        batch: usize,
    ) {
        let warm = Stage { steps: TRADE_STEPS / 3, batch, rates: [0.7; 2], heats: [TRADE_HEAT; 2] };
        self.add(network, part, count, TRADE_HEAT);
        self.descend(network, warm, None);
        for &part in old {
            self.remove(
                network,
                part,
                Stage { steps: warm.steps / old.len(), rates: [0.5; 2], ..warm },
            );
        }
        self.descend(network, Stage { rates: [0.4, 0.06], heats: [TRADE_HEAT, 0.0], ..warm }, None);
    }

    /// Takes large batches as the rate falls to zero.
    pub fn polish(&mut self, network: &mut Network, steps: usize, batch: usize) {
        self.descend(
            network,
            Stage { steps, batch: 2 * batch, rates: [0.3, 0.0], heats: [0.0; 2] },
            None,
        );
    }

    fn add(&mut self, network: &mut Network, part: Part, count: usize, heat: f64) {
        match part {
            Part::Layer if count > 0 => self.grow(network, count, heat),
            Part::Layer => {}
            Part::Component => {
                let wanted = network.base.len() + count;
                while network.base.len() < wanted {
                    self.split(network, wanted - network.base.len());
                }
            }
        }
    }

    fn remove(&mut self, network: &mut Network, part: Part, stage: Stage) {
        match part {
            Part::Layer => self.prune(network, stage),
            Part::Component => self.merge(network),
        }
    }
}

impl Network {
    /// A network of this one's size and layout, fitted to other draws in the same `units`. If a chip
    /// would refuse that, it is this one.
    pub fn refitted(&self, objective: &dyn Objective, units: &Frame, seed: u64) -> Self {
        let (mut network, mut workspace) = (self.clone(), Workspace::new(seed));
        let mut optimiser = workspace.optimiser(objective);
        optimiser.refit_base(&mut network, REFIT_ITERATIONS);
        let batch = 2 * objective.tuning().batch;
        let stage = Stage { steps: REFIT_STEPS, batch, rates: [0.7, 0.0], heats: [0.0; 2] };
        optimiser.descend(&mut network, stage, None);
        if network.inaccuracy(units).is_finite() { network } else { self.clone() }
    }
}
