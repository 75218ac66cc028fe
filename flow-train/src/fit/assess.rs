//! Measures a model against a surveyed target.

use std::f64::consts::LN_10;

use flow_nostd::{Sample, Vector2};
use serde::Serialize;

use crate::model::Model;
use crate::source::energy::Landscape;
use crate::survey::Survey;

const SAMPLES: usize = 1 << 15;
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
    let mut samples = vec![Sample::default(); SAMPLES];
    model.sampler(u64::MAX).fill(&mut samples);
    let points: Vec<[f64; 2]> = samples.iter().map(|sample| sample.point.cast().into()).collect();
    let energies = landscape.evaluate(&points);
    let log_weights = samples
        .iter()
        .zip(energies)
        .map(|(s, energy)| -energy - survey.log_z - f64::from(s.log_prob));
    let inside: Vec<f64> = log_weights.filter(|log_weight| log_weight.is_finite()).collect();
    let (count, outside) = (inside.len().max(1) as f64, 1.0 - inside.len() as f64 / SAMPLES as f64);
    let kl = -inside.iter().sum::<f64>() / count - (count / SAMPLES as f64).ln();
    let top = inside.iter().copied().fold(f64::MIN, f64::max);
    let weights = inside.iter().map(|log_weight| (log_weight - top).exp());
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));

    let draws: Vec<_> = survey.draws.iter().map(|&draw| Vector2::from(draw).cast()).collect();
    let log_q = model.log_probs(&draws).into_iter().map(f64::from);
    let gaps: Vec<f64> =
        log_q.zip(&survey.energies).map(|(log_q, energy)| -energy - survey.log_z - log_q).collect();
    let missed = || (0..gaps.len()).filter(|&k| gaps[k] > LN_10);
    let missed_mass = missed().count() as f64 / gaps.len() as f64;
    let densest = missed().min_by(|&a, &b| survey.energies[a].total_cmp(&survey.energies[b]));

    let forward_kl = gaps.iter().sum::<f64>() / gaps.len() as f64;

    EnergyReport {
        kl: kl.max(0.0),
        forward_kl: forward_kl.max(0.0),
        log_z: survey.log_z,
        ess: sum * sum / f64::max(squares, 1.0) / SAMPLES as f64,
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
