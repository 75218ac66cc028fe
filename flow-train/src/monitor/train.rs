//! From a recording to a monitor, and the report on it.

use std::time::Instant;

use serde::Serialize;

use super::channels::{Fitted, Trainer};
use super::columns::{Survey, step_of, survey};
use super::description::{MonitorColumn, MonitorDescription, Role};
use super::features::Features;
use super::margin::{Evidence, usual};
use super::parts::{ChannelTables, MonitorParts, Tables};
use super::recording::Recording;
use super::regime;
use super::rivals::Rivals;
use crate::alarm::folds::Folds;
use crate::error::TrainError;
use crate::fit::progress::Tracker;
use crate::model::Model;
use crate::model::parts::{Notes, Parts};
use crate::options::{Options, Recipe};
use crate::report::{Fit, Proceed, Progress};
use crate::source::readings::Readings;
use crate::source::readings::clean::ErrorCode;

/// A fit needs so many rows for each feature, or three quarters of them would hardly give a covariance.
const ROWS_A_FEATURE: usize = 4;
/// A change is measured from a mean over this many times the smoothing, so that the evidence of a
/// step has time to add up before the mean follows it.
const MEMORY: usize = 2;
/// The changes' threshold is set for this share of the false alarms, and its margin then multiplied
/// by the second number. Their tail is heavy, and they must not crowd out what the levels find.
const CHANGES_SHARE: f64 = 0.5;
const CHANGES_CAUTION: f64 = 1.5;

/// What a monitor watches, and what to expect of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MonitorReport {
    /// Its columns and its parts.
    #[serde(flatten)]
    pub description: MonitorDescription,
    /// The rows given.
    pub rows: usize,
    /// The rows, or windows, that it was fitted to.
    pub fitted_rows: usize,
    /// The rows left out for a missing value or an error code.
    pub missing: usize,
    /// The rows left out for a reading wildly far from the rest.
    pub outliers: usize,
    /// The values that were taken to mean "no reading".
    pub error_codes: Vec<ErrorCode>,
    /// The values that stand apart as error codes do, but were learned as normal.
    pub repeated_states: Vec<ErrorCode>,
    /// How many of the rows' smoothed scores are independent.
    pub independent_rows: usize,
    /// Whether those were too few to show the false-alarm rate asked for.
    pub threshold_extrapolated: bool,
    /// The share of later rows to expect it to flag, with those like the ones left out.
    pub later_false_alarm: f64,
    /// The time of training alone, without reading the rows.
    pub seconds: f64,
}

/// Fits a monitor to a recording of a machine that runs as it should.
///
/// Of the options it takes `false_alarm`, `persist`, `seed`, and `layers` as the most regimes.
///
/// ```
/// use flow_train::{Monitor, Options, Recording, Timing, train_monitor};
///
/// let mut recording = Recording::new(&["speed", "flow", "current"], &[], Timing::default())?;
/// for t in (0..2000).map(f64::from) {
///     let (speed, noise) = (2.0 + t.sin(), |rate: f64| 0.05 * (rate * t).cos());
///     recording.push(&[speed, 3.0 * speed + noise(7.3), 0.5 * speed + noise(4.1)]);
/// }
/// let model = train_monitor(&recording, &Options::default(), |_| {})?.model;
///
/// let verdicts = Monitor::new(&model).judge_values(&[2.0, 6.0, 1.0, 2.0, 6.0, 1.4]);
/// assert_eq!((verdicts[0].sensor, verdicts[1].sensor), (None, Some(2)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn train_monitor<P: Proceed>(
    recording: &Recording,
    options: &Options,
    on_progress: impl FnMut(Progress) -> P,
) -> Result<Fit<MonitorReport>, TrainError> {
    fit(recording, options, Tracker::new(on_progress))
}

fn fit(
    recording: &Recording,
    options: &Options,
    mut tracker: Tracker,
) -> Result<Fit<MonitorReport>, TrainError> {
    check(options)?;
    let (start, timing) = (Instant::now(), recording.timing);
    enough(recording.len() / usize::from(timing.window), 1, timing.window)?;
    let surveys = survey(recording)?;
    let is_in_row = |&column: &usize| recording.keeps_places || surveys[column].role.is_used();
    let places: Vec<usize> = (0..surveys.len()).filter(is_in_row).collect();
    let mut tables = Tables {
        window: timing.window,
        smooth: timing.smooth,
        memory: (MEMORY * usize::from(timing.smooth)).try_into().unwrap_or(u16::MAX),
        inputs: recording.inputs as u8,
        columns: places.iter().map(|&column| surveys[column].column.numbers()).collect(),
        channels: Vec::new(),
    };
    tracker.poll()?;
    let features = Features::new(recording, &surveys, &places, &tables)?;
    let fitted_rows = features.levels.len();
    enough(fitted_rows, features.list.len(), timing.window)?;

    let folds = folds(&features);
    let trainer = Trainer::new(&features, &folds, options);
    let (levels, changes) = (trainer.levels(&mut tracker)?, trainer.changes(&mut tracker)?);
    let (margin, evidence) =
        calibrate(&mut tables, &levels, changes.as_ref(), &folds, options.false_alarm);
    let threshold = tables.channels[0].usual - margin as f32;

    let description = describe(recording, &surveys, &features, &trainer, &levels, &tables);
    let rivals = Some(Rivals::of(&levels, &folds, timing.smooth, options.false_alarm));
    let notes = Notes {
        persistence: options.persist,
        positions: recording
            .positions
            .clone()
            .map(|all| all.with_inputs(0, |k| places.contains(&k))),
        missing: places.iter().map(|&column| surveys[column].codes.clone()).collect(),
        ..Notes::default()
    };
    let monitor = MonitorParts::new(tables, description.clone(), rivals);
    let model = Model::new(Parts::of_monitor(monitor, threshold, notes))?;

    let dropped = features.dropped;
    let left_out = (dropped.missing + dropped.outliers) as f64 / recording.len() as f64;
    let independent_rows = evidence.independent as usize;
    let flagged =
        evidence.values.iter().filter(|&&value| value > margin).count() as f64 / fitted_rows as f64;
    let report = MonitorReport {
        independent_rows,
        description,
        rows: recording.len(),
        fitted_rows,
        missing: dropped.missing,
        outliers: dropped.outliers,
        error_codes: dropped.codes,
        repeated_states: dropped.repeated_states,
        threshold_extrapolated: options.false_alarm * ((independent_rows + 1) as f64) < 1.0,
        later_false_alarm: left_out + (1.0 - left_out) * flagged.max(options.false_alarm),
        seconds: start.elapsed().as_secs_f64(),
    };
    Ok(tracker.finish(model, report))
}

