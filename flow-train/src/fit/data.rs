//! Fitting a log by maximum likelihood, and making an alarm of it.

use std::time::Instant;

use flow_nostd::{Score, Vector2};
use serde::Serialize;

use super::likelihood::learn;
use super::progress::Tracker;
use crate::alarm::baselines::Baselines;
use crate::alarm::drift::Drift;
use crate::alarm::threshold::{CrossValidation, Detector};
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::model::Model;
use crate::model::parts::Notes;
use crate::options::{Options, Recipe};
use crate::report::{Fit, Proceed, Progress};
use crate::source::readings::clean::{CleanLog, ErrorCode};
use crate::source::readings::{Readings, Row};

/// Copies of this many rows stay in the cache.
const SCORED_AT_ONCE: usize = 1 << 12;

/// How well a flow fits data. Likelihoods are in nats a row, in the user's units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DataReport {
    /// The mean negative log-likelihood of rows that the fit did not see.
    pub held_out_nll: f64,
    /// The same for a single Gaussian, whose mean is linear in the inputs.
    pub gaussian_nll: f64,
    /// How much lower the held-out figure is than it would be if the inputs were not known, if any.
    pub input_gain: Option<f64>,
    /// The rows given.
    pub rows: usize,
    /// The rows that the model's size was searched on. The model is then fitted to those held out too.
    pub fitted_rows: usize,
    /// The rows kept back to choose the size, and for the likelihoods.
    pub held_out_rows: usize,
    /// The rows left out for lying wildly far from the rest, or outside the bounds.
    pub outliers: usize,
    /// The values that were taken to mean "no reading". Their rows are left out.
    pub error_codes: Vec<ErrorCode>,
    /// The values that stand apart as codes do, but look like readings. Their rows are fitted.
    pub repeated_states: Vec<ErrorCode>,
    /// How many independent rows would place the threshold as well as these do.
    pub independent_rows: usize,
    /// Whether those are too few to show the false-alarm rate asked for.
    pub threshold_extrapolated: bool,
    /// The nats by which the threshold was lowered, to hold on stretches that a fit has not seen.
    pub threshold_lowered: f64,
    /// The share of later rows to expect to be anomalies, with those like the ones left out.
    pub later_false_alarm: f64,
    /// The columns that move so much along the log that no threshold can be trusted.
    pub drifting: Vec<String>,
    /// The optimiser steps taken.
    pub steps: usize,
    /// The time of training alone, without reading the rows.
    pub seconds: f64,
}

/// Fits a flow to readings, which are in the order of their log. The model scores in closed form.
///
/// ```
/// use flow_train::{Options, Readings, Vector2, train_data};
///
/// let mut readings = Readings::new(["current", "torque"]);
/// readings.extend((0..2000).map(f64::from).map(|t| [t.sin(), t.sin().powi(2) + 0.1 * (7.3 * t).cos()]));
/// let fit = train_data(&readings, &Options::default(), |_| {})?;
/// assert!(fit.model.flow().is_anomaly(Vector2::new(0.0, 0.8)));
/// assert!(!fit.model.flow().is_anomaly(Vector2::new(0.9, 0.8)));
/// # Ok::<(), flow_train::TrainError>(())
/// ```
pub fn train_data<R: Proceed>(
    readings: &Readings,
    options: &Options,
    on_progress: impl FnMut(Progress) -> R,
) -> Result<Fit<DataReport>, TrainError> {
    fit(readings, options, Tracker::new(on_progress))
}

fn fit(
    readings: &Readings,
    options: &Options,
    mut tracker: Tracker,
) -> Result<Fit<DataReport>, TrainError> {
    options.check()?;
    if options.recipe == Recipe::Reference {
        return Err(TrainError::ReferenceNeedsEnergy);
    }
    let start = Instant::now();
    let log = readings.clean(options.bounds)?;
    let CleanLog { names, steps, inputs, .. } = &log;
    let validation = CrossValidation::new(&log, options.seed);
    let shuffled = validation.training_rows(None);
    let learned = learn(&shuffled, &log, options, &mut tracker)?;

    let refit = |rows: &[Row]| Ok(learned.refit(rows).provisional()?);
    let whole = learned.draft.provisional()?;
    let threshold = validation.threshold(&whole, refit, options.false_alarm)?;
    let drift = Drift::of(&validation, &whole, &threshold, options.false_alarm);
    let baselines = Baselines::of(&validation, options.false_alarm)?;
    let notes = Notes {
        persistence: options.persist,
        positions: readings.positions.clone(),
        missing: log.missing.clone(),
        baselines: Some(baselines),
        ..Notes::default()
    };
    let view = view_of(&shuffled, *steps);
    let model = learned.draft.build(threshold.level as f32, *names, view, notes)?;

    let name =
        |&k: &usize| names.get(k).map_or_else(|| inputs[k - 2].name.clone(), |&own| own.into());
    let report = DataReport {
        held_out_nll: learned.held_out_nll,
        gaussian_nll: learned.gaussian_nll,
        input_gain: learned.input_gain,
        rows: readings.len(),
        fitted_rows: learned.fitted_rows,
        held_out_rows: learned.held_out_rows,
        outliers: log.outliers,
        error_codes: log.codes.clone(),
        repeated_states: log.repeated_states.clone(),
        independent_rows: threshold.independent_rows.round() as usize,
        threshold_extrapolated: options.false_alarm * (threshold.independent_rows + 1.0) < 1.0,
        threshold_lowered: threshold.lowered,
        later_false_alarm: log.dropped_share + (1.0 - log.dropped_share) * drift.later_share,
        drifting: drift.columns.iter().map(name).collect(),
        steps: tracker.step,
        seconds: start.elapsed().as_secs_f64(),
    };
    Ok(tracker.finish(model, report))
}

impl Detector for Model {
    fn scores(&self, rows: &[Row]) -> Vec<f64> {
        let scores = |rows: &[Row]| {
            let points: Vec<_> = rows.iter().map(|row| Vector2::from(row.point).cast()).collect();
            let inputs = rows.iter().flat_map(|row| &row.inputs[..self.inputs().len()]);
            self.score_rows(&points, &inputs.map(|&value| value as f32).collect::<Vec<_>>())
        };
        let log_prob = |score: Option<Score>| score.map_or(f32::MIN, |score| score.log_prob).into();
        rows.chunks(SCORED_AT_ONCE).flat_map(scores).map(log_prob).collect()
    }
}

/// A box that shows the rows, and has a size even where nearly all of a column is one value.
fn view_of(rows: &[Row], steps: [f64; 2]) -> Bounds {
    let Bounds(edges) = Bounds::view_of(&rows.iter().map(|row| row.point).collect::<Vec<_>>());
    Bounds([0, 1].map(|k| [edges[k][0] - steps[k] / 2.0, edges[k][1] + steps[k] / 2.0]))
}
