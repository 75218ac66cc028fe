//! Turns the lines under a header into rows of numbers, and counts what is wrong with them.

use super::column::Column;
use super::error::{Flaw, FlawKind, TableError};
use super::finder::Found;
use super::header;
use super::layout::Layout;
use super::names::{Likeness, NameSet, are_units, has_any, is_failure, likeness};
use super::number::{Cell, parse_plain};
use super::records::{Dialect, Fields};
use super::shape::{Line, Verdict};
use super::text::{decoded, name_of};

const TRUTHS: [&str; 2] = ["false", "true"];
/// Only a label takes these, since among readings "no" may mean that there is none.
const ANSWERS: [&str; 2] = ["no", "yes"];

/// Some rows of a table.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    count: usize,
    numbers: Vec<f64>,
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
        if self.texts.is_empty() {
            return &[];
        }
        let width = self.texts.len() / self.count;
        &self.texts[row * width..][..width]
    }

    pub(super) fn append(&mut self, later: &mut Self) {
        self.count += std::mem::take(&mut later.count);
        self.numbers.append(&mut later.numbers);
        self.texts.append(&mut later.texts);
    }

    pub(super) fn clear(&mut self) {
        self.count = 0;
        self.numbers.clear();
        self.texts.clear();
    }
}

/// What has been read, and what was wrong with it.
#[derive(Default)]
pub(super) struct Tally {
    pub rows: u64,
    pub flaws: Vec<Flaw>,
    /// The line of the last row.
    pub last_row: u64,
}

impl Tally {
    fn note(&mut self, kind: FlawKind, line: u64, text: impl FnOnce() -> String) {
        let is_same = |flaw: &&mut Flaw| {
            flaw.kind == kind
                || matches!((&flaw.kind, &kind), (FlawKind::Garbled(_), FlawKind::Garbled(_)))
        };
        match self.flaws.iter_mut().find(is_same) {
            Some(flaw) => flaw.count += 1,
            None => self.flaws.push(Flaw { kind, count: 1, line, text: text() }),
        }
    }

    /// Refuses a table in which a flaw is the rule.
    pub fn check(&self, expected: usize) -> Result<(), TableError> {
        for Flaw { kind, line, text, .. } in
            self.flaws.iter().filter(|f| 2 * f.count > self.rows).cloned()
        {
            match kind {
                FlawKind::Text(column) => {
                    return Err(TableError::NotANumber { line, column, text });
                }
                FlawKind::Label(column) => {
                    return Err(TableError::WordyLabel { line, column, text });
                }
                FlawKind::Garbled(found) => {
                    return Err(TableError::WideRow { line, found, expected });
                }
                FlawKind::NoRow | FlawKind::Padding => {}
            }
        }
        Ok(())
    }
}

/// A line that shows the layout to be out of date.
#[derive(PartialEq)]
pub(super) enum Change {
    /// A header unlike the last.
    Header,
    /// A row of another width, when the layout was a guess.
    Width,
}

pub(super) struct Body {
    pub layout: Layout,
    pub found: Found,
    /// Whether a row ends in a label, though the table may have none.
    is_labelled: bool,
    /// The last line above the rows.
    pub top: u64,
    /// The lines up to this one may still show that the layout was a bad guess.
    pub on_trial_until: u64,
    /// What a header further down might hold.
    known_names: NameSet,
}

impl Body {
    pub fn new(mut layout: Layout, found: Found, is_labelled: bool, wanted: &[String]) -> Self {
        let shape = &mut layout.shape;
        let chosen = found.numbers.iter().map(|(column, _)| column.field);
        shape.is_stamped &= chosen.clone().all(|field| field > 0);
        shape.numeric.extend(chosen.filter(|&field| field < shape.width));
        shape.numeric.sort_unstable();
        shape.numeric.dedup();
        let own = layout.columns.iter().filter_map(|column| column.name.as_ref());
        let known_names = NameSet::of(own.chain(wanted));
        let top = layout.above.last().map_or(0, |line| line.number);
        Self { layout, found, is_labelled, top, on_trial_until: 0, known_names }
    }

    /// Whether even one row makes this the likely layout.
    pub fn is_likely(&self, wanted: &[String]) -> bool {
        let Layout { dialect, shape, columns, .. } = &self.layout;
        let names: Vec<String> = columns.iter().filter_map(|column| column.name.clone()).collect();
        has_any(&names, wanted) || matches!(dialect, Dialect::Named(_)) || !shape.starts_with_letter
    }

