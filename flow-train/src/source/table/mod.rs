//! Reads columns from a table, however it was saved.
//!
//! `text` decodes the file and `records` splits it. From its first lines, `layout` works out the
//! `shape` of a row and the `header`, in which `selection` finds the columns. Then `body`
//! streams the rows.

mod arrays;
mod body;
mod column;
mod error;
mod finder;
mod header;
mod layout;
mod names;
mod number;
mod padding;
mod pairs;
mod records;
mod selection;
mod shape;
mod text;

use std::io::Read;

pub use arrays::{Array, Arrays};
pub use body::Rows;
use body::{Body, Change, Tally};
pub use error::{Flaw, FlawKind, TableError};
use finder::Finder;
use header::TELLING;
use layout::Layout;
pub use names::split_names;
use padding::Padding;
use records::Records;
pub use selection::{Columns, NoReading, Positions, Selection};
use text::Text;

/// The header and the first rows must lie within this many bytes.
const HEAD: usize = 1 << 17;
/// The most rows handed over at a time.
const BATCH: usize = 4096;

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
    text: Text<R>,
    /// How far in the text the parser has come.
    at: usize,
    records: Records,
    body: Body,
    selection: Selection,
    is_live: bool,
    tally: Tally,
    padding: Padding,
    is_done: bool,
    /// The iterator's row.
    row: Rows,
}

impl<R: Read> Table<R> {
    /// Looks at the start of the table, and finds two columns.
    pub fn new(source: R, columns: &Columns) -> Result<Self, TableError> {
        Self::select(source, &Selection { columns: columns.clone(), ..Selection::default() })
    }

    /// Looks at the start of the table, and finds any number of columns.
    pub fn select(source: R, selection: &Selection) -> Result<Self, TableError> {
        Self::open(Text::new(source), selection, false)
    }

    /// Like [`select`](Self::select), for a source that is still being written. It waits for no
    /// more rows than it needs to find the columns, and [`read`](Self::read) for no more than one.
    pub fn follow(source: R, selection: &Selection) -> Result<Self, TableError> {
        Self::open(Text::new(source), selection, true)
    }

    /// Like [`select`](Self::select), for columns in memory. `R` may be any reader.
    pub fn of_arrays(arrays: &Arrays, selection: &Selection) -> Result<Self, TableError> {
        Self::open(Text::whole(arrays.to_text()), selection, false)
    }

    fn open(mut text: Text<R>, selection: &Selection, is_live: bool) -> Result<Self, TableError> {
        let body = settle(&mut text, 0, selection, is_live)?;
        Ok(Self {
            text,
            at: 0,
            records: Records::new(body.layout.dialect.clone(), 0),
            body,
            selection: selection.clone(),
            is_live,
            tally: Tally::default(),
            padding: Padding::default(),
            is_done: false,
            row: Rows::default(),
        })
    }

    /// The names of the first two readings, or x and y if the table gives none.
    pub fn names(&self) -> [&str; 2] {
        let readings = &self.body.found.numbers[..self.body.found.readings];
        [0, 1].map(|k| readings.get(k).map_or("", |(_, name)| name))
    }

    /// The name of each of the readings.
    pub fn readings(&self) -> Vec<String> {
        self.body.found.names(0..self.body.found.readings)
    }

    /// The name of each of the inputs.
    pub fn inputs(&self) -> Vec<String> {
        let first = self.body.found.readings;
        self.body.found.names(first..first + self.selection.inputs.len())
    }

    /// The columns of numbers that [`Columns::Every`] or [`Columns::Readings`] passed over, and why.
    pub fn left_out(&self) -> &[(String, NoReading)] {
        &self.body.found.left_out
    }

    /// Where the readings and the inputs stand.
    pub fn positions(&self) -> &Positions {
        &self.body.found.positions
    }

    /// What finds the same columns in a later table, where they may stand in another order.
    pub fn sequel(&self) -> Selection {
        let mut selection = self.selection.clone();
        if !matches!(selection.columns, Columns::Preferring(_)) {
            selection.columns = Columns::Preferring(self.readings());
            selection.inputs = self.inputs();
            selection.positions = Some(self.positions().clone());
        }
        let Selection { inputs, others, label, texts, .. } = &mut selection;
        for wanted in inputs.iter_mut().chain(others).chain(label).chain(texts) {
            *wanted = Finder(&self.body.layout.columns).by_name(wanted);
        }
        selection
    }

    /// Whether the table has the label that was asked for.
    pub fn has_label(&self) -> bool {
        self.body.found.label.is_some()
    }

