//! A model on the host: the bytes of its file, and the flow that they describe.

use std::borrow::Cow;

use flow_nostd::file::{self, Header};
use flow_nostd::{Affine, Direction, Flow, Layer, LoadError, MAX_LAYERS};

use crate::Bounds;

/// A trained or imported flow, with everything that its file holds.
#[derive(Clone, Debug)]
pub struct Model {
    bytes: Vec<u8>,
    flow: Box<Flow<MAX_LAYERS>>,
    layers: Vec<Layer>,
    direction: Direction,
    affine: Affine,
    threshold: f32,
    names: [Vec<u8>; 2],
    view: [f32; 4],
}

impl Model {
    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut layers = Vec::new();
        let Header { direction, affine, threshold, names, view } = file::decode(bytes, |layer| {
            layers.push(layer);
            Ok(())
        })?;
        let flow = Box::new(Flow::from_bytes(bytes)?);
        let names = names.map(<[u8]>::to_vec);
        Ok(Self { bytes: bytes.to_vec(), flow, layers, direction, affine, threshold, names, view })
    }

    /// The model with this header and these layers.
    pub fn encode(header: &Header, layers: &[Layer]) -> Result<Self, LoadError> {
        let names: usize = header.names.iter().map(|name| name.len()).sum();
        let mut buffer = vec![0; size_of_val(header) + size_of_val(layers) + names + 32];
        Self::from_bytes(file::encode(header, layers, &mut buffer).ok_or(LoadError::TooManyLayers)?)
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
