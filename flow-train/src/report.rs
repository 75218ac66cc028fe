//! What training hands back.

use crate::model::Model;

/// A model, with an account of how well it fits.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Progress {
    /// The steps taken.
    pub step: usize,
    /// The steps planned. It grows if the trainer finds that a target needs more.
    pub steps: usize,
    /// In nats: the KL divergence, the negative log-likelihood of data, or for the reference
    /// recipe its batch loss, which is the KL divergence less log Z.
    pub loss: f64,
}
