//! The model of a whole machine: up to 64 sensors, followed over time.
//!
//! A row goes through [`features`], is scored by each [`channel`], and adds to the [`evidence`].

mod blame;
mod channel;
mod evidence;
mod features;
mod formulas;
mod load;

/// A [`Machine`]'s tables, and the steps of its arithmetic.
pub mod parts {
    pub use super::Room;
    pub use super::channel::{Channel, Feature, Number, Pair, Pairs, Residuals, Scored};
    pub use super::channel::{affine, layer, pair_length, regime_length};
    pub use super::evidence::SUSPICIOUS;
    pub use super::features::{Column, Intake, Track};
    pub use super::formulas::{FARTHEST, MOST_SURPRISE, NUDGE};
    pub use super::formulas::{accumulate, rate, smooth, standardise, summarise, surprise};
    pub use super::formulas::{gain, include_residual, pair_bits};
    pub use super::load::{C_RANGE, MOST_DEPTH, MOST_REGIMES};
    pub use crate::float::mixture::ROOT_BITS;
}

use bytemuck::must_cast_slice_mut;

use self::channel::{Channel, Number, Scored};
use self::features::{Column, Intake, Track};
use super::{Policy, State, Verdict};

/// The most columns that a [`Machine`] may have, besides its inputs.
///
/// ```
/// assert_eq!(flow_nostd::MAX_COLUMNS, 64);
/// ```
pub const MAX_COLUMNS: usize = 64;

/// The `f32`s in a [`Track`].
const TRACK: usize = size_of::<Track>() / size_of::<f32>();
/// A column has up to two features in each of two channels.
const FEATURES: usize = 4;
/// Blame takes two sums for each of them, in one channel at a time.
const SUMS: usize = 4;

/// A monitor's model: what is normal for all of a machine's sensors, together and over time.
///
/// It reads its tables from the file's bytes, so it takes no room of its own for them.
///
/// ```
/// use flow_nostd::Machine;
/// # const BYTES: &[u8] = include_bytes!("../../../tests/models/pump.bin");
///
/// // Speed, flow and pressure.
/// static PUMP: Machine = Machine::embed(BYTES).unwrap();
///
/// let mut monitor = PUMP.monitor::<3>().unwrap();
/// assert!(!monitor.update(&[1500.0, 30.0, 4.5]).alarm);
/// let verdict = monitor.update(&[1500.0, 20.0, 4.5]);
/// assert!(verdict.alarm && verdict.sensor == Some(1));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Machine<'a> {
    policy: Policy<'a>,
    threshold: f32,
    window: u16,
    /// One over the window.
    share: f32,
    /// What the latest row counts for in the evidence, and in a feature's recent mean.
    rate: f32,
    recent_rate: f32,
    /// The sensors, and then the inputs.
    columns: &'a [[Number; Column::NUMBERS]],
    sensors: usize,
    /// The levels, and the changes if they are watched.
    channels: [Channel<'a>; 2],
    /// A postcard list of the names of the values in a row.
    names: &'a [u8],
}

/// What a monitor remembers of a [`Machine`] as a whole. All zeros are a quiet state.
///
/// [`Machine::update`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct MachineState {
    /// Each channel's mean surprise.
    evidence: [f32; 2],
    alarm: State,
    /// The rows in the window so far.
    filled: u16,
    has_recent: bool,
    has_score: bool,
    is_suspicious: bool,
}

impl MachineState {
    /// The state before the first row.
    pub const QUIET: Self = Self {
        evidence: [0.0; 2],
        alarm: State::QUIET,
        filled: 0,
        has_recent: false,
        has_score: false,
        is_suspicious: false,
    };
}

impl<'a> Machine<'a> {
    /// The `f32`s of room that a monitor needs for each value in a row.
    pub const ROOM: usize = TRACK + FEATURES + SUMS;

    /// How many values a row has: the columns, and then the inputs.
    pub const fn width(&self) -> usize {
        self.columns.len()
    }

    /// The name of a verdict's `sensor`, as it was in the log.
    pub fn name(&self, sensor: usize) -> Option<&'a str> {
        let (count, mut rest): (usize, _) = postcard::take_from_bytes(self.names).ok()?;
        let mut names = core::iter::from_fn(|| {
            let name;
            (name, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(name)
        });
        names.nth(sensor).filter(|_| sensor < count)
    }

    /// How many rows make a window. Without windows, it is 1.
    pub const fn window(&self) -> u16 {
        self.window
    }

    /// A smoothed log-density below this is an anomaly.
    pub const fn threshold(&self) -> f32 {
        self.threshold
    }