/// Refuses the options that only a flow has.
fn check(options: &Options) -> Result<(), TrainError> {
    options.check()?;
    let unsuited = [
        ("kl", options.kl.is_some()),
        ("components", options.components.is_some()),
        ("steps", options.steps.is_some()),
        ("bounds", options.bounds.is_some()),
        ("recipe", options.recipe != Recipe::Default),
    ];
    match unsuited.into_iter().find(|&(_, is_given)| is_given) {
        Some((option, _)) => Err(TrainError::NotForMonitors(option)),
        None => Ok(()),
    }
}

fn enough(found: usize, features: usize, window: u16) -> Result<(), TrainError> {
    let needed = Readings::LEAST.max(ROWS_A_FEATURE * features);
    if found >= needed {
        Ok(())
    } else {
        Err(TrainError::TooFewToMonitor { found, needed, window })
    }
}

fn folds(features: &Features) -> Folds {
    let column = |k: usize| features.levels.column(k).map(f64::from).collect();
    let columns: Vec<Vec<f64>> = (0..features.list.len()).map(column).collect();
    let steps: Vec<f64> = features.list.iter().map(|feature| step_of(feature.floor)).collect();
    Folds::new(&columns, &steps, &features.file_ends)
}

/// Adds the channels to `tables`, each weighted so that one margin serves both. Returns that
/// margin, and the evidence that it is held against.
fn calibrate(
    tables: &mut Tables,
    levels: &Fitted,
    changes: Option<&Fitted>,
    folds: &Folds,
    false_alarm: f64,
) -> (f64, Evidence) {
    let rate = |Fitted { sample, layout, tried }: &Fitted| {
        let channel = regime::tables(&tried.regimes, layout);
        let own = sample.table.scores(&channel.view(), None).log_prob;
        let usual = usual((0..sample.table.len()).map(|row| own.get(row)));
        (
            ChannelTables { usual, weight: 1.0, ..channel },
            Evidence::new(&tried.held_out, usual, tables.smooth, folds),
        )
    };
    let (channel, mut evidence) = rate(levels);
    let (mut channels, margin) = (vec![channel], evidence.margin(false_alarm));
    if let Some((channel, second)) = changes.map(rate) {
        let weight = margin / (CHANGES_CAUTION * second.margin(CHANGES_SHARE * false_alarm));
        channels.push(ChannelTables { weight: weight as f32, ..channel });
        let both = evidence.values.iter_mut().zip(second.values);
        both.for_each(|(first, second)| *first = first.max(weight * second));
    }
    tables.channels = channels;
    (margin, evidence)
}

fn describe(
    recording: &Recording,
    surveys: &[Survey],
    features: &Features,
    trainer: &Trainer,
    levels: &Fitted,
    tables: &Tables,
) -> MonitorDescription {
    let described = |(name, Survey { role, column, .. }): (&String, &Survey)| MonitorColumn {
        name: name.clone(),
        role: role.clone(),
        in_row: recording.keeps_places || role.is_used(),
        centre: column.centre,
        spread: if column.is_read() { column.scale.recip() } else { 0.0 },
        frozen_after: (column.patience > 0.0).then_some(column.patience as u32 + 1),
    };
    let mut columns: Vec<_> = recording.names.iter().zip(surveys).map(described).collect();
    let column_at = |place: usize| features.list[trainer.placed[place].feature].column;
    // A column with two features takes the role of the slower.
    for (place, placed) in trainer.placed.iter().enumerate() {
        let role = &mut columns[column_at(place)].role;
        if *role == Role::Steady || placed.role == Role::Drifting {
            role.clone_from(&placed.role);
        }
    }
    let mut pairs = Vec::new();
    for flow in levels.tried.regimes.iter().flat_map(|regime| &regime.pairs) {
        let names = flow.places.map(|place| recording.names[column_at(place)].clone());
        if !pairs.contains(&names) {
            pairs.push(names);
        }
    }
    let passed_over = |(name, role): &(String, Role)| MonitorColumn {
        name: name.clone(),
        role: role.clone(),
        in_row: false,
        centre: 0.0,
        spread: 0.0,
        frozen_after: None,
    };
    MonitorDescription {
        columns: recording.passed_over.iter().map(passed_over).chain(columns).collect(),
        window: tables.window,
        smooth: tables.smooth,
        regimes: levels.tried.regimes.len(),
        change_regimes: tables.channels.get(1).map_or(0, ChannelTables::regime_count),
        pairs,
    }
}
