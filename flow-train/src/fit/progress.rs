//! Counts steps, keeps the training curve, tells the caller, and learns whether to go on.

use std::mem::take;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::error::TrainError;
use crate::model::Model;
use crate::report::{Candidate, Fit, Proceed, Progress};

/// About the most entries in a curve.
const ENTRIES: usize = 2000;
/// The caller is asked again after this long, though there is no news, so that it can cancel.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct Tracker<'a> {
    pub step: usize,
    pub planned: usize,
    /// What turns a loss in standard units into one in the user's.
    pub offset: f64,
    pub curve: Vec<Progress>,
    pub frontier: Vec<Candidate>,
    listener: Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>,
    best: f64,
    /// What the listener was last told, when, and its answer.
    latest: Progress,
    told_at: Instant,
    answer: ControlFlow<()>,
}

impl<'a> Tracker<'a> {
    pub fn new<R: Proceed>(mut listener: impl FnMut(Progress) -> R + 'a) -> Self {
        Self {
            step: 0,
            planned: 0,
            offset: 0.0,
            curve: Vec::new(),
            frontier: Vec::new(),
            listener: Box::new(move |progress| listener(progress).into_control_flow()),
            best: f64::INFINITY,
            latest: Progress { step: 0, steps: 0, loss: f64::INFINITY },
            told_at: Instant::now(),
            answer: ControlFlow::Continue(()),
        }
    }

    /// Forgets the steps so far, as training starts again.
    pub fn restart(&mut self) {
        (self.step, self.planned, self.best) = (0, 0, f64::INFINITY);
        self.curve.clear();
    }

    pub fn finish<Report>(&mut self, model: Model, report: Report) -> Fit<Report> {
        Fit { model, report, curve: take(&mut self.curve), frontier: take(&mut self.frontier) }
    }

    pub fn record(&mut self, step: usize, loss: f64) -> Result<(), TrainError> {
        (self.step, self.planned) = (step, self.planned.max(step));
        self.latest = Progress { step, steps: self.planned, loss: loss + self.offset };
        if self.curve.last().is_none_or(|last| step - last.step >= self.planned / ENTRIES) {
            self.curve.push(self.latest);
        }
        self.tell(true)
    }

    /// Records a round of a search that ended with `loss`, as the best loss so far. `course` is the
    /// batch loss at each of its steps, if that is to be shown too.
    pub fn advance(&mut self, steps: usize, course: &[f64], loss: f64) -> Result<(), TrainError> {
        let start = self.step;
        self.best = self.best.min(loss);
        let mut lowest = f64::INFINITY;
        for (k, batch_loss) in course.iter().enumerate() {
            lowest = batch_loss.min(lowest);
            self.record(start + k, lowest.max(self.best))?;
        }
        self.record(start + steps, self.best)
    }

    /// Fails if training has been cancelled. It is cheap enough to call at every step.
    pub fn poll(&mut self) -> Result<(), TrainError> {
        self.tell(self.told_at.elapsed() >= POLL_INTERVAL)
    }

    fn tell(&mut self, is_due: bool) -> Result<(), TrainError> {
        if is_due && self.answer.is_continue() {
            self.answer = (self.listener)(self.latest);
            self.told_at = Instant::now();
        }
        self.answer.continue_value().ok_or(TrainError::Cancelled)
    }
}
