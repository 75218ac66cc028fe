//! What a monitor watches and how, for people to read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A monitor's columns and parts. Its file keeps this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MonitorDescription {
    /// Every column that it was trained with, and then the inputs.
    pub columns: Vec<MonitorColumn>,
    /// So many rows make a window. Without windows, it is 1.
    pub window: u16,
    /// The rows, or windows, over which evidence is averaged.
    pub smooth: u16,
    /// The Gaussians over the columns' levels.
    pub regimes: usize,
    /// The Gaussians over their changes. There are none unless a column drifts.
    pub change_regimes: usize,
    /// The columns of each pair that has a flow.
    pub pairs: Vec<[String; 2]>,
}

/// A column of a monitor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MonitorColumn {
    /// Its name in the log.
    pub name: String,
    /// What the monitor does with it.
    pub role: Role,
    /// Whether it has a place in the rows that the monitor is given.
    pub in_row: bool,
    /// Its mean in the log or, for an input, the middle of its range. Zero if it is left out.
    pub centre: f32,
    /// Its standard deviation or, for an input, half of its range. Zero if it is left out.
    pub spread: f32,
    /// So many equal readings in succession make it frozen. `None` if it held still in the log.
    pub frozen_after: Option<u32>,
}

/// What a monitor does with a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Its level is watched.
    Steady,
    /// It moves slowly, so its changes are watched as well as its level.
    Slow,
    /// It drifts, so its changes are watched closely and its level loosely.
    Drifting,
    /// The others are judged given it.
    Input,
    /// It is left out for having one value.
    Constant,
    /// It is left out for having no reading in most rows.
    Empty,
    /// It is left out for rising by equal steps.
    Clock,
    /// It is left out for only ever rising.
    Counter,
    /// It is left out for repeating the column with this name, perhaps in other units.
    Copy(String),
}

impl MonitorDescription {
    /// The names of the values in a row, in order. A verdict's `sensor` is an index into them.
    pub fn row(&self) -> Vec<&str> {
        self.columns.iter().filter(|column| column.in_row).map(|column| &*column.name).collect()
    }

    /// How many of the last values in a row are inputs.
    pub fn inputs(&self) -> usize {
        self.columns.iter().filter(|column| column.role == Role::Input).count()
    }
}

impl Role {
    /// Whether the column can raise the alarm by its readings.
    pub fn is_watched(&self) -> bool {
        matches!(self, Self::Steady | Self::Slow | Self::Drifting)
    }

    /// Whether the monitor makes any use of the column.
    pub fn is_used(&self) -> bool {
        self.is_watched() || *self == Self::Input
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Steady => "watched by its level",
            Self::Slow => "watched by its level and its changes",
            Self::Drifting => "watched closely by its changes, and loosely by its level",
            Self::Input => "the others are judged given it",
            Self::Constant => "it is constant",
            Self::Empty => "most rows have no reading",
            Self::Clock => "it rises by equal steps, like a clock",
            Self::Counter => "it only rises, like a counter",
            Self::Copy(original) => return write!(f, "it is a copy of {original:?}"),
        })
    }
}
