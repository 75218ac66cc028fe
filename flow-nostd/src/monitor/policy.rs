//! The alarm's rules.

use super::alarm::Streak;
use super::codes::Codes;
use super::scorer::{Score, Scorer};
use crate::error::{LoadError, attempt};
use crate::file::{self, Contents, tag};

/// What a monitor makes of a row. [`Monitor`](crate::Monitor) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict {
    /// The row's log-density. It has none if a value is missing, or an input is outside its range.
    pub log_prob: Option<f32>,
    /// The threshold that `log_prob` was held against.
    pub threshold: Option<f32>,
    /// Whether the log-density is below the threshold, or there is none.
    pub anomaly: bool,
    /// Whether the alarm sounds: enough rows in succession have been anomalies.
    pub alarm: bool,
    /// The index in the row of the column to blame for an anomaly, if the model can tell.
    pub sensor: Option<usize>,
    /// Whether a value is NaN, infinite, or one of its column's error codes.
    pub missing: bool,
    /// Whether the sensor has repeated one reading for far longer than it ever did in the log. Only
    /// a [`Machine`](crate::Machine) looks for that. It is an anomaly, whatever the log-density.
    pub frozen: bool,
}

impl Verdict {
    /// What a row's score says by itself.
    #[inline]
    pub(super) fn of(score: Option<Score>) -> Self {
        Self {
            log_prob: score.map(|score| score.log_prob),
            threshold: score.map(|score| score.threshold),
            anomaly: score.is_none_or(|score| score.is_anomaly()),
            alarm: false,
            sensor: None,
            missing: false,
            frozen: false,
        }
    }
}

/// What a monitor remembers from one row to the next. All zeros are a quiet state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct State {
    streak: Streak,
}

impl State {
    /// The state before the first row.
    pub const QUIET: Self = Self { streak: Streak::NONE };
}

/// A model's rules for its alarm: which values mean "no reading", and how many anomalies it takes.
///
/// A [`Monitor`](crate::Monitor) applies them for you. Call [`update`](Self::update) to keep the
/// state yourself, or to judge a score that you already have.
///
/// ```
/// use flow_nostd::{Policy, Score, State};
///
/// let (policy, mut state) = (Policy::new(2), State::QUIET);
/// let low = Some(Score { log_prob: -9.0, threshold: -5.0 });
/// assert!(!policy.update(&mut state, &[1.0, 2.0, 3.0], &low).alarm);
/// assert!(policy.update(&mut state, &[1.0, 2.0, 3.0], &low).alarm);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Policy<'a> {
    persistence: u16,
    codes: Codes<'a>,
}

impl<'a> Policy<'a> {
    /// A policy with no error codes, whose alarm takes `persistence` successive anomalies.
    pub const fn new(persistence: u16) -> Self {
        Self { persistence, codes: Codes::NONE }
    }

    /// The policy of a model file. It reads the error codes from `bytes` as it needs them.
    pub const fn from_bytes(bytes: &'a [u8]) -> Result<Self, LoadError> {
        Ok(Self::of(&attempt!(file::read(bytes))))
    }

    pub(super) const fn of(contents: &Contents<'a>) -> Self {
        let codes = match contents.section(tag::MISSING) {
            Some(section) => Codes(section),
            None => Codes::NONE,
        };
        Self { persistence: contents.persistence, codes }
    }

    /// The same for a `static`. `None` if `from_bytes` would refuse the file.
    pub const fn embed(bytes: &'a [u8]) -> Option<Self> {
        if let Ok(policy) = Self::from_bytes(bytes) { Some(policy) } else { None }
    }

    /// The file's section of error codes, which is all of it that the policy reads.
    pub const fn codes(&self) -> &'a [u8] {
        self.codes.0
    }

    /// This policy, reading its codes from a copy of that section.
    pub const fn with_codes<'b>(&self, section: &'b [u8]) -> Policy<'b> {
        Policy { persistence: self.persistence, codes: Codes(section) }
    }

    /// The verdict on the next row. A row with a missing value is not shown to `model`.
    #[inline]
    pub fn update(&self, state: &mut State, readings: &[f32], model: &impl Scorer) -> Verdict {
        let missing = self.first_missing(readings, |_| true);
        let mut verdict = Verdict::of(if missing.is_some() { None } else { model.score(readings) });
        verdict.missing = missing.is_some();
        if verdict.anomaly {
            verdict.sensor = missing.or_else(|| model.blame(readings));
        }
        Verdict { alarm: self.sounds(state, verdict.anomaly, true), ..verdict }
    }

    #[inline]
    pub(super) const fn has_codes(&self) -> bool {
        !self.codes.0.is_empty()
    }

    #[inline]
    pub(super) fn first_missing(
        &self,
        readings: &[f32],
        is_read: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        self.codes.first_missing(readings, is_read)
    }

    /// Whether the alarm sounds after the next row. A row within a window never `counts`.
    #[inline]
    pub(super) const fn sounds(&self, state: &mut State, is_anomaly: bool, counts: bool) -> bool {
        match counts {
            true => state.streak.update(is_anomaly, self.persistence),
            false => state.streak.hold(is_anomaly, self.persistence),
        }
    }
}
