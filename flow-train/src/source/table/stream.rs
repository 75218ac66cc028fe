//! Chooses a reader by the first lines of a text, and feeds it the rest.

use std::io::Read;

use super::column::TELLING;
use super::fields::Dialect;
use super::text::{Cursor, MAX_LINE, Text, check_format, is_binary};
use super::{Collector, Column, Columns, Found, Line, Result, Selection, TableError};
use super::{delimited, free, rows};

/// The header and the first rows must lie within so many bytes and lines.
const HEAD_BYTES: usize = 1 << 17;
pub(super) const HEAD_LINES: usize = 2000;

/// What the first lines show.
pub(super) struct Layout {
    pub reader: Reader,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Whether a live source can be answered, though there are only a few rows yet.
    pub is_likely: bool,
    /// Whether a header or the marks of pairs leave no doubt that this is the right reader.
    pub is_firm: bool,
}

pub(super) enum Reader {
    Delimited(Box<delimited::Delimited>),
    Free(free::Free),
}

/// What a reader made of a line.
#[derive(PartialEq)]
pub(super) enum Step {
    Done,
    /// A quoted field goes on in the next line.
    Inside,
    /// It starts another table.
    Header,
}

impl Reader {
    fn take(&mut self, line: Line, out: &mut Collector) -> Result<Step> {
        match self {
            Self::Delimited(reader) => reader.take(line, out),
            Self::Free(reader) => reader.take(line, out).map(|()| Step::Done),
        }
    }

    fn finish(&mut self, out: &mut Collector) -> Result<()> {
        match self {
            Self::Delimited(reader) => reader.finish(out),
            Self::Free(reader) => reader.send(out),
        }
    }
}

pub(super) struct Stream<R> {
    text: Text<R>,
    is_live: bool,
    reader: Reader,
    /// The top of the table, for as long as further rows may change its layout.
    top: Option<Cursor>,
    /// The start of the record that is being read, and of the next line.
    start: Cursor,
    next: Cursor,
}

impl<R: Read> Stream<R> {
    pub fn open(source: R, selection: &Selection, is_live: bool) -> Result<(Self, Found)> {
        let (mut text, start) = (Text::new(source), Cursor::default());
        let (reader, found, top) = settle(&mut text, start, selection, is_live)?;
        Ok((Self { text, is_live, reader, top, start, next: start }, found))
    }

    /// Adds a batch of rows to `out`, and tells whether the text has ended.
    pub fn fill(&mut self, out: &mut Collector) -> Result<bool> {
        while out.rows.len() < rows::BATCH {
            let may_wait = !self.is_live || out.rows.is_empty();
            let mut next = self.next;
            let line = next.next_line(&self.text.bytes, self.text.has_ended);
            self.next = next;
            let unbroken = line.map_or(self.text.bytes.len() - self.next.at, |line| line.1.len());
            if unbroken > MAX_LINE {
                return Err(TableError::LongRecord { line: self.start.line + 1 });
            }
            match line.map(|line| self.reader.take(line, out)).transpose()? {
                Some(Step::Done) => self.start = next,
                Some(Step::Inside) => {}
                Some(Step::Header) if may_wait => self.start_table(out)?,
                Some(Step::Header) => {
                    self.next = self.start;
                    break;
                }
                None if self.text.has_ended => return self.reader.finish(out).map(|()| true),
                None if may_wait => self.read_on(out)?,
                None => break,
            }
        }
        Ok(false)
    }

    fn read_on(&mut self, out: &mut Collector) -> Result<()> {
        let Some(mut top) = self.top else {
            self.drop_read_text();
            return Ok(self.text.extend()?);
        };
        self.text.extend()?;
        self.settle_again(top, &out.found.selection.clone(), out)?;
        // The new reader catches up on the lines that have been answered.
        let mut answered = Collector { found: out.found.clone(), ..Collector::default() };
        while let Some(line) = top.next_line(&self.text.bytes[..self.next.at], true) {
            self.reader.take(line, &mut answered)?;
        }
        Ok(())
    }

