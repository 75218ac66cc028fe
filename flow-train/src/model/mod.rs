//! A model on the host: how it is made, sampled, imported and exported.

pub(crate) mod constraint;
pub(crate) mod draft;
pub mod export;
mod import;
mod sampler;

use std::borrow::Cow;

use flow_nostd::file::{self, Header, Section};
use flow_nostd::{Affine, Direction, Flow, Layer, LoadError, MAX_LAYERS};
pub use import::*;
pub use sampler::Sampler;

use crate::geometry::Bounds;

/// A trained or imported flow, with everything that its file holds.
#[derive(Clone, Debug)]
pub struct Model {
    bytes: Vec<u8>,
    flow: Box<Flow<MAX_LAYERS>>,
    version: u8,
    layers: Vec<Layer>,
    direction: Direction,
    affine: Affine,
    threshold: f32,
    names: [Vec<u8>; 2],
    view: [f32; 4],
    pub(crate) sections: Sections,
}

/// The contents of each section, by its tag.
pub(crate) type Sections = std::collections::BTreeMap<u8, Vec<u8>>;

impl Model {
    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let contents = file::read(bytes)?;
        let Header { direction, affine, threshold, names, view } = contents.header;
        Ok(Self {
            bytes: bytes.to_vec(),
            flow: Box::new(Flow::from_bytes(bytes)?),
            version: contents.version,
            layers: contents.layers().map(|weights| weights.layer()).collect(),
            direction,
            affine,
            threshold,
            names: names.map(<[u8]>::to_vec),
            view,
            sections: contents.sections().map(|part| (part.tag, part.bytes.to_vec())).collect(),
        })
    }

    /// The model with this header and these layers, on a standard normal.
    pub fn encode(header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        Self::assemble(header, layers, &Sections::new())
    }

    pub(crate) fn assemble(
        header: &Header,
        layers: &[Layer],
        sections: &Sections,
    ) -> Result<Self, LoadError> {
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
    pub fn flow(&self) -> &Flow<MAX_LAYERS> {
        &self.flow
    }

    /// The layers, in the order in which they run in closed form.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// All that the file holds besides the layers.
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
