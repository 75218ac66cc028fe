//! Takes error codes, wild rows and copies out of a log.

use std::collections::HashMap;

use serde::Serialize;

use super::values::Values;
use super::{Readings, Row};
use crate::error::TrainError;
use crate::geometry::{Bounds, Frame, THINNEST};
use crate::options::Input;
use crate::order;

/// An input's range reaches past the log's by this share of its width on each side.
const HEADROOM: f64 = 0.15;
/// So many rows show whether a log is made of copies, even if there are a hundred of each.
const SAMPLE: usize = 1 << 12;
/// Rounding scatters a reading by 0.29 of its step, and a sample of it by a little more.
const ROUNDING_SCATTER: f64 = 0.4;
/// Scatter above this share of a line's length is real, however coarse the readings are.
const REAL_SCATTER: f64 = 0.01;

/// A value that repeats exactly, apart from the rest of its column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ErrorCode {
    /// The column's name.
    pub column: String,
    /// The value.
    pub value: f64,
    /// The rows that have it.
    pub rows: usize,
}

/// The rows that are fit to learn from, in the order of the log.
pub(crate) struct CleanLog<'a> {
    pub names: [&'a str; 2],
    pub rows: Vec<Row>,
    /// What the two readings were rounded to. Spreading them over that keeps a column that is mostly
    /// one value from pulling the density onto a line.
    pub steps: [f64; 2],
    pub inputs: Vec<Input>,
    pub input_steps: Vec<f64>,
    /// The number of these rows up to the end of each file.
    pub file_ends: Vec<usize>,
    /// The values that mean "no reading" in each column.
    pub missing: Vec<Vec<f64>>,
    /// Those of them that occur.
    pub codes: Vec<ErrorCode>,
    /// The values that stand apart as codes do, but were kept.
    pub repeated_states: Vec<ErrorCode>,
    pub outliers: usize,
    /// The share of all rows that were left out, and will be anomalies whenever they come again.
    pub dropped_share: f64,
}

impl Readings {
    pub(crate) fn clean(&self, bounds: Option<Bounds>) -> Result<CleanLog<'_>, TrainError> {
        if self.input_names.len() > Input::MOST {
            let (from, to) = ("0".into(), Input::MOST.to_string());
            return Err(TrainError::OutOfRange { option: "the number of inputs", from, to });
        }
        let names: Vec<&String> = self.names.iter().chain(&self.input_names).collect();
        let mut kept = Kept::of(self, self.reservoir.in_order())?;
        let found = |kept: &Kept, lists: &[Vec<f64>]| {
            let mut found = Vec::new();
            for ((name, values), list) in names.iter().zip(&kept.values).zip(lists) {
                for &(value, count) in values.counts().iter().filter(|own| list.contains(&own.0)) {
                    let rows = self.in_whole_log(count);
                    found.push(ErrorCode { column: name.to_string(), value, rows });
                }
            }
            found
        };
        let (missing, states): (Vec<_>, Vec<_>) = match &self.missing {
            Some(given) => names.iter().map(|_| (given.clone(), Vec::new())).collect(),
            None => kept.values.iter().map(|own| (own.codes(), own.repeated_states())).collect(),
        };
        let (codes, repeated_states) = (found(&kept, &missing), found(&kept, &states));
        let coded = kept.remove(|column, value| missing[column].contains(&value))?;

        let is_outside = |column: usize, value: f64| {
            let edges = bounds.as_ref().and_then(|bounds| bounds.0.get(column));
            edges.is_some_and(|&[low, high]| !(low..=high).contains(&value))
        };
        let mut outliers = kept.remove(is_outside).map_err(|error| match error {
            TrainError::TooFewRows { found, needed } => {
                TrainError::TooFewWithinBounds { found, needed }
            }
            other => other,
        })?;
        let wild: Vec<_> = kept.values.iter().map(Values::wild).collect();
        outliers += kept.remove(|column, value| {
            wild[column].iter().any(|&[low, high]| (low..=high).contains(&value))
        })?;
        let dropped = self.incomplete + coded + outliers;
        kept.remove_copies()?;