    fn drop_read_text(&mut self) {
        self.text.bytes.drain(..self.start.at);
        (self.start.at, self.next.at) = (0, self.next.at - self.start.at);
    }

    /// Reads on from a header, as from the top of a table with the same columns.
    fn start_table(&mut self, out: &mut Collector) -> Result<()> {
        let (mut selection, line) = (out.found.selection.clone(), self.next.line);
        if out.found.columns.iter().any(|column| column.name.is_some()) {
            let (columns, inputs) =
                (Columns::These(out.found.readings.clone()), out.found.inputs.clone());
            selection = Selection { columns, inputs, positions: None, ..out.found.sequel() };
        }
        self.reader.finish(out)?;
        self.drop_read_text();
        match self.settle_again(self.start, &selection, out) {
            // A header with nothing under it.
            Err(TableError::NoRows) if self.text.has_ended => {}
            Err(cause) => return Err(TableError::OtherTable { line, cause: Box::new(cause) }),
            Ok(()) => {}
        }
        self.start = self.next;
        Ok(())
    }

    fn settle_again(
        &mut self,
        top: Cursor,
        selection: &Selection,
        out: &mut Collector,
    ) -> Result<()> {
        let (reader, found, top) = settle(&mut self.text, top, selection, self.is_live)?;
        if found.readings.len() != out.found.readings.len() {
            let (wanted, columns) = (out.found.readings.len(), found.list_all());
            return Err(TableError::OtherColumns { wanted, columns });
        }
        (self.reader, out.found, self.top) = (reader, found, top);
        Ok(())
    }
}

/// Reads until the layout and the columns are known. Gives back `top` if they are only likely.
fn settle<R: Read>(
    text: &mut Text<R>,
    top: Cursor,
    selection: &Selection,
    is_live: bool,
) -> Result<(Reader, Found, Option<Cursor>)> {
    loop {
        check_format(&text.bytes[top.at..])?;
        let head = &text.bytes[..text.bytes.len().min(top.at + HEAD_BYTES)];
        let is_cut = head.len() < text.bytes.len();
        if is_live || is_cut || text.has_ended {
            let (mut cursor, is_whole) = (top, text.has_ended && !is_cut);
            let lines = std::iter::from_fn(|| cursor.next_line(head, is_whole));
            let lines: Vec<Line> = lines.take(HEAD_LINES).collect();
            let layout = layout(&head[top.at..], &lines, selection, is_live);
            let is_sure = is_cut
                || is_whole
                || lines.len() == HEAD_LINES
                || layout.as_ref().is_ok_and(|layout| layout.rows >= TELLING);
            let found = layout.and_then(|Layout { reader, columns, is_likely, .. }| {
                Ok((reader, Found::new(columns, selection)?, is_likely))
            });
            match found {
                Ok((reader, found, _)) if is_sure => return Ok((reader, found, None)),
                Ok((reader, found, true)) if found.is_likely() => {
                    return Ok((reader, found, Some(top)));
                }
                Err(error) if is_sure => return Err(error),
                _ => {}
            }
        }
        text.extend()?;
    }
}

/// Free text, if names lead most rows of numbers and no header does. Otherwise a delimited table.
fn layout(head: &[u8], lines: &[Line], selection: &Selection, is_live: bool) -> Result<Layout> {
    if is_binary(head, lines.len()) {
        return Err(TableError::NotText);
    }
    let dialect = || Dialect::usual(lines).ok_or(TableError::NoRows);
    let table = || delimited::layout(lines, dialect()?, selection, is_live);
    let wanted = [&selection.wanted()[..], &selection.others, &selection.texts].concat();
    match free::layout(lines, &wanted) {
        None => table(),
        Some(free) if free.is_firm => Ok(free),
        Some(free) => Ok(table().ok().filter(|table| table.is_firm).unwrap_or(free)),
    }
}
