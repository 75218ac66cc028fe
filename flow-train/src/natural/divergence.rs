//! KL(q‖p): the objective for energies.
//!
//! The flow's own samples alone would make a poor guide. They never show a mode that it has lost,
//! and seldom the thin bridges between modes, where much of the divergence arises. So a batch mixes
//! three sources, and weights each point by the density of the whole mixture.

use std::ops::Range;

use fearless_simd::Simd;
use flow_nostd::{Real, Vector2, base_log_prob};

use super::{Batch, Compiled, Likelihood, Objective, Rng, knob};
use crate::energy::Landscape;
use crate::frame::Frame;
use crate::number::{Block, Lanes, Math, Spiral, WIDTH, on_lanes};
use crate::survey::Survey;

pub(crate) struct Divergence<'a> {
    landscape: Landscape<'a>,
    /// From standard units to the user's.
    units: Frame,
    /// What turns minus the energy into a log-density in standard units.
    log_scale: f64,
    /// The share of KL(p‖q) in the loss when it is cold.
    coverage: f32,
    /// Draws from the target.
    pub(super) target: Likelihood,
}

/// The blocks of a batch that come from the base, from a broad normal over the data's plane, and
/// from the target.
fn sources(blocks: usize) -> [Range<usize>; 3] {
    let first = (blocks as f64 * knob("nb", 0.5).min(0.9)).round() as usize;
    let second = blocks.min(first + (blocks as f64 * knob("ng", 0.25)).round() as usize);
    [0..first, first..second, second..blocks]
}

impl<'a> Divergence<'a> {
    pub fn new(landscape: Landscape<'a>, survey: &Survey, units: Frame, coverage: f32) -> Self {
        let inverse = units.inverse();
        let draws: Vec<[f64; 2]> = survey.draws.iter().map(|&draw| inverse.apply(draw)).collect();
        let target = Likelihood::new(&draws, knob("lprior", 1e-4));
        Self { landscape, units, log_scale: units.log_det() - survey.log_z, coverage, target }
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

/// Spreads points evenly over a normal of this deviation.
fn scatter(points: &mut [[Block; 2]], deviation: f32, rng: &mut Rng) {
    let spiral = Spiral::new(points.len(), rng);
    on_lanes!(zero => for (k, point) in points.iter_mut().enumerate() {
        let (z, scale) = (spiral.block(k, zero), zero.constant(deviation));
        *point = [(z.x * scale).block(), (z.y * scale).block()];
    });
}

/// The log-density of a normal of this deviation.
#[inline(always)]
fn log_normal<S: Simd>(zero: Lanes<S>, [x, y]: &[Block; 2], deviation: f32) -> Lanes<S> {
    let shrink = zero.constant(deviation.recip());
    base_log_prob(Vector2::new(zero.load(x) * shrink, zero.load(y) * shrink))
        + zero.constant(-2.0 * deviation.ln())
}

impl Objective for Divergence<'_> {
    fn draw(&self, network: &Compiled, rng: &mut Rng, batch: &mut Batch) {
        let [base, broad, target] = sources(batch.inputs.len());
        scatter(&mut batch.inputs[base], knob("wide", 1.3) as f32, rng);
        scatter(&mut batch.inputs[broad.clone()], knob("broad", 1.2) as f32, rng);
        self.target.next(&mut batch.cursor, &mut batch.inputs[target]);
        network.pull_back(&mut batch.inputs[broad.start..]);
    }

    fn weigh(&self, batch: &mut Batch, heat: f64) -> f64 {
        let log_p = self.log_p(batch);
        let counts = sources(batch.inputs.len()).map(|blocks| (blocks.len() * WIDTH) as f32);
        let (wide, broad, wall, cap, stiff) = (
            knob("wide", 1.3) as f32,
            knob("broad", 1.2) as f32,
            knob("wall", 10.0) as f32,
            knob("cap", 1e4) as f32,
            knob("stiff", 0.5) as f32,
        );
        let forward = 1.0
            - (1.0 - heat.powf(knob("hpow", 1.0)) as f32)
                * (1.0 - knob("alpha", self.coverage.into()) as f32);
        let cap = if knob("capheat", 0.0) > 0.0 {
            cap.min(knob("capheat", 0.0) as f32 / forward)
        } else {
            cap
        };
        let fcap = knob("fcap", 10.0) as f32;
        on_lanes!(zero => {
            let (one, mut loss) = (zero.constant(1.0), zero);
            let (forward, reverse) = (zero.constant(forward), zero.constant(1.0 - forward));
            for (k, log_p) in log_p.iter().enumerate() {
                let (log_p, log_q) = (zero.load(log_p), zero.load(&batch.log_q[k]));
                // Each source's density, as the logarithm of its ratio to q.
                let ratios = [
                    log_normal(zero, &batch.inputs[k], wide) - log_normal(zero, &batch.inputs[k], 1.0),
                    log_normal(zero, &batch.outputs[k], broad) - log_q,
                    log_p - log_q,
                ];
                let top = ratios[0].max(ratios[1]).max(ratios[2]);
                let mut mixture = zero;
                for (ratio, count) in ratios.iter().zip(counts) {
                    mixture = (*ratio - top).exp().mul_add(zero.constant(count), mixture);
                }
                let (of_q, of_p) = ((-top).exp() / mixture, (ratios[2] - top).exp() / mixture);
                let excess = log_p.if_below(zero.constant(f32::MIN), zero.constant(wall), (-ratios[2]).min(zero.constant(cap)));
                let gap = ratios[2].max(zero.constant(-1e4));
                // Forward pull fades where q is hopelessly far below p.
                let fade = one / (one + gap.max(zero) / zero.constant(fcap));
                loss = loss + reverse * (of_q * (excess - one) + of_p) + forward * (of_p * (gap.min(zero.constant(fcap)) - one) + of_q);
                batch.pulls[k] = (reverse * of_q * excess + forward * (of_q - of_p * fade)).block();
                let stiffness = excess.max(zero).mul_add(zero.constant(stiff), one);
                batch.weights[k] = (reverse * of_q * stiffness + forward * of_p * fade * fade).block();
            }
            loss.sum().into()
        })
    }

    fn judged_points(&self) -> usize {
        super::search::batch("judged", 4096.0)
    }

    fn prior(&self) -> f64 {
        knob("prior", 1e-6)
    }
}
