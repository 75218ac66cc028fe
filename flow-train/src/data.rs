//! Fitting two columns of readings by maximum likelihood.

use std::f64::consts::TAU;
use std::time::Instant;

use flow_nostd::Vector2;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::frame::Frame;
use crate::journal::Journal;
use crate::natural::{Likelihood, search};
use crate::readings::Column;
use crate::{Bounds, DataReport, Fit, Options, Progress, Readings, Recipe, TrainError};

/// Three quarters of the rows are fitted, up to this many. The rest are held out.
const MOST_FITTED: usize = 1 << 16;
/// Fewer rows than this are repeated, each time with fresh dither.
const LEAST_POOL: usize = 1 << 14;
/// Detail finer than this share of the spread is more than a chip's numbers can score accurately.
const BLUR: f64 = 1e-3;
/// The weight of the stray points, in rows.
const STRAYS: f64 = 20.0;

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
    fit(readings, options, Journal::new(&mut on_progress))
}

fn fit(
    readings: &Readings,
    options: &Options,
    mut journal: Journal,
) -> Result<Fit<DataReport>, TrainError> {
    options.check()?;
    if options.recipe == Recipe::Reference {
        return Err(TrainError::ReferenceNeedsEnergy);
    }
    let start = Instant::now();
    let (mut rows, columns) = readings.usable(options.bounds)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    rows.shuffle(&mut rng);
    let (fitted, held_out) = rows.split_at((rows.len() * 3).div_ceil(4).min(MOST_FITTED));

    let pool = dithered(fitted, &columns, &mut rng);
    let units = Frame::of_gaussian(pool.iter().map(|&point| (point, 1.0)))
        .representable(readings.names())?;
    let (inverse, view) = (units.inverse(), Bounds::view_of(&pool));
    let mut pool: Vec<_> = pool.into_iter().map(|point| inverse.apply(point)).collect();
    soften(&mut pool, fitted.len(), &mut rng);
    journal.offset = units.log_det();
    let blueprint = search(&Likelihood::new(pool, fitted.len()), &units, options, &mut journal);

    let points: Vec<_> = held_out.iter().map(|&row| Vector2::from(row).cast()).collect();
    let mut log_probs: Vec<f64> =
        blueprint.draft()?.log_probs(&points).into_iter().map(f64::from).collect();
    log_probs.sort_by(f64::total_cmp);
    let (threshold, threshold_extrapolated) = threshold(&log_probs, options.false_alarm);
    let squares = held_out.iter().map(|&row| Vector2::from(inverse.apply(row)).norm_squared());
    let count = held_out.len() as f64;
    let report = DataReport {
        held_out_nll: -log_probs.iter().sum::<f64>() / count,
        gaussian_nll: squares.sum::<f64>() / count / 2.0 + TAU.ln() + units.log_det(),
        rows: readings.len(),
        fitted_rows: fitted.len(),
        held_out_rows: held_out.len(),
        outliers: (readings.kept().len() - rows.len()) * readings.len() / readings.kept().len(),
        threshold_extrapolated,
        steps: journal.step,
        seconds: start.elapsed().as_secs_f64(),
    };
    let model = blueprint.build(threshold as f32, readings.names(), view)?;
    Ok(Fit { model, report, curve: journal.curve })
}

/// Spreads each reading over the step that it was rounded to. Without this, a column that is mostly
/// one value would pull the density onto a line.
fn dithered(
    rows: &[[f64; 2]],
    columns: &[Column; 2],
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<[f64; 2]> {
    let repeated = rows.iter().cycle().take(rows.len() * LEAST_POOL.div_ceil(rows.len()));
    repeated
        .map(|row| [0, 1].map(|k| row[k] + columns[k].step * rng.random_range(-0.5..0.5)))
        .collect()
}

/// Blurs the points, which are in standard units, and sends a few well away from their rows.
/// Otherwise the density would drop like a cliff past the outermost rows, and the next such row
/// would score absurdly low.
fn soften(pool: &mut [[f64; 2]], rows: usize, rng: &mut Xoshiro256PlusPlus) {
    let share = (STRAYS / rows as f64).min(0.2);
    for point in pool {
        let reach =
            if rng.random_bool(share) { rng.random_range(-2.0..1.0f64).exp() } else { BLUR };
        *point = point.map(|at| at + reach * rng.sample::<f64, _>(rand_distr::StandardNormal));
    }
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
