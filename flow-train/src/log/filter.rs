//! Which rows of a log to fit: those that meet the condition, and are not labelled as faults.

use super::{AnyTable, Log};
use crate::error::{Result, ensure};
use crate::source::formula::Condition;
use crate::source::readings::clean::ErrorCode;
use crate::source::readings::reservoir::{Reservoir, put};
use crate::source::readings::{MOST_FITTED, values::Values};
use crate::source::table::{Columns, Selection};
use crate::summary::Warning;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowKind {
    Normal,
    Faulty,
    /// It does not meet the condition.
    Excluded,
    /// Whether it does hangs on a missing value.
    Undecided,
}

/// How many rows there are of each kind.
#[derive(Default)]
pub(crate) struct Counts([usize; 4]);

impl Counts {
    pub fn of(&self, kind: RowKind) -> usize {
        self.0[kind as usize]
    }
}

pub(crate) struct Filter<'a> {
    pub inputs: &'a [String],
    pub condition: Option<Condition>,
    pub label: Option<String>,
    /// The values that mean "no reading", unless they are to be guessed.
    pub missing: Option<&'a [f64]>,
}

/// A row on its way to a fit.
pub(crate) struct LogRow<'a> {
    /// The readings, and then the inputs.
    pub values: &'a [f64],
    pub kind: RowKind,
    pub starts_file: bool,
}

impl Filter<'_> {
    pub fn selection(&self, columns: Columns) -> Selection {
        let others = self.condition.as_ref().map_or(&[][..], Condition::names).to_vec();
        let words = self.condition.as_ref().map_or(&[][..], Condition::words).to_vec();
        let (inputs, label) = (self.inputs.to_vec(), self.label.clone());
        Selection { columns, inputs, others, words, label, ..Selection::default() }
    }

    /// Hands each row of `log` to `take`.
    pub fn read(
        &self,
        log: &mut Log,
        columns: Columns,
        warnings: &mut Vec<Warning>,
        mut take: impl FnMut(&AnyTable, LogRow),
    ) -> Result<Counts> {
        let codes = self.codes(log, &columns, warnings)?;
        let (mut counts, mut warn) = (Counts::default(), |warning| warnings.push(warning));
        log.read(self.selection(columns), false, &mut warn, &mut |table, batch| {
            let width = table.readings().len() + self.inputs.len();
            let rows: Vec<&[f64]> = batch.rows.numbers().collect();
            let verdicts = self.meet(table, &rows, width, &codes);
            for (k, (row, meets)) in rows.iter().zip(verdicts).enumerate() {
                let kind = match meets {
                    Some(false) => RowKind::Excluded,
                    None => RowKind::Undecided,
                    Some(true) if batch.is_fault(row) => RowKind::Faulty,
                    Some(true) => RowKind::Normal,
                };
                counts.0[kind as usize] += 1;
                let starts_file = batch.starts_file && k == 0;
                take(table, LogRow { values: &row[..width], kind, starts_file });
            }
            true
        })?;
        ensure!(
            counts.of(RowKind::Normal) > 0 || counts.of(RowKind::Faulty) == 0,
            "{log}: {}. If normal rows have another label, choose them with --where instead",
            Warning::AllFaulty
        );
        Ok(counts)
    }

    /// The values that mean "no reading", for each name in the condition. Unless they were given,
    /// this reads the log once to guess them for the columns that no fit will see.
    fn codes(
        &self,
        log: &mut Log,
        columns: &Columns,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Vec<f64>>> {
        let count = self.condition.as_ref().map_or(0, |condition| condition.names().len());
        let mut codes = vec![self.missing.unwrap_or_default().to_vec(); count];
        if count == 0 || self.missing.is_some() {
            return Ok(codes);
        }
        let (mut reservoir, mut sample, mut names) =
            (Reservoir::new(MOST_FITTED), Vec::new(), Vec::new());
        log.keep_pipes()?;
        log.read(self.selection(columns.clone()), false, &mut drop, &mut |table, batch| {
            names = (0..count).filter_map(|k| Some((k, table.only_other(k)?.to_owned()))).collect();
            let first = table.readings().len() + self.inputs.len();
            for row in batch.rows.numbers() {
                if let Some(slot) = reservoir.admit() {
                    put(&mut sample, slot, &row[first..first + count]);
                }
            }
            !names.is_empty()
        })?;
        for (k, column) in names {
            let values = || sample.iter().skip(k).step_by(count).copied();
            codes[k] = Values::of(values().filter(|value| value.is_finite())).codes();
            for &value in &codes[k] {
                let sampled = values().filter(|&other| other == value).count();
                let rows = sampled * reservoir.count / reservoir.arrivals.len();
                warnings.push(Warning::ErrorCode(
                    ErrorCode { column: column.clone(), value, rows },
                    true,
                ));
            }
        }
        Ok(codes)
    }

    /// Whether each row meets the condition, whose values start at `first`.
    fn meet(
        &self,
        table: &AnyTable,
        rows: &[&[f64]],
        first: usize,
        codes: &[Vec<f64>],
    ) -> Vec<Option<bool>> {
        let Some(condition) = &self.condition else { return vec![Some(true); rows.len()] };
        condition.holds(rows.len(), |row, k| match rows[row][first + k] {
            value if codes[k].contains(&value) => f64::NAN,
            value => table.constants()[k].unwrap_or(value),
        })
    }
}
