//! Models with inputs.

use flow_nostd::{Arithmetic, BorrowedFlow, DynamicConditionalFlow, Float};
use flow_nostd::{LoadError, Place, Slope, Vector2};

use super::parts::{Conditioning, Parts};
use super::{Model, Runner};
use crate::options::Input;
use crate::simd::threads;

/// The rows that a thread takes at a time: about as long as it takes to wake one.
const PAGE: usize = 256;

/// How a model judges a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowScore {
    /// The log-density of the row's point, given its inputs.
    pub log_prob: f32,
    /// The threshold for those inputs.
    pub threshold: f32,
}

impl RowScore {
    /// Whether the log-density is below the threshold.
    pub fn is_anomaly(&self) -> bool {
        self.log_prob < self.threshold
    }
}

/// A conditional flow with any number of places and inputs.
pub(super) type Conditional<A = Float> = DynamicConditionalFlow<A, Vec<Place>, Vec<Slope>>;

pub(super) fn load<A: Arithmetic>(
    bytes: &[u8],
    parts: &Parts,
) -> Result<Conditional<A>, LoadError> {
    let places = vec![Place::default(); parts.layers.len() + parts.gaussians.len()];
    Conditional::from_bytes_in(
        bytes,
        places,
        vec![Slope::default(); parts.conditioning.slopes.len()],
    )
}

impl Model {
    /// What the model depends on, in order. Most models have no inputs.
    pub fn inputs(&self) -> &[Input] {
        &self.parts().conditioning.inputs
    }

    /// The model, with no inputs, that this one is at these values. `None` unless there is a value
    /// for each input, and it is within that input's range.
    pub fn given(&self, inputs: &[f32]) -> Option<Self> {
        let Runner::Conditional(conditional) = &self.0.runner else {
            return inputs.is_empty().then(|| self.clone());
        };
        let mut room = vec![Place::default(); conditional.places()];
        let flow = conditional.given_in(inputs, &mut room)?;
        let mut parts = Parts {
            affine: flow.units().affine,
            threshold: flow.threshold(),
            layers: flow.layers().collect(),
            conditioning: Conditioning::default(),
            ..self.parts().clone()
        };
        // The baselines follow the inputs too, and are of no use without them.
        parts.notes.baselines = None;
        parts.notes.missing.truncate(2);
        Self::new(parts.simplified()).ok()
    }

    /// The model [`given`](Self::given) the middle of each input's range.
    pub fn at_middle(&self) -> Option<Self> {
        let middle = |Input { range: [from, to], .. }: &Input| from.midpoint(*to);
        self.given(&self.inputs().iter().map(middle).collect::<Vec<_>>())
    }

    /// Scores each of `points` given its own inputs, which follow each other in `inputs`, row by
    /// row. A row has no score if one of its inputs is NaN or outside its range, and none has unless
    /// `inputs` holds just a value of each input for each point.
    pub fn score_rows(&self, points: &[Vector2<f32>], inputs: &[f32]) -> Vec<Option<RowScore>> {
        let count = self.inputs().len();
        if inputs.len() != points.len() * count {
            return vec![None; points.len()];
        }
        let Runner::Conditional(conditional) = &self.0.runner else {
            let threshold = self.flow().threshold();
            let score = |log_prob| Some(RowScore { log_prob, threshold });
            return self.log_probs(points).into_iter().map(score).collect();
        };
        let mut scores = vec![None; points.len()];
        let pages =
            points.chunks(PAGE).zip(inputs.chunks(PAGE * count)).zip(scores.chunks_mut(PAGE));
        threads::share(pages, 2, |((points, inputs), scores)| {
            let mut room = vec![Place::default(); conditional.places()];
            for ((&point, inputs), score) in points.iter().zip(inputs.chunks(count)).zip(scores) {
                let judge = |flow: BorrowedFlow<Float>| RowScore {
                    log_prob: flow.log_prob(point),
                    threshold: flow.threshold(),
                };
                *score = conditional.given_in(inputs, &mut room).map(judge);
            }
        });
        scores
    }
}
