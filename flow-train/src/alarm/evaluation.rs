//! How an alarm does on other logs: beside its rivals, and at other thresholds.

use flow_nostd::{Alarm, Verdict};
use serde::Serialize;

use super::counter::{Counter, Performance, Response};
use super::monitor::Monitor;
use crate::error::Result;
use crate::log::Log;
use crate::model::Model;
use crate::monitor::Judgement;
use crate::source::table::{Rows, Selection};
use crate::summary::Warning;

/// Other thresholds are tried so many nats above and below the model's.
const SHIFTS: [f32; 11] = [0.5, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 35.0, 60.0, 100.0];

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
    /// Those limits, for a flow: the least and the greatest usual x, and y.
    pub limit_values: Option<[[f32; 2]; 2]>,
    /// A single Gaussian whose mean follows the inputs, if the model was trained on a log.
    pub gaussian: Option<Performance>,
    /// The model's alarm at its own threshold and at others, from the lowest.
    pub thresholds: Vec<ThresholdReport>,
    /// What the model's alarm did in each fault.
    pub each_fault: Vec<FaultReport>,
}

/// How the alarm would do [with another threshold](Model::with_threshold).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ThresholdReport {
    /// The threshold.
    pub threshold: f32,
    /// The alarm.
    #[serde(flatten)]
    pub performance: Performance,
}

/// What the alarm did in one fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FaultReport {
    /// The table that it is in.
    pub file: String,
    /// Its first row there, counted from 1.
    pub row: usize,
    /// Its length.
    pub rows: usize,
    /// The share of those on which the alarm sounded.
    pub detection: f64,
    /// The rows until it first sounded, if it caught the fault.
    pub delay: Option<usize>,
    /// The column that it blamed most often, if it caught the fault and the model can tell.
    pub sensor: Option<String>,
}

/// Counts an alarm's hits and misses, in memory that grows only with the faults. It displays as
/// the command's report.
#[derive(Clone, Debug)]
pub struct Evaluation {
    monitor: Monitor,
    counter: Counter,
    /// The limits and the Gaussian.
    rivals: [Trial; 2],
    /// The model at other thresholds, from the lowest.
    shifted: Vec<(f32, Trial)>,
    files: Vec<String>,
    rows: usize,
    rows_of_file: usize,
    missing_rows: usize,
    out_of_range_rows: usize,
    faults: Vec<Fault>,
    /// How often each column has been blamed in the present fault.
    blame: Vec<usize>,
    #[cfg(feature = "plot")]
    pub(crate) trace: crate::plot::Trace,
}

/// Other anomalies than the model's, with the same persistence.
#[derive(Clone, Debug)]
struct Trial {
    alarm: Alarm,
    sounds: bool,
    counter: Counter,
}

#[derive(Clone, Debug)]
struct Fault {
    file: usize,
    row: usize,
    response: Response,
    sensor: Option<usize>,
}