    /// Whether the record is a row of nothing but separators.
    pub fn is_empty_row(&self, fields: &Fields, number: u64) -> bool {
        fields.iter().all(<[u8]>::is_empty)
            && number > self.top
            && fields.len() >= self.layout.shape.span()
            && matches!(self.layout.dialect, Dialect::Separated(_))
    }

    pub fn add_empty_row(&self, rows: &mut Rows, tally: &mut Tally) {
        rows.numbers.extend(self.found.numbers.iter().map(|_| f64::NAN));
        self.finish_row(&Fields::default(), tally.last_row, rows, tally);
    }

    /// Adds the record to `rows` if it is one.
    pub fn take(
        &self,
        fields: &Fields,
        number: u64,
        rows: &mut Rows,
        tally: &mut Tally,
    ) -> Result<Option<Change>, TableError> {
        if number > self.top && self.take_plain(fields, rows) {
            self.finish_row(fields, number, rows, tally);
            return Ok(None);
        }
        let line = Line::new(number, fields);
        let whole = || name_of(&fields.iter().collect::<Vec<_>>().join(&b' '));
        if number <= self.top {
            // Above the header, only what looks just like a row is worth a word.
            if line.weight() == 1.0 && line.texts() == 0 && !header::is_numbered(&line) {
                tally.note(FlawKind::NoRow, number, whole);
            }
            return Ok(None);
        }
        // A logger that restarts writes its preamble and its header again.
        let is_repeated = |above: &Line| above.fields.iter().eq(fields.iter());
        // But right after a row, one word in every column is a failure and no row of units.
        let is_dead = number == tally.last_row + 1
            && line.numbers() == 0
            && line.cells.len() > 1
            && fields.iter().all(|f| f == fields.get(0));
        if line.texts() > 0 && !is_dead && self.layout.above.iter().any(is_repeated) {
            return Ok(None);
        }
        if self.is_header(&line) {
            return Ok(Some(Change::Header));
        }
        if fields.is_comment() || header::is_rule(&line) {
            return Ok(None);
        }
        let verdict = match self.layout.dialect {
            Dialect::Named(_) if fields.len() > 1 => Verdict::Row,
            Dialect::Named(_) => Verdict::NoRow,
            _ => self.layout.shape.judge(&line),
        };
        match verdict {
            Verdict::NoRow => {
                tally.note(FlawKind::NoRow, number, whole);
                return Ok(None);
            }
            Verdict::Garbled if number <= self.on_trial_until => return Ok(Some(Change::Width)),
            Verdict::Garbled => {
                tally.note(FlawKind::Garbled(fields.len()), number, whole);
                rows.numbers.extend(self.found.numbers.iter().map(|_| f64::NAN));
            }
            Verdict::Row => {
                for (k, (column, name)) in self.found.numbers.iter().enumerate() {
                    let value = self.value(&line, column)?;
                    let is_again = self.found.numbers[..k].iter().any(|(_, other)| other == name);
                    if value.is_none() && !is_again {
                        let text = || name_of(fields.get(column.field));
                        tally.note(FlawKind::Text(name.clone()), number, text);
                    }
                    rows.numbers.push(value.unwrap_or(f64::NAN));
                }
            }
        }
        self.finish_row(fields, number, rows, tally);
        Ok(None)
    }

    /// The usual case, quickly: a row of the usual width, with bare numbers or nothing.
    fn take_plain(&self, fields: &Fields, rows: &mut Rows) -> bool {
        let shape = &self.layout.shape;
        let is_usual = fields.len() == shape.width
            && match fields.get(0).first() {
                None | Some(b'0'..=b'9' | b'-' | b'+' | b'.') => true,
                _ if shape.is_stamped => {
                    fields.get(0).iter().any(u8::is_ascii_digit) && !fields.is_comment()
                }
                _ => !fields.is_comment(),
            };
        let start = rows.numbers.len();
        let mut push = |(column, _): &(Column, String)| {
            let value = match fields.get(column.field) {
                [] => Some(f64::NAN),
                bytes => parse_plain(bytes, column.decimal).filter(|value| value.is_finite()),
            };
            value.map(|value| rows.numbers.push(value)).is_some()
        };
        let is_plain = is_usual && self.found.numbers.iter().all(&mut push);
        if !is_plain {
            rows.numbers.truncate(start);
        }
        is_plain
    }

