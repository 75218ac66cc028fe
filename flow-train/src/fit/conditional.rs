//! Fitting a family of energies, from survey to report, for all of its inputs' range at once.

use std::time::Instant;

use serde::Serialize;

use super::assess::{EnergyReport, ImportanceWeights, Quality};
use super::divergence::TargetKind;
use super::progress::Tracker;
use super::target::{SurveyedFamily, SurveyedMember};
use crate::error::TrainError;
use crate::geometry::{Bounds, MAX_INPUTS};
use crate::options::{Input, Options, Recipe, within};
use crate::report::{Fit, Proceed, Progress};
use crate::source::family::Family;

/// How often the surveys may be mended, and the flow trained again.
const MAX_RETRAININGS: usize = 3;

/// How well a flow fits a family, on an even grid of its inputs with the corners included.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ConditionalReport {
    /// The mean of KL(q‖p), in nats.
    pub kl: f64,
    /// The largest KL(q‖p).
    pub worst_kl: f64,
    /// The inputs at which that is.
    pub worst_at: Vec<f32>,
    /// The mean of KL(p‖q).
    pub forward_kl: f64,
    /// The worst of the settings' verdicts.
    pub quality: Quality,
    /// Each setting's own report.
    pub settings: Vec<SettingReport>,
    /// The optimiser steps taken.
    pub steps: usize,
    /// The time of training alone, without the surveys and this report.
    pub seconds: f64,
}

/// How well a flow fits a family at one setting of its inputs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SettingReport {
    /// The inputs.
    pub at: Vec<f32>,
    /// The fit there.
    #[serde(flatten)]
    pub report: EnergyReport,
}

/// Fits one flow to the densities proportional to exp(−`family`) over the whole range of `inputs`.
/// The model samples in closed form. With no inputs, the report has one setting.
///
/// ```
/// use flow_train::{Input, Options, train_conditional};
///
/// let bend = |x: f64, y: f64, inputs: &[f64]| x * x / 2.0 + (y - inputs[0] * x * x).powi(2);
/// let fit = train_conditional(&bend, &[Input::new("k", -1.0, 1.0)?], &Options::default(), |_| {})?;
/// assert!(fit.report.worst_kl < 0.01);
/// let plain = fit.model.given(&[0.5]).expect("that is in range");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn train_conditional<R: Proceed>(
    family: &dyn Family,
    inputs: &[Input],
    options: &Options,
    on_progress: impl FnMut(Progress) -> R,
) -> Result<Fit<ConditionalReport>, TrainError> {
    fit_family(family, inputs, options, Tracker::new(on_progress))
}

fn fit_family(
    family: &dyn Family,
    inputs: &[Input],
    options: &Options,
    mut tracker: Tracker,
) -> Result<Fit<ConditionalReport>, TrainError> {
    options.check()?;
    within("the number of inputs", inputs.len(), 0..=MAX_INPUTS)?;
    if options.recipe == Recipe::Reference && !inputs.is_empty() {
        return Err(TrainError::ReferenceTakesNoInputs);
    }
    let target = SurveyedFamily::new(family, inputs, options.bounds, &mut tracker)?;
    fit(target, TargetKind::Energy, options, tracker)
}

pub(super) fn fit(
    mut target: SurveyedFamily,
    kind: TargetKind,
    options: &Options,
    mut tracker: Tracker,
) -> Result<Fit<ConditionalReport>, TrainError> {
    let mut retrainings = 0..MAX_RETRAININGS;
    loop {
        let draws = target.draws();
        let view = Bounds::view_of(&draws.iter().map(|draw| draw.point).collect::<Vec<_>>());
        let view =
            if let TargetKind::Picture(picture) = kind { picture.undistorted(view) } else { view };
        let start = Instant::now();
        let draft = target.learn(draws, kind, options, &mut tracker)?;
        let seconds = start.elapsed().as_secs_f64();

        let settings: Vec<_> = target.members.iter().map(|member| member.setting).collect();
        let model = draft.calibrate_over(&settings, options, Some(view))?;
        let weights = target.weigh(&model, target.reported)?;
        // The flow's own samples check the survey. A picture's is exact.
        let is_doubted = matches!(kind, TargetKind::Energy)
            && weights.iter().any(|own| own.unsurveyed().is_some());
        if !(is_doubted && retrainings.next().is_some() && target.mend(&model)?) {
            let report = ConditionalReport::new(&target.members, &weights, tracker.step, seconds);
            return Ok(tracker.finish(model, report));
        }
        tracker.restart();
    }
}

impl ConditionalReport {
    pub(super) fn new(
        members: &[SurveyedMember],
        weights: &[ImportanceWeights],
        steps: usize,
        seconds: f64,
    ) -> Self {
        let setting = |(member, weights): (&SurveyedMember, &ImportanceWeights)| SettingReport {
            at: member.values(),
            report: weights.report(&member.survey, steps, seconds),
        };
        let settings: Vec<_> = members.iter().zip(weights).map(setting).collect();
        let reports = || settings.iter().map(|setting| &setting.report);
        let worst = settings.iter().fold(&settings[0], |worst, next| {
            if next.report.kl > worst.report.kl { next } else { worst }
        });
        let has = |quality: &Quality| reports().any(|report| report.quality == *quality);
        Self {
            kl: reports().map(|report| report.kl).sum::<f64>() / settings.len() as f64,
            worst_kl: worst.report.kl,
            worst_at: worst.at.clone(),
            forward_kl: reports().map(|report| report.forward_kl).sum::<f64>()
                / settings.len() as f64,
            quality: [Quality::Poor, Quality::Fair].into_iter().find(has).unwrap_or(Quality::Good),
            settings,
            steps,
            seconds,
        }
    }
}
