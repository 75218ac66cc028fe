//! Natural-gradient descent, with a guard that undoes a bad step.

use fearless_simd::Level;
use rand::SeedableRng;
use rand::seq::index;

use super::metric::Factor;
use super::network::SHARPNESS;
use super::{Batch, Network, Objective, Rng, knob};

/// The most layers that move at once. A step's cost grows as the cube of their number.
const WINDOW: usize = 32;

/// A run of steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub steps: usize,
    pub batch: usize,
    /// The learning rate at the first step and at the last.
    pub rates: [f64; 2],
    /// The heat at the first step and at the last.
    pub heats: [f64; 2],
}

/// One line of descent: its random numbers and its working memory.
pub(super) struct Optimiser {
    pub rng: Rng,
    pub batch: Batch,
    trial: Batch,
}

impl Optimiser {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::seed_from_u64(seed), batch: Batch::default(), trial: Batch::default() }
    }

    /// The loss on a batch that is the same for every network, with the prior.
    pub fn judge(&mut self, objective: &dyn Objective, network: &Network) -> f64 {
        let (compiled, batch) = (network.compile(), &mut self.trial);
        batch.resize(objective.judged_points());
        batch.cursor = 0;
        objective.draw(&compiled, &mut Rng::seed_from_u64(0), batch);
        batch.run(Level::new(), &compiled, &[]);
        let penalty: f64 =
            network.bends.iter().flat_map(|bend| &bend[SHARPNESS..]).map(|p| p * p).sum();
        objective.weigh(batch, 0.0) + objective.prior() / 2.0 * penalty
    }

    /// Runs a fresh batch. Returns the loss, and its gradient for the `active` layers and the
    /// affine map.
    pub fn probe(
        &mut self,
        objective: &dyn Objective,
        network: &Network,
        active: &[usize],
        heat: f64,
    ) -> (f64, Vec<f64>) {
        let compiled = network.compile();
        objective.draw(&compiled, &mut self.rng, &mut self.batch);
        self.batch.run(Level::new(), &compiled, active);
        let (loss, mut gradient) =
            (objective.weigh(&mut self.batch, heat), self.batch.fold_weights());
        for (gradient, (force, _)) in
            gradient.iter_mut().zip(network.springs(active, objective.prior()))
        {
            *gradient += force;
        }
        (loss, gradient)
    }

    /// The factorised metric of the last probe.
    pub fn factor(
        &self,
        objective: &dyn Objective,
        network: &Network,
        active: &[usize],
        loss: f64,
    ) -> Option<Factor> {
        let mut metric = self.batch.metric(0..5 * active.len() + 5);
        for (k, (_, stiffness)) in network.springs(active, objective.prior()).enumerate() {
            *metric.at(k, k) += stiffness as f32;
        }
        metric.factorise(
            (knob("damp", 1e-3)
                + knob("ldamp", 0.05)
                    * if network.direction == flow_nostd::Direction::DataToBase {
                        0.0
                    } else {
                        loss.clamp(0.0, 1.0)
                    }) as f32,
        )
    }

    /// The layers to move: all of a shallow network, and a random choice from a deep one.
    pub fn window(&mut self, network: &Network) -> Vec<usize> {
        let depth = network.bends.len();
        let mut active = index::sample(&mut self.rng, depth, depth.min(WINDOW)).into_vec();
        active.sort_unstable();
        active
    }

    pub fn descend(
        &mut self,
        objective: &dyn Objective,
        network: &mut Network,
        stage: Stage,
        mut tell: impl FnMut(usize, f64),
    ) {
        self.batch.resize(stage.batch);
        let (mut active, mut velocity, mut factor) = (Vec::new(), Vec::new(), None);
        let mut last_good = (network.clone(), f64::INFINITY);
        let mut caution = 1.0;
        let refresh = knob("refresh", 1.0) as usize;
        for step in 0..stage.steps {
            let done = step as f64 / stage.steps as f64;
            let heat = stage.heats[0] + (stage.heats[1] - stage.heats[0]) * done;
            if step == 0 || (step % 12 == 0 && network.bends.len() > WINDOW) {
                active = self.window(network);
                velocity = vec![0.0; 5 * active.len() + 5];
            }
            let (loss, gradient) = self.probe(objective, network, &active, heat);
            tell(step, loss);
            if step % refresh == 0 || factor.is_none() {
                factor = self.factor(objective, network, &active, loss);
            }
            let is_sound =
                loss < last_good.1 + 1.0 + heat * 100.0 && gradient.iter().all(|g| g.is_finite());
            let Some(direction) =
                factor.as_ref().filter(|_| is_sound).map(|factor| factor.solve(&gradient))
            else {
                network.clone_from(&last_good.0);
                last_good.1 += 0.5;
                velocity.fill(0.0);
                caution *= 0.5;
                continue;
            };
            last_good = (network.clone(), loss);
            caution = f64::min(caution * 1.1, 1.0);
            let rate = stage.rates[0] + (stage.rates[1] - stage.rates[0]) * done;
            let momentum = knob("mom", 0.0);
            velocity.iter_mut().zip(direction).for_each(|(v, d)| *v = momentum * *v - rate * d);
            let largest = velocity.iter().fold(0.0, |top, v| v.abs().max(top));
            let reach = (knob("trust", 0.02) * rate * rate / self.batch.squared_length(&velocity))
                .sqrt()
                .min(knob("maxstep", 1.0) * rate / largest);
            if knob("log", 0.0) > 1.0 {
                eprintln!(
                    "  {step} loss {loss:.4} len {:.4} big {largest:.3} caution {caution:.2}",
                    self.batch.squared_length(&velocity)
                );
            }
            velocity.iter_mut().for_each(|v| *v *= reach.min(1.0) * caution);
            network.shift(&active, &velocity);
        }
    }
}
