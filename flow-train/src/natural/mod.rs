//! The default trainer: natural gradient, inside a search over where the layers go.

mod batch;
mod divergence;
mod gram;
mod likelihood;
mod metric;
mod network;
mod optimiser;
mod search;
mod surgery;

pub(crate) use divergence::Divergence;
pub(crate) use likelihood::Likelihood;
pub(crate) use network::Network;
pub(crate) use search::{fit_divergence, fit_likelihood};

use batch::Batch;
use network::Compiled;

type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// A loss whose gradient is a weighted sum of the scores ∂ log q/∂θ at some points.
trait Objective: Sync {
    /// Chooses the batch's inputs.
    fn draw(&self, network: &Compiled, rng: &mut Rng, batch: &mut Batch);

    /// Sets each point's pull and weight, once the batch has run. Returns a steady estimate of the
    /// loss. `heat` goes from 0, for the target itself, to 1, for a stand-in with a single mode.
    fn weigh(&self, batch: &mut Batch, heat: f64) -> f64;

    /// The size of the batch that networks are compared on.
    fn judged_points(&self) -> usize;

    /// The precision of the normal prior on each layer's sharpness, stretch and slide.
    fn prior(&self) -> f64;
}

pub(crate) fn knob(name: &'static str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::var("K")
            .unwrap_or_default()
            .split_whitespace()
            .map(|kv| {
                let (k, v) = kv.split_once('=').unwrap();
                (k.to_string(), v.parse().unwrap())
            })
            .collect()
    });
    KNOBS.iter().rev().find(|(k, _)| k == name).map_or(default, |kv| kv.1)
}
