//! The reference recipe: Adam on the reverse KL divergence, exactly as the textbooks have it.

use fearless_simd::{Level, Simd};
use flow_nostd::{Direction, Layer, Real, Vector2, base_log_prob};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::blueprint::Blueprint;
use crate::constraint::softplus_layer;
use crate::energy::Landscape;
use crate::formula::Machine;
use crate::frame::Frame;
use crate::link::{Link, chain, differentiate};
use crate::number::{Block, Dual, Lanes, Noise, WIDTH, on_lanes};
use crate::report::Journal;
use crate::{Energy, Options, TrainError};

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
    let mut noise = Noise::new(rng.random());
    let mut adam = Adam::new(5 * options.layers);
    journal.planned = options.steps.unwrap_or(STEPS);
    for step in 1..=journal.planned {
        let wants_loss = step % LOSS_INTERVAL == 0 || step == 1;
        let (gradient, loss) =
            gradient(Level::new(), landscape, &parameters, &mut noise, wants_loss);
        if !gradient.iter().all(|g| g.is_finite()) {
            return Err(TrainError::Diverged);
        }
        adam.step(parameters.as_flattened_mut(), &gradient);
        journal.step = step;
        if wants_loss {
            journal.record(loss);
        }
    }
    let layers = parameters.into_iter().map(softplus_layer).collect();
    Ok(Blueprint { direction: Direction::BaseToData, layers, frame: Frame::IDENTITY })
}

/// The gradient of the mean of log q + U over a fresh batch, and that mean if it is wanted.
fn gradient(
    level: Level,
    landscape: Landscape,
    parameters: &[[f64; 5]],
    noise: &mut Noise,
    wants_loss: bool,
) -> (Vec<f64>, f64) {
    let (layers, jacobians): (Vec<Layer>, Vec<_>) =
        parameters.iter().map(|&raw| differentiate(raw, softplus_layer)).unzip();
    let (totals, loss) =
        on_lanes!(level, zero => sweep(zero, landscape, &layers, noise, wants_loss));
    let sums =
        totals.into_iter().zip(&jacobians).flat_map(|(total, jacobian)| chain(total, jacobian));
    (sums.map(|sum| -f64::from(sum) / BATCH as f64).collect(), f64::from(loss) / BATCH as f64)
}

/// Over a batch: the sum of each layer's partials of −(log q + U), and the sum of log q + U.
#[inline(always)]
fn sweep<S: Simd>(
    zero: Lanes<S>,
    landscape: Landscape,
    layers: &[Layer],
    noise: &mut Noise,
    wants_loss: bool,
) -> (Vec<[f32; 6]>, f32) {
    let mut machine =
        landscape.energy.formula().map(|f| Machine::<_, 1>::new(&f.0, Dual::fixed(zero)));
    let mut links = Vec::with_capacity(layers.len());
    let mut sums = vec![[zero; 6]; layers.len()];
    let mut loss = zero;
    for _ in 0..BATCH / WIDTH {
        let base = noise.normal(zero);
        let mut z = base;
        links.clear();
        for layer in layers {
            links.push(Link::new(&layer.lift(zero), &mut z, Some(GUARD)));
        }
        let point = [Dual::variable(z.x, 0), Dual::variable(z.y, 1)];
        let energy = wall(landscape, point)
            + match &mut machine {
                Some(machine) => machine.run(&[point])[0],
                None => by_differences(landscape.energy, z),
            };
        let mut slope = Vector2::new(-energy.derivative(0), -energy.derivative(1));
        for ((layer, link), sums) in layers.iter().zip(&links).zip(&mut sums).rev() {
            let partials = link.backward(&layer.lift(zero), &mut slope);
            for k in 0..6 {
                sums[k] = sums[k] + partials[k];
            }
        }
        if wants_loss {
            loss = loss + base_log_prob(base) + energy.value;
            for link in &links {
                loss = loss - link.det.ln();
            }
        }
    }
    let mut totals = vec![[0.0; 6]; layers.len()];
    for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = sum.sum();
    }
    (totals, loss.sum())
}

/// A gradient cannot see a step to infinity, so a steep parabola stands in for the bounds.
#[inline(always)]
fn wall<T: Real>(landscape: Landscape, point: [T; 2]) -> T {
    let zero = point[0].constant(0.0);
    let mut height = zero;
    for (at, [from, to]) in
        point.into_iter().zip(landscape.bounds.into_iter().flat_map(|bounds| bounds.0))
    {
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
