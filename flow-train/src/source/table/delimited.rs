//! The reader of delimited tables. Most lines with numbers agree on a `dialect` and a `shape`.
//! They are the rows, and the `header` is above them.

use std::collections::BTreeSet;

use super::column::TELLING;
use super::fields::{Dialect, SPACES, Splitter};
use super::header;
use super::names::{has_any, is_among, stem};
use super::shape::{Kind, Record, Shape, column};
use super::stream::Step;
use super::{Collector, Column, Fields, FlawKind, Layout, Line, Reader, Result};
use super::{Selection, TableError};

pub(super) struct Delimited {
    splitter: Splitter,
    shape: Shape,
    /// The last line above the rows.
    top: u64,
    /// Those lines, which a logger writes again when it restarts.
    above: BTreeSet<Vec<u8>>,
    /// The stems of the names that a header further down might hold.
    known: BTreeSet<String>,
    /// Lines of nothing but separators. They are rows if another follows, and otherwise a
    /// spreadsheet's padding. A live source cannot wait to see.
    empty_lines: Vec<u64>,
    is_live: bool,
}

/// What the first `lines` show, read as a table.
pub(super) fn layout(
    lines: &[Line],
    dialect: Dialect,
    selection: &Selection,
    is_live: bool,
) -> Result<Layout> {
    let wanted = &selection.wanted();
    let (mut splitter, mut records) = (Splitter::new(dialect), Vec::new());
    for &line in lines {
        if splitter.split(line)? {
            records.push(Record::new(line.0, splitter.fields.clone(), None));
        }
    }
    let (preamble, table) = first_table(&records, wanted);
    let mut shape = Shape::of(table, dialect.separator == SPACES).ok_or(TableError::NoRows)?;
    let reread = |old: &Record| Record::new(old.line, old.fields.clone(), Some(&shape.fields));
    let table: Vec<Record> = table.iter().map(reread).collect();

    let (above, below) = table.split_at(header::first_row(&table, &shape));
    let header = header::find(above, &shape, wanted);
    let mut names = header.map_or(Vec::new(), |header| header::names(header, &shape));
    shape.named = names.len();
    let is_row = |record: &&Record| !record.fields.is_comment() && shape.kind(record) == Kind::Row;
    let rows: Vec<&Record> = below.iter().filter(is_row).collect();
    let row_names =
        header.map_or(Ok(0), |header| header::complete(&mut names, &rows, header.line))?;
    shape.named = names.len();

    let mut columns = Vec::new();
    for field in row_names..shape.fields.len().max(names.len()) {
        let name = header.map(|_| names.get(field).cloned().unwrap_or_default());
        let is_between_semicolons = dialect.separator == b';';
        columns.push(Column { is_between_semicolons, ..column(&rows, field, name) });
    }
    if dialect.separator == b','
        && header.is_none()
        && let Some(name) = only_name(above, &rows)
    {
        if is_among(wanted, &name) {
            return layout(lines, Dialect { separator: b';', ..dialect }, selection, is_live);
        } else if selection.columns.names().is_empty() {
            return Err(TableError::OneOrTwo(name));
        }
    }
    // A banner can have numbers in it too, and a name such as 5V can start with one.
    let is_plain = |row: &&Record| row.numbers() > 0 && !row.starts_with_name();
    let is_header = rows.first().is_some_and(|row| has_any(&row.names(), wanted));
    let is_likely = has_any(&names, wanted) || rows.last().is_some_and(is_plain) && !is_header;
    let is_firm = has_any(&names, wanted) || header.is_some() && !shape.is_spaced;
    names.retain(|name| !name.is_empty());
    let reader = Reader::Delimited(Box::new(Delimited {
        splitter: Splitter::new(dialect),
        shape,
        top: above.last().map_or(0, |record| record.line),
        above: preamble.iter().chain(above).map(|record| record.fields.joined()).collect(),
        known: names.iter().chain(wanted).map(|name| stem(name)).collect(),
        empty_lines: Vec::new(),
        is_live,
    }));
    Ok(Layout { reader, columns, rows: rows.len(), is_likely, is_firm })
}

