//! What each column of a recording is: a sensor, an input, or something to leave out.

use std::ops::Range;

use flow_nostd::formulas::machine::Column;

use super::description::Role;
use super::recording::{Recording, Stretch};
use crate::error::TrainError;
use crate::order;
use crate::source::readings::clean::reach;
use crate::source::readings::values::Values;

/// So many pairs of successive readings show whether a sensor flickers.
const SAMPLE: usize = 2048;
/// A column must rise this often to be taken for a clock or a counter.
const LEAST_RISES: usize = 16;
/// A clock that wraps round rises at least so many times for each fall.
const LEAST_PERIOD: usize = 6;
/// Numbers that were printed from an `f32` agree to this share of their size.
const PRINTED: f64 = 1e-6;
/// A copy keeps to its line within this share of its spread, however coarsely both are rounded.
const COPY_SCATTER: f64 = 0.02;
/// A sensor is frozen once it has repeated itself this many times as long as it ever did in the
/// log, and then for [`GRACE`] more rows.
const PATIENCE: usize = 4;
const GRACE: usize = 10;
/// A sensor that held still for this share of the log, and for more than [`GRACE`] rows, may do so
/// for any time.
const RESTING: f64 = 0.02;
/// A sensor flickers if its reading moves on this share of the rows. A switch moves on fewer.
const FLICKERING: Range<f64> = 0.03..0.8;
/// Nothing is resolved more finely than this share of a column's spread: a chip lacks the digits.
const FINEST: f64 = 1e-4;

/// What the log shows of one column.
pub(super) struct Survey {
    pub role: Role,
    /// The values that mean "no reading".
    pub codes: Vec<f64>,
    /// The values that stand apart as codes do, but are taken for readings.
    pub repeated_states: Vec<(f64, usize)>,
    /// The ranges in which a reading is wild.
    pub wild: Vec<[f64; 2]>,
    pub column: Column,
    /// What the readings were rounded to, in standard units.
    pub step: f64,
}

/// The variance of rounding to `step`, which no part of a model may go below.
pub(super) fn least_variance(step: f64) -> f64 {
    (step * step / 12.0).max(FINEST * FINEST)
}

/// The step whose [`least_variance`] this is.
pub(super) fn step_of(variance: f64) -> f64 {
    (12.0 * variance).sqrt()
}

/// Surveys each column. Those that are watched all come out [steady](Role::Steady).
pub(super) fn survey(recording: &Recording) -> Result<Vec<Survey>, TrainError> {
    let (names, stretches) = (&recording.names, recording.stretches());
    let sensors = names.len() - recording.inputs;
    let mut surveys = Vec::new();
    let mut originals: Vec<(usize, Series)> = Vec::new();
    // The inputs go first, so that a sensor which copies one is the copy.
    for index in (sensors..names.len()).chain(0..sensors) {
        let series = Series::new(recording, &stretches, index);
        let role = if index >= sensors {
            if series.is_constant() {
                return Err(TrainError::ConstantInput(names[index].clone()));
            }
            Role::Input
        } else {
            let original = || originals.iter().find(|(_, other)| series.copies(other));
            let copy = || original().map(|&(other, _)| Role::Copy(names[other].clone()));
            series.reason_to_leave_out().or_else(copy).unwrap_or(Role::Steady)
        };
        let survey = series.survey(role, &names[index])?;
        if survey.role.is_used() {
            originals.push((index, series));
        }
        surveys.push(survey);
    }
    surveys.rotate_left(recording.inputs);
    if !surveys.iter().any(|survey| survey.role.is_watched()) {
        let reason =
            |(name, survey): (&String, &Survey)| format!("not {name:?}, as {}", survey.role);
        let reasons: Vec<_> = names[..sensors].iter().zip(&surveys).map(reason).collect();
        return Err(TrainError::NothingToWatch(reasons.join("; ")));
    }
    Ok(surveys)
}

