//! A whole flow, in either arithmetic: loading, and what users call.

use core::fmt::Debug;

use nalgebra::Vector2;
use rand_core::Rng;

use crate::affine::Affine;
use crate::chain::{Chain, Direction};
use crate::error::LoadError;
use crate::extent::Extent;
use crate::layer::Weights;
use crate::{base, file};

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

/// The half of a flow that depends on its numbers. Working on slices, it is compiled once
/// whatever capacities a program uses.
pub trait Engine: Clone + Debug {
    /// A layer, ready to run.
    type Layer: Copy + Debug + Default;

    fn plan(affine: &Affine, extent: &Extent) -> Result<Self, LoadError>;
    fn prepare(&self, layer: &Weights) -> Result<Self::Layer, LoadError>;

    /// `to_data`, for two results of [`base::draw`].
    fn sample(&self, chain: Chain<Self::Layer>, draws: [i32; 2]) -> Sample;
    fn to_data(&self, chain: Chain<Self::Layer>, base: Vector2<f32>) -> Sample;
    fn to_base(&self, chain: Chain<Self::Layer>, point: Vector2<f32>) -> Vector2<f32>;
    fn log_prob(&self, chain: Chain<Self::Layer>, point: Vector2<f32>) -> f32;
}

/// A flow with room for `N` layers. Name it as [`Flow`](crate::Flow) or
/// [`FixedFlow`](crate::FixedFlow).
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
pub struct GenericFlow<A: Arithmetic, const N: usize, S = heapless::Vec<<A as Engine>::Layer, N>> {
    pub(crate) engine: A,
    direction: Direction,
    threshold: f32,
    layers: S,
}

/// A flow whose layers live in a slice of yours, for when their number is not known at compile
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
        let contents = file::read(bytes)?;
        let file::Header { direction, ref affine, threshold, .. } = contents.header;
        let engine = A::plan(affine, &contents.extent)?;
        let layers = room.get_mut(..contents.count).ok_or(LoadError::TooManyLayers)?;
        fill(layers, &engine, &contents)?;
        Ok(Self::assemble(engine, direction, threshold, layers))
    }
}

#[inline(never)]
fn fill<A: Arithmetic>(
    layers: &mut [A::Layer],
    engine: &A,
    contents: &file::Contents,
) -> Result<(), LoadError> {
    for (layer, weights) in layers.iter_mut().zip(contents.layers()) {
        *layer = engine.prepare(&weights)?;
    }
    Ok(())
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
        let contents = file::read(bytes)?;
        let file::Header { direction, ref affine, threshold, .. } = contents.header;
        let engine = A::plan(affine, &contents.extent)?;
        // The layers are filled in where they will stay: a move would double the stack.
        let mut result = Ok(Self::assemble(engine, direction, threshold, heapless::Vec::new()));
        if let Ok(Self { engine, layers, .. }) = &mut result {
            layers.resize_default(contents.count).map_err(|_| LoadError::TooManyLayers)?;
            fill(layers, engine, &contents)?;
        }
        result
    }
}

impl<A: Arithmetic, const N: usize, S: AsRef<[A::Layer]>> GenericFlow<A, N, S> {
    #[inline(always)]
    pub(crate) const fn assemble(
        engine: A,
        direction: Direction,
        threshold: f32,
        layers: S,
    ) -> Self {
        // What cannot be scored gets f32::MIN, and must be an anomaly.
        let threshold = if threshold == f32::MIN { threshold.next_up() } else { threshold };
        Self { engine, direction, threshold, layers }
    }

