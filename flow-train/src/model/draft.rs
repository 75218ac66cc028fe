//! A flow in `f64`, on its way from a trainer or an importer to a model file.

use flow_nostd::{Direction, Gaussian, Layer, LoadError};

use super::Model;
use super::parts::{Conditioning, Notes, Parts};
use crate::geometry::{Bounds, Frame, InputMap, Margins, Setting};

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
    /// Without this, the flow is the one at ξ = 0.
    pub motion: Option<Motion>,
}

/// A Gaussian of the base.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    pub weight: f64,
    /// From the standard normal to it.
    pub frame: Frame,
    /// What a unit of each input adds to the weight's logarithm.
    pub slopes: Setting,
}

impl Component {
    pub const STANDARD: Self = Self { weight: 1.0, frame: Frame::IDENTITY, slopes: [0.0; _] };

    fn gaussian(&self) -> Gaussian {
        let Self { weight, frame: Frame { matrix: m, offset }, .. } = *self;
        Gaussian::new(narrowed([weight, offset.x, offset.y, m.m11, m.m22, m.m21 / m.m11]))
    }
}

/// What the inputs do to a flow.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    pub maps: Vec<InputMap>,
    /// The layers with each input in turn at the top of its range.
    pub at_ends: Vec<Vec<Layer<f64>>>,
    /// What each term but the first adds to the frame's parameters, and to the threshold.
    pub terms: Vec<([f64; 5], f64)>,
    /// As [`Conditioning`] has it.
    pub extrapolation: Vec<[f32; 4]>,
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

    /// With inputs, `threshold` is the one at ξ = 0.
    pub fn build(
        &self,
        threshold: f32,
        names: [&str; 2],
        view: Bounds,
        notes: Notes,
    ) -> Result<Model, LoadError> {
        let [[x0, x1], [y0, y1]] = view.0;
        let mixture = if self.base.len() > 1 { &self.base[..] } else { &[] };
        let parts = Parts {
            direction: self.direction,
            affine: self.frame.rounded(),
            threshold,
            names: names.map(|name| name.as_bytes().to_vec()),
            view: narrowed([x0, x1, y0, y1]),
            layers: self.layers.iter().map(rounded).collect(),
            gaussians: mixture.iter().map(Component::gaussian).collect(),
            margins: self.margins.map(|margins| margins.numbers().map(narrowed)),
            conditioning: self.conditioning(),
            monitor: None,
            notes,
        };
        Model::new(parts.simplified().ordered_for_verdicts())
    }

    fn conditioning(&self) -> Conditioning {
        let Some(Motion { maps, at_ends, terms, extrapolation }) = &self.motion else {
            return Conditioning::default();
        };
        let terms = terms.iter().map(|&([a, b, c, d, e], threshold)| [a, b, c, d, e, threshold]);
        let slopes = self.layers.iter().enumerate().flat_map(|(k, centre)| {
            at_ends.iter().map(move |end| {
                narrowed([end[k].u.x - centre.u.x, end[k].u.y - centre.u.y, end[k].b - centre.b])
            })
        });
        let is_curved = maps.iter().any(|map| map.is_learned);
        let moves_weights =
            self.base.iter().any(|component| component.slopes != Setting::default());
        let weights = self.base.iter().flat_map(|component| &component.slopes[..maps.len()]);
        Conditioning {
            inputs: maps.iter().map(|map| map.input.clone()).collect(),
            knots: maps.iter().filter(|_| is_curved).flat_map(InputMap::stored_knots).collect(),
            weights: weights.filter(|_| moves_weights).map(|&slope| [slope as f32]).collect(),
            extrapolation: extrapolation.clone(),
            terms: terms.map(narrowed).collect(),
            slopes: slopes.collect(),
        }
    }

    /// A model to draw and score with, before its threshold and view are known.
    pub fn provisional(&self) -> Result<Model, LoadError> {
        self.build(f32::MIN, PLAIN_NAMES, Bounds([[0.0, 1.0]; 2]), Notes::default())
    }
}

fn narrowed<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|number| number as f32)
}

/// The layer in `f32`, with u moved along w if rounding could otherwise carry c past −1.
fn rounded(layer: &Layer<f64>) -> Layer {
    let margin = 1e-6 * layer.w.abs().dot(&layer.u.abs());
    let shortfall = margin - (1.0 + layer.c);
    let lift = if shortfall > 0.0 { shortfall / layer.w.norm_squared() } else { 0.0 };
    Layer::new(layer.w.cast(), (layer.u + layer.w * lift).cast(), layer.b as f32)
}
