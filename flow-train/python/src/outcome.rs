//! What a finished job tells its user.

use flow_train::{Error, Warning};
use pyo3::prelude::*;
use serde::Serialize;

use crate::error::Raise;
use crate::interrupt::Interrupt;

type Draw = Box<dyn Fn() -> Result<Vec<u8>, Error> + Send + Sync>;

/// A report as the command prints it and as JSON, its warnings, and its plot when asked.
#[pyclass(frozen)]
pub struct Outcome {
    #[pyo3(get)]
    text: String,
    #[pyo3(get)]
    json: String,
    #[pyo3(get)]
    warnings: Vec<String>,
    draw: Option<(Draw, Interrupt)>,
}

impl Outcome {
    pub fn new(text: String, report: &impl Serialize, warnings: &[Warning]) -> PyResult<Self> {
        let json = serde_json::to_string(report).map_err(std::io::Error::from).raise()?;
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Ok(Self { text, json, warnings, draw: None })
    }

    /// Drawing may call a user's function, whose exceptions come through `interrupt`.
    pub fn with_plot(self, draw: Draw, interrupt: Interrupt) -> Self {
        Self { draw: Some((draw, interrupt)), ..self }
    }
}

#[pymethods]
impl Outcome {
    fn plot(&self, py: Python) -> PyResult<Option<Vec<u8>>> {
        self.draw.as_ref().map(|(draw, interrupt)| interrupt.run(py, draw)).transpose()
    }
}
