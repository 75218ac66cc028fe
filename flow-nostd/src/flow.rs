//! A whole flow, in either arithmetic: loading, and what users call.

use bytemuck::Zeroable;
use nalgebra::Vector2;
use rand_core::Rng;

use crate::engine::{Engine, Plan};
use crate::error::LoadError;
use crate::monitor::Alarm;

/// A point with its log-density, both in the user's units.
///
/// ```
/// # use flow_nostd::{Flow, Sample, Vector2};
/// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
/// let Sample { point, log_prob } = flow.to_data(Vector2::new(0.5, -1.0));
/// assert!((flow.log_prob(point) - log_prob).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// The point.
    pub point: Vector2<f32>,
    /// The natural logarithm of the density there.
    pub log_prob: f32,
}

#[cfg(feature = "defmt")]
impl defmt::Format for Sample {
    fn format(&self, f: defmt::Formatter) {
        let Self { point, log_prob } = self;
        defmt::write!(f, "Sample {{ point: [{}, {}], log_prob: {} }}", point.x, point.y, log_prob);
    }
}

/// The numbers that a flow computes with: [`Float`](crate::Float) or [`Fixed`](crate::Fixed).
///
/// Use it as a bound, to write code once for both. It cannot be implemented outside this crate.
///
/// ```
/// use flow_nostd::{Arithmetic, GenericFlow, Vector2};
///
/// fn odd_readings<A: Arithmetic>(flow: &GenericFlow<A, 16>, log: &[Vector2<f32>]) -> usize {
///     log.iter().filter(|&&reading| flow.is_anomaly(reading)).count()
/// }
/// ```
pub trait Arithmetic: Engine {}

impl<A: Engine> Arithmetic for A {}

/// A flow with `N` places. Name it as [`Flow`](crate::Flow) or [`FixedFlow`](crate::FixedFlow).
///
/// A layer takes one place, and so does each Gaussian where the base is a mixture.
///
/// No method panics or allocates, every loop has a bound, and no log-density is ever NaN.
///
/// ```
/// use flow_nostd::{Float, Flow, GenericFlow};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let flow: GenericFlow<Float, 16> = Flow::from_bytes(bytes)?;
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Debug)]
#[repr(C)]
pub struct GenericFlow<A: Arithmetic, const N: usize, S = [<A as Engine>::Layer; N]> {
    pub(crate) plan: Plan<A>,
    pub(crate) places: S,
}

/// A flow whose places are a slice of yours, for when their number is not known at compile
/// time. It has the methods of [`GenericFlow`].
///
/// ```
/// use flow_nostd::{BorrowedFlow, Fixed, Vector2};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let mut room = [Default::default(); 20];
/// let flow = BorrowedFlow::<Fixed>::from_bytes_in(bytes, &mut room)?;
/// assert!(flow.is_anomaly(Vector2::new(9.0, 0.0)));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type BorrowedFlow<'a, A> = GenericFlow<A, 0, &'a [<A as Engine>::Layer]>;

impl<'a, A: Arithmetic> BorrowedFlow<'a, A> {
    /// Loads a model file into `room`. [`BorrowedFlow`] has an example.
    pub fn from_bytes_in(bytes: &[u8], room: &'a mut [A::Layer]) -> Result<Self, LoadError> {
        let mut plan = Plan::zeroed();
        plan.load(bytes, room)?;
        Ok(Self { plan, places: room })
    }
}

impl<A: Arithmetic, const N: usize> GenericFlow<A, N> {
    /// Loads a model file. The flow keeps no reference to it.
    ///
    /// ```
    /// use flow_nostd::{Flow, LoadError};
    /// let bytes = include_bytes!("../tests/models/split-ring.bin");
    /// assert!(Flow::<16>::from_bytes(bytes).is_ok());
    /// assert_eq!(Flow::<8>::from_bytes(bytes).err(), Some(LoadError::TooManyLayers));
    /// ```
    #[inline(always)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        // The flow is filled in where it will stay: a move would double the stack.
        let mut result = Ok(Self { plan: Plan::zeroed(), places: [Zeroable::zeroed(); N] });
        if let Ok(Self { plan, places }) = &mut result {
            plan.load(bytes, places)?;
        }
        result
    }
}

impl<A: Arithmetic, const N: usize, S: AsRef<[A::Layer]>> GenericFlow<A, N, S> {
    /// Draws a point, with its log-density.
    ///
    /// ```
    /// # use flow_nostd::Flow;
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// use rand_core::SeedableRng;
    /// let mut rng = rand_xoshiro::Xoshiro128PlusPlus::seed_from_u64(7);
    /// let radius = flow.sample(&mut rng).point.norm();
    /// assert!((0.5..4.0).contains(&radius)); // on the ring
    /// ```
    #[inline]
    pub fn sample(&self, rng: &mut (impl Rng + ?Sized)) -> Sample {
        self.sample_with(|| rng.next_u32())
    }

