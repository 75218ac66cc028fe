//! From raw readings to the features that are scored: levels, vibrations and changes.

use bytemuck::{Pod, Zeroable};

use super::channel::Number;
use super::formulas::{accumulate, smooth, standardise, summarise};
use super::{Machine, MachineState};

/// How a machine reads one place in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// What is taken off each reading first.
    pub centre: f32,
    /// One over the standard deviation, or for an input over half of its range. Zero if the column
    /// is ignored.
    pub scale: f32,
    /// What is added to a window's variance, so that a still window has a logarithm.
    pub floor: f32,
    /// The repeats of one value that make a frozen sensor. Zero if none do.
    pub patience: f32,
}

impl Column {
    /// The numbers that a file has of each.
    pub const NUMBERS: usize = 4;

    /// The column with these numbers, in a file's order.
    #[inline(always)]
    pub const fn new(&[centre, scale, floor, patience]: &[Number; Self::NUMBERS]) -> Self {
        Self {
            centre: f32::from_le_bytes(centre),
            scale: f32::from_le_bytes(scale),
            floor: f32::from_le_bytes(floor),
            patience: f32::from_le_bytes(patience),
        }
    }

    /// Its numbers, in a file's order.
    pub const fn numbers(&self) -> [f32; Self::NUMBERS] {
        [self.centre, self.scale, self.floor, self.patience]
    }

    /// Whether the monitor makes any use of it.
    #[inline(always)]
    pub const fn is_read(&self) -> bool {
        self.scale.to_bits() != 0
    }

    #[inline(always)]
    fn is_frozen(&self, track: &Track) -> bool {
        0.0 < self.patience && self.patience <= track.repeats
    }
}

/// What a monitor remembers of one column.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Track {
    last: f32,
    /// How many times in succession the last reading has come again.
    repeats: f32,
    /// The first value of the window, and its sums so far.
    first: f32,
    sums: [f32; 2],
    /// The level and the vibration, and the recent mean of each.
    features: [f32; 2],
    recent: [f32; 2],
    pub(super) blame: f32,
}

/// What became of a row's readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intake {
    /// The row was passed over.
    Refused {
        /// The column that it was passed over for, unless it has the wrong length.
        column: Option<u8>,
        /// Whether that has no reading. Otherwise it is an input outside its range.
        missing: bool,
    },
    /// The row was taken in.
    Taken {
        /// Whether there are features to score. There are none while a window fills.
        has_features: bool,
        /// The first column that is frozen.
        frozen: Option<u8>,
    },
}

impl Intake {
    /// Whether the row counts towards an alarm. With windows, it takes so many windows in succession.
    #[inline]
    pub const fn counts(self) -> bool {
        !matches!(self, Self::Taken { has_features: false, .. })
    }
}

/// The first step of [`update`](Self::update), for `flow-train`.
impl Machine<'_> {
    /// Takes in a row. If that gives features, each channel's are written to `features` in turn.
    #[inline]
    pub fn take(
        &self,
        state: &mut MachineState,
        tracks: &mut [Track],
        readings: &[f32],
        features: &mut [f32],
    ) -> Intake {
        if let Some(refusal) = self.refusal(readings) {
            return refusal;
        }
        let frozen = if self.follow(tracks, readings) { self.first_frozen(tracks) } else { None };
        let has_features = self.window == 1 || self.fill_window(state, tracks);
        if has_features {
            self.gather(state.has_recent, tracks, features);
            state.has_recent = true;
        }
        Intake::Taken { has_features, frozen }
    }

    /// Why a row cannot be taken in, if it cannot.
    #[inline]
    fn refusal(&self, readings: &[f32]) -> Option<Intake> {
        if readings.len() != self.columns.len() {
            return Some(Intake::Refused { column: None, missing: false });
        }
        let is_read = |index| self.columns.get(index).is_some_and(|own| Column::new(own).is_read());
        // Most models have no codes, and most rows no gap, so that is checked in a tight loop.
        if (self.policy.has_codes() || !readings.iter().all(|reading| reading.is_finite()))
            && let Some(index) = self.policy.first_missing(readings, is_read)
        {
            return Some(Intake::Refused { column: Some(index as u8), missing: true });
        }
        for index in self.sensors..readings.len() {
            let (Column { centre, scale, .. }, reading) =
                (Column::new(self.columns.get(index)?), *readings.get(index)?);
            if standardise(reading, centre, scale).abs() > 1.0 && is_read(index) {
                return Some(Intake::Refused { column: Some(index as u8), missing: false });
            }
        }
        None
    }

    /// Makes each reading its track's level, and tells whether any is frozen.
    #[inline]
    fn follow(&self, tracks: &mut [Track], readings: &[f32]) -> bool {
        let mut is_frozen = false;
        for ((column, track), &reading) in self.columns.iter().zip(tracks).zip(readings) {
            let column = Column::new(column);
            if reading == track.last {
                track.repeats += 1.0;
                is_frozen |= column.is_frozen(track);
            } else {
                (track.last, track.repeats) = (reading, 0.0);
            }
            track.features[0] = standardise(reading, column.centre, column.scale);
        }
        is_frozen
    }

    #[cold]
    fn first_frozen(&self, tracks: &[Track]) -> Option<u8> {
        let mut columns = self.columns.iter().zip(tracks);
        Some(columns.position(|(column, track)| Column::new(column).is_frozen(track))? as u8)
    }

    /// Adds each level to the window. If that fills it, the features become the window's.
    #[inline]
    fn fill_window(&self, state: &mut MachineState, tracks: &mut [Track]) -> bool {
        for track in tracks.iter_mut() {
            if state.filled == 0 {
                (track.first, track.sums) = (track.features[0], [0.0; 2]);
            } else {
                track.sums = accumulate(track.features[0], track.first, track.sums);
            }
        }
        state.filled = state.filled.wrapping_add(1);
        if state.filled < self.window {
            return false;
        }
        state.filled = 0;
        for (column, track) in self.columns.iter().zip(tracks) {
            let floor = Column::new(column).floor;
            track.features = summarise(track.first, track.sums, self.share, floor);
        }
        true
    }

    /// Lists the levels and then the changes, each in its channel's order.
    #[inline]
    fn gather(&self, has_recent: bool, tracks: &mut [Track], features: &mut [f32]) {
        let [levels, changes] = &self.channels;
        let Some((first, second)) = features.split_at_mut_checked(levels.sources.len()) else {
            return;
        };
        for (feature, &slot) in first.iter_mut().zip(levels.sources) {
            let Some(track) = tracks.get(usize::from(slot / 2)) else { return };
            *feature = track.features[slot as usize & 1];
        }
        for (feature, &slot) in second.iter_mut().zip(changes.sources) {
            let Some(track) = tracks.get_mut(usize::from(slot / 2)) else { return };
            let kind = slot as usize & 1;
            let value = track.features[kind];
            let recent = if has_recent { track.recent[kind] } else { value };
            (*feature, track.recent[kind]) =
                (value - recent, smooth(recent, value, self.recent_rate));
        }
    }
}
