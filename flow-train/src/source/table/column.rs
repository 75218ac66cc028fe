//! What a column holds.

use super::number::Cell;
use super::selection::NoReading;

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// Its place in a record.
    pub field: usize,
    /// `None` if the table has no header.
    pub name: Option<String>,
    pub decimal: Option<char>,
    /// Its first numbers, or none if it is mostly text.
    values: Vec<f64>,
    pub is_blank: bool,
}

impl Column {
    pub fn new(
        field: usize,
        name: Option<String>,
        cells: impl Iterator<Item = Cell> + Clone,
    ) -> Self {
        let mut values: Vec<f64> = cells.clone().filter_map(Cell::value).collect();
        let texts = cells.clone().filter(|&cell| cell == Cell::Text).count();
        if texts > values.len() {
            values.clear();
        }
        let decimal = cells.into_iter().find_map(|cell| match cell {
            Cell::Number { decimal, .. } => decimal.filter(|_| !values.is_empty()),
            _ => None,
        });
        Self { field, name, decimal, is_blank: texts == 0 && values.is_empty(), values }
    }

    /// Lends the file's decimal mark to the columns whose own numbers do not show one.
    pub fn share_decimal_mark(columns: &mut [Self]) {
        let shown = |mark| columns.iter().any(|column| column.decimal == Some(mark));
        let shared = match (shown('.'), shown(',')) {
            (true, false) => Some('.'),
            (false, true) => Some(','),
            _ => None,
        };
        columns.iter_mut().for_each(|column| column.decimal = column.decimal.or(shared));
    }

    pub fn is_numeric(&self) -> bool {
        !self.values.is_empty()
    }

    /// Whether the header and the values agree that this is an index or a clock.
    pub fn is_named_as_index(&self) -> bool {
        const SURE: &[&str] = &["", "#", "index", "idx", "id", "unnamed: 0", "timestamp"];
        const LIKELY: &[&str] = &[
            "t", "ts", "s", "sec", "seconds", "ms", "millis", "us", "micros", "tick", "ticks",
            "epoch", "elapsed", "n", "no", "nr", "i", "row", "sample", "seq", "step", "frame",
            "record", "clock",
        ];
        let Some(name) = self.name.as_deref().map(str::to_lowercase) else { return false };
        let first_word = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let is_likely =
            LIKELY.contains(&first_word) || name.contains("time") || name.contains("date");
        SURE.contains(&name.as_str()) || is_likely && self.is_ordered()
    }

    /// What this is, if it is numbers but no readings.
    pub fn no_reading(&self) -> Option<NoReading> {
        let counts = self.values.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
        let kind = if counts { NoReading::Index } else { NoReading::Clock };
        (self.is_numeric() && (self.is_named_as_index() || self.runs_like_an_index()))
            .then_some(kind)
    }

    fn is_ordered(&self) -> bool {
        self.values.is_sorted() || self.values.iter().rev().is_sorted()
    }

    /// Whether the values alone show an index or a clock.
    pub fn runs_like_an_index(&self) -> bool {
        let steps = || self.values.windows(2).map(|pair| pair[1] - pair[0]);
        let counts = self.field == 0 && steps().all(|step| step == 1.0);
        let is_clock = self.name.is_none()
            && self.field == 0
            && self.values.len() >= 10
            && steps().all(|step| step > 0.0);
        let is_epoch = self.is_ordered() && self.values.iter().all(|&value| value > 1e9);
        self.values.len() >= 2 && (counts || is_clock || is_epoch)
    }
}
