//! An evaluation, as a table.

use std::fmt::{self, Display, Formatter};

use super::percent;
use crate::alarm::evaluation::{Evaluation, EvaluationReport, Performance};

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (report, model) = (self.report(), self.model());
        let EvaluationReport { rows, missing_rows, out_of_range_rows, faults, .. } = report;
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

        let mut alarms = vec![("flow", &report.flow)];
        alarms.extend(report.limits.as_ref().map(|limits| ("limits", limits)));
        alarms.extend(report.gaussian.as_ref().map(|gaussian| ("Gaussian", gaussian)));
        let names: String = alarms.iter().map(|(name, _)| format!("{name:>12}")).collect();
        writeln!(f, "  {:22}{names}", "")?;
        let mut line = |title: &str, figure: &dyn Fn(&Performance) -> Option<String>| {
            let cell = |alarm| format!("{:>12}", figure(alarm).unwrap_or("-".into()));
            let cells: String = alarms.iter().map(|&(_, alarm)| cell(alarm)).collect();
            writeln!(f, "  {title:<22}{cells}")
        };
        line("false alarms", &|alarm| alarm.false_alarm.map(percent))?;
        line("false episodes", &|alarm| Some(alarm.false_episodes.to_string()))?;
        if faults > 0 {
            line("faults caught", &|alarm| Some(format!("{} of {faults}", alarm.faults_caught)))?;
            line("median delay in rows", &|alarm| Some(alarm.median_delay?.to_string()))?;
            line("faulty rows flagged", &|alarm| alarm.detection.map(percent))?;
        }

        let [x, y] = model.names();
        match report.limit_values {
            Some([[x0, x1], [y0, y1]]) => {
                writeln!(f, "The limits are {x0} to {x1} for {x:?}, and {y0} to {y1} for {y:?}.")
            }
            None => writeln!(f, "The model keeps nothing of a log, so it has no rivals here."),
        }
    }
}
