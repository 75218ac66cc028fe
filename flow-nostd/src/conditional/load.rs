//! The `const` half of loading a family. As for a plain flow, it has to be a macro.

use bytemuck::{must_cast, must_cast_slice_mut};

use super::inputs::Inputs;
use super::moving::Layers;
use super::{Family, GenericConditionalFlow};
use crate::engine::{Engine, Plan};
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::{self, Contents};
use crate::{Fixed, Float};

/// The engine must have the `const fn`s `new`, `moving` and `load_base`.
macro_rules! family_loader {
    ($family:ident, $engine:ident) => {
        impl $engine {
            pub(crate) const fn load_family(
                file: &Contents,
                places: &mut [<Self as Engine>::Layer],
                mut slopes: &mut [<Self as Engine>::Slope],
            ) -> Result<Family<Self>, LoadError> {
                let (inputs, extremes, mut layers, extent) = attempt!(survey(file));
                let engine = attempt!(Self::new(&file.header.affine, &extent));
                let mut extremes = extremes.as_slice();
                while let [extreme, rest @ ..] = extremes {
                    let Ok(_) = Self::new(extreme, &extent) else {
                        return Err(LoadError::OutOfRange);
                    };
                    extremes = rest;
                }
                let Some((mut rest, _)) = places.split_at_mut_checked(file.places()) else {
                    return Err(LoadError::TooManyLayers);
                };
                while let Some(layer) = layers.take() {
                    let ([place, later @ ..], Some((own, others))) =
                        (rest, slopes.split_at_mut_checked(file.inputs))
                    else {
                        return Err(LoadError::TooManyLayers);
                    };
                    (*place, rest, slopes) = (attempt!(engine.moving(&layer, own)), later, others);
                }
                attempt!(engine.load_base(must_cast_slice_mut(rest), file.base));
                Ok(Family { plan: attempt!(Plan::new(engine, file)), inputs })
            }
        }

        impl<const N: usize, const I: usize> GenericConditionalFlow<$engine, N, I> {
            /// Loads a model file at compile time, so that the family lives in flash. `flow-train
            /// export --rust` writes the call. `None` if `from_bytes` would refuse the file.
            ///
            /// ```
            #[doc = concat!("use flow_nostd::", stringify!($family), " as Family;")]
            /// # const BYTES: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/rings.bin"));
            ///
            /// static RINGS: Family<16, 1> = Family::embed(BYTES).unwrap();
            /// assert!(RINGS.given([2.5]).is_some());
            /// ```
            pub const fn embed(bytes: &[u8]) -> Option<Self> {
                let Ok(file) = file::read(bytes) else { return None };
                let mut places = [must_cast([0u32; 8]); N];
                let mut slopes = [[must_cast([0u32; 4]); I]; N];
                match $engine::load_family(&file, &mut places, slopes.as_flattened_mut()) {
                    Ok(family) if file.inputs == I => Some(Self { family, places, slopes }),
                    _ => None,
                }
            }
        }
    };
}

family_loader!(ConditionalFlow, Float);
family_loader!(FixedConditionalFlow, Fixed);

/// The inputs, the hardest affine maps, the layers, and the extent of every flow in the range.
const fn survey<'a>(
    file: &Contents<'a>,
) -> Result<(Inputs, [crate::Affine; 3], Layers<'a>, Extent), LoadError> {
    if file.inputs == 0 {
        return Err(LoadError::WrongInputs);
    }
    let mut slopes = file.slopes;
    let (inputs, extremes) = attempt!(Inputs::new(&file.header, file.inputs, &mut slopes));
    let layers = Layers { inputs: file.inputs, weights: file.layers, slopes };
    let (mut extent, mut rest) = (attempt!(Extent::of_base(file)), layers);
    while let Some(layer) = rest.take() {
        attempt!(extent.include(&layer.envelope));
    }
    Ok((inputs, extremes, layers, extent))
}
