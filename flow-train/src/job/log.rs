//! Training on a log: a flow on two columns, or a monitor on any number.

use super::{Fitted, Job, OnProgress, Report, Training};
use crate::alarm::ranking::{RankedPair, Ranking};
use crate::error::{About, Error, Result, ensure};
use crate::fit::train_data;
use crate::log::filter::{Filter, LogRow, RowKind};
use crate::log::{AnyTable, Log};
use crate::monitor::{Recording, Role, Timing, train_monitor};
use crate::options::Input;
use crate::source::readings::Readings;
use crate::source::table::{Columns, NoReading};
use crate::summary::{LogReport, Warning, left_out};

/// The rows that are kept for a flow, or for a monitor.
enum Kept {
    Pair(Readings),
    Machine(Recording),
}

impl Job {
    pub(super) fn fit_log(&self, mut log: Log, on_progress: OnProgress) -> Result<Training> {
        let filter = self.filter()?;
        let picks_pair = self.columns.is_none() && self.label.is_some() && self.timing().is_none();
        let pairs = if picks_pair { rank(&mut log, &filter)? } else { Vec::new() };
        ensure!(
            pairs.is_empty() || self.options.bounds.is_none(),
            "--bounds needs --columns, or it would fall on whichever pair --label picks"
        );
        let best = pairs.first().map(|pair| Columns::These(pair.columns.to_vec()));
        let columns = best.or(self.columns.clone()).unwrap_or(Columns::Every);

        let (mut kept, mut warnings) = (None, Vec::new());
        let counts = filter.read(&mut log, columns, &mut warnings, |table, row| {
            if let Ok(kept) = kept.get_or_insert_with(|| self.keep(table)) {
                kept.push(row);
            }
        })?;
        let kept = kept.unwrap_or(Err(Error::Refused("there are no rows".into()))).about(&log)?;
        let [normal, faulty_rows, excluded_rows, undecided] =
            [RowKind::Normal, RowKind::Faulty, RowKind::Excluded, RowKind::Undecided]
                .map(|kind| counts.of(kind));
        let subject = format!("{log}{}", left_out(excluded_rows, faulty_rows));

        let (fit, target) = match kept {
            Kept::Pair(readings) => {
                let fit = train_data(&readings, &self.options, on_progress).about(subject)?;
                let fit = fit.map(|data| LogReport {
                    data,
                    columns: readings.names().map(String::from).into(),
                    skipped_rows: normal - readings.len() + undecided,
                    faulty_rows,
                    excluded_rows,
                    pairs,
                });
                warnings.extend(Warning::of_log(&fit.report, self.missing.is_none()));
                (fit.map(Report::Log), Fitted::Rows(readings))
            }
            Kept::Machine(recording) => {
                let mut fit =
                    train_monitor(&recording, &self.options, on_progress).about(subject)?;
                fit.report.missing += undecided;
                warnings.extend(fit.report.warnings(self.missing.is_none()));
                let report = |monitor| Report::Monitor { monitor, faulty_rows, excluded_rows };
                (fit.map(report), Fitted::Machine)
            }
        };
        Ok(Training { fit, warnings, options: self.options.clone(), target })
    }

    /// A monitor's timing, if any of it was given.
    pub(super) fn timing(&self) -> Option<Timing> {
        let Timing { window, smooth } = Timing::default();
        self.window.or(self.smooth)?;
        Some(Timing {
            window: self.window.unwrap_or(window),
            smooth: self.smooth.unwrap_or(smooth),
        })
    }

    /// No rows yet, of the columns that the log's first table has.
    fn keep(&self, table: &AnyTable) -> Result<Kept> {
        let names = [table.readings(), table.inputs()];
        let [columns, inputs] =
            names.each_ref().map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
        let positions = Some(table.positions().clone());
        if let (&[x, y], None) = (&columns[..], self.timing()) {
            let mut readings =
                Readings::given([x, y], &inputs).enough_for(self.options.false_alarm);
            readings.positions = positions;
            self.missing.iter().for_each(|codes| readings.set_missing(codes));
            return Ok(Kept::Pair(readings));
        }
        let mut recording = Recording::new(&columns, &inputs, self.timing().unwrap_or_default())?;
        recording.positions = positions;
        self.missing.iter().for_each(|codes| recording.set_missing(codes));
        // Firmware passes the columns that its author listed, whatever becomes of them.
        recording.keeps_places = !matches!(self.columns, None | Some(Columns::Every));
        let role = |(name, cause): &(String, NoReading)| {
            (name.clone(), if *cause == NoReading::Clock { Role::Clock } else { Role::Counter })
        };
        recording.passed_over = table.left_out().iter().map(role).collect();
        Ok(Kept::Machine(recording))
    }

    fn filter(&self) -> Result<Filter<'_>> {
        ensure!(self.given.len() <= Input::MOST, "--given takes at most {} columns", Input::MOST);
        for input in &self.given {
            ensure!(
                input.parse::<Input>().is_err(),
                "--given {input}: with --data, give just the column's name; the log shows its range"
            );
        }
        Ok(Filter {
            inputs: &self.given,
            condition: self.condition()?,
            label: self.label.clone(),
            missing: self.missing.as_deref(),
        })
    }
}

impl Kept {
    fn push(&mut self, LogRow { values, kind, starts_file }: LogRow) {
        match self {
            Self::Pair(readings) if starts_file => readings.end_file(),
            Self::Machine(recording) if starts_file && !recording.is_empty() => {
                recording.end_file()
            }
            _ => {}
        }
        match (self, kind == RowKind::Normal) {
            (Self::Pair(readings), true) => {
                readings.push_given([values[0], values[1]], &values[2..])
            }
            (Self::Pair(_), false) => {}
            (Self::Machine(recording), true) => recording.push(values),
            (Self::Machine(recording), false) => recording.skip(),
        }
    }
}

/// The pairs of columns from the best, or none if there are only two columns.
fn rank(log: &mut Log, filter: &Filter) -> Result<Vec<RankedPair>> {
    const HINT: &str = "choose the columns with --columns A,B";
    let names = log.shared_readings(&filter.selection(Columns::Every))?;
    let (count, most) = (names.len(), Ranking::MOST);
    if count <= 2 {
        return Ok(Vec::new());
    }
    let Some(mut ranking) = Ranking::new(&names, filter.inputs.len()) else {
        let cause = format!("{count} columns hold readings, and at most {most} can be ranked");
        return Err(Error::Refused(format!("{log}: {cause}; {HINT}")));
    };
    let counts = filter.read(log, Columns::These(names), &mut Vec::new(), |_, row| {
        if matches!(row.kind, RowKind::Normal | RowKind::Faulty) {
            ranking.push(row.values, row.kind == RowKind::Faulty);
        }
    })?;
    let has_faults = counts.of(RowKind::Faulty) > 0;
    ensure!(has_faults, "{log}: no row is labelled as a fault, so no pair is best; {HINT}");
    let pairs = ranking.pairs(filter.missing);
    ensure!(
        !pairs.is_empty(),
        "{log}: no pair of columns has enough different normal rows to rank; {HINT}"
    );
    Ok(pairs)
}
