//! Training on a log.

use super::{Fitted, Job, OnProgress, Report, Training};
use crate::alarm::ranking::{RankedPair, Ranking};
use crate::error::{About, Error, Result, ensure};
use crate::fit::train_data;
use crate::log::Log;
use crate::log::filter::{Filter, RowKind};
use crate::options::Input;
use crate::source::readings::Readings;
use crate::source::table::Columns;
use crate::summary::{LogReport, Warning, left_out};

impl Job {
    pub(super) fn fit_log(&self, mut log: Log, on_progress: OnProgress) -> Result<Training> {
        let filter = self.filter()?;
        let is_pair = matches!(self.columns, None | Some(Columns::Chosen(_)));
        ensure!(is_pair, "--columns must name two columns");
        let picks_pair = self.columns.is_none() && self.label.is_some();
        let pairs = if picks_pair { rank(&mut log, &filter)? } else { Vec::new() };
        ensure!(
            pairs.is_empty() || self.options.bounds.is_none(),
            "--bounds needs --columns, or it would fall on whichever pair --label picks"
        );
        let best = pairs.first().map(|pair| Columns::These(pair.columns.to_vec()));
        let columns = best.or(self.columns.clone()).unwrap_or_default();

        let (mut readings, mut warnings) = (None, Vec::new());
        let counts = filter.read(&log, columns, &mut warnings, |table, row| {
            let readings = readings.get_or_insert_with(|| {
                let inputs = table.inputs();
                let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
                let mut readings = Readings::given(table.names(), &inputs);
                readings.positions = Some(table.positions().clone());
                readings.enough_for(self.options.false_alarm)
            });
            if row.starts_file {
                readings.end_file();
            }
            if row.kind == RowKind::Normal {
                readings.push_given([row.values[0], row.values[1]], &row.values[2..]);
            }
        })?;
        let mut readings =
            readings.ok_or_else(|| Error::Refused(format!("{log}: there are no rows")))?;
        if let Some(missing) = filter.missing {
            readings.set_missing(missing);
        }

        let [normal, faulty_rows, excluded_rows, undecided] =
            [RowKind::Normal, RowKind::Faulty, RowKind::Excluded, RowKind::Undecided]
                .map(|kind| counts.of(kind));
        let fit = train_data(&readings, &self.options, on_progress)
            .about(format!("{log}{}", left_out(excluded_rows, faulty_rows)))?;
        let fit = fit.map(|data| LogReport {
            data,
            columns: readings.names().map(String::from).into(),
            skipped_rows: normal - readings.len() + undecided,
            faulty_rows,
            excluded_rows,
            pairs,
        });
        warnings.extend(Warning::of_log(&fit.report, filter.missing.is_none()));
        let (options, target) = (self.options.clone(), Fitted::Rows(readings));
        Ok(Training { fit: fit.map(Report::Log), warnings, options, target })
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
