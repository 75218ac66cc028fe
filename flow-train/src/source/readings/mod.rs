//! The rows of a log, and the checks that they have a density to fit.

pub(crate) mod clean;
mod codes;
pub(crate) mod reservoir;
mod row;
pub(crate) mod values;

use reservoir::{Reservoir, put};
pub(crate) use row::Row;

use crate::source::table::Positions;

/// A few hundred parameters have nothing to learn from more rows than this.
pub(crate) const MOST_FITTED: usize = 1 << 17;
/// So many rows below a threshold place it within a few per cent.
const ENOUGH_FLAGGED: f64 = 1000.0;

/// Two named columns of readings and their inputs, in the order of the log and in constant memory.
///
/// Past [`Readings::CAPACITY`] rows it keeps a fair random choice.
#[derive(Clone, Debug)]
pub struct Readings {
    names: [String; 2],
    input_names: Vec<String>,
    /// `None` if they are to be guessed.
    missing: Option<Vec<f64>>,
    /// Where the columns stood in their table, for the model to remember.
    pub(crate) positions: Option<Positions>,
    /// How many rows had been added at the end of each file.
    file_ends: Vec<usize>,
    /// The rows that were not added, for a value that was not finite.
    incomplete: usize,
    reservoir: Reservoir,
    kept: Vec<[f64; 2]>,
    inputs: Vec<f64>,
}

impl Readings {
    /// The most rows kept. They place a threshold for one false alarm in 10,000 within a tenth.
    pub const CAPACITY: usize = 1 << 20;
    /// The fewest rows that can be fitted.
    pub const LEAST: usize = 20;

    /// No readings yet. The names go into the model.
    pub fn new(names: [&str; 2]) -> Self {
        Self::given(names, &[])
    }

    /// No readings yet, of a pair that depends on the inputs with these names.
    pub fn given(names: [&str; 2], inputs: &[&str]) -> Self {
        Self {
            names: names.map(String::from),
            input_names: inputs.iter().map(|&name| name.into()).collect(),
            missing: None,
            positions: None,
            file_ends: Vec::new(),
            incomplete: 0,
            reservoir: Reservoir::new(Self::CAPACITY),
            kept: Vec::new(),
            inputs: Vec::new(),
        }
    }

    /// Keeps no more rows than a fit with this [`false_alarm`](crate::Options::false_alarm) can use,
    /// which saves time and memory on a long log.
    pub fn enough_for(mut self, false_alarm: f64) -> Self {
        self.reservoir.shrink_to(MOST_FITTED.max((ENOUGH_FLAGGED / false_alarm) as usize));
        self
    }

    /// Takes just these values to mean "no reading", in any column. Otherwise they are guessed.
    pub fn set_missing(&mut self, values: &[f64]) {
        self.missing = Some(values.to_vec());
    }

    /// Adds a row, unless a reading in it is not finite.
    ///
    /// # Panics
    /// If the readings have inputs.
    pub fn push(&mut self, row: [f64; 2]) {
        self.push_given(row, &[]);
    }

    /// Adds a row with its inputs, unless a value in it is not finite.
    ///
    /// # Panics
    /// Unless there is a value for each input.
    pub fn push_given(&mut self, row: [f64; 2], inputs: &[f64]) {
        assert_eq!(inputs.len(), self.input_names.len(), "a row needs a value for each input");
        if !row.iter().chain(inputs).all(|value| value.is_finite()) {
            self.incomplete += 1;
        } else if let Some(slot) = self.reservoir.admit() {
            put(&mut self.kept, slot, &[row]);
            put(&mut self.inputs, slot, inputs);
        }
    }

    /// Marks the end of a file: the rows that follow may be of another state of the machine.
    pub fn end_file(&mut self) {
        self.file_ends.push(self.len());
    }

    /// The number of rows added.
    pub fn len(&self) -> usize {
        self.reservoir.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows kept.
    pub fn kept(&self) -> &[[f64; 2]] {
        &self.kept
    }

    /// The inputs of one of the rows kept.
    pub fn inputs_of(&self, row: usize) -> &[f64] {
        &self.inputs[row * self.input_names.len()..][..self.input_names.len()]
    }

    /// The names of the columns.
    pub fn names(&self) -> [&str; 2] {
        self.names.each_ref().map(String::as_str)
    }
}

impl Extend<[f64; 2]> for Readings {
    fn extend<I: IntoIterator<Item = [f64; 2]>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
