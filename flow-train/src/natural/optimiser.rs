//! Natural-gradient descent, with a guard that undoes a bad step.

use fearless_simd::Level;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

use super::Rng;
use super::base::COMPONENT_WIDTH;
use super::cholesky::Cholesky;
use super::layer::TrainableLayer;
use super::network::{Active, Network};
use super::objective::{Loss, Objective};
use super::scores::Batch;

/// The most parameters of layers and components that move at once. A step's cost grows as the cube
/// of their number.
const WINDOW: usize = 200;
/// The steps for which a large network keeps one choice of moving parts.
const WINDOW_STEPS: usize = 8;
/// At a rate of 1, the most that stepᵀ·metric·step may be: a move of about 0.01 nats.
const TRUST: f64 = 0.022;
/// The metric is blind where the batch has no points, so no parameter moves more than this at once.
const MAX_CHANGE: f64 = 1.3;
/// Nor does one move more than this to make up for a layer that fades.
const MAX_COMPENSATION: f64 = 0.5;
/// A step is undone if it triples the batch loss and adds this many nats.
const MAX_LOSS_JUMP: f64 = 1.0;
/// An undone step halves the next ones. Each sound step lengthens them by this factor again.
const RECOVERY: f64 = 1.1;

/// A run of steps. The pairs hold at its first step and at its last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub steps: usize,
    pub batch: usize,
    pub rates: [f64; 2],
    pub heats: [f64; 2],
}

/// What a line of descent keeps from one round to the next: its random numbers and its memory.
pub(super) struct Workspace {
    rng: Rng,
    batch: Batch,
}

impl Workspace {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::seed_from_u64(seed), batch: Batch::default() }
    }

    pub fn optimiser<'a>(&'a mut self, objective: &'a dyn Objective) -> Optimiser<'a> {
        Optimiser {
            objective,
            rng: &mut self.rng,
            batch: &mut self.batch,
            losses: Vec::new(),
            max_steps: usize::MAX,
            is_cancelled: Box::new(|| false),
        }
    }
}

pub(super) struct Optimiser<'a> {
    pub objective: &'a dyn Objective,
    pub rng: &'a mut Rng,
    pub batch: &'a mut Batch,
    /// The batch loss at each step so far.
    pub losses: Vec<f64>,
    /// After this many, a descent takes no steps.
    pub max_steps: usize,
    pub is_cancelled: Box<dyn FnMut() -> bool + 'a>,
}

impl Optimiser<'_> {
    /// The loss on `points` that are the same for every network.
    pub fn evaluate(&mut self, network: &Network, points: usize) -> Loss {
        self.evaluate_at(0.0, network, points)
    }

    pub fn evaluate_at(&mut self, heat: f32, network: &Network, points: usize) -> Loss {
        let (compiled, cursor) = (network.compile(), std::mem::take(&mut self.batch.cursor));
        self.batch.resize(points);
        self.objective.draw(&compiled, &mut Rng::seed_from_u64(0), self.batch);
        self.batch.cursor = cursor;
        self.batch.run(Level::new(), &compiled, &Active::default());
        self.objective.weigh(&compiled, self.batch, heat)
    }

    /// Runs a fresh batch. Returns the loss, and its gradient for the `active` parts.
    pub fn probe(&mut self, network: &Network, active: &Active, heat: f64) -> (f64, Vec<f64>) {
        let compiled = network.compile();
        self.objective.draw(&compiled, self.rng, self.batch);
        self.batch.run(Level::new(), &compiled, active);
        let loss = self.objective.weigh(&compiled, self.batch, heat as f32).total;
        let mut gradient = self.batch.fold_weights();
        let penalty_derivatives =
            network.penalty_derivatives(active, self.objective.tuning().prior);
        gradient
            .iter_mut()
            .zip(penalty_derivatives)
            .for_each(|(gradient, penalty)| *gradient += penalty.slope);
        (loss, gradient)
    }

    /// The factorised metric of the last probe, whose loss was `loss`.
    pub fn factor(&self, network: &Network, active: &Active, loss: f64) -> Option<Cholesky> {
        let mut metric = self.batch.metric(0..self.batch.scores.len() / self.batch.stride());
        for (k, penalty) in
            network.penalty_derivatives(active, self.objective.tuning().prior).enumerate()
        {
            *metric.at(k, k) += penalty.curvature as f32;
        }
        metric.factorise(self.objective.damping(loss) as f32)
    }

    /// The parts to move: all of a small network, or a random choice from a large one. The layers in
    /// `first` are always among them, and come first.
    pub fn window(&mut self, network: &Network, first: &[usize]) -> Active {
        let Active { layers, components, terms, mut maps } = network.everything();
        // The maps settle sooner than layers do, so beside layers they move only half of the time.
        if !maps.is_empty() && !layers.is_empty() && self.rng.random() {
            maps.clear();
        }
        let parameters = TrainableLayer::width(network.inputs()) * layers.len()
            + (COMPONENT_WIDTH + network.weight_inputs()) * components.len();
        let mut choose = |count: usize| {
            index::sample(self.rng, count, count.min((count * WINDOW).div_ceil(parameters.max(1))))
        };
        let others = choose(layers.len()).into_iter().filter(|layer| !first.contains(layer));
        Active {
            layers: first.iter().copied().chain(others).collect(),
            components: choose(components.len()).into_vec(),
            terms,
            maps,
        }
    }

    /// Takes the stage's steps. Over them a `fading` layer comes to do nothing.
    pub fn descend(&mut self, network: &mut Network, stage: Stage, fading: Option<usize>) {
        self.batch.resize(stage.batch);
        let (mut active, mut backoff) = (Active::default(), 1.0);
        let (mut last_good, mut last_loss) = (network.clone(), f64::INFINITY);
        for step in 0..stage.steps.min(self.max_steps - self.losses.len()) {
            if (self.is_cancelled)() {
                return;
            }
            let [rate, heat] = [stage.rates, stage.heats]
                .map(|[from, to]| from + (to - from) * step as f64 / stage.steps as f64);
            if step % WINDOW_STEPS == 0 {
                active = self.window(network, fading.as_slice());
            }
            let (loss, gradient) = self.probe(network, &active, heat);
            self.losses.push(loss);
            let is_sound = loss < last_loss + MAX_LOSS_JUMP + 2.0 * last_loss.abs()
                && gradient.iter().all(|g| g.is_finite());
            let Some(factor) = is_sound.then(|| self.factor(network, &active, loss)).flatten()
            else {
                network.clone_from(&last_good);
                // The last loss may itself have been a lucky batch's.
                (last_loss, backoff) = (last_loss + MAX_LOSS_JUMP / 2.0, backoff / 2.0);
                continue;
            };
            last_good.clone_from(network);
            (last_loss, backoff) = (loss, f64::min(RECOVERY * backoff, 1.0));

            let mut change = factor.solve(&gradient);
            let reach = (TRUST / self.batch.squared_length(&change))
                .sqrt()
                .min(MAX_CHANGE / largest(&change));
            change.iter_mut().for_each(|value| *value *= -rate * backoff * reach.min(1.0));
            if let Some(layer) = fading {
                fade(&mut change, &factor, network, layer, stage.steps - step);
            }
            network.shift(&active, &change);
        }
    }
}

