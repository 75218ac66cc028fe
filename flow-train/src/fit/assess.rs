//! Measures a model against a surveyed target.

use std::f64::consts::LN_10;

use flow_nostd::{Sample, Vector2};
use serde::Serialize;

use crate::model::Model;
use crate::source::energy::Landscape;
use crate::source::formula::exponentiate;
use crate::survey::{Survey, Tail};

/// The least and the most. It takes many where a few fall over a cliff, and make most of the KL.
const SAMPLES: [f64; 2] = [32_768.0, 524_288.0];
/// The standard error that KL(q‖p) may have: these nats, and this share of it.
const ALLOWED_ERROR: [f64; 2] = [3e-4, 0.04];
/// Samples that stay in the cache while they are weighed.
const BATCH: usize = 1 << 10;
/// A sample with a log weight above this may lie on something that the survey has missed.
const HEAVY: f64 = 1.0;
/// A share of the mass that is worth a second survey.
const UNSURVEYED: f64 = 0.003;
/// Weights under a tenth are small, and those over ten large.
const LARGE: f64 = 10.0;
/// A log weight counts up to this, which keeps the square of the weight finite.
const MAX_LOG_WEIGHT: f64 = 300.0;
/// Less missed mass than this is the far tails, not a place worth naming.
const NOTABLE: f64 = 0.005;

/// A good fit may have this many times as many nats as it has of mass missed or samples outside.
pub(super) const NATS_A_SHARE: f64 = 4.0;
/// A point of the tail counts up to this log weight: a model's tails are cut off further out.
const MAX_TAIL_LOG_WEIGHT: f64 = 1e4;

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

impl EnergyReport {
    /// The figure that is furthest from a good fit's, in nats.
    pub(super) fn error(&self) -> f64 {
        self.kl.max(self.forward_kl).max(NATS_A_SHARE * self.missed_mass.max(self.outside))
    }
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

/// The importance weights between a flow q and its target p, both ways round.
pub(super) struct ImportanceWeights {
    /// p/q, at samples of the flow.
    of_samples: WeightSums,
    /// q/p, at the survey's draws from the target.
    of_draws: WeightSums,
    /// What the survey's points in the tail add to KL(p‖q), less what its few draws there do.
    tail: f64,
    /// The samples whose log weight is above [`HEAVY`].
    heavy: Vec<[f64; 2]>,
    /// The share of p that those stand for, beyond what the survey's draws account for.
    surplus: f64,
    /// The densest draw at which the flow is far too thin.
    densest_missed: Option<[f64; 2]>,
}

impl ImportanceWeights {
    /// They come from fresh samples, which training never saw.
    pub fn of(model: &Model, landscape: Landscape, survey: &Survey) -> Self {
        let log_weight = |energy: f64, log_q: f32| -energy - survey.log_z - f64::from(log_q);
        let (mut of_samples, mut heavy, mut heavy_sum) = (WeightSums::default(), Vec::new(), 0.0);
        let (mut sampler, mut samples) = (model.sampler(u64::MAX), [Sample::default(); BATCH]);
        while of_samples.wants_more() {
            sampler.fill(&mut samples);
            let points: Vec<_> =
                samples.iter().map(|s| [s.point.x.into(), s.point.y.into()]).collect();
            let mut logs = landscape.evaluate(&points);
            for ((log, sample), &point) in logs.iter_mut().zip(&samples).zip(&points) {
                *log = log_weight(*log, sample.log_prob);
                if *log > HEAVY {
                    heavy.push(point);
                    heavy_sum += log.exp();
                }
            }
            of_samples.add(&mut logs);
        }

        let draws: Vec<_> = survey.draws.iter().map(|&draw| Vector2::from(draw).cast()).collect();
        let pairs = survey.energies.iter().zip(model.log_probs(&draws));
        let mut logs: Vec<f64> = pairs.map(|(&energy, log_q)| -log_weight(energy, log_q)).collect();
        let known = logs.iter().filter(|&&log| -log > HEAVY).count() as f64 / logs.len() as f64;
        let missed = (0..logs.len()).filter(|&k| -logs[k] > LN_10);
        let densest = missed.min_by(|&a, &b| survey.energies[a].total_cmp(&survey.energies[b]));
        let tail = tail_correction(model, survey, &logs);
        let mut of_draws = WeightSums::default();
        of_draws.add(&mut logs);
        let (surplus, densest_missed) =
            (heavy_sum / of_samples.count - known, densest.map(|k| survey.draws[k]));
        Self { of_samples, of_draws, tail, heavy, surplus, densest_missed }
    }

