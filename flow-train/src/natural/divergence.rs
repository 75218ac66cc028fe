//! KL(q‖p), with a share of KL(p‖q): the objective for energies and pictures.
//!
//! The flow's own samples alone would make a poor guide. They never show a mode that it has lost,
//! and seldom the thin bridges between modes, where much of the divergence arises. So a batch mixes
//! three sources, and weights each point by the density of the whole mixture.

use std::f32::consts::PI;
use std::f64::consts::SQRT_2;
use std::ops::Range;

use fearless_simd::Simd;
use flow_nostd::{Real, Vector2, dot};
use rand::RngExt;

use super::Rng;
use super::base::{CompiledComponent, mix};
use super::network::CompiledNetwork;
use super::objective::{Loss, Objective, Tuning};
use super::scores::Batch;
use super::strata::{Draw, Strata};
use crate::geometry::{ConditionalAffine, Frame, MAX_TERMS};
use crate::simd::{Block, Lanes, Math, Spiral, WIDTH, on_lanes};

/// The base is sampled this much wider than it is, to reach into its tails.
const WIDE: f32 = 1.45;
/// Half of the points from all over the plane fall within this many standard units of its centre.
const PLANE_SCALE: f32 = 1.4;
/// What stands in for log q − log p where p is zero.
const ZERO_DENSITY_LOG_RATIO: f32 = 10.0;
/// log q − log p counts up to this, over the share of KL(p‖q) in the loss.
const CAP: f32 = 25.0;
/// The gradient at a target's point halves where q is this many nats below p: it may be out of reach.
const SOFT_CLIP: f32 = 7.0;
/// The loss is clipped there. KL(p‖q) itself counts up to this, which keeps it finite.
const MAX_FORWARD_LOG_RATIO: f32 = 1e4;
/// The metric's damping, and what each nat of loss adds to it: the gradient's noise grows with that.
const DAMPING: f64 = 1.5e-3;
const DAMPING_A_NAT: f64 = 0.1;

/// The target's log-density at points in the user's units, each at the setting of that number.
pub(crate) type LogDensity<'a> = &'a (dyn Fn(&[[f64; 2]], &[usize]) -> Vec<f64> + Sync);

pub(crate) struct Divergence<'a> {
    log_density: LogDensity<'a>,
    /// From standard units to the user's.
    units: Frame,
    /// The share of KL(p‖q) in the loss when it is cold.
    coverage: f32,
    draws: Strata,
    initial_affine: ConditionalAffine,
}

impl<'a> Divergence<'a> {
    /// `draws` are in random order.
    pub fn new(
        log_density: LogDensity<'a>,
        draws: &[Draw],
        initial_affine: ConditionalAffine,
        units: Frame,
        coverage: f32,
    ) -> Self {
        Self {
            log_density,
            units,
            coverage,
            draws: Strata::new(draws, initial_affine.inputs()),
            initial_affine,
        }
    }

    /// The target's log-density at each point, in standard units.
    fn log_p(&self, batch: &Batch) -> Vec<Block> {
        let (mut points, mut settings) =
            (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
        for ([x, y], given) in batch.data.iter().zip(&batch.given) {
            points.extend((0..WIDTH).map(|k| self.units.apply([x.0[k].into(), y.0[k].into()])));
            settings.extend(given.setting.0.map(|setting| setting as u16 as usize));
        }
        let (log_p, log_det) = ((self.log_density)(&points, &settings), self.units.log_det());
        let block = |log_p: &[f64; WIDTH]| Block(log_p.map(|log_p| (log_p + log_det) as f32));
        log_p.as_chunks().0.iter().map(block).collect()
    }
}

/// The blocks of a batch that come from the base, from all over the plane, and from the target.
fn sources(blocks: usize) -> [Range<usize>; 3] {
    // The base's share is the largest, since KL(q‖p) is a mean over q.
    let [first, second] = [9, 13].map(|sixteenths| blocks * sixteenths / 16);
    [0..first, first..second, second..blocks]
}

impl Objective for Divergence<'_> {
    fn tuning(&self) -> Tuning {
        let has_inputs = self.initial_affine.inputs() > 0;
        Tuning {
            prior: 5e-5,
            rows: None,
            accuracy_cost: 1e-3,
            batch: if has_inputs { 768 } else { 512 },
            steps: if has_inputs { 800 } else { 600 },
            retry_above: if has_inputs { &[0.01] } else { &[0.004, 0.01, 0.02] },
        }
    }

    fn draws(&self) -> &Strata {
        &self.draws
    }

    fn initial_affine(&self) -> &ConditionalAffine {
        &self.initial_affine
    }

    fn draw(&self, network: &CompiledNetwork, rng: &mut Rng, batch: &mut Batch) {
        let [base, plane, target] = sources(batch.blocks());
        // The other two sources take only their settings from the draws.
        let first = if self.initial_affine.inputs() > 0 { 0 } else { target.start };
        self.draws.next(batch, first..target.end);
        let spirals = [Spiral::new(base.len(), rng), Spiral::new(plane.len(), rng)];
        on_lanes!(zero => {
            for (k, point) in batch.base[base.clone()].iter_mut().enumerate() {
                let (tail, direction) = spirals[0].block(k, zero);
                let white = polar((tail.ln() * zero.constant(-2.0 * WIDE * WIDE)).sqrt(), direction);
                *point = [white.x.block(), white.y.block()];
            }
            // Student's t with two degrees of freedom, whose tails find mass that was flung far.
            let mut terms = [zero; MAX_TERMS];
            for (k, block) in plane.clone().enumerate() {
                let (tail, direction) = spirals[1].block(k, zero);
                let white = polar(((zero.constant(1.0) - tail) / tail).sqrt() * zero.constant(PLANE_SCALE), direction);
                batch.given[block].load(&self.initial_affine.maps, &mut terms);
                let point = self.initial_affine.whitening(&terms).undo(white);
                batch.data[block] = [point.x.block(), point.y.block()];
            }
        });
        if network.base.len() > 1 {
            assign_components(&network.base, &mut batch.base[base], rng.random());
        }
        batch.pull_back(network, plane.start..target.end);
    }

