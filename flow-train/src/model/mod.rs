//! A model on the host: how it is made, sampled, imported and exported.

mod conditional;
pub(crate) mod constraint;
pub(crate) mod cost;
pub(crate) mod draft;
pub mod export;
pub(crate) mod import;
mod mixture;
mod sampler;

use std::borrow::Cow;

pub use conditional::RowScore;
pub use cost::{Core, Instructions};
use flow_nostd::file::{self, Header, Section, tag};
use flow_nostd::{Affine, Direction, Family, Fixed, FixedFlow, Flow, Layer, LoadError, MAX_LAYERS};
pub use mixture::Gaussian;
pub use sampler::Sampler;

use self::conditional::Conditional;
use crate::geometry::Bounds;

/// A trained or imported flow, with everything that its file holds.
#[derive(Clone, Debug)]
pub struct Model {
    bytes: Vec<u8>,
    runner: Runner,
    version: u8,
    layers: Vec<Layer>,
    direction: Direction,
    affine: Affine,
    threshold: f32,
    names: [Vec<u8>; 2],
    view: [f32; 4],
    persistence: u16,
    pub(crate) sections: Sections,
}

#[derive(Clone, Debug)]
enum Runner {
    Plain(Box<Flow<MAX_LAYERS>>),
    Conditional(Box<Conditional>),
}

/// The contents of each section, by its tag.
pub(crate) type Sections = std::collections::BTreeMap<u8, Vec<u8>>;

