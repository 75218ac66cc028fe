//! The library's errors as Python's exceptions.

use std::io;

use flow_train::Error;
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::{PyErr, PyResult, create_exception};

create_exception!(flow_train, FlowError, PyValueError, "A job is refused, for the reason given.");
create_exception!(
    flow_train,
    FlowWarning,
    PyUserWarning,
    "Something to know of a job that was done."
);

pub trait Raise<T> {
    /// An error becomes an exception with the command's message.
    fn raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> Raise<T> for Result<T, E> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| exception(error.into()))
    }
}

fn exception(error: Error) -> PyErr {
    match error.cause() {
        // PyO3 picks the subclass of `OSError` by the kind.
        Error::Io(cause) => io::Error::new(cause.kind(), error.message()).into(),
        _ => FlowError::new_err(error.message()),
    }
}
