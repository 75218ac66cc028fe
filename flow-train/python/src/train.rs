//! Training. The command's own parser reads the options, so they mean the same in both.

use std::ffi::OsString;
use std::sync::Arc;

use clap::Parser;
use flow_train::{Family, Input, Job, Progress, Source};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::command::args::Cli;
use crate::error::FlowError;
use crate::interrupt::Interrupt;
use crate::log::Log;
use crate::model::Model;
use crate::outcome::Outcome;

/// A `log` or a `function` takes the place of what `--data` or `--energy` says in `options`.
#[pyfunction]
pub fn train(
    py: Python,
    options: Vec<OsString>,
    log: Option<PyRef<Log>>,
    function: Option<Py<PyAny>>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<(Model, Outcome)> {
    let (mut job, interrupt) = (parse(options)?, Interrupt::default());
    if let Some(log) = log {
        job.source = Source::Log(interrupt.watch(&log.0));
    } else if let Some(function) = function {
        // The job itself refuses an input that is malformed, before any call.
        let inputs = job.given.iter().filter_map(|input| input.parse::<Input>().ok());
        let inputs = inputs.map(|input| input.name).collect();
        let energy = Function { function, inputs, interrupt: interrupt.clone() };
        job.source = Source::Function(Arc::new(energy));
    }
    let tell = |Progress { step, steps, loss, .. }| {
        interrupt.poll(|py| match &on_progress {
            Some(on_progress) => on_progress.call1(py, (step, steps, loss)).map(drop),
            None => Ok(()),
        })
    };
    let training = interrupt.run(py, || job.train(tell))?;
    let model = Model(training.fit.model.clone());
    let outcome = Outcome::new(training.to_string(), &training, &training.warnings)?;
    Ok((model, outcome.with_plot(Box::new(move || training.plot()), interrupt)))
}

fn parse(options: Vec<OsString>) -> PyResult<Job> {
    let arguments = std::iter::once("flow-train".into()).chain(options);
    Cli::try_parse_from(arguments).map(|cli| cli.train.job()).map_err(|error| {
        // After the first paragraph comes the command's usage.
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        FlowError::new_err(cause.trim_start_matches("error: ").to_owned())
    })
}

/// An energy in Python. It takes arrays of x and y, and one for each input by its name.
struct Function {
    function: Py<PyAny>,
    inputs: Vec<String>,
    interrupt: Interrupt,
}

impl Family for Function {
    fn evaluate(&self, points: &[[f64; 2]], inputs: &[&[f64]]) -> Vec<f64> {
        let energies = self.interrupt.call(|py| {
            let axis = |k: usize| PyArray1::from_iter(py, points.iter().map(|point| point[k]));
            let named = PyDict::new(py);
            for (k, name) in self.inputs.iter().enumerate() {
                named.set_item(name, PyArray1::from_iter(py, inputs.iter().map(|row| row[k])))?;
            }
            let energies = self.function.bind(py).call((axis(0), axis(1)), Some(&named))?;
            Ok(energies.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
        });
        // After an exception there is no density anywhere, until the trainer next asks to go on.
        energies.unwrap_or_else(|| vec![f64::INFINITY; points.len()])
    }
}
