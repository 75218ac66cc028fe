//! Turns the chosen cells of each row into numbers, and counts what is wrong with them.

use std::borrow::Cow;

use super::cell::parse_plain;
use super::found::WORD;
use super::text::{decoded, name_of};
use super::{Cell, Column, Fields, Flaw, FlawKind, Found, Result, TableError};

/// About the most rows handed over at a time.
pub(super) const BATCH: usize = 4096;
const TRUTHS: [&str; 2] = ["false", "true"];
/// Only a label takes these, since among readings "no" may mean that there is none.
const ANSWERS: [&str; 2] = ["no", "yes"];

/// Some rows of a table.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    count: usize,
    pub(super) numbers: Vec<f64>,
    texts: Vec<String>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Each row's numbers, in the order of the [`Selection`](super::Selection). A missing one is NaN.
    pub fn numbers(&self) -> std::slice::ChunksExact<'_, f64> {
        self.numbers.chunks_exact(self.numbers.len().checked_div(self.count).unwrap_or(1))
    }

    /// The texts of one row.
    pub fn texts(&self, row: usize) -> &[String] {
        let width = self.texts.len().checked_div(self.count).unwrap_or(0);
        &self.texts[row * width..][..width]
    }

    pub(super) fn clear(&mut self) {
        self.count = 0;
        self.numbers.clear();
        self.texts.clear();
    }
}

/// One row of a file or of arrays.
pub(super) trait Cells {
    /// The usual case, quickly: a plain number, or NaN for nothing.
    fn plain(&self, column: &Column) -> Option<f64>;
    fn text(&self, field: usize) -> Cow<'_, [u8]>;
}

impl Cells for Fields {
    #[inline(always)]
    fn plain(&self, column: &Column) -> Option<f64> {
        let number = match (self.raw(column.field), &column.unit) {
            (number @ [b'-'..=b'9', .., b'0'..=b'9'], None) => number,
            _ if self.get(column.field).is_empty() => return Some(f64::NAN),
            (_, None) => self.get(column.field),
            (_, Some(unit)) => self.get(column.field).strip_suffix(&unit[..])?.trim_ascii_end(),
        };
        parse_plain(number, column.decimal).filter(|value| value.is_finite())
    }

    fn text(&self, field: usize) -> Cow<'_, [u8]> {
        match self.get(field) {
            text if text.contains(&b'"') => decoded(text).replace("\"\"", "\"").into_bytes().into(),
            text => text.into(),
        }
    }
}

/// Where a reader puts its rows, and its complaints.
#[derive(Default)]
pub(super) struct Collector {
    pub found: Found,
    pub rows: Rows,
    pub flaws: Vec<Flaw>,
    /// All the rows so far, and the line of the last.
    pub count: u64,
    pub last_line: u64,
}

impl Collector {
    /// Adds the row only if all its numbers are plain, and tells whether they were.
    pub fn push_plain(&mut self, cells: &impl Cells, line: u64) -> bool {
        let start = self.rows.numbers.len();
        for column in &self.found.numbers {
            let Some(value) = cells.plain(column) else {
                self.rows.numbers.truncate(start);
                return false;
            };
            self.rows.numbers.push(value);
        }
        self.end_row(cells, line);
        true
    }

    pub fn push(&mut self, cells: &impl Cells, line: u64) -> Result<()> {
        if self.push_plain(cells, line) {
            return Ok(());
        }
        let numbers = &self.found.numbers;
        for (k, column) in numbers.iter().enumerate() {
            let value = match cells.plain(column) {
                None => value(&cells.text(column.field), column, line)?,
                plain => plain,
            };
            let is_again = || numbers[..k].iter().any(|other| other.field == column.field);
            if value.is_none() && !is_again() {
                let text = cells.text(column.field);
                note(&mut self.flaws, FlawKind::Text(column.title.clone()), line, &text);
            }
            self.rows.numbers.push(value.unwrap_or(f64::NAN));
        }
        self.end_row(cells, line);
        Ok(())
    }

