//! Flows that depend on inputs, which are given at run time.

mod extrapolation;
pub mod inputs;
mod integers;
mod maps;
mod plan;
mod range;
mod weights;

use core::ops::RangeInclusive;

use bytemuck::zeroed;

use self::plan::ConditionalPlan;
use crate::arithmetic::Arithmetic;
use crate::chain::{Place, Slope};
use crate::error::{LoadError, attempt};
use crate::flow::{BorrowedFlow, GenericFlow};
use crate::{Alarm, Fixed, Float, file};

/// A family of [`Flow`](crate::Flow)s with `N` places, one for each value of `I` inputs.
///
/// [`GenericConditionalFlow`] lists the methods.
///
/// ```
/// use flow_nostd::{ConditionalFlow, Flow, Vector2};
///
/// // A ring whose radius, from 1 to 5, is the input.
/// let rings = ConditionalFlow::<16, 1>::from_bytes(include_bytes!("../../tests/models/rings.bin"))?;
/// let ring: Flow<16> = rings.given([4.0]).unwrap();
/// assert!(!ring.is_anomaly(Vector2::new(0.0, 4.0)) && ring.is_anomaly(Vector2::new(0.0, 1.0)));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type ConditionalFlow<const N: usize, const I: usize> = GenericConditionalFlow<Float, N, I>;

/// As [`ConditionalFlow`], for [`FixedFlow`](crate::FixedFlow)s.
///
/// ```
/// use flow_nostd::{FixedConditionalFlow, FixedFlow};
/// # let bytes = include_bytes!("../../tests/models/rings.bin");
/// let ring: Option<FixedFlow<16>> = FixedConditionalFlow::<16, 1>::from_bytes(bytes)?.given([4.0]);
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type FixedConditionalFlow<const N: usize, const I: usize> = GenericConditionalFlow<Fixed, N, I>;

/// A family of flows with `N` places and `I` inputs. Name it as [`ConditionalFlow`] or
/// [`FixedConditionalFlow`], which have examples.
///
/// Loading proves that every flow in the inputs' range is invertible and fits the arithmetic. No
/// method panics or allocates.
#[derive(Clone, Debug)]
#[repr(C)] // Short offsets make the loop over the places cheaper.
pub struct GenericConditionalFlow<A: Arithmetic, const N: usize, const I: usize> {
    places: [Place; N],
    slopes: [[Slope; I]; N],
    pub(crate) plan: ConditionalPlan<A>,
}

impl<A: Arithmetic, const N: usize, const I: usize> GenericConditionalFlow<A, N, I> {
    /// Loads a model file, which must have exactly `I` inputs.
    ///
    /// ```
    /// use flow_nostd::{ConditionalFlow, Flow, LoadError};
    /// let bytes = include_bytes!("../../tests/models/rings.bin");
    /// assert!(ConditionalFlow::<16, 1>::from_bytes(bytes).is_ok());
    /// assert_eq!(ConditionalFlow::<16, 2>::from_bytes(bytes).err(), Some(LoadError::WrongInputs));
    /// assert_eq!(Flow::<16>::from_bytes(bytes).err(), Some(LoadError::NeedsInputs));
    /// ```
    #[inline(always)]
    pub const fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let contents = attempt!(file::read(bytes));
        if contents.inputs != I {
            return Err(LoadError::WrongInputs);
        }
        let mut result = Ok(Self { places: [[0; _]; N], slopes: [[[0; _]; I]; N], plan: zeroed() });
        if let Ok(Self { places, slopes, plan }) = &mut result {
            attempt!(plan.load(&contents, places, slopes.as_flattened_mut()));
        }
        result
    }

    /// As [`GenericFlow::embed`].
    pub const fn embed(bytes: &[u8]) -> Option<Self> {
        if let Ok(family) = Self::from_bytes(bytes) { Some(family) } else { None }
    }

    /// The flow for these inputs, in the order in which they were named to the trainer. `None` if
    /// one is NaN, or outside its range.
    ///
    /// ```
    /// # use flow_nostd::{ConditionalFlow, Vector2};
    /// # let rings = ConditionalFlow::<16, 1>::from_bytes(include_bytes!("../../tests/models/rings.bin")).unwrap();
    /// let is_anomaly = |radius, point| rings.given([radius]).is_none_or(|ring| ring.is_anomaly(point));
    /// assert!(!is_anomaly(3.0, Vector2::new(3.0, 0.0)));
    /// assert!(is_anomaly(6.0, Vector2::new(6.0, 0.0)));
    /// ```
    pub fn given(&self, inputs: [f32; I]) -> Option<GenericFlow<A, N>> {
        if self.plan.moves_weights {
            self.given_with_weights(&inputs)
        } else {
            self.given_layers(&inputs)
        }
    }

    /// The flow is built in the caller's memory. To change it afterwards would cost a copy.
    #[inline(never)]
    fn given_layers(&self, inputs: &[f32; I]) -> Option<GenericFlow<A, N>> {
        let (mut plan, scaled) = self.plan.at(inputs)?;
        // A length that the compiler knows lets it unroll the sums.
        let scaled = scaled.get(..I)?;
        let places =
            core::array::from_fn(|i| plan.place_at(i, &self.places[i], &self.slopes[i], scaled));
        Some(GenericFlow { plan, places })
    }

    #[inline(never)]
    fn given_with_weights(&self, inputs: &[f32; I]) -> Option<GenericFlow<A, N>> {
        let mut flow = self.given_layers(inputs);
        if let Some(GenericFlow { places, .. }) = &mut flow {
            self.plan.reweigh(places, &self.places, self.slopes.as_flattened(), inputs);
        }
        flow
    }

    /// The values of each input that [`given`](Self::given) accepts.
    ///
    /// ```
    /// # use flow_nostd::ConditionalFlow;
    /// # let rings = ConditionalFlow::<16, 1>::from_bytes(include_bytes!("../../tests/models/rings.bin")).unwrap();
    /// assert_eq!(rings.ranges(), [1.0..=5.0]);
    /// ```
    pub fn ranges(&self) -> [RangeInclusive<f32>; I] {
        let mut ranges = self.plan.ranges();
        core::array::from_fn(|_| ranges.next().unwrap_or(0.0..=0.0))
    }

    /// As [`GenericFlow::alarm`].
    pub const fn alarm(&self) -> Alarm {
        Alarm::new(self.plan.middle.persistence)
    }
}