        let Kept { slots, values, .. } = kept;
        let rows: Vec<Row> = slots.iter().map(|&slot| self.row(slot)).collect();
        if let Some(k) = values.iter().position(Values::is_constant) {
            let refusal =
                if k < 2 { TrainError::ConstantColumn } else { TrainError::ConstantInput };
            return Err(refusal(names[k].clone()));
        }
        if is_collinear(&rows, &values) {
            return Err(TrainError::Collinear);
        }
        let input = |k: usize| {
            let [low, high] = reach(rows.iter().map(|row| row.column(k)));
            let (centre, spread) = (low.midpoint(high), high - low);
            Input::new(names[k], low, high).map_err(|_| TrainError::BeyondF32 {
                name: names[k].clone(),
                centre,
                spread,
            })
        };
        // An input that is stepped through its values, even up and down, was set and not rounded.
        let input_step = |k: usize| {
            let holds = rows.chunk_by(|a, b| a.column(k) == b.column(k)).count();
            if holds <= 2 * values[k].counts().len() { 0.0 } else { values[k].step() }
        };
        let rows_before =
            |&end: &usize| slots.partition_point(|&slot| self.reservoir.arrivals[slot] < end);
        Ok(CleanLog {
            names: self.names(),
            steps: [0, 1].map(|k| values[k].step()),
            inputs: (2..names.len()).map(input).collect::<Result<_, _>>()?,
            input_steps: (2..names.len()).map(input_step).collect(),
            file_ends: self.file_ends.iter().map(rows_before).collect(),
            rows,
            missing,
            codes,
            repeated_states,
            outliers,
            dropped_share: dropped as f64 / (self.incomplete + self.len()) as f64,
        })
    }

    fn row(&self, slot: usize) -> Row {
        let given = self.inputs_of(slot);
        Row {
            point: self.kept[slot],
            inputs: std::array::from_fn(|k| *given.get(k).unwrap_or(&0.0)),
        }
    }

    /// How many of all the rows are like `count` of those kept.
    fn in_whole_log(&self, count: usize) -> usize {
        (count as f64 * self.len() as f64 / self.kept.len() as f64).round() as usize
    }
}

/// The rows that have not been taken out yet.
struct Kept<'a> {
    readings: &'a Readings,
    /// Where they are among the readings, in the order of the log.
    slots: Vec<usize>,
    /// Those of each column.
    values: Vec<Values>,
}

impl<'a> Kept<'a> {
    fn of(readings: &'a Readings, slots: Vec<usize>) -> Result<Self, TrainError> {
        if slots.len() < Readings::LEAST {
            return Err(TrainError::TooFewRows { found: slots.len(), needed: Readings::LEAST });
        }
        let column = |k: usize| Values::of(slots.iter().map(|&slot| readings.row(slot).column(k)));
        let values = (0..2 + readings.input_names.len()).map(column).collect();
        Ok(Self { readings, slots, values })
    }

    /// Takes out the rows that have a bad value in some column. Says how many the whole log has.
    fn remove(&mut self, is_bad: impl Fn(usize, f64) -> bool) -> Result<usize, TrainError> {
        let columns = self.values.len();
        self.retain(&mut |row| !(0..columns).any(|column| is_bad(column, row.column(column))))
    }

    /// Keeps one copy of a log that has each row several times: its file was given twice, or its
    /// logger outran the sensors. A fit would take each row for a state, and none could be held out.
    fn remove_copies(&mut self) -> Result<usize, TrainError> {
        let key = |row: Row| row.point.map(f64::to_bits);
        // The rows with the least x show it, since their copies are among them.
        let last = self.values[0].ranked(SAMPLE.min(self.slots.len() - 1));
        let mut counts = HashMap::<[u64; 2], usize>::new();
        for &slot in self.slots.iter().filter(|&&slot| self.readings.kept[slot][0] <= last) {
            *counts.entry(key(self.readings.row(slot))).or_default() += 1;
        }
        // Rounding repeats rows too, but chance never gives half of them the same count.
        let mut all: Vec<f64> = counts.values().map(|&count| count as f64).collect();
        let copies = order::select(&mut all, counts.len() / 2) as usize;
        let alike = counts.values().filter(|&&count| count == copies).count();
        if copies == 1 || 2 * alike <= counts.len() || counts.len() < Readings::LEAST {
            return Ok(0);
        }
        counts.clear();
        self.retain(&mut |row| {
            let seen = counts.entry(key(row)).or_default();
            *seen += 1;
            *seen % copies == 1
        })
    }

    fn retain(&mut self, keep: &mut dyn FnMut(Row) -> bool) -> Result<usize, TrainError> {
        let before = self.slots.len();
        self.slots.retain(|&slot| keep(self.readings.row(slot)));
        // Sorting is most of the cost, and most logs lose no row.
        if self.slots.len() < before {
            *self = Self::of(self.readings, std::mem::take(&mut self.slots))?;
        }
        Ok(self.readings.in_whole_log(before - self.slots.len()))
    }
}

/// The range that a model gets for an input with these values.
pub(crate) fn reach(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let [low, high] = values.fold([f64::MAX, f64::MIN], |[a, b], v| [a.min(v), b.max(v)]);
    [low - HEADROOM * (high - low), high + HEADROOM * (high - low)]
}

/// Whether the scatter about a line is no more than what rounding the readings put there.
pub(crate) fn is_collinear(rows: &[Row], values: &[Values]) -> bool {
    let Frame { matrix, .. } = Frame::of_gaussian(rows.iter().map(|row| (row.point, 1.0)));
    let slope = matrix.m21 / matrix.m11;
    let spread = slope.abs() * values[0].local_spread().min(matrix.m11);
    let rounding = ROUNDING_SCATTER * values[1].least_gap().hypot(slope * values[0].least_gap());
    matrix.m22 < rounding.max(THINNEST * spread).min(REAL_SCATTER * spread)
}