    /// As [`sample`](Self::sample), from exactly two calls to any source of random bits.
    ///
    /// Each call gives one normal draw, within 2e-4 of an exact quantile and out to 6.33 sigma. The
    /// low bits pick a mixture's Gaussian, each within 1e-6 of its weight. All 32 must be random.
    ///
    /// ```
    /// # use flow_nostd::Flow;
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let stuck_generator = || 0;
    /// assert!(flow.sample_with(stuck_generator).log_prob.is_finite());
    /// ```
    #[inline]
    pub fn sample_with(&self, mut next_u32: impl FnMut() -> u32) -> Sample {
        self.plan.sample(self.places.as_ref(), [next_u32(), next_u32()])
    }

    /// The point that [`sample`](Self::sample) gives, without the cost of its density.
    ///
    /// ```
    /// # use flow_nostd::Flow;
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// use rand_core::SeedableRng;
    /// let mut rng = rand_xoshiro::Xoshiro128PlusPlus::seed_from_u64(7);
    /// assert_eq!(flow.draw(&mut rng.clone()), flow.sample(&mut rng).point);
    /// ```
    #[inline(always)]
    pub fn draw(&self, rng: &mut (impl Rng + ?Sized)) -> Vector2<f32> {
        self.draw_with(|| rng.next_u32())
    }

    /// The point that [`sample_with`](Self::sample_with) gives, without the cost of its density.
    ///
    /// ```
    /// # use flow_nostd::Flow;
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// assert_eq!(flow.draw_with(|| 12345), flow.sample_with(|| 12345).point);
    /// ```
    #[inline(always)]
    pub fn draw_with(&self, mut next_u32: impl FnMut() -> u32) -> Vector2<f32> {
        self.plan.draw(self.places.as_ref(), [next_u32(), next_u32()])
    }

    /// The natural logarithm of the density at any point. It is `f32::MIN` where the point is
    /// outside the model's bounds or too far away to compute with, or a reading is NaN.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// assert!(flow.log_prob(Vector2::new(2.0, 0.0)) > flow.log_prob(Vector2::new(9.0, 0.0)));
    /// assert_eq!(flow.log_prob(Vector2::new(f32::INFINITY, 0.0)), f32::MIN);
    /// ```
    #[inline]
    pub fn log_prob(&self, point: Vector2<f32>) -> f32 {
        self.plan.log_prob(self.places.as_ref(), point)
    }

    /// Whether the log-density at `point` is below the model's threshold, or a reading is NaN.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// assert!(!flow.is_anomaly(Vector2::new(2.0, 0.0)));
    /// assert!(flow.is_anomaly(Vector2::new(9.0, 0.0)));
    /// assert!(flow.is_anomaly(Vector2::new(2.0, f32::NAN)));
    /// ```
    #[inline]
    pub fn is_anomaly(&self, point: Vector2<f32>) -> bool {
        self.log_prob(point) < self.plan.threshold
    }

    /// The log-density below which a point is an anomaly.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let margin = flow.log_prob(Vector2::new(2.0, 0.0)) - flow.threshold();
    /// assert!(margin > 0.0);
    /// ```
    #[inline]
    pub fn threshold(&self) -> f32 {
        self.plan.threshold
    }

    /// A quiet alarm, which takes as many successive anomalies as the model was trained to.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let mut alarm = flow.alarm();
    /// assert!(alarm.update(flow.is_anomaly(Vector2::new(9.0, 0.0))));
    /// ```
    #[inline]
    pub const fn alarm(&self) -> Alarm {
        Alarm::new(self.plan.persistence)
    }

    /// Maps your own standard normal noise to the data. With a mixture as the base this goes
    /// through Rosenblatt's map, which costs a hundred samples, or a thousand without an FPU.
    ///
    /// Noise that is not finite, or is outside a [`FixedFlow`](crate::FixedFlow)'s range (16 sigma
    /// or more), gives a NaN point and a `log_prob` of `f32::MIN`.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let noise = Vector2::new(0.3, -1.2);
    /// let antithetic_pair = [flow.to_data(noise), flow.to_data(-noise)];
    /// ```
    #[inline]
    pub fn to_data(&self, base: Vector2<f32>) -> Sample {
        self.plan.to_data(self.places.as_ref(), base)
    }

    /// Maps a point of the data to standard normal noise, undoing [`to_data`](Self::to_data).
    /// Outside the bounds, or where the numbers cannot hold it, the result is NaN.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let noise = Vector2::new(0.3, -1.2);
    /// assert!((flow.to_base(flow.to_data(noise).point) - noise).norm() < 1e-3);
    /// ```
    #[inline]
    pub fn to_base(&self, point: Vector2<f32>) -> Vector2<f32> {
        self.plan.to_base(self.places.as_ref(), point)
    }
}