    /// A quiet monitor with room for rows of up to `WIDTH` values. `None` if this model's are wider.
    pub const fn monitor<const WIDTH: usize>(&'a self) -> Option<MachineMonitor<'a, WIDTH>> {
        if self.width() > WIDTH {
            return None;
        }
        let (state, room) = (MachineState::QUIET, [[0.0; Machine::ROOM]; WIDTH]);
        Some(MachineMonitor { machine: self, state, room })
    }

    /// The verdict on the next row, for a program that keeps the state itself.
    ///
    /// `room` starts as zeros, and has [`ROOM`](Self::ROOM) numbers for each value in a row. With
    /// less, or with a row of the wrong length, the verdict is an anomaly that has no score.
    ///
    /// ```
    /// use flow_nostd::{Machine, MachineState};
    /// # let bytes = include_bytes!("../../../tests/models/pump.bin");
    ///
    /// let pump = Machine::from_bytes(bytes)?;
    /// let (mut state, mut room) = (MachineState::QUIET, vec![0.0; pump.width() * Machine::ROOM]);
    /// assert_eq!(pump.update(&mut state, &mut room, &[1500.0, 30.0, f32::NAN]).sensor, Some(2));
    /// assert!(!pump.update(&mut state, &mut room, &[1500.0, 30.0, 4.5]).anomaly);
    /// # Ok::<(), flow_nostd::LoadError>(())
    /// ```
    // Inlined, an embedded model's sizes are constants: its loops unroll, and unused parts go.
    #[inline(always)]
    pub fn update(&self, state: &mut MachineState, room: &mut [f32], readings: &[f32]) -> Verdict {
        let Some(Room { tracks, features, sums }) = self.divide(room) else {
            return Verdict { alarm: true, ..Verdict::of(None) };
        };
        let intake = self.take(state, tracks, readings, features);
        if let Intake::Taken { has_features: true, .. } = intake {
            let [levels, changes] = self.split(features);
            let mut scores = [self.channels[0].score(0.0, levels), Scored::NONE];
            if self.watches_changes() {
                scores[1] = self.channels[1].score(0.0, changes);
            }
            self.weigh(state, tracks, features, scores, sums);
        }
        self.verdict(state, tracks, intake)
    }
}

/// What `flow-train` needs to score many rows at once. Firmware needs none of it.
impl<'a> Machine<'a> {
    /// The levels and the changes. If changes are not watched, their channel has no features.
    pub const fn channels(&self) -> &[Channel<'a>; 2] {
        &self.channels
    }

    /// Whether there is a channel of changes.
    pub const fn watches_changes(&self) -> bool {
        !self.channels[1].sources.is_empty()
    }

    /// Each channel's part of a row's features.
    #[inline]
    pub fn split<'f, X>(&self, features: &'f [X]) -> [&'f [X]; 2] {
        let [levels, changes] = self.channels.each_ref().map(|channel| channel.sources.len());
        let (first, rest) = features.split_at_checked(levels).unwrap_or_default();
        [first, rest.get(..changes).unwrap_or_default()]
    }

    /// The parts of a monitor's room, if it is large enough.
    #[inline]
    pub fn divide<'r>(&self, room: &'r mut [f32]) -> Option<Room<'r>> {
        let (tracks, rest) = room.split_at_mut_checked(self.width().wrapping_mul(TRACK))?;
        let (features, rest) = rest.split_at_mut_checked(self.width().wrapping_mul(FEATURES))?;
        let sums = rest.get_mut(..self.width().wrapping_mul(SUMS))?.as_chunks_mut().0;
        let tracks = must_cast_slice_mut(tracks.as_chunks_mut::<TRACK>().0);
        Some(Room { tracks, features, sums })
    }
}

/// What a monitor remembers of each column, and the space that it works in.
#[derive(Debug)]
pub struct Room<'r> {
    /// One for each value in a row.
    pub tracks: &'r mut [Track],
    /// The features of the latest row.
    pub features: &'r mut [f32],
    /// What blame is worked out in.
    pub sums: &'r mut [[f32; 2]],
}

/// A [`Machine`] at work, with room for rows of up to `WIDTH` values. The model has an example.
#[derive(Clone, Debug)]
pub struct MachineMonitor<'a, const WIDTH: usize> {
    machine: &'a Machine<'a>,
    state: MachineState,
    room: [[f32; Machine::ROOM]; WIDTH],
}

impl<const WIDTH: usize> MachineMonitor<'_, WIDTH> {
    /// The verdict on the next row: the model's columns in order, and then its inputs.
    #[inline(always)]
    pub fn update(&mut self, readings: &[f32]) -> Verdict {
        self.machine.update(&mut self.state, self.room.as_flattened_mut(), readings)
    }
}
