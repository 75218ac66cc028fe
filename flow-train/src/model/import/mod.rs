//! Reads planar flows that were trained in PyTorch or normflows.

mod convention;
mod state_dict;

pub use convention::Convention;
use flow_nostd::{LoadError, MAX_LAYERS, Sample, Vector2};
use state_dict::StateDict;

use crate::error::TrainError;
use crate::model::Model;
use crate::model::draft::Draft;
use crate::options::Options;
use crate::order;

/// A match leaves no point further off than this, in nats. Rounding to `f32` costs a hundredth of
/// it, and a wrong convention a hundred times as much.
const TOLERANCE: f64 = 0.01;
/// One point only settles the offset, and a wrong convention can meet a second by chance.
const MIN_POINTS: usize = 3;

/// Why weights cannot be imported.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// The file is a pickle, which only Python can read safely.
    #[error(
        "this is a PyTorch pickle, not safetensors; convert it with\n  \
        python -c \"import torch, safetensors.torch as st; st.save_file(torch.load('model.pt', weights_only=True), 'model.safetensors')\""
    )]
    Pickle,
    /// The file is a pickle of the kind that PyTorch wrote before its zip format.
    #[error(
        "this is a pickle older than PyTorch's zip format, on which the safe conversion fails, and \
        loading it any other way runs whatever code it holds; in the program that trained it, call\n  \
        safetensors.torch.save_file(model.state_dict(), 'model.safetensors')"
    )]
    OldPickle,
    /// The file is not safetensors.
    #[error("not a safetensors file: {0}")]
    NotSafetensors(String),
    /// No tensor belongs to a planar layer.
    #[error(
        "no planar layers: expected tensors named N.w, N.u and N.b (or N.weight, N.scale and N.bias), after any prefix"
    )]
    NoLayers,
    /// A tensor is not part of a planar flow.
    #[error(
        "tensor {0:?} is not part of a stack of planar layers; other kinds of layer cannot be imported"
    )]
    Foreign(String),
    /// A tensor is missing.
    #[error("tensor {0:?} is missing")]
    Missing(String),
    /// The flow is not two-dimensional.
    #[error("tensor {name:?} has shape {shape:?}; only flows in two dimensions can be imported")]
    Shape {
        /// The tensor.
        name: String,
        /// Its shape.
        shape: Vec<usize>,
    },
    /// A tensor does not hold floats.
    #[error("tensor {0:?} is not of type f16, bf16, f32 or f64")]
    Type(String),
    /// A weight is infinite or not a number.
    #[error("tensor {0:?} holds a weight that is not finite")]
    NotFinite(String),
    /// A w is zero, where the constraint has a pole.
    #[error("tensor {0:?} is zero, which the layer's constraint divides by")]
    ZeroNormal(String),
    /// A layer folds the plane, so the flow has no density of the usual form.
    #[error("the layer of tensor {0:?} has w·û below -1, so it is not invertible")]
    NotInvertible(String),
    /// The name is not that of a [`Convention`].
    #[error("there is no convention {0:?}")]
    NoSuchConvention(String),
    /// Too few of the points are distinct and finite.
    #[error(
        "a check needs at least {MIN_POINTS} different points with a finite log_prob; 20 are plenty"
    )]
    TooFewPoints,
    /// No convention gives the points' log-densities.
    #[error(
        "no convention gives these log-densities: the closest, {closest}, is off by {error:.3} nats. \
        The likely cause is an activation other than tanh, such as a leaky ReLU, which a model cannot hold. \
        Others are a base that is not the standard normal, a layer with w·û below -1, \
        or points from other weights than these"
    )]
    NoMatch {
        /// The convention that comes nearest.
        closest: Convention,
        /// Its largest error, in nats.
        error: f64,
    },
    /// Two conventions match the points, and differ elsewhere.
    #[error(
        "both {0} and {1} match these points, yet differ elsewhere; give more, drawn from the model"
    )]
    Ambiguous(Convention, Convention),
    /// There are more layers than a model can hold.
    #[error("the flow has {0} layers, and a model holds at most {MAX_LAYERS}")]
    TooManyLayers(usize),
    /// The weights do not make a valid model.
    #[error("the weights are too extreme for a model's 32-bit numbers")]
    Extreme(#[from] LoadError),
    /// The false-alarm rate is past its limits.
    #[error(transparent)]
    Option(#[from] TrainError),
}

/// What settles a flow's [`Convention`], which its weights do not show.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Evidence<'a> {
    /// Rows of x, y and log_prob from the original model. A constant offset is allowed.
    Points(&'a [[f64; 3]]),
    /// The caller's word, unchecked.
    Assume(Convention),
}

/// An imported flow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The model.
    pub model: Model,
    /// How the weights were read.
    pub convention: Convention,
    /// How well the points were met, if there were any.
    pub agreement: Option<Agreement>,
}