    fn weigh(&self, network: &CompiledNetwork, batch: &mut Batch, heat: f32) -> Loss {
        let log_p = self.log_p(batch);
        let counts = sources(batch.blocks()).map(|blocks| (blocks.len() * WIDTH) as f32);
        let coverage = self.coverage + (1.0 - self.coverage) * heat;
        let cap = CAP / coverage;
        on_lanes!(zero => {
            let (one, [mut reverse_kl, mut forward_kl, mut clipped, mut squares]) = (zero.constant(1.0), [zero; 4]);
            let (forward, reverse) = (zero.constant(coverage), zero.constant(1.0 - coverage));
            let (mut terms, mut scratch) = ([zero; MAX_TERMS], Vec::new());
            for (k, log_p) in log_p.iter().enumerate() {
                let (log_p, log_q) = (zero.load(log_p), zero.load(&batch.log_q[k]));
                let wide = mix(&network.base, zero.load_point(&batch.base[k]), WIDE, &[], &mut scratch);
                batch.given[k].load(&self.initial_affine.maps, &mut terms);
                let whitening = self.initial_affine.whitening(&terms);
                let plane = log_plane(whitening.apply(zero.load_point(&batch.data[k]))) - whitening.log_det;
                let [of_q, of_p] = shares([wide - zero.load(&batch.log_base[k]), plane - log_q, log_p - log_q], counts);
                // While hot, a few points on a bridge must not outweigh all the rest.
                let excess = (log_q - log_p).min(zero.constant(cap));
                let excess = log_p.if_below(zero.constant(f32::MIN), zero.constant(ZERO_DENSITY_LOG_RATIO), excess);
                let fade = one / (one + (-excess).max(zero) / zero.constant(SOFT_CLIP));
                // Adding p − q leaves each sum as it is, and makes every term positive.
                let shortfall = (-excess).min(zero.constant(SOFT_CLIP));
                let term = of_q * excess + of_p - of_q;
                (reverse_kl, squares) = (reverse_kl + term, term.mul_add(term, squares));
                forward_kl = forward_kl + (of_p * shortfall + of_q - of_p);
                clipped = of_p.mul_add((-excess).min(zero.constant(MAX_FORWARD_LOG_RATIO)) - shortfall, clipped);
                batch.gradient_weights[k] = (reverse * of_q * excess + forward * (of_q - of_p * fade)).block();
                // KL(q‖p) curves more steeply where the flow puts mass that should not be there.
                let curvature = one + excess.max(zero);
                batch.metric_weights[k] = (reverse * of_q * curvature + forward * of_p * fade * fade).block();
            }
            Loss {
                total: (reverse * reverse_kl + forward * forward_kl).sum().into(),
                forward: (forward_kl + clipped).sum().into(),
                clipped: (forward * clipped).sum().into(),
                error: squares.sum().sqrt().into(),
            }
        })
    }

    fn damping(&self, loss: f64) -> f64 {
        DAMPING + DAMPING_A_NAT * loss.clamp(0.0, 1.0)
    }
}

#[inline(always)]
fn polar<S: Simd>(radius: Lanes<S>, direction: Vector2<Lanes<S>>) -> Vector2<Lanes<S>> {
    Vector2::new(radius * direction.x, radius * direction.y)
}

/// Shares white points evenly among the components by weight, from a random `start` below 1.
fn assign_components(base: &[CompiledComponent], points: &mut [[Block; 2]], start: f64) {
    let mut total = 0.0;
    let ends: Vec<f64> = base
        .iter()
        .map(|part| {
            total += part.weight;
            total
        })
        .collect();
    // The spiral turns by the golden angle, which has nothing in common with this stride.
    let mut pick = start;
    for [x, y] in points {
        for (x, y) in x.0.iter_mut().zip(&mut y.0) {
            pick += SQRT_2 - if pick < 2.0 - SQRT_2 { 1.0 } else { 2.0 };
            let owner = &base[ends.partition_point(|&end| end < pick * total).min(base.len() - 1)];
            [*x, *y] = owner.whitening.undo(Vector2::new(*x, *y).cast()).cast::<f32>().into();
        }
    }
}

/// The log-density of the points from all over the plane.
#[inline(always)]
fn log_plane<T: Real>(white: Vector2<T>) -> T {
    let one = white.x.constant(1.0);
    let spread = dot(white, white).mul_add(one.constant(PLANE_SCALE.powi(-2)), one);
    spread.ln().mul_add(one.constant(-2.0), one.constant(-(PI * PLANE_SCALE * PLANE_SCALE).ln()))
}

/// The weights that turn a sum over the batch into a mean over q, and into one over p. `ratios` has
/// each source's density, as the logarithm of its ratio to q.
#[inline(always)]
fn shares<T: Math>(ratios: [T; 3], counts: [f32; 3]) -> [T; 2] {
    let one = ratios[0].constant(1.0);
    let top = ratios[0].max(ratios[1]).max(ratios[2]);
    let mut mixture = one.constant(0.0);
    for (ratio, count) in ratios.into_iter().zip(counts) {
        mixture = (ratio - top).exp().mul_add(one.constant(count), mixture);
    }
    [(-top).exp() / mixture, (ratios[2] - top).exp() / mixture]
}
