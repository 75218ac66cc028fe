//! A model's verdicts on a log: row by row, and summed up.

use flow_train::{Evaluation, Monitor, Rows, Value, Verdict, Warning};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::command::args::all_names;
use crate::error::Raise;
use crate::interrupt::Interrupt;
use crate::log::Log;
use crate::model::{At, Model};
use crate::outcome::Outcome;

/// Arrays or lists, each with its name.
type Table = Vec<(String, Py<PyAny>)>;

/// A model, with where its columns and inputs are in a log.
#[pyclass(frozen)]
pub struct Lookup {
    model: flow_train::Model,
    monitor: Monitor,
}

#[pymethods]
impl Lookup {
    #[new]
    fn new(model: &Model, columns: Option<&str>, given: Vec<String>, at: At) -> PyResult<Self> {
        let columns = columns.map(str::parse).transpose().raise()?;
        let lookup = flow_train::Lookup { columns, given: all_names(&given), at };
        let monitor = Monitor::with_lookup(&model.0, &lookup).raise()?;
        Ok(Self { model: model.0.clone(), monitor })
    }

    /// What a row must hold: the readings, and the inputs that have no value yet.
    fn names(&self) -> Vec<String> {
        [self.model.columns(), self.monitor.selection().inputs].concat()
    }

    /// The columns that the command prints, and the warnings.
    fn score(&self, py: Python, log: &Log, keep: Vec<String>) -> PyResult<(Table, Vec<String>)> {
        let keep = all_names(&keep);
        let (fields, kept_names) = self.model.score_fields(&keep);
        let mut columns = vec![Column::default(); fields.len()];
        let (mut kept, mut warnings) = (vec![Vec::new(); keep.len()], Vec::new());
        let take = |rows: &Rows, verdicts: &[Verdict]| {
            for (k, (row, verdict)) in rows.numbers().zip(verdicts).enumerate() {
                for (column, field) in columns.iter_mut().zip(&fields) {
                    column.push(field.value(row, verdict));
                }
                for (column, text) in kept.iter_mut().zip(rows.texts(k)) {
                    column.push(text.clone());
                }
            }
            Ok(())
        };
        let warn = |warning: Warning| warnings.push(warning.to_string());
        let (mut monitor, interrupt) = (self.monitor.clone(), Interrupt::default());
        interrupt.run(py, || monitor.score(&interrupt.watch(&log.0), &keep, take, warn))?;

        let mut table = Table::new();
        for (field, column) in fields.iter().zip(columns) {
            table.push((field.name().into(), column.into_python(py, &self.model.row())?));
        }
        for (name, texts) in kept_names.into_iter().zip(kept) {
            table.push((name, texts.into_py_any(py)?));
        }
        Ok((table, warnings))
    }

    fn evaluate(&self, py: Python, log: &Log, label: Option<&str>) -> PyResult<Outcome> {
        let mut evaluation = Evaluation::new(self.monitor.clone());
        let interrupt = Interrupt::default();
        let warnings = interrupt.run(py, || evaluation.add_log(&interrupt.watch(&log.0), label))?;
        let outcome = Outcome::new(evaluation.to_string(), &evaluation.report(), &warnings)?;
        Ok(outcome.with_plot(Box::new(move || evaluation.plot()), interrupt))
    }
}

/// The values of one field. They are all of a kind, so only one of these is filled.
#[derive(Clone, Default)]
struct Column {
    readings: Vec<f64>,
    nats: Vec<f32>,
    flags: Vec<bool>,
    sensors: Vec<Option<usize>>,
}

impl Column {
    fn push(&mut self, value: Value) {
        match value {
            Value::Reading(reading) => self.readings.push(reading),
            Value::Nats(nats) => self.nats.push(nats),
            Value::Flag(flag) => self.flags.push(flag),
            Value::Sensor(sensor) => self.sensors.push(sensor),
        }
    }

    fn into_python(self, py: Python, row: &[String]) -> PyResult<Py<PyAny>> {
        if !self.nats.is_empty() {
            self.nats.into_pyarray(py).into_py_any(py)
        } else if !self.flags.is_empty() {
            self.flags.into_pyarray(py).into_py_any(py)
        } else if !self.sensors.is_empty() {
            // The rows share these few strings.
            let names: Vec<_> = row.iter().map(|name| PyString::new(py, name)).collect();
            let none = PyString::new(py, "");
            let name = |sensor: &Option<usize>| sensor.map_or(&none, |k| &names[k]);
            PyList::new(py, self.sensors.iter().map(name))?.into_py_any(py)
        } else {
            self.readings.into_pyarray(py).into_py_any(py)
        }
    }
}
