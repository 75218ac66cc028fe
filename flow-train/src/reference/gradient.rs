//! The gradient of the reference recipe's loss: a batch through the flow, and back.

use std::thread::Scope;

use fearless_simd::prelude::*;
use flow_nostd::{Layer, MAX_LAYERS, Real, Vector2, base_log_prob};

use super::Problem;
use super::parameters::{Group, Parameters};
use super::worker::{Work, Worker};
use crate::autodiff::{Dual, Partials, Trace};
use crate::simd::{Block, Lanes, Noise, WIDTH};

use crate::source::formula::Tangents;

const BATCH: usize = 512;
/// The blocks of a batch for each thread. The helper gets fewer, as its work has to travel.
const SHARES: [usize; 2] = [BATCH / WIDTH / 2 + 1, BATCH / WIDTH / 2 - 1];
/// The recipe's log-determinant is ln(det + GUARD).
const GUARD: f32 = 1e-6;
/// The step of a central difference: about the cube root of `f64`'s precision.
const H: f64 = 1e-5;

/// A batch in two parts, one for each of two threads.
pub(super) struct Batches<'a, S: Simd> {
    own: HalfBatch<'a, S>,
    other: Worker<HalfBatch<'a, S>>,
}

impl<'a, S: Simd> Batches<'a, S> {
    pub fn new(
        scope: &'a Scope<'a, '_>,
        zero: Lanes<S>,
        target: Problem<'a>,
        seeds: [u64; 2],
    ) -> Self {
        let [own, other] =
            [0, 1].map(|k| HalfBatch::new(zero, target, Noise::new(seeds[k]), SHARES[k]));
        Self { own, other: Worker::new(scope, other) }
    }

    /// The gradient of the mean of log q + U over a fresh batch, and that mean if it is wanted.
    #[inline(always)]
    pub fn gradient(&mut self, parameters: &Parameters, wants_loss: bool) -> (Vec<Group>, f64) {
        let layers = parameters.layers(self.own.zero);
        self.other.post(|other| other.order(&layers, wants_loss));
        self.own.order(&layers, wants_loss);
        self.own.finish();
        let (own, other) = (&mut self.own, self.other.collect());
        for (own, other) in
            own.totals.as_flattened_mut().iter_mut().zip(other.totals.as_flattened())
        {
            *own = -(*own + other) / BATCH as f32;
        }
        (parameters.chain(own.zero, &own.totals), f64::from(own.loss + other.loss) / BATCH as f64)
    }
}

/// One thread's part of a batch: its working memory and its results.
struct HalfBatch<'a, S: Simd> {
    zero: Lanes<S>,
    target: Problem<'a>,
    formula: Option<Tangents<'a, Lanes<S>>>,
    noise: Noise,
    /// Each block of samples on its way out, and then its slopes on the way back.
    points: Vec<Vector2<Lanes<S>>>,
    layers: Vec<Layer>,
    wants_loss: bool,
    is_due: bool,
    /// Layer by layer, a trace for each block.
    traces: Vec<Trace<Lanes<S>>>,
    /// Each layer's partials of −(log q + U), summed over the samples.
    totals: Vec<Partials<f32>>,
    /// The sum of log q + U, if it was wanted.
    loss: f32,
}

impl<S: Simd> Work for HalfBatch<'_, S> {
    #[inline(never)]
    fn finish(&mut self) {
        if std::mem::take(&mut self.is_due) {
            self.zero.simd().vectorize(
                #[inline(always)]
                || self.run(),
            );
        }
    }
}

impl<'a, S: Simd> HalfBatch<'a, S> {
    fn new(zero: Lanes<S>, target: Problem<'a>, noise: Noise, blocks: usize) -> Self {
        let formula = target.energy.formula().map(|f| Tangents::new(&f.0, zero));
        // The spare room keeps one thread's prefetching off the other's memory.
        let room = 2 * MAX_LAYERS;
        let (mut points, traces) = (Vec::with_capacity(room), Vec::with_capacity(room));
        points.resize(blocks, Vector2::new(zero, zero));
        Self {
            zero,
            target,
            formula,
            noise,
            points,
            layers: Vec::new(),
            wants_loss: false,
            is_due: false,
            traces,
            totals: Vec::with_capacity(room),
            loss: 0.0,
        }
    }