    fn finish_row(&self, fields: &Fields, number: u64, rows: &mut Rows, tally: &mut Tally) {
        if self.is_labelled {
            let is_fault = self.found.label.as_ref().is_some_and(|(column, name)| {
                let bytes = fields.get(column.field);
                let value = parse_plain(bytes, None)
                    .or_else(|| truth(bytes, TRUTHS).or(truth(bytes, ANSWERS)));
                match value.map_or_else(|| Cell::read(bytes), Cell::from) {
                    Cell::Text => {
                        tally.note(FlawKind::Label(name.clone()), number, || name_of(bytes));
                        true
                    }
                    cell => cell.value().is_some_and(|value| value != 0.0),
                }
            });
            rows.numbers.push(f64::from(is_fault));
        }
        let text = |&field: &usize| decoded(fields.get(field)).into_owned();
        rows.texts.extend(self.found.texts.iter().map(text));
        rows.count += 1;
        (tally.rows, tally.last_row) = (tally.rows + 1, number);
    }

    /// Whether the line names the readings, is as much known names as not, or is a name for each column.
    fn is_header(&self, line: &Line) -> bool {
        if line.texts() == 0 || matches!(self.layout.dialect, Dialect::Named(_)) {
            return false;
        }
        let shape = &self.layout.shape;
        let is_stray_number = |(cell, field): (&Cell, &[u8])| {
            cell.is_number() && self.known_names.likeness(&decoded(field)) != Some(Likeness::Same)
        };
        if line.cells.iter().zip(line.fields.iter()).any(is_stray_number) {
            return false;
        }
        let names = header::names(line, shape);
        let known = names.iter().filter(|name| self.known_names.likeness(name).is_some()).count();
        // Between spaces or in a comment, a sentence may well mention a column or two.
        if shape.is_spaced || line.fields.is_comment() {
            return 2 * known > names.len() && known > 1 && line.numbers() < known;
        }
        let is_name = |field: usize| {
            let word = line
                .fields
                .raw(field)
                .split(|byte| b"([".contains(byte))
                .next()
                .unwrap_or_default();
            line.cell(field) == Cell::Text
                && word.first().is_some_and(u8::is_ascii_alphabetic)
                && !word.trim_ascii_end().contains(&b' ')
                && !is_failure(word)
        };
        // `Door,open` is a message: names are all written in one way.
        let is_capital = |field: usize| names[field].starts_with(char::is_uppercase);
        let is_foreign = shape.named > 0
            && names.len() >= shape.span()
            && (0..names.len()).all(is_name)
            && names.iter().any(|name| name.contains(char::is_lowercase))
            && shape.numeric.iter().all(|&field| is_capital(field) == is_capital(shape.span() - 1))
            && !are_units(&names);
        let readings = &self.found.numbers[..self.found.readings];
        let is_named = |reading: &str| names.iter().any(|name| likeness(name, reading).is_some());
        is_foreign
            || names.len() > 1 && 2 * known >= names.len() && line.numbers() < known
            || readings.iter().all(|(_, name)| is_named(name))
    }

    /// `None` for text.
    fn value(&self, line: &Line, column: &Column) -> Result<Option<f64>, TableError> {
        let bytes = line.fields.get(column.field);
        // Semicolons are there to leave commas free for decimals.
        let is_continental = self.layout.dialect == Dialect::Separated(b';');
        Ok(match (line.cell(column.field), column.decimal) {
            (Cell::Number { value, .. }, _) => Some(value),
            (Cell::Ambiguous { value, mark }, Some(decimal)) if mark != decimal => {
                Some((1000.0 * value).round())
            }
            (Cell::Ambiguous { mark: ',', .. }, None) if !is_continental => {
                return Err(TableError::Ambiguous { line: line.number, text: name_of(bytes) });
            }
            (Cell::Ambiguous { value, .. }, _) => Some(value),
            (Cell::Missing, _) => Some(f64::NAN),
            (Cell::Text, _) => truth(bytes, TRUTHS),
        })
    }
}

/// 0 or 1, for the first of `words` or the second.
fn truth(bytes: &[u8], words: [&str; 2]) -> Option<f64> {
    let place = words.iter().position(|word| bytes.eq_ignore_ascii_case(word.as_bytes()));
    place.map(|place| place as f64)
}
