//! What each column holds, and which two to read.

use std::str::FromStr;

use super::TableError;
use super::number::Cell;

/// Which two columns of a table to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Columns {
    /// The only two that hold readings.
    #[default]
    Readings,
    /// These, each by its name or by its position counted from 1.
    Chosen([String; 2]),
    /// Those with these names if the table has them, else the only two that hold readings.
    Preferring([String; 2]),
}

impl FromStr for Columns {
    type Err = TableError;

    /// Two names or positions with a comma between them.
    fn from_str(text: &str) -> Result<Self, TableError> {
        match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
            [a, b] if !a.is_empty() && !b.is_empty() => Ok(Self::Chosen([a.into(), b.into()])),
            _ => Err(TableError::NotTwoColumns),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// Its place in a record.
    pub field: usize,
    /// `None` if the table has no header.
    pub name: Option<String>,
    pub decimal: Option<char>,
    /// Its first numbers, or none if it is mostly text.
    values: Vec<f64>,
    is_blank: bool,
}

impl Column {
    pub fn new(field: usize, name: Option<String>, cells: &[Cell]) -> Self {
        let mut values: Vec<f64> = cells.iter().filter_map(|cell| cell.value()).collect();
        let texts = cells.iter().filter(|&&cell| cell == Cell::Text).count();
        if texts > values.len() {
            values.clear();
        }
        let decimal = cells.iter().find_map(|cell| match *cell {
            Cell::Number { decimal, .. } => decimal.filter(|_| !values.is_empty()),
            _ => None,
        });
        Self { field, name, decimal, is_blank: texts == 0 && values.is_empty(), values }
    }

    /// Lends the file's decimal mark to the columns whose own numbers do not show one.
    pub fn share_decimal_mark(columns: &mut [Self], separator: u8) {
        let shown = |mark| columns.iter().any(|column| column.decimal == Some(mark));
        let shared = match (shown('.'), shown(',')) {
            (true, false) => Some('.'),
            (false, true) => Some(','),
            (false, false) if separator == b',' => Some('.'),
            _ => None,
        };
        columns.iter_mut().for_each(|column| column.decimal = column.decimal.or(shared));
    }

    fn is_called(&self, name: &str) -> bool {
        let key = |name: &str| super::text_of(name.as_bytes()).to_lowercase();
        self.name.as_deref().is_some_and(|own| key(own) == key(name))
    }

    /// Whether the header and the values agree that this is an index or a clock.
    fn is_named_as_index(&self) -> bool {
        const SURE: &[&str] = &["", "#", "index", "idx", "id", "unnamed: 0", "timestamp"];
        const LIKELY: &[&str] = &[
            "t", "ts", "s", "sec", "seconds", "ms", "millis", "us", "micros", "tick", "ticks",
            "epoch", "elapsed", "n", "no", "nr", "i", "row", "sample", "seq", "step", "frame",
            "record",
        ];
        let Some(name) = self.name.as_deref().map(str::to_lowercase) else { return false };
        let first_word = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let is_likely =
            LIKELY.contains(&first_word) || name.contains("time") || name.contains("date");
        SURE.contains(&name.as_str()) || is_likely && self.is_ordered()
    }

    fn is_ordered(&self) -> bool {
        self.values.is_sorted() || self.values.iter().rev().is_sorted()
    }

    /// Whether the values alone show an index or a clock.
    fn runs_like_an_index(&self) -> bool {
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

impl Columns {
    pub(super) fn choose(&self, columns: &[Column]) -> Result<[Column; 2], TableError> {
        let [a, b] = match self {
            Self::Readings => readings(columns)?,
            Self::Chosen([a, b]) => [chosen(columns, a)?, chosen(columns, b)?],
            Self::Preferring(names) => preferred(columns, names)?,
        };
        if a == b {
            return Err(TableError::SameColumn);
        }
        Ok([columns[a].clone(), columns[b].clone()])
    }
}

fn named(columns: &[Column], name: &str) -> Result<Option<usize>, TableError> {
    let mut found: Vec<usize> =
        (0..columns.len()).filter(|&k| columns[k].is_called(name)).collect();
    if found.len() > 1 {
        // T and t may both be there.
        found.retain(|&k| columns[k].name.as_deref() == Some(name));
        if found.len() != 1 {
            return Err(TableError::DuplicateName(name.into()));
        }
    }
    Ok(found.first().copied())
}

fn chosen(columns: &[Column], wanted: &str) -> Result<usize, TableError> {
    let position = wanted.parse().ok().filter(|position| (1..=columns.len()).contains(position));
    named(columns, wanted)?.or(position.map(|position| position - 1)).ok_or_else(|| {
        TableError::NoSuchColumn { wanted: wanted.into(), columns: list(columns, 0..columns.len()) }
    })
}

fn preferred(columns: &[Column], [a, b]: &[String; 2]) -> Result<[usize; 2], TableError> {
    let found = match [named(columns, a)?, named(columns, b)?] {
        // As `sample` writes them.
        [None, None] => [named(columns, "x")?, named(columns, "y")?],
        found => found,
    };
    if let [Some(a), Some(b)] = found {
        return Ok([a, b]);
    }
    // One name is enough to tell the order.
    let [first, second] = readings(columns)?;
    Ok(if found[0] == Some(second) || found[1] == Some(first) {
        [second, first]
    } else {
        [first, second]
    })
}

fn readings(columns: &[Column]) -> Result<[usize; 2], TableError> {
    let holds = |k: &usize| !columns[*k].values.is_empty() && !columns[*k].is_named_as_index();
    let mut found: Vec<usize> = (0..columns.len()).filter(holds).collect();
    if found.len() > 2 {
        found.retain(|&k| !columns[k].runs_like_an_index());
    } else if found.len() < 2 {
        // A sensor may have come on only after the lines that were looked at.
        found.extend(
            (0..columns.len()).filter(|&k| columns[k].is_blank && !columns[k].is_named_as_index()),
        );
        found.sort_unstable();
    }
    match found[..] {
        [a, b] => Ok([a, b]),
        [] | [_] => Err(TableError::TooFewColumns(list(columns, 0..columns.len()))),
        _ => Err(TableError::ManyColumns(list(columns, found.into_iter()))),
    }
}

fn list(columns: &[Column], places: impl Iterator<Item = usize>) -> String {
    let describe = |k: usize| match &columns[k].name {
        Some(name) => format!("{} {name:?}", k + 1),
        None => (k + 1).to_string(),
    };
    places.take(100).map(describe).collect::<Vec<_>>().join(", ")
}
