//! The `const` half of loading a family. As for a plain flow, it has to be a macro.

use bytemuck::must_cast_slice_mut;

use super::inputs::Inputs;
use super::moving::Layers;
use super::{Family, GenericConditionalFlow};
use crate::engine::Engine;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::{self, Contents};
use crate::{Affine, Fixed, Float};

/// The engine must have the `const fn`s `plan`, `moving` and `load_base`.
macro_rules! family_loader {
    ($family:ident, $engine:ident) => {
        impl Family<$engine> {
            /// Loads a file in place, which spares the stack.
            pub(crate) const fn include(
                &mut self,
                file: &Contents,
                places: &mut [<$engine as Engine>::Layer],
                mut slopes: &mut [<$engine as Engine>::Slope],
            ) -> Result<(), LoadError> {
                let (extremes, mut layers, extent) = attempt!(survey(&mut self.inputs, file));
                let (engine, mut extremes) = (&mut self.plan.engine, extremes.as_slice());
                while let [extreme, rest @ ..] = extremes {
                    let Ok(()) = engine.plan(extreme, &extent) else {
                        return Err(LoadError::OutOfRange);
                    };
                    extremes = rest;
                }
                attempt!(engine.plan(&file.header.affine, &extent));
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
                self.plan.describe(file)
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
                let mut flow = Self::blank();
                let Self { family, places, slopes } = &mut flow;
                match family.include(&file, places, slopes.as_flattened_mut()) {
                    Ok(()) if file.inputs == I => Some(flow),
                    _ => None,
                }
            }
        }
    };
}

family_loader!(ConditionalFlow, Float);
family_loader!(FixedConditionalFlow, Fixed);

/// Loads the inputs. Returns the hardest affine maps, the layers, and the extent of every flow in the range.
const fn survey<'a>(
    inputs: &mut Inputs,
    file: &Contents<'a>,
) -> Result<([Affine; 3], Layers<'a>, Extent), LoadError> {
    if file.inputs == 0 {
        return Err(LoadError::WrongInputs);
    }
    let mut slopes = file.slopes;
    let extremes = attempt!(inputs.load(&file.header, file.inputs, &mut slopes));
    let layers = Layers { inputs: file.inputs, weights: file.layers, slopes };
    let (mut extent, mut rest) = (Extent::EMPTY, layers);
    attempt!(extent.include_base(file));
    while let Some(layer) = rest.take() {
        attempt!(extent.include(&layer.envelope));
    }
    Ok((extremes, layers, extent))
}
