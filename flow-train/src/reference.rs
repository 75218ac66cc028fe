//! The reference recipe: Adam on the reverse KL divergence, exactly as the textbooks have it.

use fearless_simd::Simd;
use flow_nostd::{Direction, Layer, Real, Vector2, base_log_prob};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::blueprint::Blueprint;
use crate::constraint::softplus_layer;
use crate::energy::Landscape;
use crate::formula::Machine;
use crate::frame::Frame;
use crate::journal::Journal;
use crate::link::{Jacobian, Partials, Trace, chain, differentiate};
use crate::number::{Block, Dual, Lanes, Noise, WIDTH, on_lanes};
use crate::{Bounds, Energy, Options, TrainError};

const STEPS: usize = 3000;
const BATCH: usize = 512;
const RATE: f64 = 0.005;
const GUARD: f32 = 1e-6;
/// The loss is worked out at every step that is a multiple of this.
const LOSS_INTERVAL: usize = 10;

pub(crate) fn train(
    landscape: Landscape,
    options: &Options,
    journal: &mut Journal,
) -> Result<Blueprint, TrainError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let mut parameters: Vec<[f64; 5]> = (0..options.layers)
        .map(|_| [(); 5].map(|()| rng.sample(rand_distr::StandardNormal)))
        .collect();
    let mut adam = Adam::new(5 * options.layers);
    journal.planned = options.steps.unwrap_or(STEPS);
    on_lanes!(zero => {
        let mut sweep = Sweep::new(zero, landscape, Noise::new(rng.random()));
        for step in 1..=journal.planned {
            let wants_loss = step % LOSS_INTERVAL == 0 || step == 1 || step == journal.planned;
            let (gradient, loss) = sweep.gradient(&parameters, wants_loss);
            if !gradient.iter().all(|g| g.is_finite()) {
                return Err(TrainError::Diverged);
            }
            adam.step(parameters.as_flattened_mut(), &gradient);
            if wants_loss {
                journal.record(step, loss);
            }
        }
        Ok(())
    })?;
    let layers = parameters.into_iter().map(softplus_layer).collect();
    Ok(Blueprint { direction: Direction::BaseToData, layers, frame: Frame::IDENTITY })
}

/// The way through a batch and back, with its working memory.
struct Sweep<'a, S: Simd> {
    zero: Lanes<S>,
    landscape: Landscape<'a>,
    machine: Option<Machine<'a, Dual<Lanes<S>, 2>, 1>>,
    noise: Noise,
    traces: Vec<Trace<Lanes<S>>>,
    /// Each layer's partials of −(log q + U), summed over the batch so far.
    sums: Vec<Partials<Lanes<S>>>,
}

impl<'a, S: Simd> Sweep<'a, S> {
    fn new(zero: Lanes<S>, landscape: Landscape<'a>, noise: Noise) -> Self {
        let machine = landscape.energy.formula().map(|f| Machine::new(&f.0, Dual::fixed(zero)));
        Self { zero, landscape, machine, noise, traces: Vec::new(), sums: Vec::new() }
    }

    /// The gradient of the mean of log q + U over a fresh batch, and that mean if it is wanted.
    #[inline(always)]
    fn gradient(&mut self, parameters: &[[f64; 5]], wants_loss: bool) -> (Vec<f64>, f64) {
        let (layers, jacobians) = compile(parameters);
        self.sums.resize(layers.len(), [self.zero; 6]);
        let mut loss = 0.0;
        for _ in 0..BATCH / WIDTH {
            loss += self.add_block(&layers, wants_loss);
        }
        let mut gradient = Vec::with_capacity(5 * layers.len());
        for (sums, jacobian) in self.sums.iter_mut().zip(&jacobians) {
            let mut means = [0.0; 6];
            for (mean, sum) in means.iter_mut().zip(sums) {
                *mean = -f64::from(std::mem::replace(sum, self.zero).sum()) / BATCH as f64;
            }
            gradient.extend(chain(means, jacobian));
        }
        (gradient, f64::from(loss) / BATCH as f64)
    }