    /// The heaviest samples, if they stand for more mass than the survey knows the flow to miss.
    pub fn unsurveyed(&self) -> Option<&[[f64; 2]]> {
        (self.surplus > UNSURVEYED).then_some(&self.heavy)
    }

    pub fn report(&self, survey: &Survey, steps: usize, seconds: f64) -> EnergyReport {
        let Self { of_samples, of_draws, .. } = self;
        let kl = of_samples.divergence(of_draws);
        let forward_kl = if of_draws.zeros > 0.0 {
            f64::INFINITY
        } else {
            of_draws.divergence(of_samples) + self.tail
        };
        let (missed_mass, outside) =
            (of_draws.small / of_draws.count, of_samples.zeros / of_samples.count);
        EnergyReport {
            kl: kl.max(0.0),
            forward_kl: forward_kl.max(0.0),
            log_z: survey.log_z,
            ess: of_samples.sum.powi(2)
                / of_samples.squares.max(f64::MIN_POSITIVE)
                / of_samples.count,
            missed_mass,
            missed_near: self.densest_missed.filter(|_| missed_mass >= NOTABLE),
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

/// KL(p‖q) may lie mostly where no draw does, as a flow's tails can fall far faster than the target's.
/// This is the tail's part of it by the survey's own points there, less the part by the draws, whose
/// log weights q/p are `of_draws`.
fn tail_correction(model: &Model, survey: &Survey, of_draws: &[f64]) -> f64 {
    // A point's term in `WeightSums::divergence`.
    let term = |log: f64| {
        let moderate = if log < LARGE.ln() { log.exp() } else { 0.0 };
        (-log).min(MAX_TAIL_LOG_WEIGHT) + moderate - 1.0
    };
    let Tail { from, points } = &survey.tail;
    let places: Vec<_> = points.iter().map(|own| Vector2::from(own.at).cast()).collect();
    let mut sum = 0.0;
    for (own, log_q) in points.iter().zip(model.log_probs(&places)) {
        sum += own.mass * term(f64::from(log_q) + own.energy + survey.log_z);
    }
    for (&log, _) in of_draws.iter().zip(&survey.energies).filter(|(_, energy)| *energy > from) {
        sum -= term(log) / of_draws.len() as f64;
    }
    sum
}

/// Sums and counts over the weights at one side's points.
#[derive(Default)]
struct WeightSums {
    count: f64,
    /// How many are zero.
    zeros: f64,
    /// How many are small.
    small: f64,
    /// Of the logarithms of those that are not zero.
    logs: f64,
    sum: f64,
    squares: f64,
    /// Of those that are not large.
    moderate: f64,
    /// Of the squared logarithms of the small ones that are not zero.
    small_log_squares: f64,
}

impl WeightSums {
    /// Adds the weights that have these logarithms, which it uses up.
    fn add(&mut self, logs: &mut [f64]) {
        self.count += logs.len() as f64;
        self.zeros += logs.iter().filter(|log| !log.is_finite()).count() as f64;
        for log in &mut *logs {
            self.logs += if log.is_finite() { *log } else { 0.0 };
            self.small_log_squares +=
                if (f64::MIN..-LN_10).contains(log) { *log * *log } else { 0.0 };
            *log = if log.is_finite() { log.min(MAX_LOG_WEIGHT) } else { f64::MIN };
        }
        exponentiate(logs);
        self.small += logs.iter().filter(|&&weight| weight < LARGE.recip()).count() as f64;
        for &weight in &*logs {
            self.sum += weight;
            self.squares += weight * weight;
            self.moderate += if weight > LARGE { 0.0 } else { weight };
        }
    }

    fn wants_more(&self) -> bool {
        let allowed = ALLOWED_ERROR[0] * self.count + ALLOWED_ERROR[1] * self.logs.abs();
        self.count < SAMPLES[0]
            || self.count < SAMPLES[1] && self.small_log_squares.sqrt() > allowed
    }

    /// The KL divergence of this side, where the other is not zero, from the other.
    ///
    /// The weights' mean is 1 in truth. Its error here is mostly that of their logarithms, and
    /// cancels it. Large weights are too rare to trust, so the other side counts their mass.
    fn divergence(&self, other: &Self) -> f64 {
        let inside = (self.count - self.zeros).max(1.0);
        let error = self.moderate / self.count + other.small / other.count - 1.0;
        -self.logs / inside - (inside / self.count).ln() + error
    }
}
