//! A flow in `f64`, on its way from a trainer or an importer to a model file.

use flow_nostd::file::Header;
use flow_nostd::{Direction, Layer, LoadError, Sample};

use crate::geometry::{Bounds, Frame};
use crate::model::Model;

/// What the columns are called where the user has given no names.
pub(crate) const PLAIN_NAMES: [&str; 2] = ["x", "y"];

/// The layers and the affine map of a model.
#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub direction: Direction,
    pub layers: Vec<Layer<f64>>,
    /// The affine map on the data side.
    pub frame: Frame,
}

impl Draft {
    /// A flow whose affine map `base` comes between the standard normal and the layers.
    pub fn with_base(direction: Direction, base: Frame, layers: &[Layer<f64>]) -> Self {
        let layers = layers.iter().map(|layer| base.conjugate(layer)).collect();
        Self { direction, layers, frame: base }
    }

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
        Model::encode(&header, &self.layers.iter().map(rounded).collect::<Vec<_>>())
    }

    /// A model to draw and score with, before its threshold and view are known.
    pub fn provisional(&self) -> Result<Model, LoadError> {
        self.build(f32::MIN, PLAIN_NAMES, Bounds([[0.0, 1.0]; 2]))
    }

    /// A model that flags a share `false_alarm` of its own samples, and by default shows them.
    pub fn calibrate(&self, false_alarm: f64, view: Option<Bounds>) -> Result<Model, LoadError> {
        // Some 400 samples below the threshold place it within 5 %.
        let count = ((400.0 / false_alarm) as usize).clamp(1 << 14, 1 << 22);
        let mut samples = vec![Sample::default(); count];
        self.provisional()?.sampler(0).fill(&mut samples);
        let view = view.unwrap_or_else(|| {
            let points = samples[..1 << 13].iter().map(|sample| sample.point.cast().into());
            Bounds::view_of(&points.collect::<Vec<_>>())
        });
        let rank = (false_alarm * count as f64) as usize;
        let (_, at, _) =
            samples.select_nth_unstable_by(rank, |a, b| a.log_prob.total_cmp(&b.log_prob));
        self.build(at.log_prob, PLAIN_NAMES, view)
    }
}

/// The layer in `f32`, with u moved along w if rounding could otherwise carry c past −1.
fn rounded(layer: &Layer<f64>) -> Layer {
    let margin = 1e-6 * layer.w.abs().dot(&layer.u.abs());
    let shortfall = margin - (1.0 + layer.c);
    let lift = if shortfall > 0.0 { shortfall / layer.w.norm_squared() } else { 0.0 };
    Layer::new(layer.w.cast(), (layer.u + layer.w * lift).cast(), layer.b as f32)
}
