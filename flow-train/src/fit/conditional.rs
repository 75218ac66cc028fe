//! Fitting an energy that depends on inputs, for all of their range at once.

use std::time::Instant;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

use super::assess::{EnergyReport, Quality, assess};
use super::divergence::{Kind, Known};
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::{Bounds, MAX_INPUTS, Setting};
use crate::model::Model;
use crate::model::draft::Draft;
use crate::natural::Draw;
use crate::options::{Input, Options, Recipe, within};
use crate::report::{Fit, Progress};
use crate::simd::threads;
use crate::source::energy::{Energy, Landscape};
use crate::source::formula::{Formula, FormulaFamily};
use crate::survey::{Survey, with_edges};

/// For one to four inputs: the values of each in the grid that a fit is reported on, and the
/// settings between them that are surveyed besides.
const GRID: [usize; MAX_INPUTS] = [9, 5, 3, 2];
const BETWEEN: [usize; MAX_INPUTS] = [16, 48, 72, 112];
/// The draws that are trained on, over all settings.
const DRAWS: usize = 1 << 15;
/// The settings are spread this much wider than the range and then moved onto its faces, where a fit
/// would otherwise be at its worst.
const OVERHANG: f64 = 1.15;

/// An [`Energy`] that also depends on inputs. Closures of x, y and a slice of the inputs are
/// families, and so is a [`FormulaFamily`].
pub trait Family: Sync {
    /// The energy at each of `points`, given the inputs in the same place of `inputs`.
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64>;

    /// The formula at these inputs, if there is one.
    fn formula(&self, _inputs: &[f64]) -> Option<Formula> {
        None
    }
}

impl<F: Fn(f64, f64, &[f64]) -> f64 + Sync> Family for F {
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64> {
        points.iter().zip(inputs).map(|(&[x, y], inputs)| self(x, y, inputs)).collect()
    }
}

impl Family for FormulaFamily {
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64> {
        self.evaluate(points, &inputs.iter().map(|inputs| padded(inputs)).collect::<Vec<_>>())
    }

    fn formula(&self, inputs: &[f64]) -> Option<Formula> {
        Some(self.given(&padded(inputs)))
    }
}

/// An input that was not given is undefined.
fn padded(inputs: &[f64]) -> Setting {
    std::array::from_fn(|k| inputs.get(k).copied().unwrap_or(f64::NAN))
}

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
/// The model samples in closed form.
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
pub fn train_conditional(
    family: &dyn Family,
    inputs: &[Input],
    options: &Options,
    mut on_progress: impl FnMut(Progress),
) -> Result<Fit<ConditionalReport>, TrainError> {
    options.check()?;
    within("the number of inputs", inputs.len(), 1..=MAX_INPUTS)?;
    if options.recipe == Recipe::Reference {
        return Err(TrainError::ReferenceTakesNoInputs);
    }
    let (mut tracker, bounds) = (Tracker::new(&mut on_progress), options.bounds);
    let grid = grid(inputs.len());
    let settings: Vec<_> = grid
        .iter()
        .map(|&at| (at, true))
        .chain(between(inputs.len()).map(|at| (at, false)))
        .collect();
    let members = threads::map(&settings, |&(scaled, is_reported)| {
        Member::new(family, inputs, scaled, bounds, is_reported)
    });
    let members = members.into_iter().collect::<Result<Vec<_>, _>>()?;
    let reported = &members[..grid.len()];

    let log_density = |points: &[[f64; 2]], settings: &[usize]| {
        let at: Vec<&[f64]> = settings.iter().map(|&k| &members[k].energy.inputs[..]).collect();
        let log_p = |(energy, &k): (f64, &usize)| {
            if energy.is_finite() { -energy - members[k].survey.log_z } else { f64::NEG_INFINITY }
        };
        family.evaluate(points, &at).into_iter().zip(settings).map(log_p).collect()
    };
    let mut draws: Vec<Draw> = (0..)
        .zip(&members)
        .flat_map(|(k, member)| member.draws(k, DRAWS / members.len()))
        .collect();
    draws.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let view = Bounds::view_of(&draws.iter().map(|draw| draw.point).collect::<Vec<_>>());

    let start = Instant::now();
    let is_good = |draft: &Draft| {
        draft
            .provisional()
            .ok()
            .and_then(|model| report(&model, reported, 0, 0.0).ok())
            .is_some_and(|report| report.quality == Quality::Good)
    };
    let targets: Vec<_> =
        reported.iter().map(|member| (member.landscape(), &member.survey)).collect();
    let options = &Options { bounds: with_edges(bounds, &targets), ..options.clone() };
    let draft = Known { kind: Kind::Energy, log_density: &log_density, draws, inputs }.learn(
        options,
        &mut tracker,
        is_good,
    )?;
    let seconds = start.elapsed().as_secs_f64();
    let settings: Vec<_> = members.iter().map(|member| member.scaled).collect();
    let model = draft.calibrate_over(&settings, options, Some(view))?;
    let report = report(&model, reported, tracker.step, seconds)?;
    Ok(tracker.finish(model, report))
}

