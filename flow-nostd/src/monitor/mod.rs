//! From a row of readings to an alarm. The host and every chip judge their rows here.

mod alarm;
mod codes;
pub mod machine;
mod policy;
mod scorer;

pub use self::alarm::Alarm;
pub use self::policy::{Policy, State, Verdict};
pub use self::scorer::{Score, Scorer};

/// A model at work: it takes a row of readings at a time, and says whether the alarm sounds.
///
/// The model and its [`Policy`] never change, so they can stay in flash.
///
/// ```
/// use flow_nostd::{Flow, Monitor, Policy};
/// # let bytes = include_bytes!("../../tests/models/split-ring.bin");
///
/// let flow = Flow::<16>::from_bytes(bytes)?;
/// let mut monitor = Monitor::new(&flow, Policy::from_bytes(bytes)?);
/// assert!(!monitor.update(&[2.0, 0.0]).alarm);
/// assert!(monitor.update(&[9.0, 0.0]).alarm);
/// assert_eq!(monitor.update(&[2.0, f32::NAN]).sensor, Some(1));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Debug)]
pub struct Monitor<'a, M> {
    model: &'a M,
    policy: Policy<'a>,
    state: State,
}

impl<'a, M: Scorer> Monitor<'a, M> {
    /// A quiet monitor. The model and the policy come from the same file.
    pub const fn new(model: &'a M, policy: Policy<'a>) -> Self {
        Self { model, policy, state: State::QUIET }
    }

    /// The verdict on the next row: the model's columns in order, and then its inputs.
    pub fn update(&mut self, readings: &[f32]) -> Verdict {
        self.policy.update(&mut self.state, readings, self.model)
    }
}