/// Corrects a step so that `layer`, the first that is active, loses an even share of its effect over
/// the `steps` that are left, and the other parameters make up for it.
fn fade(change: &mut [f64], factor: &Cholesky, network: &Network, layer: usize, steps: usize) {
    let effect = TrainableLayer::effect(network.inputs());
    let values = network.layers[layer].effect_values(network.inputs());
    let wanted: Vec<f64> = values.iter().map(|value| -value / steps as f64).collect();
    let push: Vec<f64> = wanted.iter().zip(&change[effect.clone()]).map(|(a, b)| a - b).collect();
    let mut force = vec![0.0; change.len()];
    force[effect.clone()].copy_from_slice(&factor.force(effect.start, &push));
    let compensation = factor.solve(&force);
    let shrink = (MAX_COMPENSATION / largest(&compensation)).min(1.0);
    change.iter_mut().zip(compensation).for_each(|(value, part)| *value += shrink * part);
    change[effect].copy_from_slice(&wanted);
}

/// The largest magnitude among `values`.
fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |top, value| value.abs().max(top))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::geometry::ConditionalAffine;
    use crate::natural::network::CompiledNetwork;
    use crate::natural::objective::Tuning;
    use crate::natural::strata::Strata;
    use crate::natural::{Draw, Likelihood};

    /// A likelihood that reports `shock` as the loss at its second step.
    struct Shocked {
        inner: Likelihood,
        calls: AtomicUsize,
        shock: f64,
    }

    impl Objective for Shocked {
        fn tuning(&self) -> Tuning {
            self.inner.tuning()
        }

        fn draw(&self, network: &CompiledNetwork, rng: &mut Rng, batch: &mut Batch) {
            self.inner.draw(network, rng, batch);
        }

        fn draws(&self) -> &Strata {
            self.inner.draws()
        }

        fn initial_affine(&self) -> &ConditionalAffine {
            self.inner.initial_affine()
        }

        fn weigh(&self, network: &CompiledNetwork, batch: &mut Batch, heat: f32) -> Loss {
            let loss = self.inner.weigh(network, batch, heat);
            let is_second = self.calls.fetch_add(1, Ordering::Relaxed) == 1;
            if is_second { Loss { total: self.shock, ..loss } } else { loss }
        }

        fn damping(&self, loss: f64) -> f64 {
            self.inner.damping(loss)
        }
    }

    #[test]
    fn a_bad_step_is_undone() {
        for (shock, is_undone) in [(0.0, false), (100.0, true), (f64::NAN, true)] {
            let draw = |t: f64| Draw { point: [1.0 + t.sin(), (2.0 * t).cos()], ..Draw::default() };
            let draws: Vec<_> = (0..64).map(f64::from).map(draw).collect();
            let inner = Likelihood::new(&draws, ConditionalAffine::identity(&[]), 64);
            let objective = Shocked { inner, calls: 0.into(), shock };
            let mut network = Network::gaussian(&objective);
            let stage = Stage { steps: 2, batch: 64, rates: [0.5; 2], heats: [0.0; 2] };
            Workspace::new(0).optimiser(&objective).descend(&mut network, stage, None);
            assert_eq!(
                network.affine == ConditionalAffine::identity(&[]),
                is_undone,
                "after a loss of {shock}"
            );
        }
    }
}