impl Evaluation {
    /// An evaluation of no rows yet.
    pub fn new(monitor: Monitor) -> Self {
        let (alarm, own) = (Alarm::new(monitor.model.persistence()), monitor.model.threshold());
        let trial = Trial { alarm, sounds: false, counter: Counter::default() };
        // They are rounded to a tenth of a nat, so that they can be typed.
        let shifts = SHIFTS.iter().rev().map(|shift| -shift).chain(SHIFTS);
        let thresholds = shifts.map(|shift| (10.0 * (own + shift)).round() / 10.0);
        Self {
            counter: Counter::default(),
            shifted: thresholds.map(|threshold| (threshold, trial.clone())).collect(),
            rivals: [trial.clone(), trial],
            files: Vec::new(),
            rows: 0,
            rows_of_file: 0,
            missing_rows: 0,
            out_of_range_rows: 0,
            faults: Vec::new(),
            blame: vec![0; monitor.width()],
            monitor,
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
                self.files.push(log.name(batch.file).into());
            }
            self.add(&batch.rows, |row| batch.is_fault(row));
            true
        })?;
        let is_all_faulty = self.rows > 0 && self.counter.performance().false_alarm.is_none();
        warnings.extend(is_all_faulty.then_some(Warning::AllFaulty));
        Ok(warnings)
    }

    /// Ends a log, so that neither an alarm nor a fault runs on into the next.
    pub fn end_log(&mut self) {
        self.rows_of_file = 0;
        self.monitor.reset();
        self.counter.end_log();
        for trial in self.rivals.iter_mut().chain(self.shifted.iter_mut().map(|(_, trial)| trial)) {
            trial.sounds = trial.alarm.update(false);
            trial.counter.end_log();
        }
        #[cfg(feature = "plot")]
        self.trace.end_log();
    }

    /// Counts the next rows, which have the columns of the monitor's selection. `is_fault` tells
    /// from a row's numbers whether it is labelled. Returns the verdict on each.
    pub fn add(&mut self, rows: &Rows, is_fault: impl Fn(&[f64]) -> bool) -> Vec<Verdict> {
        let labels: Vec<bool> = rows.numbers().map(is_fault).collect();
        let values = self.monitor.values(rows);
        let judgements = self.monitor.judge_with_rivals(&values);
        for (judgement, &is_fault) in judgements.iter().zip(&labels) {
            self.count(&judgement.verdict, is_fault);
        }
        let labelled = || judgements.iter().zip(labels.iter().copied());
        for (k, rival) in self.rivals.iter_mut().enumerate() {
            rival.count(labelled(), |Judgement { rivals, .. }| rivals[k]);
        }
        for (threshold, trial) in &mut self.shifted {
            let shift = *threshold - self.monitor.model.threshold();
            trial.count(labelled(), |Judgement { verdict, .. }| is_anomaly_at(shift, verdict));
        }
        #[cfg(feature = "plot")]
        for (row, (judgement, is_fault)) in values.chunks(self.monitor.width()).zip(labelled()) {
            self.trace.push(row, &judgement.verdict, is_fault);
        }
        judgements.iter().map(|judgement| judgement.verdict).collect()
    }

    fn count(&mut self, verdict: &Verdict, is_fault: bool) {
        (self.rows, self.rows_of_file) = (self.rows + 1, self.rows_of_file + 1);
        self.missing_rows += usize::from(verdict.missing);
        let has_no_score = verdict.anomaly && verdict.log_prob.is_none();
        self.out_of_range_rows += usize::from(has_no_score && !verdict.missing);
        self.counter.add(verdict.alarm, is_fault);

        let response = self.counter.response;
        if response.rows == 1 {
            let (file, row) = (self.files.len().saturating_sub(1), self.rows_of_file);
            self.faults.push(Fault { file, row, response, sensor: None });
            self.blame.fill(0);
        }
        let Some(fault) = self.faults.last_mut().filter(|_| is_fault) else { return };
        fault.response = response;
        if let Some(sensor) = verdict.sensor.filter(|_| verdict.alarm) {
            self.blame[sensor] += 1;
            if fault.sensor.is_none_or(|leader| self.blame[sensor] > self.blame[leader]) {
                fault.sensor = Some(sensor);
            }
        }
    }

    /// The figures so far.
    pub fn report(&self) -> EvaluationReport {
        let (model, flow) = (self.model(), self.counter.performance());
        let [limits, gaussian] = self
            .rivals
            .each_ref()
            .map(|rival| model.has_rivals().then(|| rival.counter.performance()));
        let at = |threshold, performance| ThresholdReport { threshold, performance };
        let others = self.shifted.iter().map(|(own, trial)| at(*own, trial.counter.performance()));
        let mut thresholds: Vec<_> = others.collect();
        thresholds.insert(SHIFTS.len(), at(model.threshold(), flow.clone()));
        let names = model.row();
        let fault = |&Fault { file, row, response, sensor }: &Fault| {
            let is_caught = self.counter.has_caught(response);
            FaultReport {
                file: self.files.get(file).cloned().unwrap_or_default(),
                row,
                rows: response.rows,
                detection: response.sounded as f64 / response.rows as f64,
                delay: is_caught.then_some(response.delay),
                sensor: sensor.filter(|_| is_caught).map(|sensor| names[sensor].clone()),
            }
        };
        EvaluationReport {
            rows: self.rows,
            missing_rows: self.missing_rows,
            out_of_range_rows: self.out_of_range_rows,
            faults: self.faults.len(),
            flow,
            limits,
            limit_values: model.parts().notes.baselines.as_ref().map(|simple| simple.limits),
            gaussian,
            thresholds,
            each_fault: self.faults.iter().map(fault).collect(),
        }
    }
}

impl Trial {
    fn count<'a>(
        &mut self,
        rows: impl Iterator<Item = (&'a Judgement, bool)>,
        is_anomaly: impl Fn(&Judgement) -> bool,
    ) {
        for (judgement, is_fault) in rows {
            if judgement.is_new {
                self.sounds = self.alarm.update(is_anomaly(judgement));
            }
            self.counter.add(self.sounds, is_fault);
        }
    }
}

/// Whether the row would be an anomaly if the threshold were `shift` higher.
fn is_anomaly_at(shift: f32, verdict: &Verdict) -> bool {
    match verdict.log_prob.zip(verdict.threshold) {
        Some((log_prob, threshold)) => verdict.frozen || log_prob < threshold + shift,
        None => verdict.anomaly,
    }
}
