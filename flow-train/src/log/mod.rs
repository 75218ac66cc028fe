//! A log in any number of tables, read in order as one stream of rows.

pub(crate) mod filter;

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{About, Result, TrainError, ensure};
use crate::files;
use crate::source::table::{Arrays, Columns, Rows, Selection, Table};
use crate::summary::Warning;

pub(crate) type AnyTable = Table<Box<dyn Read>>;

/// The tables of one log, in order. Each has its own header, and the first settles the columns.
///
/// ```
/// use flow_train::Log;
///
/// let monday = Log::from_files(["monday.csv"]);
/// let tuesday = Log::from_text("Tuesday", "load,speed\n0.4,1490\n");
/// let both: Log = [monday, tuesday].into_iter().collect();
/// assert_eq!(both.to_string(), "the 2 files");
/// ```
#[derive(Clone)]
pub struct Log {
    tables: Vec<(String, Origin)>,
    proceed: Option<Arc<dyn Fn() -> ControlFlow<()> + Send + Sync>>,
}

/// Where a table comes from.
#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Text(Arc<[u8]>),
    Arrays(Arrays),
    /// What came through a pipe that has to be read again.
    Copy(Arc<File>),
}

/// Some rows of one table.
pub(crate) struct Batch {
    pub rows: Rows,
    /// The number of their table, from 0.
    pub file: usize,
    /// Whether they are the first of their table, so that they do not follow on from the last.
    pub starts_file: bool,
    has_label: bool,
}

impl Batch {
    /// Whether one of the rows is labelled as a fault.
    pub fn is_fault(&self, row: &[f64]) -> bool {
        self.has_label && row.last() == Some(&1.0)
    }
}

impl Log {
    fn new(tables: Vec<(String, Origin)>) -> Self {
        Self { tables, proceed: None }
    }

