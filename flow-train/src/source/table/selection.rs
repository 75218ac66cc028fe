//! Which columns to read.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{TableError, split_names};

/// Which columns of a table are its readings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Columns {
    /// The only two that hold readings.
    #[default]
    Readings,
    /// All that hold readings. The table tells which it [left out](super::Table::left_out).
    Every,
    /// These two, each by its name or by its position counted from 1.
    Chosen([String; 2]),
    /// Any number of columns, chosen in the same way.
    These(Vec<String>),
    /// Those with a model's names. Where the model or the table has no names, those in the model's
    /// [`Positions`], or else the only ones that hold readings.
    Preferring(Vec<String>),
}

impl Columns {
    /// The most readings in a row.
    pub const MOST: usize = 64;

    /// The names or positions that are asked for.
    pub(crate) fn names(&self) -> &[String] {
        match self {
            Self::Readings | Self::Every => &[],
            Self::Chosen(names) => names,
            Self::These(names) | Self::Preferring(names) => names,
        }
    }
}

impl FromStr for Columns {
    type Err = TableError;

    /// Names or positions with commas between them, or `all`. Two are [`Chosen`](Self::Chosen).
    fn from_str(text: &str) -> Result<Self, TableError> {
        let names = split_names(text);
        if text.trim() == "all" {
            Ok(Self::Every)
        } else if names.is_empty() || names.iter().any(String::is_empty) {
            Err(TableError::EmptyName)
        } else if names.len() > Self::MOST {
            Err(TableError::TooManyColumns(names.len()))
        } else {
            Ok(names.try_into().map_or_else(Self::These, Self::Chosen))
        }
    }
}

/// All the columns to read. A row's numbers come in the order of these fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The readings.
    pub columns: Columns,
    /// What the readings depend on.
    pub inputs: Vec<String>,
    /// The names in a [`Condition`](crate::Condition), which may be among those above. A constant
    /// such as `pi` is missing, unless a column has its name.
    pub others: Vec<String>,
    /// Pairs of places among `others` that are [compared](crate::Condition::words). If no column
    /// has the second's name, it is a word, and the first is a column of words.
    pub words: Vec<[usize; 2]>,
    /// A column that marks faults. It reads as 1 where it holds anything but zero or nothing, and
    /// as 0 elsewhere, or everywhere if the table [lacks it](super::Table::has_label).
    pub label: Option<String>,
    /// Columns to read as text.
    pub texts: Vec<String>,
    /// Where the readings and the inputs stood in an earlier table, for one without names.
    pub positions: Option<Positions>,
}

impl Selection {
    /// The names that a header is expected to have.
    pub(super) fn wanted(&self) -> Vec<String> {
        self.columns.names().iter().chain(&self.inputs).chain(&self.label).cloned().collect()
    }
}

/// Where some columns stood in a table: the readings, and then the inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Positions {
    pub(super) places: Vec<usize>,
    /// How many columns held numbers, and the position of the last. Another table must agree.
    pub(super) outline: [usize; 2],
}

impl Positions {
    /// Those of so many `readings`, and of the inputs whose number from 0 is to be kept.
    pub fn with_inputs(mut self, readings: usize, keep: impl Fn(usize) -> bool) -> Self {
        let mut numbers = (0usize..).map(|k| k.checked_sub(readings));
        self.places.retain(|_| numbers.next().flatten().is_none_or(&keep));
        self
    }
}

/// Why a column of numbers holds no readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NoReading {
    /// It numbers the rows.
    Index,
    /// It tells the time.
    Clock,
}

impl fmt::Display for NoReading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Index { "an index" } else { "a clock" })
    }
}
