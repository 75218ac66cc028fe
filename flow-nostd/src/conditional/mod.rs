//! Flows that depend on inputs, which are given at run time.

pub mod inputs;
mod integers;
mod load;
pub mod moving;
mod range;

use core::ops::RangeInclusive;

use bytemuck::{Zeroable, zeroed};

use self::inputs::{Inputs, Scaled};
use crate::engine::{Plan, above_least};
use crate::error::LoadError;
use crate::flow::{Arithmetic, BorrowedFlow, GenericFlow};
use crate::monitor::Alarm;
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
#[repr(C)] // Short offsets make the loop over the places cheaper.
pub struct GenericConditionalFlow<A: Arithmetic, const N: usize, const I: usize> {
    places: [A::Layer; N],
    slopes: [[A::Slope; I]; N],
    family: Family<A>,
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
        let mut result = Ok(Self::blank());
        if let Ok(Self { family, places, slopes }) = &mut result {
            A::load_family(family, &contents, (places, slopes.as_flattened_mut()))?;
        }
        result
    }

    const fn blank() -> Self {
        Self { places: [zeroed(); N], slopes: [[zeroed(); I]; N], family: zeroed() }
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
        let (mut plan, scaled) = self.family.plan_at(&inputs)?;
        let scaled = scaled.get(..I)?;
        let places =
            core::array::from_fn(|i| plan.place_at(i, &self.places[i], &self.slopes[i], scaled));
        Some(GenericFlow { plan, places })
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
#[derive(Clone, Debug, Zeroable)]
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
        let mut family = zeroed();
        A::load_family(&mut family, &file::read(bytes)?, (places, slopes))?;
        Ok(family)
    }

    /// How many places a flow of the family takes.
    pub fn places(&self) -> usize {
        (self.plan.layout.layers + self.plan.layout.gaussians).into()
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
        let ((mut plan, scaled), room) = (self.plan_at(inputs)?, room.get_mut(..self.places())?);
        let scaled = scaled.get(..inputs.len())?;
        for (i, (place, middle)) in room.iter_mut().zip(places).enumerate() {
            let slopes = slopes.get(i * scaled.len()..).unwrap_or_default();
            *place = plan.place_at(i, middle, slopes, scaled);
        }
        Some(GenericFlow { plan, places: room })
    }

    /// The plan of the flow for these inputs, which its places complete, and the inputs scaled.
    #[inline(always)]
    fn plan_at(&self, inputs: &[f32]) -> Option<(Plan<A>, Scaled)> {
        let (scaled, mut engine) = (self.inputs.scale::<A>(inputs)?, self.plan.engine);
        let (map, threshold) = self.inputs.at::<A>(scaled.get(..inputs.len())?);
        engine.move_units(&map).ok()?;
        Some((Plan { engine, threshold: above_least(threshold), ..self.plan }, scaled))
    }
}

impl<A: Arithmetic> Plan<A> {
    /// The place at `index`, from the family's. Only layers move.
    #[inline(always)]
    fn place_at(
        &mut self,
        index: usize,
        middle: &A::Layer,
        slopes: &[A::Slope],
        inputs: &[i32],
    ) -> A::Layer {
        let is_layer = index < self.layout.layers.into();
        if is_layer { self.engine.move_layer(middle, slopes, inputs) } else { *middle }
    }
}
