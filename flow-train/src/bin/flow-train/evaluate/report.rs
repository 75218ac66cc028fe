//! An evaluation, as a table.

use flow_train::{EvaluationReport, Model, Performance};

use crate::percent;

pub fn summary(report: &EvaluationReport, model: &Model, is_labelled: bool) -> String {
    let EvaluationReport { rows, missing_rows, out_of_range_rows, faults, .. } = *report;
    let mut text = format!("Scored {rows} rows");
    if missing_rows > 0 {
        text += &format!("; {missing_rows} with a missing value are set apart");
    }
    if out_of_range_rows > 0 {
        text += &format!("; {out_of_range_rows} have an input out of range");
    }
    text += &match model.persistence() {
        1 => ".\n".into(),
        count => format!(". An alarm takes {count} successive anomalies.\n"),
    };

    let rivals = [("limits", &report.limits), ("Gaussian", &report.gaussian)];
    let rivals = rivals.into_iter().filter_map(|(name, rival)| Some((name, rival.as_ref()?)));
    let (names, alarms): (Vec<_>, Vec<_>) =
        [("flow", &report.flow)].into_iter().chain(rivals).unzip();
    let line = |title: &str, cells: Vec<String>| {
        let cells: String = cells.iter().map(|cell| format!("{cell:>12}")).collect();
        format!("  {title:<22}{cells}\n")
    };
    let figures = |title: &str, figure: &dyn Fn(&Performance) -> Option<String>| {
        line(title, alarms.iter().map(|alarm| figure(alarm).unwrap_or("-".into())).collect())
    };
    text += &line("", names.into_iter().map(String::from).collect());
    text += &figures("false alarms", &|alarm| alarm.false_alarm.map(percent));
    text += &figures("false episodes", &|alarm| Some(alarm.false_episodes.to_string()));
    if is_labelled {
        text += &figures("faults caught", &|alarm| {
            Some(format!("{} of {faults}", alarm.faults_caught))
        });
        text += &figures("median delay in rows", &|alarm| {
            alarm.median_delay.map(|rows| rows.to_string())
        });
        text += &figures("faulty rows flagged", &|alarm| alarm.detection.map(percent));
    }
    let [x, y] = model.names();
    text + &match report.limit_values {
        Some([[x0, x1], [y0, y1]]) => format!("The limits are {x0} to {x1} for {x:?}, and {y0} to {y1} for {y:?}.\n"),
        None => "The model keeps nothing of a log, so there are no limits or Gaussian to compare with.\n".into(),
    }
}
