//! From anomalies to an alarm.

/// Sounds once enough readings in a row have been anomalies, and for as long as they go on.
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
    streak: u16,
}

impl Alarm {
    /// An alarm that takes `persistence` successive anomalies, and at least one.
    pub const fn new(persistence: u16) -> Self {
        Self { persistence: if persistence == 0 { 1 } else { persistence }, streak: 0 }
    }

    /// How many successive anomalies it takes.
    pub const fn persistence(&self) -> u16 {
        self.persistence
    }

    /// Takes in the verdict on the next reading, and tells whether the alarm sounds.
    pub const fn update(&mut self, is_anomaly: bool) -> bool {
        self.streak = if is_anomaly { self.streak.saturating_add(1) } else { 0 };
        self.streak >= self.persistence
    }
}
