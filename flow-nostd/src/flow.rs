//! A whole flow, in either arithmetic: loading, and what users call.

use bytemuck::zeroed;
use nalgebra::Vector2;
use rand_core::Rng;

use crate::arithmetic::{Arithmetic, Sample};
use crate::chain::Place;
use crate::error::{LoadError, attempt};
use crate::plan::Plan;
use crate::{Affine, Alarm, Fixed, Float};

/// A flow with `N` places, in `f32`: the choice for a core with an FPU.
///
/// ```
/// use flow_nostd::{Flow, Vector2};
///
/// let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin"))?;
/// assert!(flow.is_anomaly(Vector2::new(5.0, 5.0)));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type Flow<const N: usize> = GenericFlow<Float, N>;

/// A flow with `N` places, on integers: the choice for a core without an FPU.
///
/// It takes the same file as [`Flow`], and `f32`s in and out. It chooses its scales as it loads, so
/// that nothing can overflow. Its range covers 16 sigma of the base or more, and points outside
/// score `f32::MIN`. A model that would leave it too few bits is [`LoadError::OutOfRange`].
///
/// ```
/// use flow_nostd::{FixedFlow, Flow, Vector2};
///
/// let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let (fixed, float) = (FixedFlow::<16>::from_bytes(bytes)?, Flow::<16>::from_bytes(bytes)?);
/// let point = Vector2::new(2.0, 0.5);
/// assert!((fixed.log_prob(point) - float.log_prob(point)).abs() < 0.01);
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type FixedFlow<const N: usize> = GenericFlow<Fixed, N>;

/// A flow with `N` places. Name it as [`Flow`] or [`FixedFlow`], which have examples.
///
/// A layer takes one place, and so does each Gaussian where the base is a mixture.
///
/// No method panics or allocates, every loop has a bound, and no log-density is ever NaN.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct GenericFlow<A: Arithmetic, const N: usize, S = [Place; N]> {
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
pub type BorrowedFlow<'a, A> = GenericFlow<A, 0, &'a [Place]>;

impl<'a, A: Arithmetic> BorrowedFlow<'a, A> {
    /// Loads a model file into `room`. [`BorrowedFlow`] has an example.
    pub fn from_bytes_in(bytes: &[u8], room: &'a mut [Place]) -> Result<Self, LoadError> {
        let mut plan: Plan<A> = zeroed();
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
    pub const fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        // The flow is filled in where it will stay: a move would double the stack.
        let mut result = Ok(Self { plan: zeroed(), places: [[0; _]; N] });
        if let Ok(Self { plan, places }) = &mut result {
            attempt!(plan.load(bytes, places));
        }
        result
    }

    /// Loads a model file at compile time, so that the flow lives in flash and needs no RAM.
    /// `flow-train export --rust` writes the call. `None` if `from_bytes` would refuse the file.
    ///
    /// ```
    /// use flow_nostd::{FixedFlow, Vector2};
    /// # const BYTES: &[u8] = include_bytes!("../tests/models/split-ring.bin");
    /// static RING: FixedFlow<16> = FixedFlow::embed(BYTES).unwrap();
    /// assert!(RING.is_anomaly(Vector2::new(9.0, 0.0)));
    /// ```
    pub const fn embed(bytes: &[u8]) -> Option<Self> {
        if let Ok(flow) = Self::from_bytes(bytes) { Some(flow) } else { None }
    }
}

impl<const N: usize> Flow<N> {
    /// A flow with no model. Every point scores `f32::MIN` and is an anomaly, and samples are NaN.
    pub const EMPTY: Self = {
        // NaN in the affine map reaches every point and every density.
        let matrix = [[f32::NAN; 2]; 2];
        let affine = Affine { matrix, offset: [f32::NAN; 2] };
        let engine = Float { affine, inverse: matrix, log_det: f32::NAN, run: 1, ..zeroed() };
        Self { plan: Plan { engine, ..zeroed() }, places: [[0; _]; N] }
    };
}

impl<A: Arithmetic, const N: usize, S: AsRef<[Place]>> GenericFlow<A, N, S> {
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
    /// Where the model is a mixture alone, a normal point takes a fraction of `log_prob`'s time.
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
        self.plan.is_anomaly(self.places.as_ref(), point)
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
    /// Noise that is not finite, or is outside a [`FixedFlow`]'s range (16 sigma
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
