//! A flow in `f64`, on its way from a trainer or an importer to a model file.

use flow_nostd::file::{Header, tag};
use flow_nostd::{Direction, Layer, LoadError};

use super::{Model, Sections};
use crate::geometry::{Bounds, Frame, Margins};
use crate::options::Input;

/// What the columns are called where the user has given no names.
pub(crate) const PLAIN_NAMES: [&str; 2] = ["x", "y"];

/// All that decides a model's density.
#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub direction: Direction,
    /// One component is always the standard normal.
    pub base: Vec<Component>,
    pub layers: Vec<Layer<f64>>,
    /// The affine map on the data side.
    pub frame: Frame,
    pub margins: Option<Margins>,
    /// Without this, the flow is the one at the centre of its inputs' range.
    pub motion: Option<Motion>,
}

/// A Gaussian of the base.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    pub weight: f64,
    /// From the standard normal to it.
    pub frame: Frame,
}

impl Component {
    pub const STANDARD: Self = Self { weight: 1.0, frame: Frame::IDENTITY };
}

/// What the inputs do to a flow.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    pub inputs: Vec<Input>,
    /// The layers with each input in turn at the top of its range.
    pub at_ends: Vec<Vec<Layer<f64>>>,
    /// What each term but the first adds to the frame's parameters, and to the threshold.
    pub terms: Vec<([f64; 5], f64)>,
}

impl Draft {
    /// A flow on the standard normal, with no bounds and no inputs.
    pub fn new(direction: Direction, layers: Vec<Layer<f64>>, frame: Frame) -> Self {
        Self {
            direction,
            base: vec![Component::STANDARD],
            layers,
            frame,
            margins: None,
            motion: None,
        }
    }

    /// A flow whose affine map `base` comes between the standard normal and the layers.
    pub fn with_base(direction: Direction, base: Frame, layers: &[Layer<f64>]) -> Self {
        Self::new(direction, layers.iter().map(|layer| base.conjugate(layer)).collect(), base)
    }

    /// With inputs, `threshold` is the one at the centre of their range.
    pub fn build(
        &self,
        threshold: f32,
        names: [&str; 2],
        view: Bounds,
    ) -> Result<Model, LoadError> {
        let [[x0, x1], [y0, y1]] = view.0;
        let header = Header {
            direction: self.direction,
            affine: self.frame.rounded(),
            threshold,
            names: names.map(str::as_bytes),
            view: [x0, x1, y0, y1].map(|edge| edge as f32),
        };
        let layers: Vec<_> = self.layers.iter().map(rounded).collect();
        Model::assemble(&header, &layers, &self.sections())
    }

    fn sections(&self) -> Sections {
        let mut sections = Sections::new();
        if self.base.len() > 1 {
            let numbers = self.base.iter().flat_map(
                |&Component { weight, frame: Frame { matrix, offset } }| {
                    [weight, offset.x, offset.y, matrix.m11, matrix.m22, matrix.m21 / matrix.m11]
                },
            );
            sections.insert(tag::BASE, floats(numbers).collect());
        }
        if let Some(margins) = self.margins {
            sections.insert(tag::BOUNDS, floats(margins.numbers()).collect());
        }
        if let Some(Motion { inputs, at_ends, terms }) = &self.motion {
            let ranges = inputs.iter().flat_map(|input| input.range.map(f64::from));
            let terms =
                terms.iter().flat_map(|&(frame, threshold)| frame.into_iter().chain([threshold]));
            let slopes = self.layers.iter().enumerate().flat_map(|(k, centre)| {
                at_ends.iter().flat_map(move |end| {
                    [end[k].u.x - centre.u.x, end[k].u.y - centre.u.y, end[k].b - centre.b]
                })
            });
            let numbers = floats(ranges.chain(terms).chain(slopes));
            sections.insert(tag::INPUTS, [inputs.len() as u8].into_iter().chain(numbers).collect());
            let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
            sections.insert(tag::INPUT_NAMES, postcard::to_allocvec(&names).unwrap_or_default());
        }
        sections
    }

    /// A model to draw and score with, before its threshold and view are known.
    pub fn provisional(&self) -> Result<Model, LoadError> {
        self.build(f32::MIN, PLAIN_NAMES, Bounds([[0.0, 1.0]; 2]))
    }
}

fn floats(numbers: impl Iterator<Item = f64>) -> impl Iterator<Item = u8> {
    numbers.flat_map(|number| (number as f32).to_le_bytes())
}

/// The layer in `f32`, with u moved along w if rounding could otherwise carry c past −1.
fn rounded(layer: &Layer<f64>) -> Layer {
    let margin = 1e-6 * layer.w.abs().dot(&layer.u.abs());
    let shortfall = margin - (1.0 + layer.c);
    let lift = if shortfall > 0.0 { shortfall / layer.w.norm_squared() } else { 0.0 };
    Layer::new(layer.w.cast(), (layer.u + layer.w * lift).cast(), layer.b as f32)
}
