//! Models with inputs.

use std::f64::consts::TAU;

use flow_nostd::{Arithmetic, BorrowedFlow, DynamicConditionalFlow, Float};
use flow_nostd::{LoadError, Place, Score, Slope, Vector2};

use super::parts::{Conditioning, Parts};
use super::{Model, Runner};
use crate::error::{Error, Result, ensure};
use crate::options::Input;
use crate::simd::threads;
use crate::summary::ranges;

/// The rows that a thread takes at a time: about as long as it takes to wake one.
const PAGE: usize = 256;

/// A conditional flow with any number of places and inputs.
pub(super) type Conditional<A = Float> = DynamicConditionalFlow<A, Vec<Place>, Vec<Slope>>;

pub(super) fn load<A: Arithmetic>(
    bytes: &[u8],
    parts: &Parts,
) -> Result<Conditional<A>, LoadError> {
    let places = vec![Place::default(); parts.layers.len() + parts.gaussians.len()];
    let slopes = vec![Slope::default(); places.len() * parts.conditioning.inputs.len()];
    Conditional::from_bytes_in(bytes, places, slopes)
}

impl Model {
    /// What the model depends on, in order. Most models have no inputs.
    pub fn inputs(&self) -> &[Input] {
        let Parts { monitor, conditioning, .. } = self.parts();
        monitor.as_ref().map_or(&conditioning.inputs, |monitor| &monitor.inputs)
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
        if !self.parts().conditioning.weights.is_empty() {
            for (gaussian, log_peak) in parts.gaussians.iter_mut().zip(flow.log_peaks()) {
                let [width, height] = gaussian.sigma.map(f64::from);
                let weight = f64::from(log_peak).exp() * TAU * width * height;
                gaussian.weight = (weight as f32).max(f32::MIN_POSITIVE);
            }
        }
        // The baselines follow the inputs too, and are of no use without them.
        parts.notes.baselines = None;
        parts.notes.missing.truncate(2);
        Self::new(parts.simplified()).ok()
    }

    /// The model [`given`](Self::given) a value for each input by its name, or why there is none.
    pub fn at(&self, values: &[(String, f32)]) -> Result<Self> {
        Ok(self.given(&self.setting(values)?).ok_or(LoadError::OutOfRange)?)
    }

    /// The value of every input, in order.
    pub(crate) fn setting(&self, values: &[(String, f32)]) -> Result<Vec<f32>> {
        let setting: Option<Vec<f32>> = self.input_values(values)?.into_iter().collect();
        setting.ok_or_else(|| {
            let request = "give each of the model's inputs a value with --at NAME=VALUE,...";
            Error::Refused(format!("{request}; it has {}", ranges(self.inputs())))
        })
    }

    /// For each input in order, its value if it has one among `values`.
    pub(crate) fn input_values(&self, values: &[(String, f32)]) -> Result<Vec<Option<f32>>> {
        let (inputs, mut found) = (self.inputs(), vec![None; self.inputs().len()]);
        for (name, value) in values {
            ensure!(!inputs.is_empty(), "--at: this model has no inputs");
            let is_alike = |input: &Input| input.name.to_lowercase() == name.to_lowercase();
            let exact = inputs.iter().position(|input| input.name == *name);
            let k = exact.or_else(|| inputs.iter().position(is_alike)).ok_or_else(|| {
                let known = ranges(inputs);
                Error::Refused(format!("--at: there is no input {name:?}; the model has {known}"))
            })?;
            let [low, high] = inputs[k].range;
            let is_within = (low..=high).contains(value);
            ensure!(is_within, "--at: {name} was trained from {low} to {high}, not at {value}");
            ensure!(found[k].replace(*value).is_none(), "--at: {name} is given twice");
        }
        Ok(found)
    }

    /// The model [`given`](Self::given) the middle of each input's range.
    pub fn at_middle(&self) -> Option<Self> {
        let middle = |Input { range: [from, to], .. }: &Input| from.midpoint(*to);
        self.given(&self.inputs().iter().map(middle).collect::<Vec<_>>())
    }

    /// Scores each of `points` given its own inputs, which follow each other in `inputs`, row by
    /// row. A row has no score if one of its inputs is NaN or outside its range, and none has unless
    /// `inputs` holds just a value of each input for each point.
    pub fn score_rows(&self, points: &[Vector2<f32>], inputs: &[f32]) -> Vec<Option<Score>> {
        let count = self.inputs().len();
        if inputs.len() != points.len() * count {
            return vec![None; points.len()];
        }
        let Runner::Conditional(conditional) = &self.0.runner else {
            let threshold = self.flow().threshold();
            let score = |log_prob| Some(Score { log_prob, threshold });
            return self.log_probs(points).into_iter().map(score).collect();
        };
        let mut scores = vec![None; points.len()];
        let pages =
            points.chunks(PAGE).zip(inputs.chunks(PAGE * count)).zip(scores.chunks_mut(PAGE));
        threads::share(pages, 2, |((points, inputs), scores)| {
            let mut room = vec![Place::default(); conditional.places()];
            for ((&point, inputs), score) in points.iter().zip(inputs.chunks(count)).zip(scores) {
                let judge = |flow: BorrowedFlow<Float>| Score {
                    log_prob: flow.log_prob(point),
                    threshold: flow.threshold(),
                };
                *score = conditional.given_in(inputs, &mut room).map(judge);
            }
        });
        scores
    }
}
