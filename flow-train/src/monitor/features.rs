//! A recording's features, made by the code that makes them on a chip.

use flow_nostd::formulas::machine::{Intake, Room};
use flow_nostd::{Machine, MachineState, Policy};

use super::columns::{Survey, least_variance};
use super::description::Role;
use super::parts::{ChannelTables, Tables};
use super::recording::Recording;
use super::table::Table;
use crate::error::TrainError;
use crate::source::readings::clean::ErrorCode;

/// The logarithm of the deviation of n independent readings varies by 1/(2n). Vibration is taken
/// to vary by at least this share of that.
const STEADIEST_VIBRATION: f64 = 0.25;

/// A column's level, or its vibration.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feature {
    /// Its column, among all of the recording's.
    pub column: usize,
    /// What a channel calls it.
    pub slot: u8,
    /// The least variance that a model may give it.
    pub floor: f64,
    /// The logarithm of how many of its units there are in one of the user's.
    pub log_scale: f64,
}

/// The features of each usable row, or window.
pub(super) struct Features {
    /// The inputs come first.
    pub list: Vec<Feature>,
    pub inputs: usize,
    pub levels: Table,
    pub changes: Table,
    /// How many rows there are at the end of each file.
    pub file_ends: Vec<usize>,
    pub dropped: Dropped,
}

/// The rows of the whole log that are of no use.
#[derive(Default)]
pub(super) struct Dropped {
    pub missing: usize,
    pub outliers: usize,
    pub codes: Vec<ErrorCode>,
    /// The values that look a little like codes, and whose rows were kept.
    pub repeated_states: Vec<ErrorCode>,
}

impl Features {
    /// `places` lists the columns of the model's row, which `tables` describes.
    pub fn new(
        recording: &Recording,
        surveys: &[Survey],
        places: &[usize],
        tables: &Tables,
    ) -> Result<Self, TrainError> {
        let list = list(surveys, places, tables.window);
        let sources: Vec<u8> = list.iter().map(|feature| feature.slot).collect();
        let listing =
            Tables { channels: vec![ChannelTables::listing(&sources); 2], ..tables.clone() };
        let section = postcard::to_allocvec(&listing).unwrap_or_default();
        let machine = Machine::from_section(&section, 0.0, Policy::new(1))?;

        let [mut levels, mut changes] = [(); 2].map(|()| Table::new(list.len()));
        let (mut state, mut room) = (MachineState::QUIET, vec![0.0; places.len() * Machine::ROOM]);
        let Room { tracks, features, .. } =
            machine.divide(&mut room).expect("the room is ROOM wide");
        let mut sieve = Sieve::new(surveys);
        let (mut file_ends, mut file, mut readings) = (Vec::new(), 0, vec![0.0; places.len()]);
        for (stretch, follows) in recording.stretches() {
            if stretch.file != file {
                file = stretch.file;
                file_ends.push(levels.len());
            }
            if !follows {
                state = MachineState::QUIET;
            }
            for row in stretch.values.chunks_exact(surveys.len()) {
                if !sieve.passes(row) {
                    continue;
                }
                for (reading, &column) in readings.iter_mut().zip(places) {
                    *reading = row[column] as f32;
                }
                match machine.take(&mut state, tracks, &readings, features) {
                    Intake::Taken { has_features: true, .. } => {
                        let [own_levels, own_changes] = machine.split(features);
                        levels.push(own_levels.iter().copied());
                        changes.push(own_changes.iter().copied());
                    }
                    Intake::Taken { .. } => {}
                    Intake::Refused { .. } => sieve.missing += 1,
                }
            }
        }
        file_ends.push(levels.len());
        let dropped = sieve.dropped(recording, surveys);
        Ok(Self { list, inputs: recording.inputs, levels, changes, file_ends, dropped })
    }
}

fn list(surveys: &[Survey], places: &[usize], window: u16) -> Vec<Feature> {
    let (mut inputs, mut watched) = (Vec::new(), Vec::new());
    for (place, &column) in places.iter().enumerate() {
        let (survey, slot) = (&surveys[column], 2 * place as u8);
        let (floor, log_scale) = (least_variance(survey.step), f64::from(survey.column.scale).ln());
        if survey.role == Role::Input {
            inputs.push(Feature { column, slot, floor, log_scale });
        } else if survey.role.is_watched() {
            watched.push(Feature { column, slot, floor, log_scale });
            if window > 1 {
                let floor = STEADIEST_VIBRATION / (2.0 * f64::from(window));
                watched.push(Feature { column, slot: slot + 1, floor, log_scale: 0.0 });
            }
        }
    }
    [inputs, watched].concat()
}

/// Stops and counts the rows that have an error code or a wild reading.
struct Sieve {
    /// Each code's column and value, and the rows that had it.
    codes: Vec<(usize, f64, usize)>,
    wild: Vec<(usize, [f64; 2])>,
    rows: usize,
    missing: usize,
    outliers: usize,
}

impl Sieve {
    fn new(surveys: &[Survey]) -> Self {
        let (mut codes, mut wild) = (Vec::new(), Vec::new());
        for (column, survey) in surveys.iter().enumerate() {
            codes.extend(survey.codes.iter().map(|&code| (column, code, 0)));
            wild.extend(survey.wild.iter().map(|&range| (column, range)));
        }
        Self { codes, wild, rows: 0, missing: 0, outliers: 0 }
    }

    fn passes(&mut self, row: &[f64]) -> bool {
        let mut has_code = false;
        for (_, _, count) in self.codes.iter_mut().filter(|(column, code, _)| row[*column] == *code)
        {
            (*count, has_code) = (*count + 1, true);
        }
        let is_wild =
            |&(column, [low, high]): &(usize, [f64; 2])| (low..=high).contains(&row[column]);
        let is_outlier = !has_code && self.wild.iter().any(is_wild);
        self.rows += 1;
        self.missing += usize::from(has_code);
        self.outliers += usize::from(is_outlier);
        !has_code && !is_outlier
    }

    fn dropped(&self, recording: &Recording, surveys: &[Survey]) -> Dropped {
        let in_whole_log = |count: usize| {
            (count as f64 * recording.len() as f64 / self.rows as f64).round() as usize
        };
        let code = |&(column, value, count): &(usize, f64, usize)| ErrorCode {
            column: recording.names[column].clone(),
            value,
            rows: in_whole_log(count),
        };
        let mut repeated_states = Vec::new();
        for (column, survey) in surveys.iter().enumerate() {
            repeated_states.extend(
                survey.repeated_states.iter().map(|&(value, count)| code(&(column, value, count))),
            );
        }
        Dropped {
            repeated_states,
            missing: in_whole_log(self.missing),
            outliers: in_whole_log(self.outliers),
            codes: self.codes.iter().map(code).filter(|code| code.rows > 0).collect(),
        }
    }
}
