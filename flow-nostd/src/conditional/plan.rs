//! Loading a conditional flow, and making the flow for some inputs.

use core::ops::RangeInclusive;

use bytemuck::Zeroable;

use super::extrapolation::Extrapolation;
use super::inputs::{Inputs, Scaled};
use super::maps::InputMaps;
use super::weights;
use crate::arithmetic::Engine;
use crate::chain::{Place, Slope};
use crate::envelope::ConditionalLayer;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::{Contents, Floats, tag};
use crate::plan::{Plan, above_least};

/// All of a conditional flow but its places and their slopes, which it takes as slices.
#[derive(Clone, Debug, Zeroable)]
#[repr(C)] // The maps are long, and would put the rest beyond the reach of short offsets.
pub struct ConditionalPlan<A> {
    /// Its scales suit every flow in the inputs' range.
    pub middle: Plan<A>,
    pub moves_weights: bool,
    inputs: Inputs,
    extrapolation: Extrapolation,
    maps: InputMaps,
}

impl<A: Engine> ConditionalPlan<A> {
    /// Loads a file in place, which spares the stack.
    pub const fn load(
        &mut self,
        file: &Contents,
        places: &mut [Place],
        mut slopes: &mut [Slope],
    ) -> Result<(), LoadError> {
        if file.inputs == 0 {
            return Err(LoadError::WrongInputs);
        }
        attempt!(self.middle.load_layout(file));
        let (mut layers, mut numbers) = (file.layers, attempt!(self.load_scales(file)));
        let Some((mut rest, _)) = places.split_at_mut_checked(file.places()) else {
            return Err(LoadError::TooManyLayers);
        };
        while let Some(layer) = ConditionalLayer::take(&mut layers, &mut numbers, file.inputs) {
            let ([place, later @ ..], Some((own, others))) =
                (rest, slopes.split_at_mut_checked(file.inputs))
            else {
                return Err(LoadError::TooManyLayers);
            };
            *place = attempt!(self.middle.conditional_layer(&layer, own));
            (rest, slopes) = (later, others);
        }
        attempt!(self.middle.load_base(file.base, rest));
        attempt!(self.maps.load(file.floats(tag::INPUT_MAPS), self.inputs.ranges()));
        attempt!(self.extrapolation.load(file.floats(tag::EXTRAPOLATION), self.inputs.ranges()));
        let rises = file.floats(tag::WEIGHTS);
        self.moves_weights = !rises.is_empty();
        if self.moves_weights {
            weights::load(file.base, rises, file.inputs, slopes)
        } else {
            Ok(())
        }
    }

    /// Loads the inputs, and proves that every flow in their range fits. Returns the layers' slopes.
    const fn load_scales<'a>(&mut self, file: &Contents<'a>) -> Result<Floats<'a>, LoadError> {
        let mut slopes = file.slopes;
        let extremes = attempt!(self.inputs.load(&file.header, file.inputs, &mut slopes));
        let (mut extent, mut layers, mut rest) = (Extent::EMPTY, file.layers, slopes);
        attempt!(extent.include_base(file.base));
        while let Some(layer) = ConditionalLayer::take(&mut layers, &mut rest, file.inputs) {
            attempt!(extent.include::<A>(&layer.envelope));
        }
        let mut extremes = extremes.as_slice();
        while let [extreme, others @ ..] = extremes {
            let Ok(()) = self.middle.set_scales(extreme, &extent) else {
                return Err(LoadError::OutOfRange);
            };
            extremes = others;
        }
        attempt!(self.middle.set_scales(&file.header.affine, &extent));
        Ok(slopes)
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<f32>> {
        self.inputs.ranges().iter().map(|range| range.least..=range.greatest)
    }

    /// The first of `inputs` that is NaN, or outside its range.
    pub fn first_outside(&self, inputs: &[f32]) -> Option<usize> {
        let ranges = self.inputs.ranges().iter();
        ranges.zip(inputs).position(|(range, &value)| !range.contains(value))
    }

    /// The plan of the flow for these inputs, which its places complete, and the inputs scaled.
    #[inline(always)]
    pub fn at(&self, inputs: &[f32]) -> Option<(Plan<A>, Scaled)> {
        let (scaled, mut engine) =
            (self.inputs.scale::<A>(&self.maps, inputs)?, self.middle.engine);
        let (map, threshold) = self.inputs.at::<A>(&scaled);
        let threshold = self.extrapolation.lower(threshold, inputs);
        engine.set_affine(&map).ok()?;
        Some((Plan { engine, threshold: above_least(threshold), ..self.middle }, scaled))
    }

    /// Gives the Gaussians among `places` their weights at these inputs, if those move.
    #[inline(always)]
    pub fn reweigh(
        &self,
        places: &mut [Place],
        middle: &[Place],
        slopes: &[Slope],
        inputs: &[f32],
    ) {
        let first = usize::from(self.middle.layout.layers);
        let own = first..first + usize::from(self.middle.layout.gaussians);
        if self.moves_weights
            && let Some(scaled) = self.inputs.scale::<A>(&self.maps, inputs)
            && let Some(mixture) = places.get_mut(own.clone())
            && let (Some(middle), Some(slopes)) =
                (middle.get(own), slopes.get(first * scaled.len()..))
        {
            weights::apply::<A>(mixture, middle, slopes, &scaled);
        }
    }
}

impl<A: Engine> Plan<A> {
    /// The place at `index`, from the one at the middle of the inputs' range.  Only layers move here.
    #[inline(always)]
    pub fn place_at(
        &mut self,
        index: usize,
        middle: &Place,
        slopes: &[Slope],
        inputs: &[i32],
    ) -> Place {
        let is_layer = index < self.layout.layers.into();
        if is_layer { self.engine.layer_at(middle, slopes, inputs) } else { *middle }
    }
}
