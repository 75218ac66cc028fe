//! Reading tables from files and from standard input.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flow_train::{Flaw, Rows, Selection, Table};

use crate::files::open;
use crate::name;

pub type AnyTable = Table<Box<dyn Read>>;

/// A table whose errors name its file.
pub struct TableFile<'a> {
    pub table: AnyTable,
    path: &'a Path,
}

impl<'a> TableFile<'a> {
    /// Waits for as many rows as it takes to be sure of the layout.
    pub fn open(path: &'a Path, selection: &Selection) -> Result<Self> {
        Self::of(source(path)?, path, selection)
    }

    /// Like [`open`](Self::open), with what was at `path` coming from `source`.
    pub fn of(source: Box<dyn Read>, path: &'a Path, selection: &Selection) -> Result<Self> {
        Ok(Self { table: Table::select(source, selection).with_context(|| name(path))?, path })
    }

    /// Hands over each row of a pipe or a serial port as it comes.
    pub fn follow(path: &'a Path, selection: &Selection) -> Result<Self> {
        if path.is_file() {
            return Self::open(path, selection);
        }
        let table = Table::follow(source(path)?, selection).with_context(|| name(path))?;
        Ok(Self { table, path })
    }

    pub fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        self.table.read(rows).with_context(|| name(self.path))
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |flaw: &Flaw| format!("{}: {flaw}", name(self.path));
        self.table.flaws().iter().map(warning).collect()
    }
}

pub fn source(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin().lock()) } else { Box::new(open(path)?) })
}

/// The label of some files. A fault-free run often has no such column, but one of them must.
pub struct Labels {
    column: Option<String>,
    /// The files without it, each with the columns that it has.
    lacking: Vec<(String, String)>,
    is_found: bool,
}

impl Labels {
    pub fn new(column: Option<String>) -> Self {
        Self { column, lacking: Vec::new(), is_found: false }
    }

    pub fn is_fault(&self, row: &[f64]) -> bool {
        self.column.is_some() && row.last() == Some(&1.0)
    }

    pub fn note(&mut self, file: &TableFile) {
        self.is_found |= file.table.has_label();
        if !file.table.has_label() {
            self.lacking.push((name(file.path), file.table.list_columns()));
        }
    }

    /// A warning, if only some files have the label.
    pub fn check(&self) -> Result<Option<String>> {
        let (Some(column), [(first, columns), more @ ..]) = (&self.column, &self.lacking[..])
        else {
            return Ok(None);
        };
        ensure!(self.is_found, "{first}: there is no column {column:?}; the columns are {columns}");
        let more =
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        Ok(Some(format!(
            "there is no column {column:?} in {first}{more}, so every row there counts as normal"
        )))
    }
}
