//! What training hands back.

use std::ops::ControlFlow;

use serde::Serialize;

use crate::model::Model;
use crate::model::cost::Pricing;
use crate::model::draft::Draft;
use crate::options::Options;
use crate::order;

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
    /// The models that the search met and no cheaper one beat, cheapest first.
    pub frontier: Vec<Candidate>,
}

impl<Report> Fit<Report> {
    pub(crate) fn map<Other>(self, change: impl FnOnce(Report) -> Other) -> Fit<Other> {
        let Self { model, report, curve, frontier } = self;
        Fit { model, report: change(report), curve, frontier }
    }
}

/// A model's price and fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its planar layers.
    pub layers: usize,
    /// The Gaussians in its base, where 1 is the standard normal.
    pub components: usize,
    /// An estimate on the chosen core, for `draw` if only points are wanted, and otherwise for its
    /// closed-form operation.
    pub instructions: u32,
    /// The nats between it and the target or, for data, the best model found, as
    /// [`Options::kl`](crate::Options::kl) counts them.
    pub kl: f64,
}

/// The one of `met` that was `chosen` and those that no cheaper one beats, from the cheapest. The
/// search knew only what a model of each size usually costs; these are their own prices.
pub(crate) fn frontier(
    met: impl Iterator<Item = (Draft, f64)>,
    chosen: usize,
    options: &Options,
) -> Vec<Candidate> {
    let priced = |(k, (draft, kl)): (usize, (Draft, f64))| {
        let instructions = Pricing::new(options).of_model(&draft.provisional().ok()?);
        let (layers, components) = (draft.layers.len(), draft.base.len());
        Some((k == chosen, Candidate { layers, components, instructions, kl: kl.max(0.0) }))
    };
    let mut all: Vec<_> = met.enumerate().filter_map(priced).collect();
    order::sort_by_key(&mut all, |(_, candidate)| candidate.kl);
    order::sort_by_key(&mut all, |(_, candidate)| f64::from(candidate.instructions));
    let mut best = f64::INFINITY;
    all.retain(|&(is_chosen, Candidate { kl, .. })| {
        let is_new_best = kl < best;
        best = best.min(kl);
        is_new_best || is_chosen
    });
    all.into_iter().map(|(_, candidate)| candidate).collect()
}

/// How far training has come. A progress callback is told the same again about every twentieth of a
/// second while there is no news.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps taken.
    pub step: usize,
    /// The steps planned. It grows if the trainer finds that a target needs more.
    pub steps: usize,
    /// In nats: the KL divergence, the negative log-likelihood of data, or for the reference
    /// recipe its batch loss, which is the KL divergence less log Z. It is infinite until one is known.
    pub loss: f64,
}

/// What a progress callback returns: nothing, or a [`ControlFlow`] whose `Break` cancels training.
///
/// ```
/// use std::ops::ControlFlow;
/// use flow_train::{Options, TrainError, train_energy};
///
/// let ring = |x: f64, y: f64| (x.hypot(y) - 3.0).powi(2);
/// let fit = train_energy(&ring, &Options::default(), |_| ControlFlow::Break(()));
/// assert_eq!(fit.err(), Some(TrainError::Cancelled));
/// ```
pub trait Proceed {
    /// Whether training goes on.
    fn into_control_flow(self) -> ControlFlow<()>;
}

impl Proceed for () {
    fn into_control_flow(self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Proceed for ControlFlow<()> {
    fn into_control_flow(self) -> ControlFlow<()> {
        self
    }
}