    /// Whether the table has a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        matches!(Finder(&self.body.layout.columns).named(name), Ok(Some(_)))
    }

    /// The positions and names of all the columns, for a message.
    pub fn list_columns(&self) -> String {
        Finder(&self.body.layout.columns).list(0..self.body.layout.columns.len())
    }

    /// What was wrong with the lines so far.
    pub fn flaws(&self) -> &[Flaw] {
        &self.tally.flaws
    }

    /// Replaces `rows` with the next ones, and tells whether there were any.
    pub fn read(&mut self, rows: &mut Rows) -> Result<bool, TableError> {
        self.read_up_to(BATCH, rows)
    }

    fn read_up_to(&mut self, most: usize, rows: &mut Rows) -> Result<bool, TableError> {
        rows.clear();
        let result = self.fill(most, rows);
        self.is_done |= result.is_err();
        result.map(|()| !rows.is_empty())
    }

    fn fill(&mut self, most: usize, rows: &mut Rows) -> Result<(), TableError> {
        while rows.len() < most && !self.is_done {
            if self.padding.release(&self.body, rows, &mut self.tally) {
                continue;
            }
            let may_wait = !self.is_live || rows.is_empty();
            let mut rest = &self.text.bytes[self.at..];
            let is_whole = self.records.advance(&mut rest, self.text.has_ended)?;
            self.at = self.text.bytes.len() - rest.len();
            if is_whole {
                let Records { fields, line, .. } = &self.records;
                // A live source cannot wait to see whether more rows follow.
                let change = if !self.is_live && self.body.is_empty_row(fields, *line) {
                    self.padding.hold(*line, &mut self.tally);
                    None
                } else {
                    self.body.take(fields, *line, self.padding.behind(rows), &mut self.tally)?
                };
                match change {
                    None => {}
                    Some(change) if may_wait => self.start_again(change)?,
                    Some(_) => {
                        self.rewind();
                        break;
                    }
                }
            } else if self.text.has_ended {
                self.is_done = true;
                self.padding.skip(&mut self.tally);
                self.tally.check(self.body.layout.shape.width)?;
            } else if may_wait {
                self.drop_read_text();
                self.text.extend()?;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn drop_read_text(&mut self) {
        self.text.bytes.drain(..self.at - self.records.taken);
        self.at = self.records.taken;
    }

    /// Goes back to the start of the record that was just parsed.
    fn rewind(&mut self) {
        self.at -= self.records.taken;
        self.at += self.text.bytes[self.at..].iter().take_while(|b| b"\r\n".contains(b)).count();
        self.records = Records::new(self.body.layout.dialect.clone(), self.records.first_line - 1);
    }

    /// Reads on from the record that was just parsed, as from the top of a table with the same columns.
    fn start_again(&mut self, change: Change) -> Result<(), TableError> {
        let Records { first_line: line, line: last_line, .. } = self.records;
        self.rewind();
        self.drop_read_text();
        self.padding.skip(&mut self.tally);
        if change == Change::Header && self.body.layout.shape.named > 0 {
            let (columns, inputs) = (Columns::These(self.readings()), self.inputs());
            self.selection = Selection { columns, inputs, positions: None, ..self.sequel() };
        }
        let other = |cause| TableError::OtherTable { line, cause: Box::new(cause) };
        match settle(&mut self.text, line - 1, &self.selection, self.is_live) {
            Ok(body) if body.found.readings == self.body.found.readings => self.body = body,
            Ok(_) => {
                let (wanted, columns) = (self.body.found.readings, self.list_columns());
                return Err(other(TableError::OtherColumns { wanted, columns }));
            }
            // A header with nothing under it.
            Err(TableError::NoRows) if self.text.has_ended => {}
            Err(cause) => return Err(other(cause)),
        }
        self.body.on_trial_until = 0;
        if change == Change::Header {
            self.body.top = self.body.top.max(last_line);
        }
        self.records = Records::new(self.body.layout.dialect.clone(), line - 1);
        Ok(())
    }
}

/// Reads until the layout and the columns are known.
fn settle<R: Read>(
    text: &mut Text<R>,
    lines_before: u64,
    selection: &Selection,
    is_live: bool,
) -> Result<Body, TableError> {
    let wanted = selection.wanted();
    let mut tried = 0;
    loop {
        let (head, is_all) = (text.whole_lines(), text.has_ended || text.bytes.len() >= HEAD);
        if is_all || is_live && head.len() > tried {
            tried = head.len();
            let layout = Layout::of(head, lines_before, &wanted);
            let is_sure = is_all || layout.as_ref().is_ok_and(|layout| layout.rows >= TELLING);
            let body = layout.and_then(|layout| {
                let is_guess = !matches!(selection.columns, Columns::Chosen(_) | Columns::These(_));
                if layout.may_be_one_column && is_guess && selection.positions.is_none() {
                    let hint = "with decimal commas; if they are two, give --columns 1,2";
                    return Err(TableError::OneColumn(hint.into()));
                }
                let found = Finder(&layout.columns).find(selection)?;
                Ok(Body::new(layout, found, selection.label.is_some(), &wanted))
            });
            match body {
                body if is_sure => return body,
                // A banner can have numbers in it too.
                Ok(mut body) if body.is_likely(&wanted) => {
                    body.on_trial_until = body.top + TELLING as u64;
                    return Ok(body);
                }
                _ => {}
            }
        }
        text.extend()?;
    }
}

impl<R: Read> Iterator for Table<R> {
    type Item = Result<[f64; 2], TableError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = std::mem::take(&mut self.row);
        let result = self.read_up_to(1, &mut row);
        self.row = row;
        let pair = |row: &[f64]| [0, 1].map(|k| row.get(k).copied().unwrap_or(f64::NAN));
        result.map(|_| self.row.numbers().next().map(pair)).transpose()
    }
}
