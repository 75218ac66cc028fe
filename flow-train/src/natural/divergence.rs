//! KL(q‖p), with a share of KL(p‖q): the objective for energies and pictures.
//!
//! The flow's own samples alone would make a poor guide. They never show a mode that it has lost,
//! and seldom the thin bridges between modes, where much of the divergence arises. So a batch mixes
//! three sources, and weights each point by the density of the whole mixture.

use std::f32::consts::PI;
use std::ops::Range;

use fearless_simd::Simd;
use flow_nostd::{Direction, Real, Vector2, base_log_prob, dot};

use super::strata::Strata;
use super::{Batch, Compiled, Needs, Objective, Rng};
use crate::geometry::Frame;
use crate::simd::{Block, Lanes, Math, Spiral, WIDTH, on_lanes};
use crate::source::energy::Landscape;
use crate::survey::Survey;

/// The base is sampled this much wider than it is, to reach into its tails.
const WIDE: f32 = 1.45;
/// Half of the points strewn over the plane fall within this many standard units of its centre.
const STREWN: f32 = 1.4;
/// What stands in for log q − log p where p is zero.
const WALL: f32 = 10.0;
/// log q − log p counts up to this, over the share of KL(p‖q) in the loss.
const CAP: f32 = 25.0;
/// The pull of a target's point halves where q is this many nats below p: it may be out of reach.
const PATIENCE: f32 = 7.0;

pub(crate) struct Divergence<'a> {
    landscape: Landscape<'a>,
    /// From standard units to the user's.
    units: Frame,
    /// What turns minus the energy into a log-density in standard units.
    log_scale: f64,
    /// The share of KL(p‖q) in the loss when it is cold.
    coverage: f32,
    draws: Strata,
}

impl<'a> Divergence<'a> {
    pub fn new(landscape: Landscape<'a>, survey: &Survey, units: Frame, coverage: f32) -> Self {
        let inverse = units.inverse();
        let draws = Strata::new(survey.draws.iter().map(|&draw| inverse.apply(draw)).collect());
        Self { landscape, units, log_scale: units.log_det() - survey.log_z, coverage, draws }
    }

    /// The target's log-density at each output.
    fn log_p(&self, batch: &Batch) -> Vec<Block> {
        let mut points = Vec::with_capacity(batch.len());
        for [x, y] in &batch.outputs {
            points.extend((0..WIDTH).map(|k| self.units.apply([x.0[k].into(), y.0[k].into()])));
        }
        let energies = self.landscape.evaluate(&points);
        let block = |energies: &[f64; WIDTH]| {
            Block(energies.map(|energy| (self.log_scale - energy) as f32))
        };
        energies.as_chunks().0.iter().map(block).collect()
    }
}

/// The blocks of a batch that come from the base, from all over the plane, and from the target.
fn sources(blocks: usize) -> [Range<usize>; 3] {
    let [first, second] = [9, 13].map(|sixteenths| blocks * sixteenths / 16);
    [0..first, first..second, second..blocks]
}

