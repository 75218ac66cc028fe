//! Judging the rows of a log in order, by the policy that a chip runs.

use std::array;

use flow_nostd::{Policy, State, Vector2, Verdict};

use crate::error::{Result, ensure};
use crate::log::{Batch, Log};
use crate::model::Model;
use crate::monitor::{Judgement, Watcher};
use crate::simd::threads;
use crate::source::readings::Row;
use crate::source::table::{Columns, Rows, Selection};
use crate::summary::Warning;

/// Where a model's columns and inputs are in a log, if not where they were in its own.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// The columns of readings.
    pub columns: Option<Columns>,
    /// The columns of the inputs that have no value in `at`, in order.
    pub given: Vec<String>,
    /// Inputs that have one value in every row, by name.
    pub at: Vec<(String, f32)>,
}

/// A model's alarm, fed with the rows of one log.
///
/// ```
/// # use flow_train::{Monitor, Options, Rows, Table, train_energy};
/// # let model = train_energy(&|x: f64, y: f64| x * x + y * y, &Options::default(), |_| {})?.model;
/// let mut monitor = Monitor::new(&model.with_persistence(2)?);
/// let mut table = Table::select(&b"x,y\n0,0\n9,9\n9,\n"[..], &monitor.selection())?;
/// let mut rows = Rows::default();
/// table.read(&mut rows)?;
/// let verdicts = monitor.judge(&rows);
/// assert!(verdicts[1].anomaly && !verdicts[1].alarm && verdicts[2].alarm);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Monitor {
    pub(super) model: Model,
    selection: Selection,
    /// For each input, its value if the rows do not give it.
    fixed: Vec<Option<f32>>,
    /// What a flow remembers of the rows so far, and what a monitor does.
    state: State,
    watcher: Watcher,
}

impl Monitor {
    /// A monitor that takes every input from the rows.
    pub fn new(model: &Model) -> Self {
        Self::at(model, &[])
    }

    /// A monitor that takes from the rows only the inputs that have no value here.
    pub fn at(model: &Model, values: &[Option<f32>]) -> Self {
        let fixed: Vec<_> = (0..model.inputs().len()).map(|k| *values.get(k)?).collect();
        let is_read = |input: usize| fixed.get(input).is_none_or(Option::is_none);
        let inputs = model.inputs().iter().enumerate().filter(|&(k, _)| is_read(k));
        let (names, positions) = (model.columns(), model.parts().notes.positions.clone());
        let selection = Selection {
            inputs: inputs.map(|(_, input)| input.name.clone()).collect(),
            positions: positions.map(|positions| positions.with_inputs(names.len(), is_read)),
            columns: Columns::Preferring(names),
            ..Selection::default()
        };
        Self {
            model: model.clone(),
            selection,
            fixed,
            state: State::QUIET,
            watcher: Watcher::default(),
        }
    }

    /// A monitor that finds the model's columns and inputs by `lookup`.
    pub fn with_lookup(model: &Model, lookup: &Lookup) -> Result<Self> {
        let mut monitor = Self::at(model, &model.input_values(&lookup.at)?);
        let (Selection { columns, inputs, positions, .. }, names) =
            (&mut monitor.selection, model.columns());
        if let Some(chosen) = &lookup.columns {
            let is_whole = chosen.names().len() == names.len();
            ensure!(is_whole, "--columns must name a column for each of {names:?}");
            *columns = chosen.clone();
        }
        if !lookup.given.is_empty() {
            let is_whole = lookup.given.len() == inputs.len();
            ensure!(is_whole, "--given must name a column for each of {inputs:?}");
            *inputs = lookup.given.clone();
            *positions = positions.take().map(|known| known.with_inputs(names.len(), |_| false));
        }
        Ok(monitor)
    }

    /// The columns that [`judge`](Self::judge) needs. Others may be added after them.
    pub fn selection(&self) -> Selection {
        self.selection.clone()
    }

    /// Hands each batch of `log`'s rows to `take` with their verdicts, and the columns to `keep` as
    /// their [texts](Rows::texts). A pipe's rows are judged, and its flaws told, as they come.
    pub fn score(
        &mut self,
        log: &Log,
        keep: &[String],
        mut take: impl FnMut(&Rows, &[Verdict]) -> Result<()> + Send,
        mut warn: impl FnMut(Warning),
    ) -> Result<()> {
        let selection = Selection { texts: keep.to_vec(), ..self.selection() };
        // Reading takes about as long as scoring and writing, so each has a thread.
        let (read, taken) = threads::pipeline(
            |send| log.read(selection, true, &mut warn, &mut |_, batch| send(batch)),
            |Batch { rows, starts_file, .. }| {
                if starts_file {
                    self.reset();
                }
                take(&rows, &self.judge(&rows))
            },
        );
        read.and(taken)
    }

    /// The verdict on each of the next rows.
    pub fn judge(&mut self, rows: &Rows) -> Vec<Verdict> {
        self.judge_values(&self.values(rows))
    }

    /// The verdicts on rows of [`values`](Self::values), with the rivals' anomalies.
    pub(super) fn judge_with_rivals(&mut self, values: &[f32]) -> Vec<Judgement> {
        if self.model.monitor().is_some() {
            return self.watcher.judge_with_rivals(&self.model, values);
        }
        let verdicts = self.judge_values(values);
        let (baselines, inputs) = (&self.model.parts().notes.baselines, self.model.inputs());
        let judgement = |(row, verdict): (&[f32], Verdict)| {
            let value = |k: usize| row.get(k).map_or(0.0, |&value| value.into());
            let row = Row { point: [0, 1].map(value), inputs: array::from_fn(|k| value(2 + k)) };
            let rivals = baselines.as_ref().map_or([false; 2], |simple| simple.judge(&row, inputs));
            Judgement { verdict, rivals: rivals.map(|own| own || verdict.missing), is_new: true }
        };
        values.chunks_exact(self.width()).zip(verdicts).map(judgement).collect()
    }

    /// The verdicts on rows as a chip gets them, end to end: [these values](Model::row) in each.
    pub fn judge_values(&mut self, values: &[f32]) -> Vec<Verdict> {
        if self.model.monitor().is_some() {
            return self.watcher.judge(&self.model, values);
        }
        let rows = || values.chunks_exact(self.width());
        let points: Vec<_> = rows().map(|row| Vector2::new(row[0], row[1])).collect();
        let inputs: Vec<f32> = rows().flat_map(|row| &row[2..]).copied().collect();
        let scores = self.model.score_rows(&points, &inputs);
        let policy = Policy::from_bytes(self.model.bytes()).expect("the model has been loaded");
        let judged = rows().zip(scores);
        judged.map(|(row, score)| policy.update(&mut self.state, row, &score)).collect()
    }

    /// How many values a chip gets in a row: the readings, and all the inputs.
    pub(super) fn width(&self) -> usize {
        self.selection.columns.names().len() + self.fixed.len()
    }

    /// Those values, row after row.
    pub(super) fn values(&self, rows: &Rows) -> Vec<f32> {
        let mut sources = vec![None; self.width() - self.fixed.len()];
        sources.extend(&self.fixed);
        let mut values = Vec::with_capacity(rows.len() * sources.len());
        for row in rows.numbers() {
            let mut read = row.iter().map(|&value| value as f32);
            let value = |fixed: &Option<f32>| fixed.or_else(|| read.next()).unwrap_or(f32::NAN);
            values.extend(sources.iter().map(value));
        }
        values
    }

    /// Forgets the rows so far.
    pub fn reset(&mut self) {
        (self.state, self.watcher) = (State::QUIET, Watcher::default());
    }
}