    fn order(&mut self, layers: &[Layer], wants_loss: bool) {
        layers.clone_into(&mut self.layers);
        (self.wants_loss, self.is_due) = (wants_loss, true);
    }

    /// Each stage takes all of the blocks, whose long chains of latency then overlap.
    #[inline(always)]
    fn run(&mut self) {
        let (zero, mut loss) = (self.zero, self.zero);
        for z in &mut self.points {
            *z = self.noise.normal(zero);
            loss = loss + base_log_prob(*z);
        }
        self.traces.resize(self.layers.len() * self.points.len(), Trace::blank(zero));
        for (layer, traces) in
            self.layers.iter().zip(self.traces.chunks_exact_mut(self.points.len()))
        {
            let layer = layer.lift(zero);
            for (trace, z) in traces.iter_mut().zip(&mut self.points) {
                trace.record(&layer, z);
            }
        }
        let stencils = if self.formula.is_none() { self.stencil_energies() } else { Vec::new() };
        for (block, z) in self.points.iter_mut().enumerate() {
            let mut point = [Dual::variable(z.x, 0), Dual::variable(z.y, 1)];
            let log_det = match &self.target.margins {
                Some(margins) => margins.squash(&mut point),
                None => Dual::fixed(zero),
            };
            let energy = match &mut self.formula {
                Some(formula) => formula.run(&point),
                None => by_differences(&stencils[block * WIDTH..][..WIDTH], point),
            } - log_det;
            *z = Vector2::new(-energy.derivative(0), -energy.derivative(1));
            loss = loss + energy.value;
        }
        self.totals.resize(self.layers.len(), [0.0; 6]);
        let by_layer = self.layers.iter().zip(self.traces.chunks_exact(self.points.len()));
        for ((layer, traces), totals) in by_layer.zip(&mut self.totals).rev() {
            let (layer, mut sums) = (layer.lift(zero), [zero.folded(); 6]);
            for (trace, slope) in traces.iter().zip(&mut self.points) {
                let partials = trace.link(layer, Some(GUARD)).backward(slope);
                for k in 0..6 {
                    sums[k] += partials[k].folded();
                }
            }
            for k in 0..6 {
                totals[k] = sums[k].reduce_sum();
            }
            for trace in traces.iter().filter(|_| self.wants_loss) {
                loss = loss - trace.link(layer, Some(GUARD)).det.ln();
            }
        }
        self.loss = loss.sum();
    }

    /// The energy to the right of, left of, above and below each point, from one call.
    fn stencil_energies(&self) -> Vec<[f64; 4]> {
        let mut stencils = Vec::new();
        for z in &self.points {
            for (x, y) in z.x.block().0.into_iter().zip(z.y.block().0) {
                let mut point = [x.into(), y.into()];
                self.target.margins.inspect(|margins| _ = margins.squash(&mut point));
                let [x, y] = point;
                stencils.extend([[x + H, y], [x - H, y], [x, y + H], [x, y - H]]);
            }
        }
        self.target.energy.evaluate(&stencils).as_chunks().0.to_vec()
    }
}