    /// Adds a row with every number missing.
    pub fn push_missing(&mut self, cells: &impl Cells, line: u64) {
        self.rows.numbers.extend(self.found.numbers.iter().map(|_| f64::NAN));
        self.end_row(cells, line);
    }

    fn end_row(&mut self, cells: &impl Cells, line: u64) {
        if let Some(column) = &self.found.label {
            let mark = cells.plain(column).unwrap_or_else(|| {
                let text = cells.text(column.field);
                match (Cell::read(&text, None), truth(&text, TRUTHS).or(truth(&text, ANSWERS))) {
                    (Cell::Text, None) => {
                        note(&mut self.flaws, FlawKind::Label(column.title.clone()), line, &text);
                        1.0
                    }
                    (cell, truth) => truth.or(cell.value()).unwrap_or(0.0),
                }
            });
            self.rows.numbers.push(f64::from(mark != 0.0 && !mark.is_nan()));
        }
        let text = |&field: &usize| decoded(&cells.text(field)).into_owned();
        self.rows.texts.extend(self.found.texts.iter().map(text));
        self.rows.count += 1;
        (self.count, self.last_line) = (self.count + 1, line);
    }

    pub fn note(&mut self, kind: FlawKind, line: u64, text: &[u8]) {
        note(&mut self.flaws, kind, line, text);
    }

    /// Refuses a table without rows, or in which a flaw is the rule.
    pub fn check(&self) -> Result<()> {
        let expected = self.found.columns.last().map_or(0, |last| last.field + 1);
        for flaw in self.flaws.iter().filter(|flaw| 2 * flaw.count > self.count) {
            let Flaw { kind, line, text, .. } = flaw.clone();
            return Err(match kind {
                FlawKind::Text(column) => TableError::NotANumber { line, column, text },
                FlawKind::Label(column) => TableError::WordyLabel { line, column, text },
                FlawKind::Garbled(found) => TableError::WideRow { line, found, expected },
                FlawKind::NoRow | FlawKind::Padding => continue,
            });
        }
        if self.count == 0 { Err(TableError::NoRows) } else { Ok(()) }
    }
}

/// Counts a flaw, and keeps the first of its kind.
fn note(flaws: &mut Vec<Flaw>, kind: FlawKind, line: u64, text: &[u8]) {
    let is_garbled = |kind: &FlawKind| matches!(kind, FlawKind::Garbled(_));
    let is_same =
        |flaw: &&mut Flaw| flaw.kind == kind || is_garbled(&flaw.kind) && is_garbled(&kind);
    match flaws.iter_mut().find(is_same) {
        Some(flaw) => flaw.count += 1,
        None => flaws.push(Flaw { kind, count: 1, line, text: name_of(text) }),
    }
}

/// `None` for text.
fn value(text: &[u8], column: &Column, line: u64) -> Result<Option<f64>> {
    if let Some(&(_, value)) = column.compared.iter().find(|(word, _)| *word == decoded(text)) {
        return Ok(Some(value));
    }
    let is_words = !column.compared.is_empty();
    Ok(match (Cell::read(text, column.unit.as_deref()), column.decimal) {
        (Cell::Ambiguous { value, mark }, Some(decimal)) if mark != decimal => {
            Some((1000.0 * value).round())
        }
        (Cell::Ambiguous { mark: ',', .. }, None) if !column.is_between_semicolons => {
            return Err(TableError::Ambiguous { line, text: name_of(text) });
        }
        (Cell::Text, _) if is_words => Some(WORD),
        (Cell::Missing, _) if is_words && text.eq_ignore_ascii_case(b"none") => Some(WORD),
        (Cell::Text, _) => truth(text, TRUTHS),
        (cell, _) => cell.value().or(Some(f64::NAN)),
    })
}

/// 0 or 1, for the first of `words` or the second.
fn truth(text: &[u8], words: [&str; 2]) -> Option<f64> {
    let place = words.iter().position(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    place.map(|place| place as f64)
}
