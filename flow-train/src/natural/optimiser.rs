//! Natural-gradient descent, with a guard that undoes a bad step.

use fearless_simd::Level;
use nalgebra::{DMatrix, DVector};
use rand::SeedableRng;
use rand::seq::index;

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
    /// The share of the steps over which the heat falls from 1 to 0.
    pub annealing: f64,
}

/// One line of descent: its random numbers and its working memory.
pub(super) struct Optimiser {
    pub rng: Rng,
    pub batch: Batch,
}

/// A quadratic model of the loss.
pub(super) struct Quadratic {
    pub loss: f64,
    pub gradient: DVector<f64>,
    pub metric: DMatrix<f64>,
}

impl Optimiser {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::seed_from_u64(seed), batch: Batch::default() }
    }

    /// Draws and runs a batch. Returns the loss and its gradient, without the prior.
    pub fn probe(
        &mut self,
        objective: &dyn Objective,
        network: &Network,
        active: &[usize],
        heat: f64,
    ) -> (f64, DVector<f64>) {
        let compiled = network.compile();
        objective.draw(&compiled, &mut self.rng, &mut self.batch);
        self.batch.run(Level::new(), &compiled, active);
        (objective.weigh(&mut self.batch, heat), self.batch.fold_weights())
    }

    /// The loss near `network`, as a function of its `active` layers and its affine map.
    pub fn survey(
        &mut self,
        objective: &dyn Objective,
        network: &Network,
        active: &[usize],
        heat: f64,
    ) -> Quadratic {
        let (loss, mut gradient) = self.probe(objective, network, active, heat);
        let mut metric = self.batch.metric(0..gradient.len());
        let parameters = network.parameters(active);
        for k in (0..5 * active.len()).filter(|k| k % 5 >= SHARPNESS) {
            gradient[k] += objective.prior() * parameters[k];
            metric[(k, k)] += objective.prior();
        }
        Quadratic { loss, gradient, metric }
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
        let mut active = Vec::new();
        let mut velocity = DVector::zeros(0);
        let mut average = DMatrix::zeros(0, 0);
        let mut last_good = (network.clone(), f64::INFINITY);
        let mut caution = 1.0;
        for step in 0..stage.steps {
            let done = step as f64 / stage.steps as f64;
            let heat = if done < stage.annealing { 1.0 - done / stage.annealing } else { 0.0 };
            let fresh = step == 0 || (step % 10 == 0 && network.bends.len() > WINDOW);
            if fresh {
                active = self.window(network);
                velocity = DVector::zeros(5 * active.len() + 5);
            }
            let Quadratic { loss, gradient, metric } =
                self.survey(objective, network, &active, heat);
            tell(step, loss);
            let memory = knob("ema", 0.0);
            average = if fresh || memory == 0.0 {
                metric
            } else {
                average * memory + metric * (1.0 - memory)
            };
            let is_sound =
                loss < last_good.1 + 1.0 + heat * 10.0 && gradient.iter().all(|g| g.is_finite());
            let Some(direction) = damped(average.clone(), knob("damp", 1e-3))
                .filter(|_| is_sound)
                .map(|m| m.solve(&gradient))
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
            velocity = velocity * knob("mom", 0.0) - direction * rate;
            let reach = (knob("trust", 0.01) / velocity.dot(&(&average * &velocity)))
                .sqrt()
                .min(knob("maxstep", 0.5) / velocity.amax());
            velocity *= reach.min(1.0) * caution;
            network.shift(&active, velocity.as_slice());
        }
    }
}

/// The factors of the metric, with `damping` added along its diagonal.
pub(super) fn damped(
    mut metric: DMatrix<f64>,
    damping: f64,
) -> Option<nalgebra::Cholesky<f64, nalgebra::Dyn>> {
    let relative = 1.0 + knob("rel", 1e-4);
    for k in 0..metric.nrows() {
        metric[(k, k)] = metric[(k, k)] * relative + damping;
    }
    metric.cholesky()
}
