//! Measures a model against a surveyed target.

use std::f64::consts::LN_10;

use flow_nostd::{Sample, Vector2};
use serde::Serialize;

use crate::model::Model;
use crate::source::energy::Landscape;
use crate::source::formula::exponentiate;
use crate::survey::Survey;

const SAMPLES: usize = 1 << 15;
/// Samples that stay in the cache while they are weighed.
const BATCH: usize = 1 << 10;
/// A sample with a log weight above this may lie on something that the survey has missed.
const HEAVY: f64 = 1.0;
/// A share of the mass that is worth a second survey.
const UNSURVEYED: f64 = 0.003;
/// Less missed mass than this is the far tails, not a place worth naming.
const NOTABLE: f64 = 0.005;

/// How well a flow q fits the density p of an energy or a picture. Divergences are in nats.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EnergyReport {
    /// KL(q‖p), over the samples that land where p is not zero.
    pub kl: f64,
    /// KL(p‖q), which is large if the flow misses a mode or has lighter tails.
    pub forward_kl: f64,
    /// The logarithm of the integral of exp(−energy).
    pub log_z: f64,
    /// The effective sample size under importance weights p/q, from 0 to 1.
    pub ess: f64,
    /// The share of p that lies where q is under a tenth of p.
    pub missed_mass: f64,
    /// The densest place in the missed mass, if that mass is worth a mention.
    pub missed_near: Option<[f64; 2]>,
    /// The share of samples that land where p is zero.
    pub outside: f64,
    /// The figures above in a word.
    pub quality: Quality,
    /// The optimiser steps taken.
    pub steps: usize,
    /// The time of training alone, without the survey and this report.
    pub seconds: f64,
}

/// A verdict on a fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Quality {
    /// Both KLs at most 0.02, with under 0.5 % of the mass missed and of the samples outside.
    Good,
    /// Both KLs at most 0.1, with under 2 % of the mass missed and of the samples outside.
    Fair,
    /// Anything worse.
    Poor,
}

/// The report, from fresh samples that training never saw.
pub(crate) fn assess(
    model: &Model,
    landscape: Landscape,
    survey: &Survey,
    steps: usize,
    seconds: f64,
) -> EnergyReport {
    Weights::of(model, landscape, survey).report(survey, steps, seconds)
}

/// log(p/q) at samples of the flow q, and at the survey's draws from the target p.
pub(super) struct Weights {
    points: Vec<[f64; 2]>,
    /// −∞ where p is zero.
    at_samples: Vec<f64>,
    at_draws: Vec<f64>,
}

impl Weights {
    pub fn of(model: &Model, landscape: Landscape, survey: &Survey) -> Self {
        Self::with(model, landscape, survey, SAMPLES)
    }

    /// From `count` samples, rounded up to whole batches.
    pub fn with(model: &Model, landscape: Landscape, survey: &Survey, count: usize) -> Self {
        let (mut points, mut at_samples) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut sampler, mut samples) = (model.sampler(u64::MAX), [Sample::default(); BATCH]);
        for first in (0..count).step_by(BATCH) {
            sampler.fill(&mut samples);
            points.extend(samples.iter().map(|sample| <[f64; 2]>::from(sample.point.cast())));
            let energies = samples.iter().zip(landscape.evaluate(&points[first..]));
            at_samples
                .extend(energies.map(|(s, energy)| -energy - survey.log_z - f64::from(s.log_prob)));
        }
        let draws: Vec<_> = survey.draws.iter().map(|&draw| Vector2::from(draw).cast()).collect();
        let log_q = model.log_probs(&draws).into_iter().map(f64::from);
        let at_draws =
            log_q.zip(&survey.energies).map(|(log_q, energy)| -energy - survey.log_z - log_q);
        Self { points, at_samples, at_draws: at_draws.collect() }
    }

    /// The heaviest samples, if they stand for more mass than the survey knows the flow to miss.
    pub fn unsurveyed(&self) -> Option<Vec<[f64; 2]>> {
        let count = self.points.len();
        let heavy = || (0..count).filter(|&k| self.at_samples[k] > HEAVY);
        let mass = heavy().map(|k| self.at_samples[k].exp()).sum::<f64>() / count as f64;
        let known = share(&self.at_draws, |log_weight| log_weight > HEAVY);
        (mass > known + UNSURVEYED).then(|| heavy().map(|k| self.points[k]).collect())
    }

    pub fn report(&self, survey: &Survey, steps: usize, seconds: f64) -> EnergyReport {
        let Self { at_samples, at_draws, .. } = self;
        let is_missed = |log_weight: f64| log_weight > LN_10;
        let (missed_mass, outside) =
            (share(at_draws, is_missed), share(at_samples, |w| !w.is_finite()));
        let missed = (0..at_draws.len()).filter(|&k| is_missed(at_draws[k]));
        let densest = missed.min_by(|&a, &b| survey.energies[a].total_cmp(&survey.energies[b]));

        // The weights sum to 1 in truth. Their excess here is mostly the noise in their logarithms,
        // and cancels it. The other side's points stand in for the rare heavy ones.
        let of_samples = Moments::of(at_samples.iter().copied());
        let of_draws = Moments::of(at_draws.iter().map(|log_weight| -log_weight));
        let inside = (1.0 - outside).max(1.0 / at_samples.len() as f64);
        let kl = -of_samples.log / inside - inside.ln() + (of_samples.light + missed_mass - 1.0);
        let strayed = share(at_samples, |log_weight| is_missed(-log_weight));
        let forward_kl = if at_draws.iter().all(|log_weight| log_weight.is_finite()) {
            -of_draws.log + (of_draws.light + strayed - 1.0)
        } else {
            f64::INFINITY
        };

        EnergyReport {
            kl: kl.max(0.0),
            forward_kl: forward_kl.max(0.0),
            log_z: survey.log_z,
            ess: of_samples.mean.powi(2) / of_samples.square.max(f64::MIN_POSITIVE),
            missed_mass,
            missed_near: densest.filter(|_| missed_mass >= NOTABLE).map(|k| survey.draws[k]),
            outside,
            quality: match (kl.max(forward_kl), missed_mass.max(outside)) {
                (..=0.02, ..NOTABLE) => Quality::Good,
                (..=0.1, ..0.02) => Quality::Fair,
                _ => Quality::Poor,
            },
            steps,
            seconds,
        }
    }
}

fn share(log_weights: &[f64], test: impl Fn(f64) -> bool) -> f64 {
    log_weights.iter().filter(|&&log_weight| test(log_weight)).count() as f64
        / log_weights.len() as f64
}

/// Means over some weights, in which one with no finite logarithm counts as zero.
#[derive(Default)]
struct Moments {
    log: f64,
    mean: f64,
    square: f64,
    /// Of the weights up to 10.
    light: f64,
}

impl Moments {
    fn of(log_weights: impl ExactSizeIterator<Item = f64>) -> Self {
        let each = 1.0 / log_weights.len() as f64;
        let (mut sums, mut weights) = (Self::default(), Vec::with_capacity(log_weights.len()));
        for log_weight in log_weights {
            sums.log += if log_weight.is_finite() { each * log_weight } else { 0.0 };
            // The cap keeps the square finite.
            weights.push(if log_weight.is_finite() { log_weight.min(300.0) } else { f64::MIN });
        }
        exponentiate(&mut weights);
        for weight in weights {
            sums.mean += each * weight;
            sums.square += each * weight * weight;
            sums.light += if weight > 10.0 { 0.0 } else { each * weight };
        }
        sums
    }
}
