//! What a column holds, as far as its first rows show.

use std::collections::BTreeMap;

use super::cell::unit_of;
use super::names::take_turns;
use super::{Cell, NoReading};

/// So many rows tell a clock from readings that happen to rise.
pub(super) const TELLING: usize = 10;
/// Unix time passed this many seconds in 2001.
const EPOCH: f64 = 1e9;

#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    /// Its place among the fields of a row.
    pub field: usize,
    /// `None` if the table has no header.
    pub name: Option<String>,
    /// What it is called: its name, or else one such as `column3`.
    pub title: String,
    /// In free text, the last word of the name will do for it.
    pub has_loose_name: bool,
    /// What follows most of its numbers.
    pub unit: Option<Vec<u8>>,
    pub decimal: Option<char>,
    /// Semicolons are there to leave commas free for decimals.
    pub is_between_semicolons: bool,
    /// Its first numbers, or none if it is mostly text.
    pub values: Vec<f64>,
    pub is_blank: bool,
    /// Whether it holds a few different words, each several times, and whether they take turns.
    pub has_words: bool,
    pub takes_turns: bool,
    /// The words that a condition compares it with, and the number that stands for each.
    pub compared: Vec<(String, f64)>,
}

impl Column {
    /// One that the table does not have.
    pub fn absent() -> Self {
        Self { field: usize::MAX, ..Self::default() }
    }

    pub fn new(field: usize, name: Option<String>, texts: &[&[u8]]) -> Self {
        let numbers = texts.iter().filter(|text| text.iter().any(u8::is_ascii_digit));
        let unit = commonest(numbers.map(|text| unit_of(text))).flatten();
        let mut column = Self { field, name, unit: unit.map(Vec::from), ..Self::default() };
        let mut words = Vec::new();
        for &text in texts {
            let cell = Cell::read(text, unit);
            column.values.extend(cell.value());
            match cell {
                Cell::Number { decimal, .. } => column.decimal = column.decimal.or(decimal),
                Cell::Text => words.push(text),
                _ => {}
            }
        }
        column.is_blank = words.is_empty() && column.values.is_empty();
        if words.len() > column.values.len() {
            (column.values, column.decimal) = (Vec::new(), None);
            words.retain(|word| word[0].is_ascii_alphabetic());
            let different = counted(words.iter()).len();
            column.has_words = (2..=words.len() / 2).contains(&different);
            column.takes_turns = column.has_words && take_turns(&words);
        }
        column
    }

    /// Lends the file's decimal mark to the columns whose own numbers do not show one.
    pub fn share_decimal_mark(columns: &mut [Self]) {
        let marks = counted(columns.iter().filter_map(|column| column.decimal));
        let shared = marks.keys().next().copied().filter(|_| marks.len() == 1);
        columns.iter_mut().for_each(|column| column.decimal = column.decimal.or(shared));
    }

    pub fn is_numeric(&self) -> bool {
        !self.values.is_empty()
    }

    pub fn is_nameless(&self) -> bool {
        self.name.as_ref().is_none_or(String::is_empty)
    }

    pub fn is_whole(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    /// What this is, if it is numbers but no readings.
    pub fn no_reading(&self) -> Option<NoReading> {
        let counts = self.steps().all(|step| step == 1.0);
        let kind = if counts { NoReading::Index } else { NoReading::Clock };
        (self.is_numeric() && (self.is_named_as_index() || self.runs_like_an_index()))
            .then_some(kind)
    }

    pub fn is_named_as_index(&self) -> bool {
        self.name.as_ref().is_some_and(|name| self.is_index_called(name))
    }

    /// Whether this name and the values agree that this is an index or a clock.
    pub fn is_index_called(&self, name: &str) -> bool {
        const SURE: &[&str] = &["", "#", "index", "idx", "id", "unnamed: 0", "timestamp"];
        const LIKELY: &str = "t ts s sec seconds ms millis us micros tick ticks epoch elapsed \
            n no nr i row sample seq step frame record clock";
        let name = name.to_lowercase();
        let first_word = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let is_likely = LIKELY.split(' ').any(|word| word == first_word)
            || name.contains("time")
            || name.contains("date");
        SURE.contains(&name.as_str()) || is_likely && self.is_ordered()
    }

    /// Whether the values alone show an index or a clock.
    pub fn runs_like_an_index(&self) -> bool {
        let counts = self.field == 0 && self.steps().all(|step| step == 1.0);
        let is_clock = self.may_be_a_clock() && self.values.len() >= TELLING;
        let is_epoch = self.is_ordered() && self.values.iter().all(|&value| value > EPOCH);
        self.values.len() >= 2 && (counts || is_clock || is_epoch)
    }

    /// Whether it comes first, has no name, and has risen in every row so far.
    pub fn may_be_a_clock(&self) -> bool {
        self.name.is_none() && self.field == 0 && self.steps().all(|step| step > 0.0)
    }

    pub fn steps(&self) -> impl Iterator<Item = f64> {
        self.values.windows(2).map(|pair| pair[1] - pair[0])
    }

    fn is_ordered(&self) -> bool {
        self.values.is_sorted() || self.values.iter().rev().is_sorted()
    }
}

/// How often each item comes.
pub(super) fn counted<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// Of several that are equally common, the first.
pub(super) fn commonest<T: Ord>(items: impl Iterator<Item = T> + Clone) -> Option<T> {
    let counts = counted(items.clone());
    items.min_by_key(|item| std::cmp::Reverse(counts[item]))
}
