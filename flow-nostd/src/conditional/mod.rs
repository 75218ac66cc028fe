//! Flows that depend on inputs, which are given at run time.

pub mod inputs;
mod load;
pub mod moving;

use core::ops::RangeInclusive;

use bytemuck::Zeroable;

use self::inputs::Inputs;
use crate::alarm::Alarm;
use crate::engine::{Plan, above_least};
use crate::error::LoadError;
use crate::flow::{Arithmetic, BorrowedFlow, GenericFlow};
use crate::{Fixed, Float, file};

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
pub struct GenericConditionalFlow<A: Arithmetic, const N: usize, const I: usize> {
    family: Family<A>,
    places: [A::Layer; N],
    slopes: [[A::Slope; I]; N],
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
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let contents = file::read(bytes)?;
        if contents.inputs != I {
            return Err(LoadError::WrongInputs);
        }
        let (mut places, mut slopes) = ([Zeroable::zeroed(); N], [[Zeroable::zeroed(); I]; N]);
        let family = A::family(&contents, &mut places, slopes.as_flattened_mut())?;
        Ok(Self { family, places, slopes })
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
    #[inline(always)]
    pub fn given(&self, inputs: [f32; I]) -> Option<GenericFlow<A, N>> {
        let mut flow = GenericFlow { plan: self.family.plan.clone(), places: self.places };
        self.family.apply(self.slopes.as_flattened(), &inputs, &mut flow.plan, &mut flow.places)?;
        Some(flow)
    }

    /// The values of each input that [`given`](Self::given) accepts.
    ///
    /// ```
    /// # use flow_nostd::ConditionalFlow;
    /// # let rings = ConditionalFlow::<16, 1>::from_bytes(include_bytes!("../../tests/models/rings.bin")).unwrap();
    /// assert_eq!(rings.ranges(), [1.0..=5.0]);
    /// ```
    pub fn ranges(&self) -> [RangeInclusive<f32>; I] {
        let mut ranges = self.family.ranges();
        core::array::from_fn(|_| ranges.next().unwrap_or(0.0..=0.0))
    }

    /// As [`GenericFlow::alarm`].
    ///
    /// ```
    /// # use flow_nostd::ConditionalFlow;
    /// # let rings = ConditionalFlow::<16, 1>::from_bytes(include_bytes!("../../tests/models/rings.bin")).unwrap();
    /// assert_eq!(rings.alarm().persistence(), 1);
    /// ```
    pub const fn alarm(&self) -> Alarm {
        self.family.alarm()
    }
}

/// All of a conditional flow but its places and their slopes, which it takes as slices. The C
/// library and the host use it, since they learn the number of inputs from the file.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Family<A> {
    /// Its scales suit every flow of the family.
    plan: Plan<A>,
    inputs: Inputs,
}

impl<A: Arithmetic> Family<A> {
    /// Loads a model file. `slopes` needs room for one for each layer and input.
    pub fn load(
        bytes: &[u8],
        places: &mut [A::Layer],
        slopes: &mut [A::Slope],
    ) -> Result<Self, LoadError> {
        A::family(&file::read(bytes)?, places, slopes)
    }

    /// How many places a flow of the family takes.
    pub fn places(&self) -> usize {
        self.plan.places.into()
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<f32>> {
        self.inputs.ranges.iter().take(self.inputs.count).map(|range| range.least..=range.greatest)
    }

    pub const fn alarm(&self) -> Alarm {
        Alarm::new(self.plan.persistence)
    }

    /// The flow for these inputs, in `room`. `places` and `slopes` are those that were loaded.
    pub fn given_in<'a>(
        &self,
        (places, slopes): (&[A::Layer], &[A::Slope]),
        inputs: &[f32],
        room: &'a mut [A::Layer],
    ) -> Option<BorrowedFlow<'a, A>> {
        let (mut plan, room) = (self.plan.clone(), room.get_mut(..self.places())?);
        room.copy_from_slice(places.get(..room.len())?);
        self.apply(slopes, inputs, &mut plan, room)?;
        Some(GenericFlow { plan, places: room })
    }

    /// Moves copies of the family's plan and places to these inputs.
    #[inline(never)]
    fn apply(
        &self,
        slopes: &[A::Slope],
        inputs: &[f32],
        plan: &mut Plan<A>,
        places: &mut [A::Layer],
    ) -> Option<()> {
        let scaled = self.inputs.scale(inputs)?;
        let scaled = scaled.get(..inputs.len())?;
        let (affine, balanced, threshold) = self.inputs.at(scaled);
        plan.threshold = above_least(threshold);
        plan.engine.move_layers(places.get_mut(..plan.depth.into())?, slopes, scaled);
        plan.engine.move_units(&affine, &balanced).ok()
    }
}