impl Model {
    /// Reads the contents of a model file. One with [inputs](Self::inputs) is a family: take the
    /// model [`given`](Self::given) them, or call [`score_rows`](Self::score_rows).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let contents = file::read(bytes)?;
        let Header { direction, affine, threshold, names, view } = contents.header;
        let runner = match contents.inputs {
            0 => Runner::Plain(Box::new(Flow::from_bytes(bytes)?)),
            _ => Runner::Conditional(Box::new(Conditional::new(bytes, &contents)?)),
        };
        Ok(Self {
            bytes: bytes.to_vec(),
            runner,
            version: contents.version,
            layers: contents.layers().collect(),
            direction,
            affine,
            threshold,
            names: names.map(<[u8]>::to_vec),
            view,
            persistence: contents.persistence,
            sections: contents.sections().map(|part| (part.tag, part.bytes.to_vec())).collect(),
        })
    }

    /// The model with this header and these layers, on a standard normal, with no bounds and no
    /// inputs. To change a model that may have any of those, use [`with_layers`](Self::with_layers).
    pub fn encode(header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        Self::assemble(header, layers, &Sections::new())
    }

    /// This model's base, bounds and other sections, with another header and other layers.
    pub fn with_layers(&self, header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        Self::write(header, layers, &self.sections)
    }

    /// A mixture with no layers and no inputs is rewritten in the user's units, where a chip needs
    /// no affine map and loses no digits to one.
    pub(crate) fn assemble(
        header: &Header,
        layers: &[Layer],
        sections: &Sections,
    ) -> Result<Self, LoadError> {
        let alone = layers.is_empty() && !sections.contains_key(&tag::INPUTS);
        if let Some(base) = sections.get(&tag::BASE)
            && alone
            && header.affine != Affine::IDENTITY
        {
            let mut sections = sections.clone();
            sections.insert(tag::BASE, mixture::fold(&mixture::decode(base), &header.affine));
            return Self::write(&Header { affine: Affine::IDENTITY, ..*header }, layers, &sections);
        }
        Self::write(header, layers, sections)
    }

    fn write(header: &Header, layers: &[Layer], sections: &Sections) -> Result<Self, LoadError> {
        let sections: Vec<_> =
            sections.iter().map(|(&tag, bytes)| Section { tag, bytes }).collect();
        let texts = header.names.into_iter().chain(sections.iter().map(|section| section.bytes));
        let room: usize = texts.map(|bytes| bytes.len() + 16).sum();
        let mut buffer = vec![0; size_of_val(header) + size_of_val(layers) + room];
        let bytes = file::encode_with(header, layers, &sections, &mut buffer);
        Self::from_bytes(bytes.ok_or(LoadError::TooManyLayers)?)
    }

    /// The version of the format that the model's file is in.
    pub fn version(&self) -> u8 {
        self.version
    }

    /// The contents of the model's file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The flow as a chip runs it, a point at a time and to the same bits.
    ///
    /// # Panics
    ///
    /// If the model has [inputs](Self::inputs). Take the model [`given`](Self::given) them first,
    /// or call [`try_flow`](Self::try_flow).
    #[track_caller]
    pub fn flow(&self) -> &Flow<MAX_LAYERS> {
        let Ok(flow) = self.try_flow() else {
            panic!("the model has inputs: call `given` first, or `score_rows`");
        };
        flow
    }

    /// The same for a file of your user's. If it succeeds, [`sampler`](Self::sampler) and
    /// [`log_probs`](Self::log_probs) will too.
    pub fn try_flow(&self) -> Result<&Flow<MAX_LAYERS>, LoadError> {
        match &self.runner {
            Runner::Plain(flow) => Ok(flow),
            Runner::Conditional(_) => Err(LoadError::NeedsInputs),
        }
    }

    fn conditional(&self) -> Option<&Conditional> {
        if let Runner::Conditional(conditional) = &self.runner { Some(conditional) } else { None }
    }

    /// Whether a chip without an FPU loads the model, as a `FixedFlow` or a `FixedConditionalFlow`.
    pub fn fixed_point(&self) -> Result<(), LoadError> {
        if self.inputs().is_empty() {
            return FixedFlow::<MAX_LAYERS>::from_bytes(&self.bytes).map(drop);
        }
        let mut places = vec![Default::default(); self.places()];
        let mut slopes = vec![Default::default(); self.layers.len() * self.inputs().len()];
        Family::<Fixed>::load(&self.bytes, &mut places, &mut slopes).map(drop)
    }

    /// The layers, in the order in which they run in closed form. With inputs, these and the
    /// [`header`](Self::header) are those at the middle of their ranges.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The Gaussians of the base, or none if it is the standard normal.
    pub fn gaussians(&self) -> Vec<Gaussian> {
        self.sections.get(&tag::BASE).map_or_else(Vec::new, |section| mixture::decode(section))
    }

    /// How many Gaussians the base has. The standard normal is one.
    pub fn components(&self) -> usize {
        self.gaussians().len().max(1)
    }

    /// The least `N` for which a `Flow<N>` has room: the layers, and the Gaussians of a mixture.
    pub fn places(&self) -> usize {
        self.layers.len() + self.gaussians().len()
    }

    /// The box that holds every sample, if there is one. An open side is infinite.
    pub fn bounds(&self) -> Option<Bounds> {
        let open = |edge: f32| if edge == f32::MAX { f64::INFINITY } else { edge.into() };
        Some(Bounds(self.margins()?.map(|[low, high, ..]| [-open(-low), open(high)])))
    }

    /// For each axis, the edges and then the widths of their margins.
    fn margins(&self) -> Option<[[f32; 4]; 2]> {
        let numbers: Vec<_> = floats(self.sections.get(&tag::BOUNDS)?).collect();
        numbers.as_chunks().0.try_into().ok()
    }

    /// How many successive anomalies make an alarm.
    pub fn persistence(&self) -> u16 {
        self.persistence
    }

    /// The fields that every file has, besides the layers.
    pub fn header(&self) -> Header<'_> {
        let Self { direction, affine, threshold, view, .. } = *self;
        Header {
            direction,
            affine,
            threshold,
            names: self.names.each_ref().map(Vec::as_slice),
            view,
        }
    }

    /// The names of the two columns.
    pub fn names(&self) -> [Cow<'_, str>; 2] {
        self.names.each_ref().map(|name| String::from_utf8_lossy(name))
    }

    /// The box that plots show.
    pub fn view(&self) -> Bounds {
        let [x0, x1, y0, y1] = self.view.map(f64::from);
        Bounds([[x0, x1], [y0, y1]])
    }
}

/// The `f32`s that a section holds.
fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}
