//! The rows that a monitor is trained on, in order and in bounded memory.

use flow_nostd::MAX_COLUMNS;

use super::description::Role;
use crate::error::TrainError;
use crate::options::{Input, within};
use crate::source::readings::reservoir::Reservoir;
use crate::source::table::Positions;

/// The most values kept, in 64 MiB.
const MOST_VALUES: usize = 1 << 23;
/// A threshold has little to learn from more windows than this.
const MOST_WINDOWS: usize = 1 << 18;
/// However long a window is, so many are kept for each column.
const WINDOWS_A_COLUMN: usize = 32;
/// A long log is cut into parts, of which a fair choice of so many is kept. Each part stays whole,
/// since a monitor learns from how one row follows another.
const PARTS: usize = 64;
/// The fewest windows in a part.
const LEAST_PART: usize = 8;

/// How a monitor follows its rows over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// So many rows become one, of each column's level and vibration. 1 takes rows as they are.
    pub window: u16,
    /// The rows, or windows, over which evidence is averaged.
    pub smooth: u16,
}

impl Default for Timing {
    fn default() -> Self {
        Self { window: 1, smooth: 10 }
    }
}

/// Named columns of readings and their inputs, in the order of the log.
///
/// Of a very long log it keeps a fair choice of long stretches.
/// [`train_monitor`](crate::train_monitor) has an example.
#[derive(Clone, Debug)]
pub struct Recording {
    /// The columns, and then the inputs.
    pub(super) names: Vec<String>,
    pub(super) inputs: usize,
    pub(super) timing: Timing,
    /// `None` if they are to be guessed.
    pub(super) missing: Option<Vec<f64>>,
    /// Whether a column that is left out keeps its place in the model's row.
    pub(crate) keeps_places: bool,
    /// Where the columns stood in their table, for the model to remember.
    pub(crate) positions: Option<Positions>,
    /// The columns of their table that hold no readings, for the report.
    pub(crate) passed_over: Vec<(String, Role)>,
    rows: usize,
    file: usize,
    /// Whether the next row comes straight after the last.
    follows: bool,
    part_rows: usize,
    reservoir: Reservoir,
    parts: Vec<Vec<Stretch>>,
    /// The slot of the part that is being filled, if it is kept.
    filling: Option<usize>,
}

/// Rows that came one after another.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub file: usize,
    /// The number in the whole log of its first row.
    first: usize,
    /// Whether that row came straight after the one before it.
    follows: bool,
    pub values: Vec<f64>,
}

impl Recording {
    /// No rows yet. The names go into the model.
    pub fn new(columns: &[&str], inputs: &[&str], timing: Timing) -> Result<Self, TrainError> {
        if columns.len() > MAX_COLUMNS {
            return Err(TrainError::TooManyColumns { found: columns.len(), most: MAX_COLUMNS });
        }
        within("the number of columns", columns.len(), 1..=MAX_COLUMNS)?;
        within("the number of inputs", inputs.len(), 0..=Input::MOST)?;
        within("window", timing.window, 1..=u16::MAX)?;
        within("smooth", timing.smooth, 1..=u16::MAX)?;
        let (width, window) = (columns.len() + inputs.len(), usize::from(timing.window));
        let windows = (MOST_VALUES / width / window).clamp(WINDOWS_A_COLUMN * width, MOST_WINDOWS);
        let part = (windows / PARTS).max(LEAST_PART);
        Ok(Self {
            names: columns.iter().chain(inputs).map(|&name| name.into()).collect(),
            inputs: inputs.len(),
            timing,
            missing: None,
            keeps_places: true,
            positions: None,
            passed_over: Vec::new(),
            rows: 0,
            file: 0,
            follows: false,
            part_rows: part * window,
            reservoir: Reservoir::new(windows / part),
            parts: Vec::new(),
            filling: None,
        })
    }

    /// Takes just these values to mean "no reading", in any column. Otherwise they are guessed.
    pub fn set_missing(&mut self, values: &[f64]) {
        self.missing = Some(values.to_vec());
    }

    /// Adds a row: the columns, and then the inputs. A value that is not finite is missing.
    ///
    /// # Panics
    /// Unless there is a value for each of them.
    pub fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.names.len(), "a row needs a value for each column and input");
        if self.rows.is_multiple_of(self.part_rows) {
            self.filling = self.reservoir.admit();
            match self.filling {
                Some(slot) if slot < self.parts.len() => self.parts[slot].clear(),
                Some(_) => self.parts.push(Vec::new()),
                None => {}
            }
        }
        if let Some(slot) = self.filling {
            let Self { file, rows: first, follows, .. } = *self;
            match self.parts[slot].last_mut() {
                Some(stretch) if follows => stretch.values.extend(row),
                _ => self.parts[slot].push(Stretch { file, first, follows, values: row.to_vec() }),
            }
        }
        (self.rows, self.follows) = (self.rows + 1, true);
    }

    /// Marks a gap, where rows were left out. No window or change is taken across it.
    pub fn skip(&mut self) {
        self.follows = false;
    }

    /// Marks the end of a file: the rows that follow are another recording.
    pub fn end_file(&mut self) {
        self.file += 1;
        self.skip();
    }

    /// The number of rows added.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The stretches kept, in order. With each comes whether it carries on from the one before.
    pub(super) fn stretches(&self) -> Vec<(&Stretch, bool)> {
        let (mut stretches, mut end) = (Vec::new(), 0);
        for stretch in self.reservoir.in_order().into_iter().flat_map(|slot| &self.parts[slot]) {
            stretches.push((stretch, stretch.follows && stretch.first == end));
            end = stretch.first + stretch.values.len() / self.names.len();
        }
        stretches
    }
}
