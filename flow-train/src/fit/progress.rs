//! Counts steps, keeps the training curve, and tells the caller.

use crate::model::Model;
use crate::report::{Candidate, Fit, Progress};

/// About the most entries in a curve.
const ENTRIES: usize = 2000;

pub(crate) struct Tracker<'a> {
    pub step: usize,
    pub planned: usize,
    /// What turns a loss in standard units into one in the user's.
    pub offset: f64,
    pub curve: Vec<Progress>,
    pub frontier: Vec<Candidate>,
    listener: &'a mut dyn FnMut(Progress),
    best: f64,
}

impl<'a> Tracker<'a> {
    pub fn new(listener: &'a mut dyn FnMut(Progress)) -> Self {
        Self {
            step: 0,
            planned: 0,
            offset: 0.0,
            curve: Vec::new(),
            frontier: Vec::new(),
            listener,
            best: f64::INFINITY,
        }
    }

    pub fn finish<Report>(self, model: Model, report: Report) -> Fit<Report> {
        Fit { model, report, curve: self.curve, frontier: self.frontier }
    }

    pub fn record(&mut self, step: usize, loss: f64) {
        (self.step, self.planned) = (step, self.planned.max(step));
        let progress = Progress { step, steps: self.planned, loss: loss + self.offset };
        if self.curve.last().is_none_or(|last| step - last.step >= self.planned / ENTRIES) {
            self.curve.push(progress);
        }
        (self.listener)(progress);
    }

    /// Records a round of a search that ended with `loss`, as the best loss so far. `course` is the
    /// batch loss at each of its steps, if that is to be shown too.
    pub fn advance(&mut self, steps: usize, course: &[f64], loss: f64) {
        let start = self.step;
        self.best = self.best.min(loss);
        let mut lowest = f64::INFINITY;
        for (k, batch_loss) in course.iter().enumerate() {
            lowest = batch_loss.min(lowest);
            self.record(start + k, lowest.max(self.best));
        }
        self.record(start + steps, self.best);
    }
}
