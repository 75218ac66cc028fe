//! Importing weights that are in memory.

use flow_train::{Evidence, ImportError};
use pyo3::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError};

use crate::error::Raise;
use crate::model::Model;

/// A name, a shape, and little-endian `f64`s.
type Tensor = (String, Vec<usize>, Vec<u8>);

/// The model, and how its weights were read. `points` are rows of x, y and log_prob.
#[pyfunction]
pub fn import_weights(
    py: Python,
    tensors: Vec<Tensor>,
    points: Vec<[f64; 3]>,
    assume: Option<&str>,
    false_alarm: f64,
) -> PyResult<(Model, String)> {
    let file = as_file(&tensors).map_err(|error| ImportError::NotSafetensors(error.to_string()));
    let assume = assume.map(str::parse).transpose().raise()?;
    let evidence = assume.map_or(Evidence::Points(&points), Evidence::Assume);
    let imported = py.detach(|| flow_train::import(&file?, evidence, false_alarm)).raise()?;
    Ok((Model(imported.model.clone()), imported.to_string()))
}

fn as_file(tensors: &[Tensor]) -> Result<Vec<u8>, SafeTensorError> {
    let mut views = Vec::new();
    for (name, shape, bytes) in tensors {
        views.push((name, TensorView::new(Dtype::F64, shape.clone(), bytes)?));
    }
    safetensors::serialize(views, None)
}
