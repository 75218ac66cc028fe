//! From a model file to a flow. All of it is `const`, so that the compiler can load a model too,
//! and works in place, to spare a chip's stack.

use bytemuck::{Pod, must_cast_mut, must_cast_slice_mut};

use crate::affine::Affine;
use crate::arithmetic::Engine;
use crate::base::{Gaussian, alias};
use crate::chain::{Layout, Place, Slope};
use crate::envelope::ConditionalLayer;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::{Contents, Floats, Weights};
use crate::fixed::Fixed;
use crate::float::{self, Float};
use crate::plan::{Plan, above_least};

impl<A: Engine> Plan<A> {
    /// Loads a model with no inputs.
    #[inline(never)]
    pub const fn load(&mut self, bytes: &[u8], places: &mut [Place]) -> Result<(), LoadError> {
        let file = &mut Contents::empty();
        attempt!(file.parse(bytes));
        if file.inputs > 0 {
            return Err(LoadError::NeedsInputs);
        }
        attempt!(self.load_layout(file));
        attempt!(self.load_scales(file));
        self.load_places(file, places)
    }

    /// Sets all but the engine.
    #[inline(never)]
    pub const fn load_layout(&mut self, file: &Contents) -> Result<(), LoadError> {
        let (layers, gaussians) = (file.depth() as u16, file.gaussians() as u16);
        let (direction, bounded) = (file.header.direction, !file.bounds.0.is_empty());
        let is_unmoved = layers == 0 && file.inputs == 0 && file.header.affine.is_identity();
        let mixture_only = gaussians > 0 && is_unmoved;
        let shortcut = if mixture_only && !bounded { gaussians } else { 0 };
        self.layout = Layout { direction, layers, gaussians, mixture_only, bounded, shortcut };
        self.persistence = file.persistence;
        self.threshold = above_least(file.header.threshold);
        if bounded { self.margins.load(file.bounds) } else { Ok(()) }
    }

    #[inline(never)]
    const fn load_scales(&mut self, file: &Contents) -> Result<(), LoadError> {
        let mut extent = Extent::EMPTY;
        attempt!(extent.include_base(file.base));
        attempt!(extent.include_layers::<A>(file.layers));
        self.set_scales(&file.header.affine, &extent)
    }

    #[inline(never)]
    const fn load_places(&mut self, file: &Contents, room: &mut [Place]) -> Result<(), LoadError> {
        let Some((mut rest, _)) = room.split_at_mut_checked(file.places()) else {
            return Err(LoadError::TooManyLayers);
        };
        let mut layers = file.layers;
        while let Some(numbers) = layers.take() {
            let [place, later @ ..] = rest else { return Ok(()) };
            *place = match self.engine() {
                Concrete::Float(_) => Float::layer(&Weights::new(numbers)),
                Concrete::Fixed(fixed) => attempt!(fixed.layer(&Weights::new(numbers))),
            };
            rest = later;
        }
        self.load_base(file.base, rest)
    }

    /// Sets the engine up for this affine map, and for points within this extent.
    pub const fn set_scales(&mut self, affine: &Affine, extent: &Extent) -> Result<(), LoadError> {
        let (mixture_only, threshold) = (self.layout.mixture_only, self.threshold);
        match self.engine() {
            Concrete::Float(float) => float.set_scales(affine, extent, threshold),
            Concrete::Fixed(fixed) => fixed.set_scales(affine, extent, threshold, mixture_only),
        }
    }

    /// The place of a layer that follows the inputs. It fills in a slope for each.
    pub const fn conditional_layer(
        &mut self,
        layer: &ConditionalLayer,
        slopes: &mut [Slope],
    ) -> Result<Place, LoadError> {
        match self.engine() {
            Concrete::Float(_) => Float::conditional_layer(layer, slopes),
            Concrete::Fixed(fixed) => fixed.conditional_layer(layer, slopes),
        }
    }

    /// Fills `places`, of which there is one for each Gaussian of `base`.
    pub const fn load_base(
        &mut self,
        mut base: Floats,
        mut places: &mut [Place],
    ) -> Result<(), LoadError> {
        let (total_weight, mixture_only) = (Gaussian::total_weight(base), self.layout.mixture_only);
        alias::build(places, base, total_weight);
        while let (Some(numbers), [place, later @ ..]) = (base.take(), places) {
            let component = Gaussian::new(numbers).component(total_weight);
            let gaussian = match self.engine() {
                Concrete::Float(_) => float::mixture::place(&component),
                Concrete::Fixed(fixed) => fixed.gaussian(&component, mixture_only),
            };
            alias::finish(place, attempt!(gaussian));
            places = later;
        }
        Ok(())
    }

    #[inline(always)]
    const fn engine(&mut self) -> Concrete<'_> {
        let words = must_cast_slice_mut(core::slice::from_mut(&mut self.engine));
        match A::FLOATS {
            true => Concrete::Float(cast::<_, { size_of::<Float>() / size_of::<u32>() }>(words)),
            false => Concrete::Fixed(cast::<_, { size_of::<Fixed>() / size_of::<u32>() }>(words)),
        }
    }
}

/// An engine as the type that it is. A `const fn` cannot call a trait's methods, so the loader
/// matches on this, and the compiler keeps the one arm.
enum Concrete<'a> {
    Float(&'a mut Float),
    Fixed(&'a mut Fixed),
}

#[inline(always)]
const fn cast<T: Pod, const WORDS: usize>(words: &mut [u32]) -> &mut T
where
    [u32; WORDS]: Pod,
{
    must_cast_mut(words.first_chunk_mut::<WORDS>().expect("these are the words of a T"))
}
