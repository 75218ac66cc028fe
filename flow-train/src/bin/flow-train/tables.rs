//! Reading tables from files and from standard input.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use flow_train::{Flaw, Rows, Selection, Table};

use crate::files::open;
use crate::name;

/// A table whose errors name its file.
pub struct TableFile<'a> {
    pub table: Table<Box<dyn Read>>,
    path: &'a Path,
}

impl<'a> TableFile<'a> {
    /// Waits for as many rows as it takes to be sure of the layout.
    pub fn open(path: &'a Path, selection: &Selection) -> Result<Self> {
        let table = Table::select(source(path)?, selection).with_context(|| name(path))?;
        Ok(Self { table, path })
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

fn source(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin().lock()) } else { Box::new(open(path)?) })
}
