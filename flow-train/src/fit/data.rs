//! Fitting two columns of readings by maximum likelihood.

use std::time::Instant;

use flow_nostd::Vector2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

use super::likelihood::learn;
use super::pool::{Columns, Row};
use super::progress::Tracker;
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::options::{Options, Recipe};
use crate::report::{Fit, Progress};
use crate::source::readings::Readings;

/// Three quarters of the rows are fitted, up to this many. The rest are held out.
const MOST_FITTED: usize = 1 << 16;

/// How well a flow fits data. Likelihoods are in nats a row, in the user's units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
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

/// Fits a flow to readings. The model scores in closed form.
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
pub fn train_data(
    readings: &Readings,
    options: &Options,
    mut on_progress: impl FnMut(Progress),
) -> Result<Fit<DataReport>, TrainError> {
    fit(readings, options, Tracker::new(&mut on_progress))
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
    let (mut rows, columns) = readings.usable(options.bounds)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    rows.shuffle(&mut rng);
    let steps = columns.map(|column| column.step);
    let as_rows = |rows: &[[f64; 2]]| {
        rows.iter().map(|&point| Row { point, ..Row::default() }).collect::<Vec<_>>()
    };
    let columns = Columns { names: readings.names(), steps, inputs: &[] };
    let learned = learn(&as_rows(&rows), columns, options, &mut tracker)?;
    // The size was chosen on the last quarter, so the threshold is set on the first.
    let (held_out, fitted) = rows.split_at(rows.len() / 4);
    let draft = learned.refit(&as_rows(&fitted[..fitted.len().min(MOST_FITTED)]));

    let points: Vec<_> = held_out.iter().map(|&row| Vector2::from(row).cast()).collect();
    let mut log_probs: Vec<f64> =
        draft.provisional()?.log_probs(&points).into_iter().map(f64::from).collect();
    log_probs.sort_by(f64::total_cmp);
    let (threshold, threshold_extrapolated) = threshold(&log_probs, options.false_alarm);
    let report = DataReport {
        held_out_nll: learned.held_out_nll,
        gaussian_nll: learned.gaussian_nll,
        rows: readings.len(),
        fitted_rows: learned.fitted_rows,
        held_out_rows: learned.held_out_rows,
        outliers: (readings.kept().len() - rows.len()) * readings.len() / readings.kept().len(),
        threshold_extrapolated,
        steps: tracker.step,
        seconds: start.elapsed().as_secs_f64(),
    };
    let model = learned.draft.build(threshold as f32, readings.names(), view_of(fitted, steps))?;
    Ok(tracker.finish(model, report))
}

/// The log-density that a share `false_alarm` of fresh rows fall below, and whether that lies
/// beyond the sorted `log_probs` of the held-out rows.
fn threshold(log_probs: &[f64], false_alarm: f64) -> (f64, bool) {
    // A fresh row falls below the kth lowest of n with probability k/(n + 1).
    let rank = false_alarm * (log_probs.len() + 1) as f64;
    let level = if rank < 1.0 {
        // Below a Gaussian's lowest, the share falls by a factor e with each nat.
        log_probs[0] + rank.ln()
    } else {
        let below = rank as usize - 1;
        log_probs[below] + rank.fract() * (log_probs[below + 1] - log_probs[below])
    };
    // Rounded readings tie, and a chip's own rounding must not tip a whole tie into alarm.
    (level - 0.01, rank < 1.0)
}

/// A box that shows the rows, and has a size even where nearly all of a column is one value.
fn view_of(rows: &[[f64; 2]], steps: [f64; 2]) -> Bounds {
    let Bounds(edges) = Bounds::view_of(rows);
    Bounds([0, 1].map(|k| [edges[k][0] - steps[k] / 2.0, edges[k][1] + steps[k] / 2.0]))
}