/// What comes before a header with `wanted` names, and from there up to the next. A few rows above
/// it are settings, or were sent before a reset. More are a table without a header.
fn first_table<'a>(records: &'a [Record], wanted: &[String]) -> (&'a [Record], &'a [Record]) {
    let is_header = |record: &Record| {
        let is_wanted = |name: &&String| is_among(wanted, name.trim_start_matches(['#', ' ']));
        record.numbers() == 0 && record.names().iter().filter(is_wanted).count() > 1
    };
    let is_early = |&k: &usize| records[..k].iter().filter(|r| r.is_plain_row()).count() < TELLING;
    let start = records.iter().position(is_header).filter(is_early).unwrap_or(0);
    let (preamble, table) = records.split_at(start);
    let row = table.iter().position(Record::is_plain_row).unwrap_or(table.len());
    let length = table[row..].iter().position(is_header).map_or(table.len(), |k| row + k);
    (preamble, &table[..length])
}

/// The one word above the rows, if each of them may be one number with a decimal comma.
fn only_name(above: &[Record], rows: &[&Record]) -> Option<String> {
    let [name] = above.last()?.names().try_into().ok()?;
    let is_one_number = |row: &&Record| {
        let is_fraction = row.fields.raw(1).iter().all(u8::is_ascii_digit);
        row.cells.len() <= 2 && !row.fields.get(0).contains(&b'.') && is_fraction
    };
    let is_word = stem(&name).chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_word && rows.iter().all(is_one_number)).then_some(name)
}

impl Delimited {
    pub fn take(&mut self, (line, text): Line, out: &mut Collector) -> Result<Step> {
        if !self.splitter.split((line, text))? {
            return Ok(Step::Inside);
        }
        let (fields, shape) = (&self.splitter.fields, &self.shape);
        let starts_well = match fields.get(0) {
            [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => true,
            [] => !fields.are_empty(),
            first if shape.is_stamped && !first.iter().any(u8::is_ascii_digit) => false,
            _ => !fields.is_comment(),
        };
        let is_usual = starts_well && fields.len() == shape.fields.len() && line > self.top;
        if is_usual && self.empty_lines.is_empty() && out.push_plain(fields, line) {
            return Ok(Step::Done);
        }
        self.take_unusual(&Record::new(line, fields.clone(), Some(&shape.fields)), out)
    }

    fn take_unusual(&mut self, record: &Record, out: &mut Collector) -> Result<Step> {
        self.shape.is_stamped &= out.found.numbers.iter().all(|column| column.field > 0);
        let (line, fields, kind) = (record.line, &record.fields, self.shape.kind(record));
        // Right after a row, one word in every column is a failure, and no row of units.
        let is_dead = line == out.last_line + 1 && fields.len() > 1 && fields.are_alike();
        if line <= self.top {
            // Above the rows, only what looks much like one is worth a word.
            let is_row = kind == Kind::Row && self.shape.named == 0 && record.numbers() > 0;
            if (is_row || record.is_plain_row() && record.texts() == 0) && !record.is_numbering() {
                out.note(FlawKind::NoRow, line, &fields.joined());
            }
        } else if kind == Kind::Row && fields.are_empty() && !self.is_live {
            self.empty_lines.push(line);
            out.last_line = line;
        } else if !is_dead && record.texts() > 0 && self.above.contains(&fields.joined()) {
            // The same header or preamble again.
        } else if header::is_later(record, &self.shape, &self.known) {
            return Ok(Step::Header);
        } else if fields.is_comment() || fields.joined().is_empty() || !is_dead && record.is_rule()
        {
            // Decoration.
        } else if kind == Kind::NoRow {
            out.note(FlawKind::NoRow, line, &fields.joined());
        } else {
            self.empty_lines.drain(..).for_each(|line| out.push_missing(&Fields::default(), line));
            if kind == Kind::Row {
                out.push(fields, line)?;
            } else {
                out.note(FlawKind::Garbled(fields.len()), line, &fields.joined());
                out.push_missing(fields, line);
            }
        }
        Ok(Step::Done)
    }

    pub fn finish(&mut self, out: &mut Collector) -> Result<()> {
        // A sensor that died leaves the same lines as padding, so they count as a flaw.
        self.empty_lines.drain(..).for_each(|line| out.note(FlawKind::Padding, line, &[]));
        self.splitter.open.as_ref().map_or(Ok(()), |&(line, _)| Err(TableError::OpenQuote { line }))
    }
}