/// A closure cannot run on dual numbers, so its gradient comes from central differences.
#[inline(always)]
fn by_differences<S: Simd>(
    stencils: &[[f64; 4]],
    [x, y]: [Dual<Lanes<S>, 2>; 2],
) -> Dual<Lanes<S>, 2> {
    let mut blocks = [Block::default(); 3];
    for (k, [right, left, up, down]) in stencils.iter().enumerate() {
        blocks[0].0[k] = right.midpoint(*left) as f32;
        blocks[1].0[k] = ((right - left) / (2.0 * H)) as f32;
        blocks[2].0[k] = ((up - down) / (2.0 * H)) as f32;
    }
    x.chain2(y, x.value.load(&blocks[0]), [x.value.load(&blocks[1]), x.value.load(&blocks[2])])
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::autodiff::oracle::{self, D, DualNum, Planar};
    use crate::reference::parameters::rows;
    use crate::simd::{every_level, on_lanes};
    use crate::source::energy::Energy;
    use crate::source::formula::Formula;

    /// Uses each operation of the machine.
    const FORMULA: &str = "0.5*(hypot(x,y)-2)^2 - log(exp(-(x-2)^2) + exp(-(x+2)^2) + 1e-6) + sin(x)*cos(y)/(3+tanh(x)) \
        + atan2(y, 9+abs(x)) + (1+y^2)^0.3 + max(x, min(y, 1)) + logaddexp(x, -y)";

    fn energy([x, y]: oracle::Point) -> D {
        let pick = |first: bool, a: D, b: D| if first { a } else { b };
        let least = pick(y.re < 1.0, y, D::from(1.0));
        ((x * x + y * y).sqrt() - 2.0).powi(2) * 0.5
            - ((-(x - 2.0).powi(2)).exp() + (-(x + 2.0).powi(2)).exp() + 1e-6).ln()
            + x.sin() * y.cos() / (x.tanh() + 3.0)
            + (y / (pick(x.re > 0.0, x, -x) + 9.0)).atan()
            + (y * y + 1.0).powf(0.3)
            + pick(x.re > least.re, x, least)
            + (x.exp() + (-y).exp()).ln()
    }

    fn loss(parameters: &[D], bases: &[[f32; 2]]) -> D {
        let layer = |&[wx, wy, ux, uy, b]: &[D; 5]| {
            let raw = wx * ux + wy * uy;
            let shift = (raw.exp().ln_1p() - 1.0 - raw) / (wx * wx + wy * wy);
            Planar { w: [wx, wy], u: [ux + shift * wx, uy + shift * wy], b }
        };
        let layers: Vec<Planar> = parameters.as_chunks().0.iter().map(layer).collect();
        let at = |base: &[f32; 2]| {
            let base = base.map(|z| D::from(f64::from(z)));
            let (point, log_q) =
                layers.iter().fold((base, oracle::log_normal(base)), |(z, log_q), layer| {
                    let (next, det) = layer.forward(z);
                    (next, log_q - (det + 1e-6).ln())
                });
            log_q + energy(point)
        };
        bases.iter().map(at).sum::<D>() / bases.len() as f64
    }

    proptest! {
        #![proptest_config(oracle::seeded())]

        #[test]
        fn the_gradient_is_the_whole_flows(raw in vec(prop::array::uniform5(-1.5f32..1.5), 1..7), seeds: [u64; 2]) {
            let parameters: Vec<[f64; 5]> = raw.iter().map(|row| row.map(f64::from)).collect();
            let formula: Formula = FORMULA.parse().unwrap();
            let closure = |x: f64, y: f64| energy([x.into(), y.into()]).re;
            for level in every_level() {
                let (mut noises, mut bases) = (seeds.map(Noise::new), Vec::new());
                for block in 0..BATCH / WIDTH {
                    let [x, y] = on_lanes!(level, zero => { let z = noises[usize::from(block >= SHARES[0])].normal(zero); [z.x.block().0, z.y.block().0] });
                    bases.extend(x.into_iter().zip(y).map(<[f32; 2]>::from));
                }
                let expected = oracle::gradient(parameters.as_flattened(), |p| loss(p, &bases));
                let value = loss(&parameters.as_flattened().iter().map(|&p| D::from(p)).collect::<Vec<_>>(), &bases).re;
                for energy in [&formula as &dyn Energy, &closure] {
                    let target = Problem { energy, margins: None };
                    let got = on_lanes!(level, zero => std::thread::scope(|scope| {
                        Batches::new(scope, zero, target, seeds).gradient(&Parameters::new(&raw), true)
                    }));
                    oracle::assert_close(&rows(&got.0).take(raw.len()).flatten().collect::<Vec<_>>(), &expected);
                    oracle::assert_close(&[got.1], &[value]);
                }
            }
        }
    }
}
