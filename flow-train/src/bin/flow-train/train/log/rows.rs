//! One log in several files, and which of its rows to fit.

use std::fmt;
use std::io::{self, Seek};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use flow_train::{Columns, Condition, Positions, Rows, Selection};

use crate::name;
use crate::tables::{AnyTable, Labels, TableFile, source};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Normal,
    Faulty,
    /// It does not meet the condition.
    Excluded,
    /// Whether it does hangs on a missing value.
    Undecided,
}

/// What came of reading the files.
pub struct Read {
    counts: [usize; 4],
    /// Where the columns stand in the first file.
    pub positions: Positions,
    pub warnings: Vec<String>,
}

impl Read {
    pub fn count(&self, kind: Kind) -> usize {
        self.counts[kind as usize]
    }
}

pub struct Files<'a> {
    paths: &'a [PathBuf],
    /// For a pipe that has to be read more than once, a copy of what came through it.
    copies: Vec<Option<std::fs::File>>,
    selection: Selection,
    condition: Option<Condition>,
    missing: &'a [f64],
}

impl<'a> Files<'a> {
    pub fn new(
        paths: &'a [PathBuf],
        inputs: Vec<String>,
        condition: Option<Condition>,
        label: Option<String>,
        missing: Option<&'a [f64]>,
    ) -> Self {
        let others = condition.as_ref().map_or_else(Vec::new, |condition| condition.names().into());
        let selection = Selection { inputs, others, label, ..Selection::default() };
        let copies = paths.iter().map(|_| None).collect();
        Self { paths, copies, selection, condition, missing: missing.unwrap_or_default() }
    }

    pub fn inputs(&self) -> usize {
        self.selection.inputs.len()
    }

    fn open(&self, k: usize, selection: &Selection) -> Result<TableFile<'a>> {
        let Some(mut copy) = self.copies[k].as_ref() else {
            return TableFile::open(&self.paths[k], selection);
        };
        copy.rewind()?;
        TableFile::of(Box::new(copy.try_clone()?), &self.paths[k], selection)
    }

    /// The columns of readings that every file has. The files can be read again after this.
    pub fn shared_readings(&mut self) -> Result<Vec<String>> {
        for (path, copy) in
            self.paths.iter().zip(&mut self.copies).filter(|(path, _)| !path.is_file())
        {
            let mut source = source(path)?;
            let file = copy.insert(tempfile::tempfile().context("cannot make a temporary file")?);
            io::copy(&mut source, file).with_context(|| name(path))?;
        }
        let every = Selection { columns: Columns::Every, ..self.selection.clone() };
        let mut names = self.open(0, &every)?.table.readings();
        for k in 1..self.paths.len() {
            let file = self.open(k, &every)?;
            names.retain(|name| file.table.has_column(name));
        }
        Ok(names)
    }

    /// Hands the readings and the inputs of each row to `take`. The first file settles the names.
    pub fn read(
        &self,
        columns: Columns,
        mut take: impl FnMut(&AnyTable, &[f64], Kind),
    ) -> Result<Read> {
        ensure!(
            self.paths.iter().filter(|path| path.as_os_str() == "-").count() < 2,
            "standard input can be read only once"
        );
        let mut selection = Selection { columns, ..self.selection.clone() };
        let mut labels = Labels::new(selection.label.clone());
        let (mut counts, mut warnings, mut rows) = ([0; 4], Vec::new(), Rows::default());
        for k in 0..self.paths.len() {
            let mut file = self.open(k, &selection)?;
            let width = file.table.readings().len() + self.inputs();
            if k == 0 {
                selection = file.table.sequel();
            }
            while file.read(&mut rows)? {
                let numbers: Vec<&[f64]> = rows.numbers().collect();
                for (row, meets) in numbers.iter().zip(self.meet(&file.table, &numbers, width)) {
                    let kind = match meets {
                        Some(false) => Kind::Excluded,
                        None => Kind::Undecided,
                        Some(true) if labels.is_fault(row) => Kind::Faulty,
                        Some(true) => Kind::Normal,
                    };
                    counts[kind as usize] += 1;
                    take(&file.table, &row[..width], kind);
                }
            }
            labels.note(&file);
            warnings.extend(file.warnings());
        }
        warnings.extend(labels.check()?);
        let positions = selection.positions.context("there is no file to read")?;
        Ok(Read { counts, positions, warnings })
    }

    /// Whether each row meets the condition, whose values start at `first`.
    fn meet(&self, table: &AnyTable, rows: &[&[f64]], first: usize) -> Vec<Option<bool>> {
        let Some(condition) = &self.condition else { return vec![Some(true); rows.len()] };
        let constant =
            |name: &String| Condition::constant(name).filter(|_| !table.has_column(name));
        let constants: Vec<Option<f64>> = condition.names().iter().map(constant).collect();
        condition.holds(rows.len(), |row, k| match rows[row][first + k] {
            value if self.missing.contains(&value) => f64::NAN,
            value => constants[k].unwrap_or(value),
        })
    }
}

impl fmt::Display for Files<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.paths {
            [path] => f.write_str(&name(path)),
            paths => write!(f, "the {} files", paths.len()),
        }
    }
}