/// One column's readings in order, with NaN for each that is missing or wild and at each gap.
struct Series {
    readings: Vec<f64>,
    /// How many rows there are, and how many of them have a reading.
    rows: usize,
    count: usize,
    codes: Vec<f64>,
    repeated_states: Vec<f64>,
    wild: Vec<[f64; 2]>,
    /// What the readings were rounded to, and the least gap between two of them.
    step: f64,
    least_gap: f64,
    /// The places of the least and the greatest reading.
    extremes: [usize; 2],
    mean: f64,
    deviation: f64,
}

impl Series {
    fn new(recording: &Recording, stretches: &[(&Stretch, bool)], index: usize) -> Self {
        let (mut readings, mut gaps) = (Vec::new(), 0);
        let known = |&value: &f64| if (value as f32).is_finite() { value } else { f64::NAN };
        for &(stretch, follows) in stretches {
            if !follows {
                readings.push(f64::NAN);
                gaps += 1;
            }
            readings
                .extend(stretch.values[index..].iter().step_by(recording.names.len()).map(known));
        }

        let mut values = values_of(&readings);
        let codes = recording.missing.clone().unwrap_or_else(|| values.codes());
        let ranges: Vec<_> = codes.iter().map(|&code| [code; 2]).collect();
        if erase(&mut readings, &ranges) {
            values = values_of(&readings);
        }
        // Within a window, a rare knock is a part of the vibration.
        let wild = if recording.timing.window == 1 { values.wild() } else { Vec::new() };
        if erase(&mut readings, &wild) {
            values = values_of(&readings);
        }

        let (mut count, mut sum, mut squares) = (0, 0.0, 0.0);
        let start = readings.iter().position(|value| !value.is_nan()).unwrap_or(0);
        let mut extremes = [start; 2];
        let first = readings.get(start).copied().unwrap_or(0.0);
        let [mut low, mut high] = [first; 2];
        for (place, &value) in readings.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let distance = value - first;
            (count, sum, squares) = (count + 1, sum + distance, squares + distance * distance);
            if value < low {
                (low, extremes[0]) = (value, place);
            } else if value > high {
                (high, extremes[1]) = (value, place);
            }
        }
        let shift = sum / count as f64;
        let (mean, deviation) = (first + shift, (squares / count as f64 - shift * shift).sqrt());
        let rows = readings.len() - gaps;
        let is_guessed = recording.missing.is_none();
        let repeated_states = if is_guessed { values.repeated_states() } else { Vec::new() };
        let (step, least_gap) = (values.step().max(flicker(&readings)), values.least_gap());
        Self {
            readings,
            rows,
            count,
            codes,
            repeated_states,
            wild,
            step,
            least_gap,
            extremes,
            mean,
            deviation,
        }
    }

    fn is_constant(&self) -> bool {
        self.extremes[0] == self.extremes[1]
    }

    fn reason_to_leave_out(&self) -> Option<Role> {
        if 2 * self.count < self.rows {
            Some(Role::Empty)
        } else if self.is_constant() {
            Some(Role::Constant)
        } else {
            self.clock_or_counter()
        }
    }

    fn clock_or_counter(&self) -> Option<Role> {
        let (mut rises, mut falls) = (Moves::default(), Moves::default());
        for step in self.readings.windows(2).map(|pair| pair[1] - pair[0]) {
            if step > 0.0 {
                rises.include(step);
            } else if step < 0.0 {
                falls.include(-step);
                if falls.differ {
                    return None;
                }
            }
        }
        if rises.count < LEAST_RISES.max(LEAST_PERIOD * falls.count) {
            None
        } else if rises.differ {
            (falls.count == 0).then_some(Role::Counter)
        } else {
            Some(Role::Clock)
        }
    }

    /// Whether these readings lie on a straight line against the `other`'s, but for rounding.
    fn copies(&self, other: &Self) -> bool {
        let [(x0, y0), (x1, y1)] = other.extremes.map(|at| (other.readings[at], self.readings[at]));
        let slope = (y1 - y0) / (x1 - x0);
        let rounding = self.least_gap + slope.abs() * other.least_gap;
        let printing = PRINTED * (y0.abs().max(y1.abs()) + slope.abs() * x0.abs().max(x1.abs()));
        let tolerance = (rounding + printing).min(COPY_SCATTER * self.deviation);
        let is_off = |(x, y): (&f64, &f64)| (y - y0 - slope * (x - x0)).abs() > tolerance;
        slope.is_finite() && !other.readings.iter().zip(&self.readings).any(is_off)
    }

    /// The repeats of a reading that make the sensor frozen, or 0 if none do.
    fn patience(&self) -> usize {
        let (mut longest, mut repeats, mut last) = (0, 0, f32::NAN);
        for reading in self.readings.iter().filter(|value| !value.is_nan()).map(|&v| v as f32) {
            repeats = if reading == last { repeats + 1 } else { 0 };
            (longest, last) = (longest.max(repeats), reading);
        }
        let rests = longest > GRACE && longest as f64 > RESTING * self.count as f64;
        if rests { 0 } else { PATIENCE * longest + GRACE }
    }

    fn survey(&self, role: Role, name: &str) -> Result<Survey, TrainError> {
        if !role.is_used() {
            let column = Column { centre: 0.0, scale: 0.0, floor: 1.0, patience: 0.0 };
            return Ok(Survey {
                role,
                codes: Vec::new(),
                repeated_states: Vec::new(),
                wild: Vec::new(),
                column,
                step: 0.0,
            });
        }
        let (centre, spread, patience) = if role == Role::Input {
            let [low, high] = reach(self.extremes.into_iter().map(|at| self.readings[at]));
            (low.midpoint(high), (high - low) / 2.0, 0)
        } else {
            (self.mean, self.deviation, self.patience())
        };
        let resolution = f64::from(f32::EPSILON) * centre.abs();
        if spread < 16.0 * resolution || !(spread.recip() as f32).is_normal() {
            return Err(TrainError::BeyondF32 { name: name.into(), centre, spread });
        }
        let step = self.step.max(resolution) / spread;
        let column = Column {
            centre: centre as f32,
            scale: spread.recip() as f32,
            floor: least_variance(step) as f32,
            patience: patience as f32,
        };
        let counted =
            |&value: &f64| (value, self.readings.iter().filter(|&&own| own == value).count());
        let repeated_states = self.repeated_states.iter().map(counted).collect();
        Ok(Survey {
            role,
            repeated_states,
            codes: self.codes.clone(),
            wild: self.wild.clone(),
            column,
            step,
        })
    }
}

