//! A model: its file, samples, densities, plots and exports.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use flow_train::Vector2;
use flow_train::export::{self, Format};
use flow_train::files::{Destination, Output};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::error::{FlowError, Raise};
use crate::interrupt::Interrupt;
use crate::outcome::Outcome;

/// The points between two looks for Ctrl-C: enough to share among cores, and few enough for a cache.
const CHUNK: usize = 1 << 16;

/// A value for each input, by its name.
pub type At = Vec<(String, f32)>;

#[pyclass(frozen)]
pub struct Model(pub flow_train::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        flow_train::Model::from_bytes(file).map(Self).raise()
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        flow_train::Model::load(&path).map(Self).raise()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        save(Output::Model, &path, self.0.bytes())
    }

    fn file(&self) -> &[u8] {
        self.0.bytes()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    fn inputs(&self) -> Vec<(String, (f32, f32))> {
        self.0.inputs().iter().map(|input| (input.name.clone(), input.range.into())).collect()
    }

    fn is_monitor(&self) -> bool {
        self.0.monitor().is_some()
    }

    fn threshold(&self) -> f32 {
        self.0.threshold()
    }

    fn with_threshold(&self, threshold: f32) -> PyResult<Self> {
        self.0.with_threshold(threshold).map(Self).raise()
    }

    fn with_persistence(&self, anomalies: NonZeroU16) -> PyResult<Self> {
        self.0.with_persistence(anomalies.get()).map(Self).raise()
    }

    fn describe(&self) -> PyResult<Outcome> {
        let description = self.0.describe();
        Outcome::new(description.to_string(), &description, &[])
    }

    /// Rows of a point and its log-density.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        seed: u64,
        at: At,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let mut sampler = self.0.row_sampler(&at, seed).raise()?;
        let width = sampler.names().len();
        // NumPy's own call gets large pages, and raises an exception if memory runs out.
        let rows = py.import("numpy")?.call_method1("empty", ((count, width), "float32"))?;
        let rows: Bound<PyArray2<f32>> = rows.cast_into()?;
        let mut cells = rows.readwrite();
        let chunks = cells.as_slice_mut()?.chunks_mut(CHUNK * width);
        Interrupt::default().for_each(py, chunks, |chunk| sampler.fill(chunk))?;
        Ok(rows)
    }

    /// Fills `log_probs`. A point with a missing value gets NaN.
    fn log_probs(
        &self,
        py: Python,
        at: At,
        points: PyReadonlyArray2<f32>,
        mut log_probs: PyReadwriteArray1<f32>,
    ) -> PyResult<()> {
        let model = self.0.at(&at).raise()?;
        let points = points.as_slice()?.as_chunks::<2>().0;
        let chunks = points.chunks(CHUNK).zip(log_probs.as_slice_mut()?.chunks_mut(CHUNK));
        Interrupt::default().for_each(py, chunks, |(points, log_probs)| {
            let points: Vec<_> = points.iter().map(|&point| Vector2::from(point)).collect();
            for ((to, from), point) in
                log_probs.iter_mut().zip(model.log_probs(&points)).zip(points)
            {
                *to = if point.x.is_finite() && point.y.is_finite() { from } else { f32::NAN };
            }
        })
    }

    fn plot(&self, py: Python, at: At, layers: bool) -> PyResult<Vec<u8>> {
        py.detach(|| if layers { self.0.plot_layers(&at) } else { self.0.plot(&at) }).raise()
    }

    fn export(
        &self,
        language: &str,
        standalone: bool,
        name: Option<&str>,
        file_name: &str,
    ) -> PyResult<String> {
        let format = match (language, standalone) {
            ("c", false) => Format::C,
            ("c", true) => Format::StandaloneC,
            ("rust", false) => Format::Rust,
            ("python", false) => Format::Python,
            ("rust" | "python", true) => return Err(FlowError::new_err("only C takes standalone")),
            _ => {
                let message = format!("cannot export {language:?}; choose c, rust or python");
                return Err(FlowError::new_err(message));
            }
        };
        export::source(&self.0, format, name, file_name).raise()
    }
}

#[pyfunction]
pub fn save_plot(path: PathBuf, png: &[u8]) -> PyResult<()> {
    save(Output::Plot, &path, png)
}

#[pyfunction]
pub fn save_export(path: PathBuf, source: &str) -> PyResult<()> {
    save(Output::Export, &path, source.as_bytes())
}

fn save(output: Output, path: &Path, bytes: &[u8]) -> PyResult<()> {
    Destination::new(output, path, &[]).and_then(|file| file.write(bytes)).raise()
}
