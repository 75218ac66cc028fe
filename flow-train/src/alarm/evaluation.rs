//! How an alarm does on other logs, beside the baselines.

use flow_nostd::{Alarm, Verdict};
use serde::Serialize;

use super::monitor::Monitor;
use crate::error::Result;
use crate::log::Log;
use crate::model::Model;
use crate::order;
use crate::source::readings::Row;
use crate::source::table::{Rows, Selection};
use crate::summary::Warning;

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
    /// The rows with a missing value. They are anomalies.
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

/// Counts an alarm's hits and misses, in memory that grows only with the faults. It displays as
/// the command's report.
#[derive(Clone, Debug)]
pub struct Evaluation {
    monitor: Monitor,
    /// The flow's, the limits' and the Gaussian's.
    counters: [Counter; 3],
    /// The limits' and the Gaussian's. They have the flow's persistence.
    rival_alarms: [Alarm; 2],
    /// The normal rows and the faulty ones.
    rows: [usize; 2],
    missing_rows: usize,
    out_of_range_rows: usize,
    faults: usize,
    /// The rows since the present fault began.
    fault_age: Option<usize>,
    #[cfg(feature = "plot")]
    pub(crate) trace: crate::plot::Trace,
}

/// When one alarm sounded.
#[derive(Clone, Debug, Default)]
struct Counter {
    sounds: bool,
    /// The normal rows and the faulty ones on which it sounded.
    sounded: [usize; 2],
    false_episodes: usize,
    delays: Vec<f64>,
    /// The last fault that was caught, counted from 1.
    caught: usize,
}

impl Evaluation {
    /// An evaluation of no rows yet.
    pub fn new(monitor: Monitor) -> Self {
        Self {
            rival_alarms: [Alarm::new(monitor.model.persistence()); 2],
            monitor,
            counters: Default::default(),
            rows: [0; 2],
            missing_rows: 0,
            out_of_range_rows: 0,
            faults: 0,
            fault_age: None,
            #[cfg(feature = "plot")]
            trace: Default::default(),
        }
    }

    /// The model whose alarm this is.
    pub fn model(&self) -> &Model {
        &self.monitor.model
    }

    /// Counts the rows of `log`, in which anything but zero in the column `label` marks a fault.
    pub fn add_log(&mut self, log: &Log, label: Option<&str>) -> Result<Vec<Warning>> {
        let selection = Selection { label: label.map(String::from), ..self.monitor.selection() };
        let mut warnings = Vec::new();
        log.read(selection, false, &mut |warning| warnings.push(warning), &mut |_, batch| {
            if batch.starts_file {
                self.end_log();
            }
            self.add(&batch.rows, |row| batch.is_fault(row));
            true
        })?;
        Ok(warnings)
    }

    /// Ends a log, so that neither an alarm nor a fault runs on into the next.
    pub fn end_log(&mut self) {
        self.fault_age = None;
        self.monitor.reset();
        self.rival_alarms = [Alarm::new(self.model().persistence()); 2];
        self.counters.iter_mut().for_each(|counter| counter.sounds = false);
        #[cfg(feature = "plot")]
        self.trace.end_log();
    }

    /// Counts the next rows, which have the columns of the monitor's selection. `is_fault` tells
    /// from a row's numbers whether it is labelled. Returns the verdict on each.
    pub fn add(&mut self, rows: &Rows, is_fault: impl Fn(&[f64]) -> bool) -> Vec<Verdict> {
        let (verdicts, values) = (self.monitor.judge(rows), self.monitor.values(rows));
        let values = values.chunks_exact(self.monitor.width());
        for ((numbers, values), verdict) in rows.numbers().zip(values).zip(&verdicts) {
            self.add_row(values, verdict, is_fault(numbers));
        }
        verdicts
    }

    fn add_row(&mut self, values: &[f32], verdict: &Verdict, is_fault: bool) {
        self.fault_age = is_fault.then(|| self.fault_age.map_or(0, |age| age + 1));
        self.faults += usize::from(self.fault_age == Some(0));
        self.rows[usize::from(is_fault)] += 1;
        self.missing_rows += usize::from(verdict.missing);
        self.out_of_range_rows += usize::from(verdict.log_prob.is_none() && !verdict.missing);

        let value = |k: usize| values.get(k).map_or(0.0, |&value| value.into());
        let row = Row { point: [0, 1].map(value), inputs: std::array::from_fn(|k| value(2 + k)) };
        let model = &self.monitor.model;
        let baselines = model.parts().notes.baselines.as_ref();
        let anomalies = baselines.map_or([false; 2], |simple| simple.judge(&row, model.inputs()));
        let [limits, gaussian] =
            [0, 1].map(|k| self.rival_alarms[k].update(verdict.missing || anomalies[k]));
        for (counter, sounds) in self.counters.iter_mut().zip([verdict.alarm, limits, gaussian]) {
            counter.add(sounds, self.fault_age, self.faults);
        }
        #[cfg(feature = "plot")]
        self.trace.push(values, verdict, is_fault);
    }

    /// The figures so far.
    pub fn report(&self) -> EvaluationReport {
        let baselines = self.model().parts().notes.baselines.as_ref();
        let [flow, limits, gaussian] =
            self.counters.each_ref().map(|counter| counter.performance(self.rows));
        EvaluationReport {
            rows: self.rows[0] + self.rows[1],
            missing_rows: self.missing_rows,
            out_of_range_rows: self.out_of_range_rows,
            faults: self.faults,
            flow,
            limits: baselines.and(Some(limits)),
            limit_values: baselines.map(|simple| simple.limits),
            gaussian: baselines.and(Some(gaussian)),
        }
    }
}

impl Counter {
    fn add(&mut self, sounds: bool, fault_age: Option<usize>, fault: usize) {
        let sounded = std::mem::replace(&mut self.sounds, sounds);
        if !sounds {
            return;
        }
        self.sounded[usize::from(fault_age.is_some())] += 1;
        match fault_age {
            None => self.false_episodes += usize::from(!sounded),
            Some(age) if std::mem::replace(&mut self.caught, fault) < fault => {
                self.delays.push(age as f64)
            }
            Some(_) => {}
        }
    }

    fn performance(&self, judged: [usize; 2]) -> Performance {
        let [false_alarm, detection] =
            [0, 1].map(|k| (judged[k] > 0).then(|| self.sounded[k] as f64 / judged[k] as f64));
        let mut delays = self.delays.clone();
        order::sort(&mut delays);
        Performance {
            false_alarm,
            false_episodes: self.false_episodes,
            faults_caught: delays.len(),
            median_delay: delays.get(delays.len() / 2).map(|&rows| rows as usize),
            detection,
        }
    }
}
