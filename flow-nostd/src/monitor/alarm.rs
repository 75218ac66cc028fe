//! From anomalies to an alarm.

/// Sounds once enough readings in a row have been anomalies, and for as long as they go on.
///
/// It is for anomalies of your own. A [`Monitor`](crate::Monitor) also knows the model's error codes.
///
/// ```
/// let mut alarm = flow_nostd::Alarm::new(2);
/// let anomalies = [true, false, true, true, true, false];
/// assert_eq!(anomalies.map(|odd| alarm.update(odd)), [false, false, false, true, true, false]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Alarm {
    persistence: u16,
    streak: Streak,
}

impl Alarm {
    /// An alarm that takes `persistence` successive anomalies, and at least one.
    pub const fn new(persistence: u16) -> Self {
        Self { persistence: if persistence == 0 { 1 } else { persistence }, streak: Streak::NONE }
    }

    /// How many successive anomalies it takes.
    pub const fn persistence(&self) -> u16 {
        self.persistence
    }

    /// Takes in the verdict on the next reading, and tells whether the alarm sounds.
    pub const fn update(&mut self, is_anomaly: bool) -> bool {
        self.streak.update(is_anomaly, self.persistence)
    }
}

/// How many of the latest rows were anomalies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Streak(u16);

impl Streak {
    pub const NONE: Self = Self(0);

    /// Counts the next row, and tells whether the alarm sounds.
    #[inline]
    pub const fn update(&mut self, is_anomaly: bool, persistence: u16) -> bool {
        self.0 = if is_anomaly { self.0.saturating_add(1) } else { 0 };
        is_anomaly && self.0 >= persistence
    }

    /// The same for a row within a window, which can end a streak but adds nothing to it.
    #[inline]
    pub const fn hold(&mut self, is_anomaly: bool, persistence: u16) -> bool {
        self.0 = if is_anomaly { self.0 } else { 0 };
        is_anomaly && self.0 >= persistence
    }
}
