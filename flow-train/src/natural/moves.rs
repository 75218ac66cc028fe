//! The changes that the search tries: growing a network from nothing, and trading its layers.

use rand::RngExt;

use super::Network;
use super::optimiser::{Optimiser, Stage};

/// The steps of a trade. A third each go to the new layers, to fading out old ones, and to settling.
pub(super) const TRADE_STEPS: usize = 54;
/// The heat during a trade, which lets mass move between modes.
const TRADE_HEAT: f64 = 0.07;

impl Optimiser<'_> {
    /// Grows `network` anew to its present depth while hot, a few layers at a time, then cools it.
    pub fn start(&mut self, network: &mut Network, steps: usize, batch: usize) {
        // Full heat finds thin shapes best, and a little less keeps mass from being flung far.
        let heat = 1.0 - 0.25 * self.rng.random::<f64>().powi(2);
        let (layers, hot_steps) = (network.bends.len(), steps * 3 / 4);
        let spurts = (hot_steps / 12).clamp(1, layers.div_ceil(2));
        let hot = Stage { steps: hot_steps / spurts, batch, rates: [0.8; 2], heats: [heat; 2] };
        *network = Network::idle(network.direction, 0);
        for spurt in 1..=spurts {
            self.grow(network, layers * spurt / spurts - network.bends.len(), heat);
            self.descend(network, hot, None);
        }
        let steps = steps - spurts * hot.steps;
        self.descend(network, Stage { steps, batch, rates: [0.8, 0.08], heats: [heat, 0.0] }, None);
    }

    /// Adds one to three layers, and then removes as many.
    pub fn trade(&mut self, network: &mut Network, batch: usize) {
        let (count, steps) = (self.rng.random_range(1..=3), TRADE_STEPS / 3);
        let warm = Stage { steps, batch, rates: [0.7; 2], heats: [TRADE_HEAT; 2] };
        self.grow(network, count, TRADE_HEAT);
        self.descend(network, warm, None);
        for _ in 0..count {
            self.prune(network, Stage { steps: steps / count, rates: [0.5; 2], ..warm });
        }
        self.descend(network, Stage { rates: [0.4, 0.06], heats: [TRADE_HEAT, 0.0], ..warm }, None);
    }
}
