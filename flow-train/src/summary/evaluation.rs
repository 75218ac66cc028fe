//! An evaluation, as tables.

use std::fmt::{self, Display, Formatter};

use super::{percent, plural};
use crate::alarm::counter::Performance;
use crate::alarm::evaluation::{Evaluation, EvaluationReport, FaultReport, ThresholdReport};

/// The most faults that are listed.
const FAULTS: usize = 40;
/// Nobody wants a threshold that flags more of the normal rows than this.
const USELESS: f64 = 0.25;
/// So many other thresholds are listed on either side of the model's, besides the best.
const NEIGHBOURS: usize = 3;

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (report, model) = (self.report(), self.model());
        let EvaluationReport { rows, missing_rows, out_of_range_rows, .. } = report;
        write!(f, "Scored {rows} rows")?;
        if missing_rows > 0 {
            write!(f, "; {missing_rows} with a missing value are anomalies")?;
        }
        if out_of_range_rows > 0 {
            write!(f, "; {out_of_range_rows} have an input out of range")?;
        }
        match model.persistence() {
            1 => writeln!(f, ".")?,
            count => writeln!(f, ". An alarm takes {count} successive anomalies.")?,
        }

        let kind = if model.monitor().is_some() { "monitor" } else { "flow" };
        let mut alarms = vec![(kind.into(), &report.flow)];
        alarms.extend(report.limits.as_ref().map(|limits| ("limits".into(), limits)));
        alarms.extend(report.gaussian.as_ref().map(|gaussian| ("Gaussian".into(), gaussian)));
        table(f, "", &alarms, report.faults)?;
        let [x, y] = model.names();
        if let Some([[x0, x1], [y0, y1]]) = report.limit_values {
            writeln!(f, "The limits are {x0} to {x1} for {x:?}, and {y0} to {y1} for {y:?}.")?;
        } else if report.limits.is_none() {
            writeln!(f, "The model keeps nothing of a log, so it has no rivals here.")?;
        }

        writeln!(f, "The model's threshold is starred. `set --threshold` takes another.")?;
        let others = listed(&report.thresholds, model.threshold()).into_iter().map(|at| {
            let star = if at.threshold == model.threshold() { "*" } else { "" };
            (format!("{star}{:.1}", at.threshold), &at.performance)
        });
        table(f, "threshold", &others.collect::<Vec<_>>(), report.faults)?;
        if model.monitor().is_some() { each_fault(f, &report.each_fault) } else { Ok(()) }
    }
}

/// A column for each of `alarms`.
fn table(
    f: &mut Formatter,
    title: &str,
    alarms: &[(String, &Performance)],
    faults: usize,
) -> fmt::Result {
    let width = (2 * faults.to_string().len() + 6).max(10);
    let names: String = alarms.iter().map(|(name, _)| format!("{name:>width$}")).collect();
    writeln!(f, "  {title:<20}{names}")?;
    let mut line = |title: &str, figure: &dyn Fn(&Performance) -> Option<String>| {
        let cell = |alarm| format!("{:>width$}", figure(alarm).unwrap_or("-".into()));
        let cells: String = alarms.iter().map(|&(_, alarm)| cell(alarm)).collect();
        writeln!(f, "  {title:<20}{cells}")
    };
    line("false alarms", &|alarm| alarm.false_alarm.map(percent))?;
    line("false episodes", &|alarm| Some(alarm.false_episodes.to_string()))?;
    if faults > 0 {
        line("faults caught", &|alarm| Some(format!("{} of {faults}", alarm.faults_caught)))?;
        line("median delay in rows", &|alarm| Some(alarm.median_delay?.to_string()))?;
        line("faulty rows flagged", &|alarm| alarm.detection.map(percent))?;
        line("F1", &|alarm| Some(format!("{:.2}", alarm.f1?)))?;
    }
    Ok(())
}

/// The model's `own` threshold, every second of its neighbours, and the one with the best F1.
fn listed(tried: &[ThresholdReport], own: f32) -> Vec<&ThresholdReport> {
    let own = tried.iter().position(|at| at.threshold == own).unwrap_or_default();
    let f1 = |k: usize| tried[k].performance.f1.unwrap_or_default();
    let best = (0..tried.len()).fold(own, |best, k| if f1(k) > f1(best) { k } else { best });
    let is_listed = |&k: &usize| {
        let is_neighbour = k.abs_diff(own).is_multiple_of(2) && k.abs_diff(own) <= 2 * NEIGHBOURS;
        let is_useful = k <= own || tried[k].performance.false_alarm <= Some(USELESS);
        k == best || is_neighbour && is_useful
    };
    (0..tried.len()).filter(is_listed).map(|k| &tried[k]).collect()
}

fn each_fault(f: &mut Formatter, faults: &[FaultReport]) -> fmt::Result {
    if !faults.is_empty() {
        writeln!(f, "Each fault, with the share of its rows flagged and the sensor most blamed:")?;
    }
    for FaultReport { file, row, detection, delay, sensor, .. } in faults.iter().take(FAULTS) {
        write!(f, "  {:>7}  {file}, from row {row}: ", percent(*detection))?;
        match (delay, sensor) {
            (Some(delay), Some(sensor)) => {
                writeln!(f, "{sensor:?}, after {delay} row{}", plural(*delay))?
            }
            (Some(delay), None) => writeln!(f, "after {delay} row{}", plural(*delay))?,
            (None, _) => writeln!(f, "not caught")?,
        }
    }
    match faults.len().saturating_sub(FAULTS) {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more, which --json lists"),
    }
}
