//! Reads columns from a table, however it was saved.
//!
//! `stream` looks at the first lines of the `text`, and hands them to one of two readers:
//! `delimited` for a table, and `free` for what a serial port prints. Either describes each
//! `column`, as `arrays` do too. `found` finds a `selection` among those, and `rows` collects it.

mod arrays;
mod cell;
mod column;
mod delimited;
mod error;
mod fields;
mod found;
mod free;
mod header;
mod names;
mod pairs;
mod rows;
mod selection;
mod shape;
mod stream;
mod text;

use std::io::Read;

pub use arrays::{Array, Arrays};
use cell::Cell;
use column::Column;
pub use error::{Flaw, FlawKind, TableError};
use fields::Fields;
use found::Found;
pub use names::split_names;
use rows::Collector;
pub use rows::Rows;
pub use selection::{Columns, NoReading, Positions, Selection};
use stream::{Layout, Reader, Stream};
use text::Line;

type Result<T, E = TableError> = std::result::Result<T, E>;

/// The rows of a table, as a stream. As an iterator it gives the two readings of each, with NaN
/// for a missing value.
///
/// ```
/// use flow_train::{Columns, Table};
///
/// let text = "Boiler 3\n\ntime;Flow;Temp\n08:00;1,5;60\n08:01;1,75;61\n";
/// let table = Table::new(text.as_bytes(), &Columns::Readings)?;
/// assert_eq!(table.names(), ["Flow", "Temp"]);
/// assert_eq!(table.collect::<Result<Vec<_>, _>>()?, [[1.5, 60.0], [1.75, 61.0]]);
/// # Ok::<(), flow_train::TableError>(())
/// ```
pub struct Table<R> {
    source: Source<R>,
    out: Collector,
    /// What the iterator has yet to give of the last batch.
    pairs: std::vec::IntoIter<[f64; 2]>,
}

enum Source<R> {
    Text(Box<Stream<R>>),
    /// With the number of rows that have been read.
    Arrays(Arrays, usize),
    Ended,
}

impl<R: Read> Table<R> {
    /// Looks at the start of the table, and finds two columns.
    pub fn new(source: R, columns: &Columns) -> Result<Self, TableError> {
        Self::select(source, &Selection { columns: columns.clone(), ..Selection::default() })
    }

    /// Looks at the start of the table, and finds any number of columns.
    pub fn select(source: R, selection: &Selection) -> Result<Self, TableError> {
        let (stream, found) = Stream::open(source, selection, false)?;
        Ok(Self::of(Source::Text(stream.into()), found))
    }

    /// Like [`select`](Self::select), for a source that is still being written. It waits for no
    /// more rows than it needs to find the columns, and [`read`](Self::read) for no more than one.
    pub fn follow(source: R, selection: &Selection) -> Result<Self, TableError> {
        let (stream, found) = Stream::open(source, selection, true)?;
        Ok(Self::of(Source::Text(stream.into()), found))
    }

    /// Like [`select`](Self::select), for columns in memory. `R` may be any reader.
    pub fn of_arrays(arrays: &Arrays, selection: &Selection) -> Result<Self, TableError> {
        let found = Found::new(arrays.columns(stream::HEAD_LINES), selection)?;
        Ok(Self::of(Source::Arrays(arrays.clone(), 0), found))
    }

    fn of(source: Source<R>, found: Found) -> Self {
        Self { source, out: Collector { found, ..Collector::default() }, pairs: <_>::default() }
    }

    /// The names of the first two readings, or x and y if the table gives none.
    pub fn names(&self) -> [&str; 2] {
        [0, 1].map(|k| self.out.found.readings.get(k).map_or("", String::as_str))
    }

    /// The name of each of the readings.
    pub fn readings(&self) -> Vec<String> {
        self.out.found.readings.clone()
    }

    /// The name of each of the inputs.
    pub fn inputs(&self) -> Vec<String> {
        self.out.found.inputs.clone()
    }

    /// The columns of numbers that were passed over in the search for readings, and why.
    pub fn left_out(&self) -> &[(String, NoReading)] {
        &self.out.found.left_out
    }

    /// Where the readings and the inputs stand.
    pub fn positions(&self) -> &Positions {
        &self.out.found.positions
    }

    /// What finds the same columns in a later table, where they may stand in another order.
    pub fn sequel(&self) -> Selection {
        self.out.found.sequel()
    }

    /// Whether the table has the label that was asked for.
    pub fn has_label(&self) -> bool {
        self.out.found.label.as_ref().is_some_and(|label| label.field != Column::absent().field)
    }

    /// Whether the table has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.out.found.has(name)
    }

    /// For each of the selection's others that is a word or a constant, its number.
    pub fn constants(&self) -> &[Option<f64>] {
        &self.out.found.constants
    }

    /// The name of the `k`th of the selection's others, if it holds numbers and is nothing else.
    pub(crate) fn only_other(&self, k: usize) -> Option<&str> {
        let (used, others) = self.out.found.numbers.split_at(self.positions().places.len());
        let Column { field, title, compared, .. } = &others[k];
        let is_apart = used.iter().all(|column| column.field != *field) && compared.is_empty();
        (is_apart && self.constants()[k].is_none()).then_some(title)
    }

    /// The positions and names of all the columns, for a message.
    pub fn list_columns(&self) -> String {
        self.out.found.list_all()
    }

    /// What was wrong with the lines so far. The rows of arrays count as lines.
    pub fn flaws(&self) -> &[Flaw] {
        &self.out.flaws
    }

    /// Replaces `rows` with the next ones, and tells whether there were any.
    pub fn read(&mut self, rows: &mut Rows) -> Result<bool, TableError> {
        rows.clear();
        let has_ended = match &mut self.source {
            Source::Text(stream) => stream.fill(&mut self.out),
            Source::Arrays(arrays, done) => arrays.fill(done, &mut self.out),
            Source::Ended => return Ok(false),
        };
        std::mem::swap(rows, &mut self.out.rows);
        self.out.rows.numbers.reserve(rows.numbers.len());
        if !matches!(has_ended, Ok(false)) {
            self.source = Source::Ended;
            has_ended.and_then(|_| self.out.check())?;
        }
        Ok(!rows.is_empty())
    }
}

impl<R: Read> Iterator for Table<R> {
    type Item = Result<[f64; 2], TableError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.pairs.len() == 0 {
            let mut rows = Rows::default();
            if let Err(error) = self.read(&mut rows) {
                return Some(Err(error));
            }
            let pair = |row: &[f64]| [row[0], row.get(1).copied().unwrap_or(f64::NAN)];
            self.pairs = rows.numbers().map(pair).collect::<Vec<_>>().into_iter();
        }
        self.pairs.next().map(Ok)
    }
}
