//! Takes error codes and wild rows out of a log.

use serde::Serialize;

use super::values::Values;
use super::{Readings, Row};
use crate::error::TrainError;
use crate::geometry::{Bounds, Frame, THINNEST};
use crate::options::Input;

/// An input's range reaches past the log's by this share of its width on each side.
const HEADROOM: f64 = 0.15;
/// Rounding scatters a reading by 0.29 of its step, and a sample of it by a little more.
const ROUNDING_SCATTER: f64 = 0.4;
/// Scatter above this share of a line's length is real, however coarse the readings are.
const REAL_SCATTER: f64 = 0.01;

/// A value that was taken to mean "no reading".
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
    /// The values that mean "no reading" in each column.
    pub missing: Vec<Vec<f64>>,
    /// Those of them that occur.
    pub codes: Vec<ErrorCode>,
    pub outliers: usize,
}

impl Readings {
    pub(crate) fn clean(&self, bounds: Option<Bounds>) -> Result<CleanLog<'_>, TrainError> {
        if self.input_names.len() > Input::MOST {
            let (from, to) = ("0".into(), Input::MOST.to_string());
            return Err(TrainError::OutOfRange { option: "the number of inputs", from, to });
        }
        let names: Vec<&String> = self.names.iter().chain(&self.input_names).collect();
        let columns = |rows: &[Row]| match rows.len() {
            found @ ..Self::LEAST => Err(TrainError::TooFewRows { found, needed: Self::LEAST }),
            _ => Ok((0..names.len())
                .map(|k| Values::of(rows.iter().map(|row| row.column(k))))
                .collect::<Vec<_>>()),
        };
        // Sorting is most of the cost, and most logs lose no row.
        let retain =
            |rows: &mut Vec<Row>, values: &mut Vec<Values>, keep: &dyn Fn(&Row) -> bool| {
                let before = rows.len();
                rows.retain(keep);
                if rows.len() < before {
                    *values = columns(rows)?;
                }
                Ok::<_, TrainError>(self.in_whole_log(before - rows.len()))
            };
        let mut rows: Vec<Row> =
            self.reservoir.in_order().into_iter().map(|k| self.row(k)).collect();
        let mut values = columns(&rows)?;

        let missing: Vec<Vec<f64>> =
            values.iter().map(|own| self.missing.clone().unwrap_or_else(|| own.codes())).collect();
        let pairs =
            || missing.iter().enumerate().flat_map(|(k, own)| own.iter().map(move |&v| (k, v)));
        let code = |(k, value): (usize, f64)| {
            let count = rows.iter().filter(|row| row.column(k) == value).count();
            ErrorCode { column: names[k].clone(), value, rows: self.in_whole_log(count) }
        };
        let codes = pairs().map(code).filter(|code| code.rows > 0).collect();
        retain(&mut rows, &mut values, &|row| pairs().all(|(k, value)| row.column(k) != value))?;

        let is_within = |row: &Row| bounds.is_none_or(|bounds| bounds.contains(row.point));
        let mut outliers = retain(&mut rows, &mut values, &is_within).map_err(|_| {
            TrainError::TooFewWithinBounds { found: rows.len(), needed: Self::LEAST }
        })?;
        let wild: Vec<_> = values.iter().map(Values::wild).collect();
        outliers += retain(&mut rows, &mut values, &|row| {
            let is_wild = |k: usize| wild[k].iter().any(|&[a, b]| (a..=b).contains(&row.column(k)));
            !(0..wild.len()).any(is_wild)
        })?;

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
        let inputs = (2..names.len()).map(input).collect::<Result<_, _>>()?;
        let steps = [0, 1].map(|k| values[k].step());
        Ok(CleanLog { names: self.names(), rows, steps, inputs, missing, codes, outliers })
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