    /// The tables in these files, where `-` is standard input. They are opened as they are read.
    pub fn from_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let table = |path: &Path| (files::name(path), Origin::Path(path.into()));
        Self::new(paths.into_iter().map(|path| table(path.as_ref())).collect())
    }

    /// A table as a file would hold it. Messages call it `name`.
    pub fn from_text(name: &str, text: impl AsRef<[u8]>) -> Self {
        Self::new(vec![(name.into(), Origin::Text(text.as_ref().into()))])
    }

    /// A table whose columns are in memory. Messages call it `name`.
    pub fn from_arrays(name: &str, arrays: Arrays) -> Self {
        Self::new(vec![(name.into(), Origin::Arrays(arrays))])
    }

    /// This log, asking `proceed` after each batch of rows. A `Break` ends whatever is reading it
    /// with [`TrainError::Cancelled`].
    pub fn cancelled_by(
        self,
        proceed: impl Fn() -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { proceed: Some(Arc::new(proceed)), ..self }
    }

    /// What messages call one of the tables.
    pub(crate) fn name(&self, file: usize) -> &str {
        &self.tables[file].0
    }

    /// Copies what comes through each pipe, so that the log can be read more than once.
    fn keep_pipes(&mut self) -> Result<()> {
        for (name, origin) in &mut self.tables {
            if let Some(path) = origin.pipe() {
                let mut copy = tempfile::tempfile().about("cannot make a temporary file")?;
                io::copy(&mut stream(path)?, &mut copy).about(&name)?;
                *origin = Origin::Copy(copy.into());
            }
        }
        Ok(())
    }

    /// The columns of readings that every table has. The log can be read again after this.
    pub fn shared_readings(&mut self, selection: &Selection) -> Result<Vec<String>> {
        let every = Selection { columns: Columns::Every, ..selection.clone() };
        let mut shared: Option<Vec<String>> = None;
        self.keep_pipes()?;
        for (name, origin) in &self.tables {
            let table = origin.open(name, &every, false)?;
            shared.get_or_insert_with(|| table.readings()).retain(|name| table.has_column(name));
        }
        Ok(shared.unwrap_or_default())
    }

    /// Hands the rows to `take`, until it answers false.
    ///
    /// If `follows`, each row of a pipe is handed over as it comes. A pipe may never end, so each
    /// kind of flaw in it then gets a warning as it first comes, and a total at the end.
    pub(crate) fn read(
        &self,
        mut selection: Selection,
        follows: bool,
        warn: &mut dyn FnMut(Warning),
        take: &mut dyn FnMut(&AnyTable, Batch) -> bool,
    ) -> Result<()> {
        let is_standard_input =
            |(_, origin): &&(_, Origin)| origin.pipe().is_some_and(files::is_standard);
        let times = self.tables.iter().filter(is_standard_input).count();
        ensure!(times < 2, "standard input can be read only once");
        let mut unlabelled = Vec::new();
        for (k, (name, origin)) in self.tables.iter().enumerate() {
            let is_live = follows && origin.pipe().is_some();
            let mut table = origin.open(name, &selection, is_live)?;
            if k == 0 {
                selection = table.sequel();
            }
            let mut warn = |flaw: &_| warn(Warning::Flaw(name.clone(), Clone::clone(flaw)));
            let (mut rows, mut starts_file, mut told) = (Rows::default(), true, Vec::new());
            while table.read(&mut rows).about(name)? {
                let (rows, has_label) = (std::mem::take(&mut rows), selection.label.is_some());
                if !take(&table, Batch { rows, file: k, starts_file, has_label }) {
                    return Ok(());
                }
                if self.proceed.as_ref().is_some_and(|proceed| proceed().is_break()) {
                    return Err(TrainError::Cancelled.into());
                }
                starts_file = false;
                if is_live {
                    table.flaws()[told.len()..].iter().for_each(&mut warn);
                    told.extend_from_slice(&table.flaws()[told.len()..]);
                }
            }
            table.flaws().iter().filter(|flaw| !told.contains(flaw)).for_each(warn);
            if !table.has_label() {
                unlabelled.push((name.clone(), table.list_columns()));
            }
        }
        // A fault-free run often has no label, but one of the files must.
        if let (Some(column), [(file, columns), ..]) = (selection.label, &unlabelled[..]) {
            let is_found = unlabelled.len() < self.tables.len();
            ensure!(is_found, "{file}: there is no column {column:?}; the columns are {columns}");
            warn(Warning::NoLabel(column, unlabelled.into_iter().map(|(file, _)| file).collect()));
        }
        Ok(())
    }
}

impl Origin {
    fn pipe(&self) -> Option<&Path> {
        match self {
            Self::Path(path) if files::is_standard(path) || !path.is_file() => Some(path),
            _ => None,
        }
    }

    fn open(&self, name: &str, selection: &Selection, is_live: bool) -> Result<AnyTable> {
        let source: Box<dyn Read> = match self {
            Self::Arrays(arrays) => return Table::of_arrays(arrays, selection).about(name),
            Self::Path(path) => stream(path)?,
            Self::Text(text) => Box::new(io::Cursor::new(text.clone())),
            Self::Copy(copy) => copy.as_ref().rewind().map(|()| Box::new(copy.clone()))?,
        };
        if is_live { Table::follow(source, selection) } else { Table::select(source, selection) }
            .about(name)
    }
}

fn stream(path: &Path) -> Result<Box<dyn Read>> {
    Ok(match files::is_standard(path) {
        true => Box::new(io::stdin().lock()),
        false => Box::new(files::open(path)?),
    })
}

/// One log of the tables of all.
impl FromIterator<Log> for Log {
    fn from_iter<I: IntoIterator<Item = Log>>(logs: I) -> Self {
        Self::new(logs.into_iter().flat_map(|log| log.tables).collect())
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Log").field(&self.tables).finish()
    }
}

/// What messages call it.
impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tables[..] {
            [(name, _)] => f.write_str(name),
            tables => write!(f, "the {} files", tables.len()),
        }
    }
}
