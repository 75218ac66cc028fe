//! What a table's rows look like, and so which lines are rows.

use std::collections::BTreeSet;

use super::cell::is_failure;
use super::column::commonest;
use super::rows::Cells;
use super::text::name_of;
use super::{Cell, Column, Fields};

/// Lines that could be settings are taken for the rows once they are so many to each plain row.
const SETTINGS_PER_ROW: usize = 10;

/// A line's fields, with what each holds.
pub(super) struct Record {
    pub line: u64,
    pub fields: Fields,
    pub cells: Vec<Cell>,
}

impl Record {
    /// A number has the unit of its column or, until `columns` are known, any.
    pub fn new(line: u64, fields: Fields, columns: Option<&[Column]>) -> Self {
        let read = |(field, text): (usize, &[u8])| match columns {
            Some(columns) => Cell::read(text, columns.get(field).and_then(|c| c.unit.as_deref())),
            None => Cell::read_any(text),
        };
        let cells = fields.iter().enumerate().map(read).collect();
        Self { line, fields, cells }
    }

    pub fn cell(&self, field: usize) -> Cell {
        self.cells.get(field).copied().unwrap_or(Cell::Missing)
    }

    pub fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| cell.is_number()).count()
    }

    pub fn texts(&self) -> usize {
        self.cells.iter().filter(|&&cell| cell == Cell::Text).count()
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.cells.len()).map(|field| name_of(&self.fields.text(field))).collect()
    }

    /// pandas numbers the columns that have no names, after an empty name for its index.
    pub fn is_numbering(&self) -> bool {
        let mut numbers = self.cells.iter().skip(1).zip(0..);
        let counts = numbers.all(|(cell, k)| cell.value() == Some(f64::from(k)));
        counts && self.cells.len() > 2 && self.fields.get(0).is_empty()
    }

    /// Whether the line is drawn under or over a header.
    pub fn is_rule(&self) -> bool {
        let marks = self.fields.iter().collect::<Vec<_>>().concat();
        marks.iter().all(|mark| b"-=_+*:|# ".contains(mark)) && marks.len() > self.cells.len() + 1
    }

    /// As a setting does, and a failed reading does not.
    pub fn starts_with_name(&self) -> bool {
        let first = self.fields.get(0);
        self.cell(0) == Cell::Text && first[0].is_ascii_alphabetic() && !is_failure(first)
    }

    pub fn starts_with_digits(&self) -> bool {
        self.fields.get(0).iter().any(u8::is_ascii_digit)
    }

    /// A setting starts with its name, and seldom has two numbers.
    pub fn is_plain_row(&self) -> bool {
        self.numbers() >= 2 && !self.starts_with_name() && !self.fields.is_comment()
    }
}

/// Of the lines with numbers, those that are likely to be rows.
pub(super) fn likely_rows<T>(mut lines: Vec<T>, is_plain: impl Fn(&T) -> bool) -> Vec<T> {
    if SETTINGS_PER_ROW * lines.iter().filter(|line| is_plain(line)).count() >= lines.len() {
        lines.retain(is_plain);
    }
    lines
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Row,
    /// A row whose fields cannot be matched to the columns.
    Garbled,
    NoRow,
}

pub(super) struct Shape {
    /// The fields of a usual row.
    pub fields: Vec<Column>,
    /// Those that hold numbers.
    pub numeric: BTreeSet<usize>,
    /// The header's names, with any field before them. Without a header, 0.
    pub named: usize,
    /// Rows start with a time or a count, so a line that starts with a word is something else.
    pub is_stamped: bool,
    pub starts_with_name: bool,
    pub is_spaced: bool,
}

impl Shape {
    /// That of most rows. `None` if no column holds numbers.
    pub fn of(records: &[Record], is_spaced: bool) -> Option<Self> {
        let numeric = records.iter().filter(|r| r.numbers() > 0 && !r.fields.is_comment());
        let mut rows = likely_rows(numeric.collect(), |record| record.is_plain_row());
        let width = commonest(rows.iter().map(|row| row.cells.len()))?;
        rows.retain(|row| row.cells.len() == width);
        let fields: Vec<Column> = (0..width).map(|field| column(&rows, field, None)).collect();
        let numeric: BTreeSet<usize> = (0..width).filter(|&k| fields[k].is_numeric()).collect();
        let has_marks = |row: &Record| row.fields.get(0).iter().any(|b| b":/-.[".contains(b));
        let is_stamp = |row: &&Record| row.starts_with_digits() && has_marks(row);
        let times = &fields[0].values;
        let is_clock = numeric.len() > 2 && times.is_sorted() && 10 * times.len() > 9 * rows.len();
        let starts_with_name = commonest(rows.iter().map(|row| row.starts_with_name()))?;
        let is_stamped = !starts_with_name
            && if fields[0].is_numeric() { is_clock } else { rows.iter().all(is_stamp) };
        let shape = Self { fields, numeric, named: 0, is_stamped, starts_with_name, is_spaced };
        Some(shape).filter(|shape| shape.span() > 0)
    }

    /// The fields up to the last that holds numbers.
    pub fn span(&self) -> usize {
        self.numeric.last().map_or(0, |last| last + 1)
    }

    pub fn numbers(&self, record: &Record) -> usize {
        let fields = self.numeric.range(..record.cells.len());
        fields.filter(|&&field| record.cell(field).is_number()).count()
    }

    /// The different texts that stand where numbers should.
    pub fn words(&self, record: &Record) -> usize {
        let fields = self.numeric.range(..record.cells.len());
        let texts = fields.filter(|&&field| record.cell(field) == Cell::Text);
        texts.map(|&field| record.fields.get(field)).collect::<BTreeSet<_>>().len()
    }

    pub fn kind(&self, record: &Record) -> Kind {
        let (numbers, words) = (self.numbers(record), self.words(record));
        let (count, width) = (record.cells.len(), self.fields.len());
        let starts_with_word = record.cell(0) == Cell::Text && !record.starts_with_digits();
        let is_prose = words > numbers.max(1) && (self.is_spaced || starts_with_word);
        let is_sentence = self.is_spaced && words > 0 && count > width;
        if is_prose || starts_with_word && (is_sentence || self.is_stamped) {
            return Kind::NoRow;
        }
        // A row may leave out a note at its end, or add one.
        let least = if self.is_spaced && words > 0 { width } else { self.span() };
        let is_wide = record.fields.iter().skip(width.max(self.named)).any(|f| !f.is_empty())
            && record.cells.iter().skip(self.span()).any(|cell| cell.is_number());
        if count >= least && !is_wide {
            Kind::Row
        } else if words > 0 || numbers == 0 {
            Kind::NoRow
        } else if !is_wide && self.named > 0 && !self.is_spaced {
            // Under a header, a logger may leave out the empty fields at the end.
            Kind::Row
        } else {
            Kind::Garbled
        }
    }
}

pub(super) fn column(rows: &[&Record], field: usize, name: Option<String>) -> Column {
    let long_enough = rows.iter().filter(|row| field < row.cells.len());
    Column::new(field, name, &long_enough.map(|row| row.fields.get(field)).collect::<Vec<_>>())
}