    #[inline(always)]
    pub(crate) fn chain(&self) -> Chain<'_, A::Layer> {
        Chain { direction: self.direction, layers: self.layers.as_ref() }
    }

    /// Draws a point.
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

    /// Draws a point, from exactly two calls to any source of random bits.
    ///
    /// Each call gives one coordinate of the base, within 2e-4 of an exact normal quantile and out
    /// to 6.33 sigma. All 32 bits must be random; the top ones matter most.
    ///
    /// ```
    /// # use flow_nostd::Flow;
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let stuck_generator = || 0;
    /// assert!(flow.sample_with(stuck_generator).log_prob.is_finite());
    /// ```
    #[inline]
    pub fn sample_with(&self, mut next_u32: impl FnMut() -> u32) -> Sample {
        self.engine.sample(self.chain(), [base::draw(next_u32()), base::draw(next_u32())])
    }

    /// The natural logarithm of the density at any point. It is `f32::MIN` where the point is too
    /// far away to compute with, or a reading is NaN.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// assert!(flow.log_prob(Vector2::new(2.0, 0.0)) > flow.log_prob(Vector2::new(9.0, 0.0)));
    /// assert_eq!(flow.log_prob(Vector2::new(f32::INFINITY, 0.0)), f32::MIN);
    /// ```
    #[inline]
    pub fn log_prob(&self, point: Vector2<f32>) -> f32 {
        self.engine.log_prob(self.chain(), point)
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
        self.log_prob(point) < self.threshold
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
        self.threshold
    }

    /// Maps your own standard normal noise to the data.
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
        self.engine.to_data(self.chain(), base)
    }

    /// Maps a point of the data to the base. Where the numbers cannot hold it, the result is NaN.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let noise = Vector2::new(0.3, -1.2);
    /// assert!((flow.to_base(flow.to_data(noise).point) - noise).norm() < 1e-3);
    /// ```
    #[inline]
    pub fn to_base(&self, point: Vector2<f32>) -> Vector2<f32> {
        self.engine.to_base(self.chain(), point)
    }
}

/// The image of a point that the numbers cannot hold. Cores differ in the NaNs that they compute,
/// so this one is spelled out.
pub const NOWHERE: Sample = Sample { point: Vector2::new(f32::NAN, f32::NAN), log_prob: f32::MIN };

/// Gives a flow its `from_parts`. A macro, because a `const fn` cannot call a trait's methods.
macro_rules! const_constructor {
    ($flow:ident, $engine:ident) => {
        impl<const N: usize> $flow<N> {
            /// Builds a flow at compile time, so that it lives in flash and needs no RAM.
            /// `flow-train export --rust` writes the call. `None` if `from_bytes` would refuse it.
            ///
            /// ```
            #[doc = concat!("use flow_nostd::{Affine, Direction, ", stringify!($flow), " as Model};")]
            /// use flow_nostd::{Vector2, Weights};
            ///
            /// const LAYERS: [Weights; 1] = [Weights { w: [4.0, 0.0], u: [2.0, 0.0], b: 0.0 }];
            /// static TWO_MODES: Model<1> =
            ///     Model::from_parts(Direction::BaseToData, Affine::IDENTITY, -6.0, &LAYERS).unwrap();
            /// assert!(!TWO_MODES.is_anomaly(Vector2::new(-2.5, 0.0)));
            /// ```
            pub const fn from_parts(
                direction: $crate::Direction,
                affine: $crate::Affine,
                threshold: f32,
                weights: &[$crate::Weights; N],
            ) -> Option<Self> {
                if N > $crate::MAX_LAYERS || !threshold.is_finite() {
                    return None;
                }
                let (mut extent, mut i) = ($crate::extent::Extent::EMPTY, 0);
                while i < N {
                    let Ok(()) = extent.include(&weights[i]) else { return None };
                    i += 1;
                }
                let Ok(engine) = $engine::new(&affine, &extent) else { return None };
                let Ok(blank) = engine.layer(&$crate::Weights::IDENTITY) else { return None };
                let (mut layers, mut i) = ([blank; N], 0);
                while i < N {
                    let Ok(layer) = engine.layer(&weights[i]) else { return None };
                    layers[i] = layer;
                    i += 1;
                }
                Some(Self::assemble(engine, direction, threshold, heapless::Vec::from_array(layers)))
            }
        }
    };
}
pub(crate) use const_constructor;
