//! How an alarm does on other logs, beside the baselines.

use flow_nostd::Alarm;
use serde::Serialize;

use super::baselines::Baselines;
use super::monitor::{Monitor, Verdict};
use crate::source::readings::Row;
use crate::source::table::Rows;

/// How one alarm did. It is judged by when it sounds, so after its persistence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Performance {
    /// The share of the normal rows on which it sounded, if there were any.
    pub false_alarm: Option<f64>,
    /// How often it began to sound on a normal row.
    pub false_episodes: usize,
    /// The faults during which it sounded.
    pub faults_caught: usize,
    /// The rows from the start of such a fault until it did: the median.
    pub median_delay: Option<usize>,
    /// The share of the faulty rows on which it sounded, if there were any.
    pub detection: Option<f64>,
}

/// How a model's alarm did on some logs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EvaluationReport {
    /// All the rows.
    pub rows: usize,
    /// The rows with a missing value. They count for nothing else.
    pub missing_rows: usize,
    /// The rows with an input beyond its range. They are anomalies.
    pub out_of_range_rows: usize,
    /// The runs of labelled rows.
    pub faults: usize,
    /// The model's alarm.
    #[serde(flatten)]
    pub flow: Performance,
    /// Limits on each reading, if the model was trained on a log.
    pub limits: Option<Performance>,
    /// Those limits: the least and the greatest usual x, and y.
    pub limit_values: Option<[[f32; 2]; 2]>,
    /// A single Gaussian whose mean follows the inputs, if the model was trained on a log.
    pub gaussian: Option<Performance>,
}

/// Counts an alarm's hits and misses, in memory that grows only with the faults.
#[derive(Clone, Debug)]
pub struct Evaluation<'a> {
    monitor: Monitor<'a>,
    baselines: Option<Baselines>,
    /// The flow's, the limits' and the Gaussian's.
    tallies: [Tally; 3],
    /// The normal rows and the faulty ones, of those with no value missing.
    judged: [usize; 2],
    missing_rows: usize,
    out_of_range_rows: usize,
    faults: usize,
    /// The rows since the present fault began.
    fault_age: Option<usize>,
}

#[derive(Clone, Debug)]
struct Tally {
    alarm: Alarm,
    sounds: bool,
    /// The normal rows and the faulty ones on which it sounded.
    sounded: [usize; 2],
    false_episodes: usize,
    delays: Vec<usize>,
    /// The last fault that was caught, counted from 1.
    caught: usize,
}

impl<'a> Evaluation<'a> {
    /// An evaluation of no rows yet.
    pub fn new(monitor: Monitor<'a>) -> Self {
        let alarm = Alarm::new(monitor.model.persistence());
        let (sounded, delays) = ([0; 2], Vec::new());
        let tally = Tally { alarm, sounds: false, sounded, false_episodes: 0, delays, caught: 0 };
        Self {
            baselines: monitor.model.parts().notes.baselines.clone(),
            monitor,
            tallies: [tally.clone(), tally.clone(), tally],
            judged: [0; 2],
            missing_rows: 0,
            out_of_range_rows: 0,
            faults: 0,
            fault_age: None,
        }
    }

    /// Ends a log, so that neither an alarm nor a fault runs on into the next.
    pub fn end_log(&mut self) {
        self.fault_age = None;
        self.monitor.reset();
        self.tallies.iter_mut().for_each(|tally| tally.sounds = tally.alarm.update(false));
    }

    /// Counts the next rows, which have the columns of the monitor's selection. `is_fault` tells
    /// from a row's numbers whether it is labelled. Returns the verdict on each.
    pub fn add(&mut self, rows: &Rows, is_fault: impl Fn(&[f64]) -> bool) -> Vec<Verdict> {
        let (verdicts, inputs) = (self.monitor.judge(rows), self.monitor.model.inputs());
        for (numbers, verdict) in rows.numbers().zip(&verdicts) {
            self.fault_age = is_fault(numbers).then(|| self.fault_age.map_or(0, |age| age + 1));
            self.faults += usize::from(self.fault_age == Some(0));
            if verdict.is_missing {
                self.missing_rows += 1;
                continue;
            }
            self.judged[usize::from(self.fault_age.is_some())] += 1;
            self.out_of_range_rows += usize::from(verdict.score.is_none() && !inputs.is_empty());
            let mut row = Row { point: [numbers[0], numbers[1]], ..Row::default() };
            row.inputs
                .iter_mut()
                .zip(self.monitor.inputs(numbers))
                .for_each(|(own, v)| *own = v.into());
            let [limits, gaussian] =
                self.baselines.as_ref().map_or([false; 2], |simple| simple.judge(&row, inputs));
            for (tally, is_anomaly) in
                self.tallies.iter_mut().zip([verdict.is_anomaly, limits, gaussian])
            {
                tally.add(is_anomaly, self.fault_age, self.faults);
            }
        }
        verdicts
    }

    /// The figures so far.
    pub fn report(&self) -> EvaluationReport {
        let [flow, limits, gaussian] =
            self.tallies.each_ref().map(|tally| tally.performance(self.judged));
        EvaluationReport {
            rows: self.judged[0] + self.judged[1] + self.missing_rows,
            missing_rows: self.missing_rows,
            out_of_range_rows: self.out_of_range_rows,
            faults: self.faults,
            flow,
            limits: self.baselines.is_some().then_some(limits),
            limit_values: self.baselines.as_ref().map(|simple| simple.limits),
            gaussian: self.baselines.is_some().then_some(gaussian),
        }
    }
}

impl Tally {
    fn add(&mut self, is_anomaly: bool, fault_age: Option<usize>, fault: usize) {
        let sounded = std::mem::replace(&mut self.sounds, self.alarm.update(is_anomaly));
        if !self.sounds {
            return;
        }
        self.sounded[usize::from(fault_age.is_some())] += 1;
        match fault_age {
            None => self.false_episodes += usize::from(!sounded),
            Some(age) if std::mem::replace(&mut self.caught, fault) < fault => {
                self.delays.push(age)
            }
            Some(_) => {}
        }
    }

    fn performance(&self, judged: [usize; 2]) -> Performance {
        let [false_alarm, detection] =
            [0, 1].map(|k| (judged[k] > 0).then(|| self.sounded[k] as f64 / judged[k] as f64));
        let mut delays = self.delays.clone();
        delays.sort_unstable();
        Performance {
            false_alarm,
            false_episodes: self.false_episodes,
            faults_caught: delays.len(),
            median_delay: delays.get(delays.len() / 2).copied(),
            detection,
        }
    }
}
