//! `flow_train._native`: the library's front door, in the types that Python has.
//!
//! The Python beside this gives it signatures and docstrings, and turns data into columns.

/// The wheel's `flow-train` is the very source that Cargo builds.
#[path = "../../src/bin/flow-train/main.rs"]
#[allow(dead_code, reason = "its main function")]
mod command;
mod error;
mod interrupt;
mod log;
mod model;
mod outcome;
mod scores;
mod train;
mod weights;

use std::ffi::OsString;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        error::{FlowError, FlowWarning},
        log::Log,
        model::{Model, save_export, save_plot},
        outcome::Outcome,
        run_command,
        scores::Lookup,
        train::train,
        weights::import_weights,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MOST_COLUMNS: usize = flow_train::Columns::MOST;
}

/// Runs the command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| command::execute(arguments))
}
