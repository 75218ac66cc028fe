//! Fitting a family of energies, from survey to report, for all of its inputs' range at once.

use std::time::Instant;

use serde::Serialize;

use super::assess::{EnergyReport, ImportanceWeights, Quality};
use super::divergence::{BARELY_GOOD, TargetKind};
use super::member::{RangedFamily, SurveyedMember, weigh};
use super::progress::Tracker;
use super::target::SurveyedFamily;
use crate::error::TrainError;
use crate::geometry::{Bounds, MAX_INPUTS};
use crate::options::{Input, Options, Recipe, within};
use crate::order;
use crate::report::{Fit, Proceed, Progress};
use crate::source::family::Family;
use crate::survey::Survey;

/// How often the surveys may be mended, and the flow trained again.
const MAX_MENDINGS: usize = 3;
/// A setting is an outlier if its error is this many times the usual one, and barely good or worse.
const OUTLIER: f64 = 3.0;
/// The flow is trained again with up to this many of them, and that up to this often.
const MAX_OUTLIERS: usize = 4;
const MAX_REFINEMENTS: usize = 2;
/// Training again is worth repeating if it left no more than this share of the worst error.
const WORTH_REPEATING: f64 = 0.8;

/// How well a flow fits a family. The means are over a grid of its inputs, corners included, which is
/// finer where the family changes fast. The worst figures come from a search of the whole range.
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
    /// The worst verdict at any setting.
    pub quality: Quality,
    /// The report at each setting of the grid.
    pub settings: Vec<SettingReport>,
    /// The report at the setting that is furthest from a good fit, on the grid or off it.
    pub worst: SettingReport,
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
    energy: &dyn Family,
    inputs: &[Input],
    options: &Options,
    mut tracker: Tracker,
) -> Result<Fit<ConditionalReport>, TrainError> {
    options.check()?;
    within("the number of inputs", inputs.len(), 0..=MAX_INPUTS)?;
    if options.recipe == Recipe::Reference && !inputs.is_empty() {
        return Err(TrainError::ReferenceTakesNoInputs);
    }
    let (family, mut hard) = (RangedFamily { energy, inputs, bounds: options.bounds }, Vec::new());
    let mut attempt = |hard: &[Vec<f32>]| {
        tracker.restart();
        let target = SurveyedFamily::new(family, hard, &mut tracker)?;
        fit(target, TargetKind::Energy, options, &mut tracker)
    };
    let (mut best, mut outliers) = attempt(&hard)?;
    for _ in 0..MAX_REFINEMENTS {
        if outliers.is_empty() || options.steps.is_some() {
            break;
        }
        hard.append(&mut outliers);
        let (fit, remaining) = attempt(&hard)?;
        let share = fit.report.worst.report.error() / best.report.worst.report.error();
        if share < 1.0 {
            best = fit;
        }
        if share < WORTH_REPEATING {
            outliers = remaining;
        }
    }
    Ok(best)
}

/// The fit, and the settings at which it is far worse than elsewhere, with the worst last.
pub(super) fn fit(
    mut target: SurveyedFamily,
    kind: TargetKind,
    options: &Options,
    tracker: &mut Tracker,
) -> Result<(Fit<ConditionalReport>, Vec<Vec<f32>>), TrainError> {
    let mut mendings = 0..MAX_MENDINGS;
    loop {
        let draws = target.draws();
        let mut view = Bounds::view_of(&draws.iter().map(|draw| draw.point).collect::<Vec<_>>());
        if let TargetKind::Picture(picture) = kind {
            view = picture.undistorted(view);
        }
        let start = Instant::now();
        let (draft, cheaper) = target.learn(draws, kind, options, tracker)?;
        let (steps, seconds) = (tracker.step, start.elapsed().as_secs_f64());

        let settings: Vec<_> = target.members.iter().map(SurveyedMember::values).collect();
        let model = draft.0.calibrate_over(&settings, options, Some(view))?;
        let weights = weigh(&model, &target.members[..target.reported])?;
        // The flow's own samples check the survey. A picture's is exact.
        let is_doubted = matches!(kind, TargetKind::Energy)
            && weights.iter().any(|own| own.unsurveyed().is_some());
        if is_doubted && mendings.next().is_some() && target.mend(&model)? {
            tracker.restart();
            continue;
        }

        let mut reports = SettingReport::all(&target.members, &weights, steps, seconds);
        let suspects = target.family.members(&target.suspects(&model), Survey::of, tracker)?;
        reports.extend(SettingReport::all(&suspects, &weigh(&model, &suspects)?, steps, seconds));
        let report = ConditionalReport::new(&reports, target.on_grid);
        if options.recipe == Recipe::Default {
            tracker.frontier = target.frontier(cheaper, draft, report.kl, options);
        }
        return Ok((tracker.finish(model, report), outliers(reports, target.on_grid, options)));
    }
}

/// Of `reports`, whose first are `on_grid`, the settings that are worth training again for.
fn outliers(mut reports: Vec<SettingReport>, on_grid: usize, options: &Options) -> Vec<Vec<f32>> {
    let mut errors: Vec<f64> = reports[..on_grid].iter().map(|own| own.report.error()).collect();
    let usual = order::select(&mut errors, on_grid / 2);
    // A cheap model is uneven, and whoever asks for a mean has accepted that.
    let usual = usual.max(OUTLIER * options.kl.unwrap_or(0.0));
    reports.retain(|own| own.report.error() > BARELY_GOOD.max(OUTLIER * usual));
    order::sort_by_key(&mut reports, |own| own.report.error());
    reports.into_iter().rev().take(MAX_OUTLIERS).rev().map(|own| own.at).collect()
}

impl SettingReport {
    pub(super) fn all(
        members: &[SurveyedMember],
        weights: &[ImportanceWeights],
        steps: usize,
        seconds: f64,
    ) -> Vec<Self> {
        let report = |(member, weights): (&SurveyedMember, &ImportanceWeights)| Self {
            at: member.values(),
            report: weights.report(&member.survey, steps, seconds),
        };
        members.iter().zip(weights).map(report).collect()
    }
}

impl ConditionalReport {
    /// The first of `reports` are `on_grid`.
    pub(super) fn new(reports: &[SettingReport], on_grid: usize) -> Self {
        let settings = reports[..on_grid].to_vec();
        let mean = |figure: fn(&EnergyReport) -> f64| {
            settings.iter().map(|own| figure(&own.report)).sum::<f64>() / on_grid as f64
        };
        let greatest = |figure: fn(&EnergyReport) -> f64| {
            let greater = |a: &&SettingReport, b: &&SettingReport| {
                figure(&a.report).total_cmp(&figure(&b.report))
            };
            reports.iter().max_by(greater).unwrap_or(&reports[0]).clone()
        };
        let (by_kl, worst) = (greatest(|report| report.kl), greatest(EnergyReport::error));
        Self {
            kl: mean(|report| report.kl),
            worst_kl: by_kl.report.kl,
            worst_at: by_kl.at,
            forward_kl: mean(|report| report.forward_kl),
            quality: greatest(|report| f64::from(report.quality as u8)).report.quality,
            steps: worst.report.steps,
            seconds: worst.report.seconds,
            settings,
            worst,
        }
    }
}
