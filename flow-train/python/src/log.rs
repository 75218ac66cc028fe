//! Logs, from paths and from columns.

use std::path::PathBuf;

use flow_train::{Array, Arrays, Selection};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::Raise;

#[pyclass(frozen)]
pub struct Log(pub flow_train::Log);

#[derive(FromPyObject)]
enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Texts(Vec<String>),
}

#[pymethods]
impl Log {
    #[staticmethod]
    fn of_file(path: PathBuf) -> Self {
        Self(flow_train::Log::from_files([path]))
    }

    #[staticmethod]
    fn of_columns(name: &str, names: Option<Vec<String>>, columns: Vec<Column>) -> PyResult<Self> {
        let mut arrays = Vec::new();
        for column in columns {
            arrays.push(match column {
                Column::Numbers(numbers) => Array::Numbers(numbers.to_vec()?),
                Column::Texts(texts) => Array::Texts(texts),
            });
        }
        let arrays = match names {
            Some(names) => Arrays::named(names.into_iter().zip(arrays).collect()),
            None => Arrays::unnamed(arrays),
        };
        Ok(Self(flow_train::Log::from_arrays(name, arrays.raise()?)))
    }

    #[staticmethod]
    fn join(logs: Vec<PyRef<Self>>) -> Self {
        Self(logs.iter().map(|log| log.0.clone()).collect())
    }

    /// The names of the columns that hold readings.
    fn readings(&self) -> PyResult<Vec<String>> {
        self.0.clone().shared_readings(&Selection::default()).raise()
    }
}
