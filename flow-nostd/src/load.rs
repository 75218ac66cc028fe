//! The `const` half of loading. It is a macro because a `const fn` cannot call a trait's methods.

/// Gives an engine its `load_flow`, and its flow the constructors that run at compile time.
///
/// The engine must have the `const fn`s `plan`, `layer` and `component`.
macro_rules! loader {
    ($flow:ident, $engine:ident) => {
        const _: () = {
            use bytemuck::{must_cast, must_cast_slice_mut, zeroed};
            use $crate::base::alias::{self, Column, Scratch};
            use $crate::base::Gaussian;
            use $crate::engine::Engine;
            use $crate::error::{LoadError, attempt};
            use $crate::extent::Extent;
            use $crate::file::{self, Contents, Floats, Header};
            use $crate::math::binary::{quantise, to_float};
            use $crate::{Affine, Direction, MAX_LAYERS, Weights};

            type Place = <$engine as Engine>::Layer;

            impl $engine {
                const fn load_flow(&mut self, file: &Contents, room: &mut [Place]) -> Result<(), LoadError> {
                    attempt!(self.plan_flow(file));
                    self.load_places(file, room)
                }

                #[inline(never)]
                const fn plan_flow(&mut self, file: &Contents) -> Result<(), LoadError> {
                    if file.inputs > 0 {
                        return Err(LoadError::NeedsInputs);
                    }
                    let mut extent = Extent::EMPTY;
                    attempt!(extent.include_base(file));
                    attempt!(extent.include_layers(file.layers));
                    self.plan(&file.header.affine, &extent)
                }

                #[inline(never)]
                const fn load_places(&self, file: &Contents, room: &mut [Place]) -> Result<(), LoadError> {
                    let Some((mut rest, _)) = room.split_at_mut_checked(file.places()) else {
                        return Err(LoadError::TooManyLayers);
                    };
                    let mut layers = file.layers;
                    while let Some(numbers) = layers.take() {
                        let [place, later @ ..] = rest else { return Ok(()) };
                        (*place, rest) = (attempt!(self.layer(&Weights::new(numbers))), later);
                    }
                    self.load_base(must_cast_slice_mut(rest), file.base)
                }

                pub(crate) const fn load_base(&self, places: &mut [Scratch], base: Floats) -> Result<(), LoadError> {
                    let total = Gaussian::total_weight(base);
                    let (mut rest, mut i) = (base, 0);
                    while let (Some(numbers), true) = (rest.take(), i < places.len()) {
                        let height = Gaussian::new(numbers).weight / total * to_float(places.len() as i32, 0);
                        Column::start(&mut places[i], i, quantise(height, alias::POINT) as u32);
                        i += 1;
                    }
                    Column::level(places);
                    let (mut rest, mut i) = (base, 0);
                    while let (Some(numbers), true) = (rest.take(), i < places.len()) {
                        let (gaussian, column) = (Gaussian::new(numbers), Column::finish(&places[i]));
                        let peak = gaussian.log_peak(total);
                        places[i] = must_cast(attempt!(self.component(&gaussian, peak, column)));
                        i += 1;
                    }
                    Ok(())
                }
            }

            impl<const N: usize> $flow<N> {
                /// Loads a model file at compile time, so that the flow lives in flash and needs no
                /// RAM. `flow-train export --rust` writes the call. `None` if `from_bytes` would
                /// refuse the file.
                ///
                /// ```
                #[doc = concat!("use flow_nostd::{Vector2, ", stringify!($flow), " as Model};")]
                /// # const BYTES: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/split-ring.bin"));
                ///
                /// static RING: Model<16> = Model::embed(BYTES).unwrap();
                /// assert!(RING.is_anomaly(Vector2::new(9.0, 0.0)));
                /// ```
                pub const fn embed(bytes: &[u8]) -> Option<Self> {
                    let Ok(contents) = file::read(bytes) else { return None };
                    Self::of(&contents)
                }

                /// Builds a flow on a standard normal from its numbers, at compile time if you
                /// like. `None` if `from_bytes` would refuse them.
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
                    direction: Direction,
                    affine: Affine,
                    threshold: f32,
                    weights: &[Weights; N],
                ) -> Option<Self> {
                    if N > MAX_LAYERS || !threshold.is_finite() {
                        return None;
                    }
                    let (mut layers, mut i) = ([[[0; 4]; Weights::NUMBERS]; N], 0);
                    while i < N {
                        layers[i] = weights[i].to_le_bytes();
                        i += 1;
                    }
                    let mut contents = Contents::empty();
                    contents.header = Header { direction, affine, threshold, ..contents.header };
                    contents.layers = Floats(layers.as_flattened());
                    Self::of(&contents)
                }

                const fn of(contents: &Contents) -> Option<Self> {
                    let mut flow = Self { plan: zeroed(), places: [zeroed(); N] };
                    let Self { plan, places } = &mut flow;
                    match (plan.engine.load_flow(contents, places), plan.describe(contents)) {
                        (Ok(()), Ok(())) => Some(flow),
                        _ => None,
                    }
                }
            }
        };
    };
}
pub(crate) use loader;