/// The steps of a column in one direction.
#[derive(Default)]
struct Moves {
    count: usize,
    first: f64,
    differ: bool,
}

impl Moves {
    /// Times are rounded when they are printed, so equal steps differ by up to this share.
    const EQUAL: f64 = 0.01;

    fn include(&mut self, size: f64) {
        if self.count == 0 {
            self.first = size;
        }
        self.differ |= (size - self.first).abs() > Self::EQUAL * self.first;
        self.count += 1;
    }
}

fn values_of(readings: &[f64]) -> Values {
    Values::of(readings.iter().copied().filter(|value| !value.is_nan()))
}

/// The usual step of a sensor that often repeats its reading and often moves, or else zero.
///
/// That is its true resolution, even if a logger has filled in finer values here and there. Its
/// values are no states, so no regime may sit on one of them.
fn flicker(readings: &[f64]) -> f64 {
    let stride = readings.len().div_ceil(SAMPLE).max(1);
    let changes = readings.windows(2).step_by(stride).map(|pair| (pair[1] - pair[0]).abs());
    let mut steps: Vec<f64> = changes.filter(|step| !step.is_nan()).collect();
    let pairs = steps.len() as f64;
    steps.retain(|&step| step > 0.0);
    let middle = steps.len() / 2;
    let flickers = FLICKERING.contains(&(steps.len() as f64 / pairs));
    if flickers { order::select(&mut steps, middle) } else { 0.0 }
}

/// Puts NaN for each reading in one of the `ranges`, and tells whether there was any.
fn erase(readings: &mut [f64], ranges: &[[f64; 2]]) -> bool {
    let mut found = false;
    for &[low, high] in ranges {
        for reading in readings.iter_mut().filter(|value| (low..=high).contains(*value)) {
            (*reading, found) = (f64::NAN, true);
        }
    }
    found
}