    /// Adds a block of fresh samples to the sums. Returns their total loss, if it is wanted.
    #[inline(always)]
    fn add_block(&mut self, layers: &[Layer], wants_loss: bool) -> f32 {
        let zero = self.zero;
        let base = self.noise.normal(zero);
        let mut z = base;
        self.traces.clear();
        for layer in layers {
            self.traces.push(Trace::new(&layer.lift(zero), &mut z));
        }
        let point = [Dual::variable(z.x, 0), Dual::variable(z.y, 1)];
        let mut energy = match &mut self.machine {
            Some(machine) => machine.run(&[point])[0],
            None => by_differences(self.landscape.energy, z),
        };
        if let Some(bounds) = self.landscape.bounds {
            energy = energy + wall(bounds, point);
        }
        let mut slope = Vector2::new(-energy.derivative(0), -energy.derivative(1));
        for ((layer, trace), sums) in layers.iter().zip(&self.traces).zip(&mut self.sums).rev() {
            let partials = trace.link(layer.lift(zero), Some(GUARD)).backward(&mut slope);
            for k in 0..6 {
                sums[k] = sums[k] + partials[k];
            }
        }
        if !wants_loss {
            return 0.0;
        }
        let mut loss = base_log_prob(base) + energy.value;
        for (layer, trace) in layers.iter().zip(&self.traces) {
            loss = loss - trace.link(layer.lift(zero), Some(GUARD)).det.ln();
        }
        loss.sum()
    }
}

fn compile(parameters: &[[f64; 5]]) -> (Vec<Layer>, Vec<Jacobian>) {
    parameters.iter().map(|&raw| differentiate(raw, softplus_layer)).unzip()
}

/// A gradient cannot see a step to infinity, so a steep parabola stands in for the bounds.
#[inline(always)]
fn wall<T: Real>(bounds: Bounds, point: [T; 2]) -> T {
    let zero = point[0].constant(0.0);
    let mut height = zero;
    for (at, [from, to]) in point.into_iter().zip(bounds.0) {
        let beyond = (zero.constant(from as f32) - at).max(at - zero.constant(to as f32)).max(zero);
        let scaled = beyond * zero.constant((100.0 / (to - from)) as f32);
        height = scaled.mul_add(scaled, height);
    }
    height
}

/// A closure cannot run on dual numbers, so its gradient comes from central differences.
#[inline(always)]
fn by_differences<S: Simd>(energy: &dyn Energy, z: Vector2<Lanes<S>>) -> Dual<Lanes<S>, 2> {
    const H: f64 = 1e-5;
    let points =
        z.x.block().0.into_iter().zip(z.y.block().0).map(|(x, y)| (f64::from(x), f64::from(y)));
    let stencils: Vec<_> =
        points.flat_map(|(x, y)| [[x + H, y], [x - H, y], [x, y + H], [x, y - H]]).collect();
    let mut blocks = [Block::default(); 3];
    for (k, [right, left, up, down]) in energy.evaluate(&stencils).as_chunks().0.iter().enumerate()
    {
        blocks[0].0[k] = right.midpoint(*left) as f32;
        blocks[1].0[k] = ((right - left) / (2.0 * H)) as f32;
        blocks[2].0[k] = ((up - down) / (2.0 * H)) as f32;
    }
    Dual {
        value: z.x.load(&blocks[0]),
        tangents: [Some(z.x.load(&blocks[1])), Some(z.x.load(&blocks[2]))],
    }
}

/// Kingma and Ba's optimiser, with its usual constants.
struct Adam {
    /// Running means of each gradient and of its square.
    moments: Vec<[f64; 2]>,
    steps: i32,
}

impl Adam {
    const DECAYS: [f64; 2] = [0.9, 0.999];

    fn new(count: usize) -> Self {
        Self { moments: vec![[0.0; 2]; count], steps: 0 }
    }

    fn step(&mut self, parameters: &mut [f64], gradient: &[f64]) {
        self.steps += 1;
        let debias = Self::DECAYS.map(|decay| (1.0 - decay.powi(self.steps)).recip());
        for ((parameter, g), [mean, square]) in
            parameters.iter_mut().zip(gradient).zip(&mut self.moments)
        {
            *mean += (1.0 - Self::DECAYS[0]) * (g - *mean);
            *square += (1.0 - Self::DECAYS[1]) * (g * g - *square);
            *parameter -= RATE * *mean * debias[0] / ((*square * debias[1]).sqrt() + 1e-8);
        }
    }
}
