//! Judging the rows of a log in order, as a chip would.

use flow_nostd::{Alarm, Vector2};

use crate::model::{Model, RowScore};
use crate::source::table::{Columns, Rows, Selection};

/// What a model makes of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// `None` if a value is missing, or an input is beyond its range.
    pub score: Option<RowScore>,
    /// Whether a reading or an input is missing.
    pub is_missing: bool,
    /// Whether the row has a low score, or none.
    pub is_anomaly: bool,
    /// Whether enough anomalies have come in a row.
    pub sounds: bool,
}

/// A model's alarm, fed with the rows of one log.
///
/// ```
/// # use flow_train::{Monitor, Options, Rows, Table, train_energy};
/// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
/// let model = model.with_persistence(2)?;
/// let mut monitor = Monitor::new(&model);
/// let mut table = Table::select(&b"x,y\n0,0\n9,9\n9,\n"[..], &monitor.selection())?;
/// let mut rows = Rows::default();
/// table.read(&mut rows)?;
/// let verdicts = monitor.judge(&rows);
/// assert!(verdicts[1].is_anomaly && !verdicts[1].sounds && verdicts[2].sounds);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Monitor<'a> {
    pub(super) model: &'a Model,
    /// For each input, its value if the rows do not give it.
    fixed: Vec<Option<f32>>,
    missing: Vec<Vec<f64>>,
    alarm: Alarm,
}

impl<'a> Monitor<'a> {
    /// A monitor that takes every input from the rows.
    pub fn new(model: &'a Model) -> Self {
        Self::at(model, &[])
    }

    /// A monitor that takes from the rows only the inputs that have no value here.
    pub fn at(model: &'a Model, values: &[Option<f32>]) -> Self {
        let fixed = (0..model.inputs().len()).map(|k| values.get(k).copied().flatten()).collect();
        Self {
            model,
            fixed,
            missing: model.missing_values(),
            alarm: Alarm::new(model.persistence()),
        }
    }

    /// The columns that [`judge`](Self::judge) needs. Others may be added after them.
    pub fn selection(&self) -> Selection {
        let is_read = |input: usize| self.fixed.get(input).is_none_or(Option::is_none);
        let inputs = self.model.inputs().iter().enumerate().filter(|&(k, _)| is_read(k));
        let positions = self.model.parts().notes.positions.clone();
        Selection {
            columns: Columns::Preferring(self.model.names().map(String::from).into()),
            inputs: inputs.map(|(_, input)| input.name.clone()).collect(),
            positions: positions.map(|positions| positions.with_inputs(2, is_read)),
            ..Selection::default()
        }
    }

    /// The verdict on each of the next rows.
    pub fn judge(&mut self, rows: &Rows) -> Vec<Verdict> {
        let point = |row: &[f64]| Vector2::new(self.known(0, row[0]), self.known(1, row[1]));
        let points: Vec<_> = rows.numbers().map(point).collect();
        let inputs: Vec<f32> = rows.numbers().flat_map(|row| self.inputs(row)).collect();
        let (scores, count) = (self.model.score_rows(&points, &inputs), self.fixed.len());
        let verdict = |(k, (point, score)): (usize, (&Vector2<f32>, Option<RowScore>))| {
            let is_missing = point.iter().chain(&inputs[k * count..][..count]).any(|v| v.is_nan());
            let score = score.filter(|score| !is_missing && !score.log_prob.is_nan());
            let is_anomaly = score.is_none_or(|score| score.is_anomaly());
            Verdict { score, is_missing, is_anomaly, sounds: self.alarm.update(is_anomaly) }
        };
        points.iter().zip(scores).enumerate().map(verdict).collect()
    }

    /// The inputs of a row, with NaN for one that is missing.
    pub fn inputs(&self, row: &[f64]) -> impl Iterator<Item = f32> {
        let mut read = row.iter().skip(2).copied();
        self.fixed.iter().enumerate().map(move |(k, fixed)| {
            fixed.unwrap_or_else(|| self.known(2 + k, read.next().unwrap_or(f64::NAN)))
        })
    }

    /// Forgets the anomalies so far.
    pub fn reset(&mut self) {
        self.alarm = Alarm::new(self.model.persistence());
    }

    /// The value, or NaN if in this column it means "no reading".
    fn known(&self, column: usize, value: f64) -> f32 {
        match self.missing.get(column) {
            Some(codes) if codes.contains(&value) => f32::NAN,
            _ => value as f32,
        }
    }
}