impl Objective for Divergence<'_> {
    fn needs(&self) -> Needs {
        Needs {
            direction: Direction::BaseToData,
            prior: 1.5e-4,
            layer_cost: 0.0,
            accuracy_cost: 1e-3,
            batch: 512,
            steps: 600,
            retry_above: &[0.004, 0.01, 0.02],
        }
    }

    fn draw(&self, network: &Compiled, rng: &mut Rng, batch: &mut Batch) {
        let [base, plane, target] = sources(batch.inputs.len());
        let spirals = [Spiral::new(base.len(), rng), Spiral::new(plane.len(), rng)];
        on_lanes!(zero => {
            for (k, input) in batch.inputs[base].iter_mut().enumerate() {
                let (tail, direction) = spirals[0].block(k, zero);
                *input = polar((tail.ln() * zero.constant(-2.0 * WIDE * WIDE)).sqrt(), direction);
            }
            // Student's t with two degrees of freedom, whose tails find mass that was flung far.
            for (k, input) in batch.inputs[plane.clone()].iter_mut().enumerate() {
                let (tail, direction) = spirals[1].block(k, zero);
                *input = polar(((zero.constant(1.0) - tail) / tail).sqrt() * zero.constant(STREWN), direction);
            }
        });
        self.draws.next(&mut batch.cursor, &mut batch.inputs[target]);
        network.pull_back(&mut batch.inputs[plane.start..]);
    }

    fn weigh(&self, batch: &mut Batch, heat: f32) -> f64 {
        let log_p = self.log_p(batch);
        let counts = sources(batch.inputs.len()).map(|blocks| (blocks.len() * WIDTH) as f32);
        let coverage = self.coverage + (1.0 - self.coverage) * heat;
        let cap = CAP / coverage;
        on_lanes!(zero => {
            let (one, mut loss) = (zero.constant(1.0), zero);
            let (forward, reverse) = (zero.constant(coverage), zero.constant(1.0 - coverage));
            for (k, log_p) in log_p.iter().enumerate() {
                let (log_p, log_q) = (zero.load(log_p), zero.load(&batch.log_q[k]));
                let (input, output) = (zero.load_point(&batch.inputs[k]), zero.load_point(&batch.outputs[k]));
                let [of_q, of_p] = shares(input, output, log_q, log_p, counts);
                // While hot, a few points on a bridge must not outweigh all the rest.
                let excess = (log_q - log_p).min(zero.constant(cap));
                let excess = log_p.if_below(zero.constant(f32::MIN), zero.constant(WALL), excess);
                let fade = one / (one + (-excess).max(zero) / zero.constant(PATIENCE));
                // Adding p − q leaves each sum as it is, and makes every term positive.
                let shortfall = (-excess).min(zero.constant(PATIENCE));
                loss = loss + reverse * (of_q * excess + of_p - of_q) + forward * (of_p * shortfall + of_q - of_p);
                batch.pulls[k] = (reverse * of_q * excess + forward * (of_q - of_p * fade)).block();
                // KL(q‖p) curves more steeply where the flow puts mass that should not be there.
                let stiffness = one + excess.max(zero);
                batch.weights[k] = (reverse * of_q * stiffness + forward * of_p * fade * fade).block();
            }
            loss.sum().into()
        })
    }

    /// The gradient's noise grows with the divergence.
    fn damping(&self, loss: f64) -> f64 {
        1.5e-3 + 0.1 * loss.clamp(0.0, 1.0)
    }
}

#[inline(always)]
fn polar<S: Simd>(radius: Lanes<S>, direction: Vector2<Lanes<S>>) -> [Block; 2] {
    [(radius * direction.x).block(), (radius * direction.y).block()]
}

/// The weights that turn a sum over the batch into a mean over q, and into one over p.
#[inline(always)]
fn shares<T: Math>(
    input: Vector2<T>,
    output: Vector2<T>,
    log_q: T,
    log_p: T,
    counts: [f32; 3],
) -> [T; 2] {
    let (one, shrink) = (log_q.constant(1.0), log_q.constant(WIDE.recip()));
    let wide = base_log_prob(Vector2::new(input.x * shrink, input.y * shrink))
        + one.constant(-2.0 * WIDE.ln());
    let spread = dot(output, output).mul_add(one.constant(STREWN.powi(-2)), one);
    let strewn =
        spread.ln().mul_add(one.constant(-2.0), one.constant(-(PI * STREWN * STREWN).ln()));
    // Each source's density, as the logarithm of its ratio to q.
    let ratios = [wide - base_log_prob(input), strewn - log_q, log_p - log_q];
    let top = ratios[0].max(ratios[1]).max(ratios[2]);
    let mut mixture = one.constant(0.0);
    for (ratio, count) in ratios.into_iter().zip(counts) {
        mixture = (ratio - top).exp().mul_add(one.constant(count), mixture);
    }
    [(-top).exp() / mixture, (ratios[2] - top).exp() / mixture]
}
