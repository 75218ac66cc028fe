//! What training hands back.

use serde::Serialize;

use crate::Model;

/// A model, with an account of how well it fits.
#[derive(Clone, Debug)]
pub struct Fit<Report> {
    /// The trained model.
    pub model: Model,
    /// How well it fits.
    pub report: Report,
    /// The course of training, thinned to at most a few thousand entries.
    pub curve: Vec<Progress>,
}

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The steps taken.
    pub step: usize,
    /// The steps planned. It grows if the trainer finds that a target needs more.
    pub steps: usize,
    /// In nats: the KL divergence, the negative log-likelihood of data, or for the reference
    /// recipe its batch loss, which is the KL divergence less log Z.
    pub loss: f64,
}

/// How well a flow q fits the density p of an energy or a picture. Divergences are in nats.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
pub enum Quality {
    /// KL at most 0.02, with under 0.5 % of the mass missed and of the samples outside.
    Good,
    /// KL at most 0.1, with under 2 % of the mass missed and of the samples outside.
    Fair,
    /// Anything worse.
    Poor,
}

/// How well a flow fits data. Likelihoods are in nats a row, in the user's units.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DataReport {
    /// The mean negative log-likelihood of rows that the fit did not see.
    pub held_out_nll: f64,
    /// The same for a single Gaussian.
    pub gaussian_nll: f64,
    /// The rows given.
    pub rows: usize,
    /// The rows that the flow was fitted to.
    pub fitted_rows: usize,
    /// The rows kept back for the likelihoods and the threshold.
    pub held_out_rows: usize,
    /// The rows left out for lying wildly far from the rest, or outside the bounds.
    pub outliers: usize,
    /// Whether the held-out rows were too few to show the false-alarm rate asked for.
    pub threshold_extrapolated: bool,
    /// The optimiser steps taken.
    pub steps: usize,
    /// The time of training alone, without reading the rows.
    pub seconds: f64,
}
