//! Natural-gradient descent, with a guard that undoes a bad step.

use fearless_simd::Level;
use rand::SeedableRng;
use rand::seq::index;

use super::cholesky::Cholesky;
use super::{Batch, Network, Objective, Rng, grow_prune};

/// The most layers that move at once. A step's cost grows as the cube of their number.
pub(super) const WINDOW: usize = 32;
/// The steps for which a deep network keeps one choice of moving layers.
const WINDOW_STEPS: usize = 8;
/// At a rate of 1, the most that stepᵀ·metric·step may be.
const TRUST: f64 = 0.022;
/// A step is undone if it triples the batch loss and adds this many nats.
const SETBACK: f64 = 1.0;

/// A run of steps. The pairs hold at its first step and at its last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub steps: usize,
    pub batch: usize,
    pub rates: [f64; 2],
    pub heats: [f64; 2],
}

/// One line of descent: its random numbers and its working memory.
pub(super) struct Optimiser<'a> {
    pub objective: &'a dyn Objective,
    pub rng: Rng,
    pub batch: Batch,
    /// The batch loss at each step since this was last emptied.
    pub losses: Vec<f64>,
}

impl<'a> Optimiser<'a> {
    pub fn new(objective: &'a dyn Objective, seed: u64) -> Self {
        Self {
            objective,
            rng: Rng::seed_from_u64(seed),
            batch: Batch::default(),
            losses: Vec::new(),
        }
    }

    /// The loss on `points` that are the same for every network.
    pub fn judge(&mut self, network: &Network, points: usize) -> f64 {
        let (compiled, cursor) = (network.compile(), std::mem::take(&mut self.batch.cursor));
        self.batch.resize(points);
        self.objective.draw(&compiled, &mut Rng::seed_from_u64(0), &mut self.batch);
        self.batch.cursor = cursor;
        self.batch.run(Level::new(), &compiled, &[]);
        self.objective.weigh(&mut self.batch, 0.0)
    }

    /// Runs a fresh batch. Returns the loss, and its gradient for the `active` layers and the
    /// affine map.
    pub fn probe(&mut self, network: &Network, active: &[usize], heat: f64) -> (f64, Vec<f64>) {
        let compiled = network.compile();
        self.objective.draw(&compiled, &mut self.rng, &mut self.batch);
        self.batch.run(Level::new(), &compiled, active);
        let loss = self.objective.weigh(&mut self.batch, heat as f32);
        let mut gradient = self.batch.fold_weights();
        for (gradient, spring) in
            gradient.iter_mut().zip(network.springs(active, self.objective.needs().prior))
        {
            *gradient += spring.slope;
        }
        (loss, gradient)
    }

    /// The factorised metric of the last probe, whose loss was `loss`.
    pub fn factor(&self, network: &Network, active: &[usize], loss: f64) -> Option<Cholesky> {
        let mut metric = self.batch.metric(0..5 * active.len() + 5);
        for (k, spring) in network.springs(active, self.objective.needs().prior).enumerate() {
            *metric.at(k, k) += spring.curvature as f32;
        }
        metric.factorise(self.objective.damping(loss) as f32)
    }

    /// The layers to move: all of a shallow network, or a random choice from a deep one. Those in
    /// `first` are always among them, and come first.
    pub fn window(&mut self, network: &Network, first: &[usize]) -> Vec<usize> {
        let depth = network.bends.len();
        let others = index::sample(&mut self.rng, depth, depth.min(WINDOW)).into_iter();
        first.iter().copied().chain(others.filter(|layer| !first.contains(layer))).collect()
    }

    /// Takes the stage's steps. Over them a `fading` layer comes to do nothing.
    pub fn descend(&mut self, network: &mut Network, stage: Stage, fading: Option<usize>) {
        self.batch.resize(stage.batch);
        let (mut active, mut caution) = (Vec::new(), 1.0);
        let (mut last_good, mut last_loss) = (network.clone(), f64::INFINITY);
        for step in 0..stage.steps {
            let [rate, heat] = [stage.rates, stage.heats]
                .map(|[from, to]| from + (to - from) * step as f64 / stage.steps as f64);
            if step % WINDOW_STEPS == 0 {
                active = self.window(network, fading.as_slice());
            }
            let (loss, gradient) = self.probe(network, &active, heat);
            self.losses.push(loss);
            let is_sound = loss < last_loss + SETBACK + 2.0 * last_loss.abs()
                && gradient.iter().all(|g| g.is_finite());
            let Some(factor) = is_sound.then(|| self.factor(network, &active, loss)).flatten()
            else {
                network.clone_from(&last_good);
                // The last loss may itself have been a lucky batch's.
                (last_loss, caution) = (last_loss + SETBACK / 2.0, caution / 2.0);
                continue;
            };
            last_good.clone_from(network);
            (last_loss, caution) = (loss, f64::min(1.1 * caution, 1.0));

            let mut change = factor.solve(&gradient);
            // The metric is blind where the batch has no points, so each parameter has a limit too.
            let reach =
                (TRUST / self.batch.squared_length(&change)).sqrt().min(1.3 / largest(&change));
            change.iter_mut().for_each(|value| *value *= -rate * caution * reach.min(1.0));
            if let Some(layer) = fading {
                grow_prune::fade(&mut change, &factor, &network.bends[layer], stage.steps - step);
            }
            network.shift(&active, &change);
        }
    }
}

/// The largest magnitude among `values`.
pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |top, value| value.abs().max(top))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use flow_nostd::Direction;

    use super::*;
    use crate::natural::{Compiled, Likelihood, Needs};

    /// A likelihood that reports `shock` as the loss at its second step.
    struct Shocked {
        inner: Likelihood,
        calls: AtomicUsize,
        shock: f64,
    }

    impl Objective for Shocked {
        fn needs(&self) -> Needs {
            self.inner.needs()
        }

        fn draw(&self, network: &Compiled, rng: &mut Rng, batch: &mut Batch) {
            self.inner.draw(network, rng, batch);
        }

        fn weigh(&self, batch: &mut Batch, heat: f32) -> f64 {
            let loss = self.inner.weigh(batch, heat);
            if self.calls.fetch_add(1, Ordering::Relaxed) == 1 { self.shock } else { loss }
        }

        fn damping(&self, loss: f64) -> f64 {
            self.inner.damping(loss)
        }
    }

    #[test]
    fn a_bad_step_is_undone() {
        for (shock, is_undone) in [(0.0, false), (100.0, true), (f64::NAN, true)] {
            let points = (0..64).map(f64::from).map(|t| [1.0 + t.sin(), (2.0 * t).cos()]).collect();
            let objective = Shocked { inner: Likelihood::new(points, 64), calls: 0.into(), shock };
            let mut network = Network::idle(Direction::DataToBase, 1);
            let stage = Stage { steps: 2, batch: 64, rates: [0.5; 2], heats: [0.0; 2] };
            Optimiser::new(&objective, 0).descend(&mut network, stage, None);
            assert_eq!(network.affine == [0.0; 5], is_undone, "after a loss of {shock}");
        }
    }
}
