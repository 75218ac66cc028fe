//! A fit to a log, in plain words.

use flow_train::{DataReport, ErrorCode, Fit, Input, RankedPair};

use super::rows::{Kind, Read};
use crate::percent;
use crate::plot::axis::tick;

/// The pairs that are shown.
const BEST_FEW: usize = 5;

pub fn ranking(ranked: &[RankedPair]) -> String {
    let line = |RankedPair { columns: [x, y], detection, .. }: &RankedPair| {
        format!("  {:>7}  {x:?} and {y:?}\n", percent(*detection))
    };
    let lines: String = ranked.iter().take(BEST_FEW).map(line).collect();
    match ranked.len() {
        0 => lines,
        count => {
            format!("The best of {count} pairs, by the faulty rows that they tell apart:\n{lines}")
        }
    }
}

/// What `--where` and `--label` took out, to go after the name of the log.
pub fn left_out(read: &Read) -> String {
    let counts = [(Kind::Excluded, "--where"), (Kind::Faulty, "--label")];
    let counts = counts.iter().filter(|(kind, _)| read.count(*kind) > 0);
    counts.map(|(kind, option)| format!(", less {} by {option}", read.count(*kind))).collect()
}

pub fn summary(Fit { model, report, .. }: &Fit<DataReport>, read: &Read) -> String {
    let DataReport { held_out_nll, gaussian_nll, rows, held_out_rows, steps, seconds, .. } =
        *report;
    let [x, y] = model.names();
    let all = rows + read.count(Kind::Excluded) + read.count(Kind::Faulty);
    let inputs = report.input_gain.map_or_else(String::new, |gain| {
        let range = |Input { name, range: [low, high], .. }: &Input| {
            let [low, high] =
                [low, high].map(|&end| tick(end.into(), [*low, *high].map(f64::from)));
            format!("{name:?} from {low} to {high}")
        };
        let ranges: Vec<String> = model.inputs().iter().map(range).collect();
        format!("  inputs           gain {gain:.4} nats a row; {}\n", ranges.join(", "))
    });
    format!(
        "Fitted {x:?} and {y:?} in {steps} steps and {seconds:.3} s.\n  \
         rows             {all}{}; {held_out_rows} held out to choose the size\n  \
         held-out NLL     {held_out_nll:.4} nats a row (lower is better)\n  \
         single Gaussian  {gaussian_nll:.4} nats a row\n{inputs}  \
         false alarms     expect {} of later rows\n",
        left_out(read),
        percent(report.later_false_alarm),
    )
}

pub fn warnings(report: &DataReport, skipped: usize, are_codes_guessed: bool) -> Vec<String> {
    let DataReport { outliers, rows, .. } = *report;
    let code = |ErrorCode { column, value, rows, .. }: &ErrorCode| {
        let hint =
            if are_codes_guessed { "; if it is a real reading, give --missing none" } else { "" };
        format!(
            "took {value} in {column:?} for a missing value in {rows} rows; it will be an anomaly{hint}"
        )
    };
    let warnings = [
        (skipped > 0, format!("skipped {skipped} rows with a missing value")),
        (
            outliers > 0,
            format!("left out {outliers} rows that lie wildly far from the rest, or out of bounds"),
        ),
        (
            report.threshold_extrapolated,
            format!(
                "{rows} rows cannot show so low a false-alarm rate, so the threshold is an estimate"
            ),
        ),
        (
            report.held_out_nll > report.gaussian_nll - 0.01,
            "a single Gaussian fits these rows as well".into(),
        ),
        (
            report.input_gain.is_some_and(|gain| gain < 0.01),
            "this model gains nothing from its inputs; leave out --given".into(),
        ),
        (!report.drifting.is_empty(), drift(&report.drifting)),
    ];
    let warnings = warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning));
    report.error_codes.iter().map(code).chain(warnings).collect()
}

fn drift(columns: &[String]) -> String {
    let names: Vec<String> = columns.iter().map(|name| format!("{name:?}")).collect();
    format!(
        "{} drift{}: one stretch of the log is unlike the rest, so no threshold can be trusted on later rows. \
         Log for longer, add the cause with --given, or choose other columns; then try the model with evaluate",
        names.join(" and "),
        if names.len() == 1 { "s" } else { "" },
    )
}