/// How a model's log-densities compare with given ones, in nats.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The constant by which the given ones are higher.
    pub offset: f64,
    /// The largest difference that remains.
    pub error: f64,
}

impl Agreement {
    fn of(model: &Model, rows: &[[f64; 3]]) -> Self {
        let points: Vec<_> = rows.iter().map(|&[x, y, _]| Vector2::new(x, y).cast()).collect();
        let log_probs = model.log_probs(&points).into_iter().map(f64::from);
        let mut gaps: Vec<f64> =
            rows.iter().zip(log_probs).map(|(row, ours)| row[2] - ours).collect();
        let offset = order::select(&mut gaps, rows.len() / 2);
        let errors = gaps.iter().map(|gap| (gap - offset).abs());
        Self { offset, error: errors.max_by(f64::total_cmp).unwrap_or(f64::NAN) }
    }

    fn is_match(self) -> bool {
        self.error <= TOLERANCE
    }
}

/// Makes a model of a safetensors state dict, whose threshold flags a share `false_alarm` of its
/// samples.
///
/// ```no_run
/// use flow_train::{Evidence, import};
///
/// let points = [[0.3, 1.2, -2.61], [-1.7, 0.4, -3.05], [0.9, -0.8, -1.98]];
/// let imported = import(&std::fs::read("weights.safetensors")?, Evidence::Points(&points), 0.01)?;
/// println!("read as {}", imported.convention);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn import(file: &[u8], evidence: Evidence, false_alarm: f64) -> Result<Imported, ImportError> {
    let options = Options { false_alarm, ..Options::default() };
    options.check()?;
    let weights = StateDict::read(file)?;
    // Only points can show that a skipped number is a module without weights, and no lost layer.
    let gap = weights.gap.clone().map(ImportError::Missing);
    let (convention, agreement) = match evidence {
        Evidence::Assume(convention) => gap.map_or(Ok((convention, None)), Err)?,
        Evidence::Points(rows) => match identify(&weights, rows) {
            Ok((convention, agreement)) => (convention, Some(agreement)),
            Err(error @ ImportError::NoMatch { .. }) => return Err(gap.unwrap_or(error)),
            Err(error) => return Err(error),
        },
    };
    let model = draft(&weights, convention)?.calibrate(&options, None)?;
    Ok(Imported { model, convention, agreement })
}

fn draft(weights: &StateDict, convention: Convention) -> Result<Draft, ImportError> {
    let layers = weights.layers.iter().map(|stored| match convention.layer(stored.numbers) {
        None => Err(ImportError::ZeroNormal(stored.name.clone())),
        Some(layer) if layer.c < -1.0 => Err(ImportError::NotInvertible(stored.name.clone())),
        Some(layer) => Ok(layer),
    });
    let layers = layers.collect::<Result<Vec<_>, _>>()?;
    Ok(Draft::with_base(convention.direction(), weights.base, &layers))
}

/// The convention under which `weights` give the log-densities in `rows`.
fn identify(
    weights: &StateDict,
    rows: &[[f64; 3]],
) -> Result<(Convention, Agreement), ImportError> {
    let mut rows: Vec<_> =
        rows.iter().copied().filter(|row| row.iter().all(|v| v.is_finite())).collect();
    order::sort_by_key(&mut rows, |row| row[1]);
    order::sort_by_key(&mut rows, |row| row[0]);
    rows.dedup();
    if rows.len() < MIN_POINTS {
        return Err(ImportError::TooFewPoints);
    }
    let read_as = |convention| Ok::<_, ImportError>(draft(weights, convention)?.provisional()?);
    let mut readings: Vec<_> = Convention::all()
        .filter_map(|convention| Some((convention, read_as(convention).ok()?)))
        .map(|(convention, model)| (convention, Agreement::of(&model, &rows), model))
        .collect();
    order::sort_by_key(&mut readings, |(_, agreement, _)| agreement.error);
    let [(closest, agreement, model), others @ ..] = &readings[..] else {
        return Err(read_as(Convention::default()).expect_err("no convention gave a model"));
    };
    if !agreement.is_match() {
        return Err(ImportError::NoMatch { closest: *closest, error: agreement.error });
    }
    let mut samples = [Sample::default(); 256];
    model.sampler(0).fill(&mut samples);
    let elsewhere = samples.map(|s| [s.point.x, s.point.y, s.log_prob].map(f64::from));
    let mut rivals = others.iter().filter(|(_, agreement, _)| agreement.is_match());
    match rivals.find(|(_, _, rival)| !Agreement::of(rival, &elsewhere).is_match()) {
        Some((rival, ..)) => Err(ImportError::Ambiguous(*closest, *rival)),
        None => Ok((*closest, *agreement)),
    }
}
