//! What users are told of a monitor.

use std::fmt::{self, Display, Formatter};

use super::{Warning, percent, plural, rounded};
use crate::monitor::{MonitorColumn, MonitorDescription, MonitorReport, Role};

/// Lists of names are wrapped to this many characters.
const LINE: usize = 100;

impl MonitorReport {
    /// What its user should know. Error codes were guessed unless they were given.
    pub fn warnings(&self, are_codes_guessed: bool) -> Vec<Warning> {
        let codes = self.error_codes.iter().cloned();
        let mut warnings: Vec<_> =
            codes.map(|code| Warning::ErrorCode(code, are_codes_guessed)).collect();
        warnings.extend(self.repeated_states.iter().cloned().map(Warning::RepeatedState));
        let blank =
            self.missing.saturating_sub(self.error_codes.iter().map(|code| code.rows).sum());
        warnings.extend((blank > 0).then_some(Warning::SkippedRows(blank)));
        warnings.extend((self.outliers > 0).then_some(Warning::Outliers(self.outliers)));
        let extrapolated = Warning::ThresholdExtrapolated(self.independent_rows);
        warnings.extend(self.threshold_extrapolated.then_some(extrapolated));
        warnings
    }
}

/// The report of a training.
impl Display for MonitorReport {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { ref description, fitted_rows, seconds, .. } = *self;
        let (watched, unit) = (description.watched(), description.unit());
        write!(f, "Fitted a monitor of {watched} column{}", plural(watched))?;
        writeln!(f, " to {fitted_rows} {unit}s in {seconds:.3} s.")?;
        for (label, text) in description.lines() {
            writeln!(f, "  {label:<16} {text}")?;
        }
        writeln!(
            f,
            "  {:<16} expect {} of later rows",
            "false alarms",
            percent(self.later_false_alarm)
        )
    }
}

impl MonitorDescription {
    /// How many columns are watched.
    pub fn watched(&self) -> usize {
        self.columns.iter().filter(|column| column.role.is_watched()).count()
    }

    fn unit(&self) -> &'static str {
        if self.window > 1 { "window" } else { "row" }
    }

    /// Its columns and its parts, as labels of up to ten characters with a line of text for each.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        let mut list = |label: &'static str, names: Vec<String>, note: &str| {
            for (k, line) in wrapped(&names, note).into_iter().enumerate() {
                lines.push((if k == 0 { label } else { "" }, line));
            }
        };
        let named = |keep: &dyn Fn(&MonitorColumn) -> bool| -> Vec<String> {
            let kept = self.columns.iter().filter(|column| keep(column));
            kept.map(|column| format!("{:?}", column.name)).collect()
        };
        for (label, role) in
            [("steady", Role::Steady), ("slow", Role::Slow), ("drifting", Role::Drifting)]
        {
            list(label, named(&|column| column.role == role), &role.to_string());
        }
        let rests =
            |column: &MonitorColumn| column.role.is_watched() && column.frozen_after.is_none();
        list("may rest", named(&rests), "held still in the log, so never taken for frozen");
        for MonitorColumn { name, role, centre, spread, in_row, .. } in &self.columns {
            if *role == Role::Input {
                let [low, high] =
                    [centre - spread, centre + spread].map(|end| rounded(end.into(), 6));
                list("input", vec![format!("{name:?}")], &format!("from {low} to {high}"));
            } else if !role.is_watched() {
                let place = if *in_row { "; its place in a row is ignored" } else { "" };
                list("left out", vec![format!("{name:?}")], &format!("{role}{place}"));
            }
        }
        let pairs = self.pairs.iter().map(|[a, b]| format!("{a:?} with {b:?}"));
        list("flows", pairs.collect(), "curved, or against an edge");

        let Self { window, smooth, regimes, change_regimes, .. } = *self;
        let changes = match change_regimes {
            0 => String::new(),
            count => format!(", and {count} over the changes"),
        };
        lines.push((
            "regimes",
            format!("{regimes} Gaussian{} over the levels{changes}", plural(regimes)),
        ));
        if window > 1 {
            lines.push(("window", format!("{window} rows give each column's level and vibration")));
        }
        let rows = format!("{smooth} {}{}", self.unit(), plural(smooth.into()));
        lines.push(("evidence", format!("averaged over {rows}")));
        lines
    }
}

/// The `names` and then the `note`, in lines. There are none if there are no names.
fn wrapped(names: &[String], note: &str) -> Vec<String> {
    let Some((last, rest)) = names.split_last() else { return Vec::new() };
    let words = rest.iter().map(|name| format!("{name},")).chain([format!("{last}:"), note.into()]);
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE => *line = format!("{line} {word}"),
            _ => lines.push(word),
        }
    }
    lines
}