fn report(
    model: &Model,
    members: &[Member],
    steps: usize,
    seconds: f64,
) -> Result<ConditionalReport, TrainError> {
    let setting = |member: &Member| {
        let at: Vec<f32> = member.energy.inputs.iter().map(|&value| value as f32).collect();
        let report = assess(&model.given(&at)?, member.landscape(), &member.survey, steps, seconds);
        Some(SettingReport { at, report })
    };
    let settings: Option<Vec<_>> = threads::map(members, setting).into_iter().collect();
    let settings = settings.ok_or(flow_nostd::LoadError::OutOfRange)?;
    let reports = || settings.iter().map(|setting| &setting.report);
    let worst = settings.iter().fold(&settings[0], |worst, next| {
        if next.report.kl > worst.report.kl { next } else { worst }
    });
    let has = |quality: &Quality| reports().any(|report| report.quality == *quality);
    Ok(ConditionalReport {
        kl: reports().map(|report| report.kl).sum::<f64>() / settings.len() as f64,
        worst_kl: worst.report.kl,
        worst_at: worst.at.clone(),
        forward_kl: reports().map(|report| report.forward_kl).sum::<f64>() / settings.len() as f64,
        quality: [Quality::Poor, Quality::Fair].into_iter().find(has).unwrap_or(Quality::Good),
        settings,
        steps,
        seconds,
    })
}

/// One of a family's energies.
struct At<'a> {
    family: &'a dyn Family,
    inputs: Vec<f64>,
    formula: Option<Formula>,
}

impl Energy for At<'_> {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        match &self.formula {
            Some(formula) => formula.evaluate(points),
            None => self.family.evaluate(points, &vec![&self.inputs[..]; points.len()]),
        }
    }

    fn formula(&self) -> Option<&Formula> {
        self.formula.as_ref()
    }
}

/// One of a family's energies, surveyed.
struct Member<'a> {
    scaled: Setting,
    energy: At<'a>,
    bounds: Option<Bounds>,
    survey: Survey,
}

impl<'a> Member<'a> {
    fn new(
        family: &'a dyn Family,
        inputs: &[Input],
        scaled: Setting,
        bounds: Option<Bounds>,
        is_reported: bool,
    ) -> Result<Self, TrainError> {
        let values: Vec<f64> = Input::values(inputs, &scaled).into_iter().map(f64::from).collect();
        let energy = At { family, formula: family.formula(&values), inputs: values };
        let landscape = Landscape { energy: &energy, bounds };
        let survey = if is_reported { Survey::of(landscape) } else { Survey::coarse(landscape) }
            .map_err(|cause| {
                let pairs = inputs
                    .iter()
                    .zip(&energy.inputs)
                    .map(|(input, &at)| format!("{}={}", input.name, at as f32));
                TrainError::At { setting: pairs.collect::<Vec<_>>().join(","), cause: cause.into() }
            })?;
        Ok(Self { scaled, energy, bounds, survey })
    }

    fn landscape(&self) -> Landscape<'_> {
        Landscape { energy: &self.energy, bounds: self.bounds }
    }

    fn draws(&self, setting: usize, count: usize) -> impl Iterator<Item = Draw> {
        self.survey.draws.iter().cycle().take(count).map(move |&point| Draw {
            point,
            inputs: self.scaled,
            setting,
        })
    }
}

/// An even grid of this many inputs, with its centre.
fn grid(inputs: usize) -> Vec<Setting> {
    let side = GRID[inputs - 1];
    let node = |index: usize| {
        let value =
            |k: usize| 2.0 * (index / side.pow(k as u32) % side) as f64 / (side - 1) as f64 - 1.0;
        std::array::from_fn(|k| if k < inputs { value(k) } else { 0.0 })
    };
    (0..side.pow(inputs as u32))
        .map(node)
        .chain(side.is_multiple_of(2).then(Setting::default))
        .collect()
}

/// Settings spread evenly over the range, by the multiples of roots that have nothing in common.
fn between(inputs: usize) -> impl Iterator<Item = Setting> {
    (1..=BETWEEN[inputs - 1]).map(move |index| {
        let value =
            |k: usize| 2.0 * (index as f64 * [2.0, 3.0, 7.0, 11f64][k].sqrt()).fract() - 1.0;
        std::array::from_fn(
            |k| if k < inputs { (OVERHANG * value(k)).clamp(-1.0, 1.0) } else { 0.0 },
        )
    })
}
