//! What a table's rows look like, and so which lines are rows.

use std::collections::{BTreeMap, BTreeSet};

use super::number::Cell;
use super::records::{Dialect, Fields};

/// A record, with what each of its cells holds.
pub(super) struct Line {
    pub number: u64,
    pub fields: Fields,
    pub cells: Vec<Cell>,
}

impl Line {
    pub fn new(number: u64, fields: &Fields) -> Self {
        Self { number, fields: fields.trimmed(), cells: fields.iter().map(Cell::read).collect() }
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

    pub fn starts_with_letter(&self) -> bool {
        self.cell(0) == Cell::Text && self.fields.get(0)[0].is_ascii_alphabetic()
    }

    pub fn starts_with_digits(&self) -> bool {
        self.fields.get(0).iter().any(u8::is_ascii_digit)
    }

    /// How much this looks like a row, from 0 to 1. A setting in a preamble starts with its name,
    /// and seldom has two numbers.
    pub fn weight(&self) -> f64 {
        let by_numbers = match self.numbers() {
            _ if self.fields.is_comment() => 0.0,
            0 => 0.0,
            1 => 0.02,
            _ => 1.0,
        };
        by_numbers * if self.starts_with_letter() { 0.1 } else { 1.0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Row,
    /// A row whose fields cannot be matched to the columns.
    Garbled,
    NoRow,
}

pub(super) struct Shape {
    /// The fields in a usual row.
    pub width: usize,
    /// The fields that hold numbers, in order.
    pub numeric: Vec<usize>,
    /// The header's names, with any field before them. Without a header, 0.
    pub named: usize,
    /// Rows start with a time or a count, so a line that starts with a word is something else.
    pub is_stamped: bool,
    /// Rows start with a name, as settings do.
    pub starts_with_letter: bool,
    pub is_spaced: bool,
}

impl Shape {
    /// That of the lines which weigh most. `None` if no line has a number.
    pub fn of(lines: &[Line], dialect: &Dialect) -> Option<Self> {
        let mut votes = BTreeMap::new();
        for line in lines.iter().filter(|line| line.weight() > 0.0) {
            *votes.entry(line.cells.len()).or_insert(0.0) += line.weight();
        }
        let (width, total) = votes.into_iter().max_by(|a, b| f64::total_cmp(&a.1, &b.1))?;
        let usual = || lines.iter().filter(|line| line.cells.len() == width && line.weight() > 0.0);
        let share = |test: &dyn Fn(&Line) -> bool| {
            usual().filter(|line| test(line)).map(Line::weight).sum::<f64>() / total
        };
        let is_numeric = |&field: &usize| {
            let numbers = share(&|line| line.cell(field).is_number());
            numbers > 0.0 && numbers >= share(&|line| line.cell(field) == Cell::Text)
        };
        let numeric: Vec<usize> = (0..width).filter(is_numeric).collect();
        let is_stamp = |line: &Line| {
            line.cell(0).is_number() || matches!(line.fields.get(0), [b'0'..=b'9' | b'[', ..])
        };
        let is_clock =
            numeric.len() > 2 && usual().filter_map(|line| line.cell(0).value()).is_sorted();
        Some(Self {
            width,
            named: 0,
            is_stamped: share(&is_stamp) > 0.9 && (numeric.first() != Some(&0) || is_clock),
            starts_with_letter: share(&Line::starts_with_letter) > 0.5,
            is_spaced: *dialect == Dialect::Spaced,
            numeric,
        })
    }

    pub fn numbers(&self, line: &Line) -> usize {
        self.numeric.iter().filter(|&&field| line.cell(field).is_number()).count()
    }

    /// The different texts that stand where numbers should.
    pub fn words(&self, line: &Line) -> usize {
        let fields = self.numeric.iter().filter(|&&field| line.cell(field) == Cell::Text);
        fields.map(|&field| line.fields.get(field)).collect::<BTreeSet<_>>().len()
    }

    /// The fields up to the last that holds numbers.
    pub fn span(&self) -> usize {
        self.numeric.last().map_or(0, |last| last + 1)
    }

    pub fn judge(&self, line: &Line) -> Verdict {
        let (count, numbers, words) = (line.cells.len(), self.numbers(line), self.words(line));
        let starts_with_word = line.cell(0) == Cell::Text && !line.starts_with_digits();
        let is_prose = words > numbers.max(1) && (self.is_spaced || starts_with_word);
        if is_prose || self.is_stamped && starts_with_word {
            return Verdict::NoRow;
        }
        // A row may leave out a note at its end, or add one.
        let least = if self.is_spaced && words > 0 { self.width } else { self.span() };
        let is_wide = line.fields.iter().skip(self.width.max(self.named)).any(|f| !f.is_empty())
            && line.cells.iter().skip(self.span()).any(|cell| cell.is_number());
        if count >= least && !is_wide {
            Verdict::Row
        } else if words > 0 || numbers == 0 {
            Verdict::NoRow
        } else if !is_wide && self.named > 0 && !self.is_spaced {
            // Under a header, a logger may leave out the empty fields at the end.
            Verdict::Row
        } else {
            Verdict::Garbled
        }
    }
}
