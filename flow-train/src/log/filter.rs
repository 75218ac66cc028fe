//! Which rows of a log to fit: those that meet the condition, and are not labelled as faults.

use super::{AnyTable, Log};
use crate::error::{Result, ensure};
use crate::source::formula::Condition;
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
        let (inputs, label) = (self.inputs.to_vec(), self.label.clone());
        Selection { columns, inputs, others, label, ..Selection::default() }
    }

    /// Hands each row of `log` to `take`.
    pub fn read(
        &self,
        log: &Log,
        columns: Columns,
        warnings: &mut Vec<Warning>,
        mut take: impl FnMut(&AnyTable, LogRow),
    ) -> Result<Counts> {
        let (mut counts, mut warn) = (Counts::default(), |warning| warnings.push(warning));
        log.read(self.selection(columns), false, &mut warn, &mut |table, batch| {
            let width = table.readings().len() + self.inputs.len();
            let rows: Vec<&[f64]> = batch.rows.numbers().collect();
            for (k, (row, meets)) in rows.iter().zip(self.meet(table, &rows, width)).enumerate() {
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

    /// Whether each row meets the condition, whose values start at `first`.
    fn meet(&self, table: &AnyTable, rows: &[&[f64]], first: usize) -> Vec<Option<bool>> {
        let Some(condition) = &self.condition else { return vec![Some(true); rows.len()] };
        let constant =
            |name: &String| Condition::constant(name).filter(|_| !table.has_column(name));
        let constants: Vec<Option<f64>> = condition.names().iter().map(constant).collect();
        condition.holds(rows.len(), |row, k| match rows[row][first + k] {
            value if self.missing.is_some_and(|codes| codes.contains(&value)) => f64::NAN,
            value => constants[k].unwrap_or(value),
        })
    }
}
