//! Carries an exception out of work that runs without the GIL.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flow_train::Error;
use pyo3::prelude::*;

use crate::error::Raise;

/// Taking the GIL may mean a wait of milliseconds, so work asks Python for news only this often.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Once a call into Python has raised, no more are made, and the work is told to stop.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    raised: Option<PyErr>,
    polled_at: Option<Instant>,
}

impl Interrupt {
    /// Does `work` without the GIL. An exception that was raised meanwhile replaces its result.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let (result, raised) = py.detach(|| (work(), self.state().raised.take()));
        raised.map_or_else(|| result.raise(), Err)
    }

    /// Does `work` on each of `items` without the GIL, until Ctrl-C.
    pub fn for_each<T>(
        &self,
        py: Python,
        mut items: impl Iterator<Item = T> + Send,
        mut work: impl FnMut(T) + Send,
    ) -> PyResult<()> {
        let step = |item| {
            work(item);
            self.poll(|_| Ok(()))
        };
        self.run(py, || Ok(items.try_for_each(step))).map(drop)
    }

    /// Calls into Python. Threads take turns, so a user's function need not be thread-safe.
    pub fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        let raised = &mut self.state().raised;
        if raised.is_some() {
            return None;
        }
        Python::attach(call).map_err(|error| *raised = Some(error)).ok()
    }

    /// Tells whether to go on. Now and then it looks for Ctrl-C, and calls `also`.
    pub fn poll(&self, also: impl FnOnce(Python) -> PyResult<()>) -> ControlFlow<()> {
        if self.state().polled_at.is_none_or(|time| time.elapsed() >= POLL_INTERVAL) {
            self.call(|py| py.check_signals().and_then(|()| also(py)));
            self.state().polled_at = Some(Instant::now());
        }
        if self.state().raised.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// `log`, whose reading stops at Ctrl-C.
    pub fn watch(&self, log: &flow_train::Log) -> flow_train::Log {
        let interrupt = self.clone();
        log.clone().cancelled_by(move || interrupt.poll(|_| Ok(())))
    }

    /// Never take this while holding the GIL: another thread may hold it and be waiting for that.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
