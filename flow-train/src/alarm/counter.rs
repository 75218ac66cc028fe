//! When one alarm sounded, and what that says of it.

use std::collections::HashMap;

use serde::Serialize;

use crate::order;

/// Chance must explain how often an alarm sounded on a fault with at most this probability.
const BY_CHANCE: f64 = 0.05;
/// Until a log's normal rows show otherwise, one in so many is a false alarm, as by default.
const PRIOR_ROWS: f64 = 100.0;

/// How one alarm did. It is judged by when it sounds, so after its persistence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Performance {
    /// The share of the normal rows on which it sounded, if there were any.
    pub false_alarm: Option<f64>,
    /// How often it began to sound on a normal row.
    pub false_episodes: usize,
    /// The faults on which it sounded clearly more than its false alarms explain.
    pub faults_caught: usize,
    /// The rows from the start of such a fault until it first sounded: the median.
    pub median_delay: Option<usize>,
    /// The share of the faulty rows on which it sounded, if there were any.
    pub detection: Option<f64>,
    /// The harmonic mean of that share, and of the share of its alarms that were on faulty rows.
    pub f1: Option<f64>,
}

/// What an alarm did during one fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Response {
    pub rows: usize,
    /// The rows on which it sounded.
    pub sounded: usize,
    /// The rows before the first of those.
    pub delay: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Counter {
    sounds: bool,
    normal_rows: usize,
    false_alarms: usize,
    false_episodes: usize,
    /// The length of the present run of false alarms.
    run: usize,
    /// The sum of the squared lengths of all such runs.
    run_squares: f64,
    /// During the present fault.
    pub response: Response,
    /// How many earlier faults got each response. Short faults share few.
    responses: HashMap<Response, usize>,
}

impl Counter {
    #[inline]
    pub fn add(&mut self, sounds: bool, is_fault: bool) {
        let sounded_before = std::mem::replace(&mut self.sounds, sounds);
        self.run = if sounds && !is_fault { self.run + 1 } else { 0 };
        if is_fault {
            self.response.rows += 1;
            self.response.sounded += usize::from(sounds);
            self.response.delay += usize::from(self.response.sounded == 0);
            return;
        }
        self.end_fault();
        self.normal_rows += 1;
        if sounds {
            self.false_alarms += 1;
            self.false_episodes += usize::from(!sounded_before);
            self.run_squares += (2 * self.run - 1) as f64;
        }
    }

    pub fn end_log(&mut self) {
        self.end_fault();
        (self.sounds, self.run) = (false, 0);
    }

    #[inline]
    fn end_fault(&mut self) {
        if self.response.rows > 0 {
            *self.responses.entry(std::mem::take(&mut self.response)).or_default() += 1;
        }
    }

    /// Whether the alarm sounded on a fault clearly more than it does on normal rows.
    pub fn has_caught(&self, Response { rows, sounded, .. }: Response) -> bool {
        let rate = |count: usize| (count as f64 + 1.0) / (self.normal_rows as f64 + PRIOR_ROWS);
        let (usual, onsets) = (rate(self.false_alarms), rate(self.false_episodes));
        let share = sounded as f64 / rows as f64;
        // False alarms come in runs, so a run's worth of rows is one independent trial.
        let run = (self.run_squares + 1.0) / (self.false_alarms as f64 + 1.0);
        let trials = (rows as f64 / run).max(1.0);
        // Chernoff's bound on the binomial tail suits a long fault, and the union bound a short one.
        let term = |p: f64, q: f64| if p > 0.0 { p * (p / q).ln() } else { 0.0 };
        let divergence = term(share, usual) + term(1.0 - share, 1.0 - usual);
        let so_often = (-trials * divergence).exp();
        let at_all = usual + (rows as f64 - 1.0) * onsets;
        share > usual && so_often.min(at_all) <= BY_CHANCE
    }

    pub fn performance(&self) -> Performance {
        let (mut faulty_rows, mut sounded, mut delays) = (0, 0, Vec::new());
        for (&response, &count) in self.responses.iter().chain([(&self.response, &1)]) {
            faulty_rows += count * response.rows;
            sounded += count * response.sounded;
            if self.has_caught(response) {
                delays.extend(std::iter::repeat_n(response.delay as f64, count));
            }
        }
        order::sort(&mut delays);
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let detection = share(sounded, faulty_rows);
        Performance {
            false_alarm: share(self.false_alarms, self.normal_rows),
            false_episodes: self.false_episodes,
            faults_caught: delays.len(),
            median_delay: delays.get(delays.len() / 2).map(|&rows| rows as usize),
            detection,
            f1: detection.and(share(2 * sounded, sounded + self.false_alarms + faulty_rows)),
        }
    }
}