/// A conditional flow in memory of yours, for when its size is not known at compile time.
///
/// ```
/// use flow_nostd::{DynamicConditionalFlow, Fixed};
/// # let bytes = include_bytes!("../../tests/models/rings.bin");
/// let (places, slopes) = (vec![Default::default(); 16], vec![Default::default(); 16]);
/// let rings = DynamicConditionalFlow::<Fixed, _, _>::from_bytes_in(bytes, places, slopes)?;
/// assert!(rings.given_in(&[2.5], &mut [Default::default(); 16]).is_some());
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct DynamicConditionalFlow<A, P, S> {
    places: P,
    slopes: S,
    plan: ConditionalPlan<A>,
}

impl<A: Arithmetic, P: AsRef<[Place]>, S: AsRef<[Slope]>> DynamicConditionalFlow<A, P, S> {
    /// Loads a model file. `slopes` needs room for one for each place and input.
    pub fn from_bytes_in(bytes: &[u8], mut places: P, mut slopes: S) -> Result<Self, LoadError>
    where
        P: AsMut<[Place]>,
        S: AsMut<[Slope]>,
    {
        let mut plan: ConditionalPlan<A> = zeroed();
        plan.load(&file::read(bytes)?, places.as_mut(), slopes.as_mut())?;
        Ok(Self { places, slopes, plan })
    }

    /// As [`GenericConditionalFlow::given`], in `room`. `None` too if that is too small.
    pub fn given_in<'a>(
        &self,
        inputs: &[f32],
        room: &'a mut [Place],
    ) -> Option<BorrowedFlow<'a, A>> {
        let ((mut plan, scaled), room) = (self.plan.at(inputs)?, room.get_mut(..self.places())?);
        for (i, (place, middle)) in room.iter_mut().zip(self.places.as_ref()).enumerate() {
            let slopes = self.slopes.as_ref().get(i * scaled.len()..).unwrap_or_default();
            *place = plan.place_at(i, middle, slopes, &scaled);
        }
        self.plan.reweigh(room, self.places.as_ref(), self.slopes.as_ref(), inputs);
        Some(GenericFlow { plan, places: room })
    }

    /// How many places the flow for any inputs takes.
    pub fn places(&self) -> usize {
        (self.plan.middle.layout.layers + self.plan.middle.layout.gaussians).into()
    }

    /// The values of each input that [`given_in`](Self::given_in) accepts.
    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<f32>> {
        self.plan.ranges()
    }

    /// The first of `inputs` that is NaN, or outside its range.
    pub fn first_outside(&self, inputs: &[f32]) -> Option<usize> {
        self.plan.first_outside(inputs)
    }

    /// As [`GenericFlow::alarm`].
    pub const fn alarm(&self) -> Alarm {
        Alarm::new(self.plan.middle.persistence)
    }
}
