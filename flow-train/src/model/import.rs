//! Reads planar flows that were trained in PyTorch or normflows.

use std::collections::BTreeMap;

use flow_nostd::{Direction, LoadError, MAX_LAYERS};
use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::TrainError;
use crate::geometry::Frame;
use crate::model::Model;
use crate::model::constraint::softplus_layer;
use crate::model::draft::Draft;
use crate::options::Options;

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
    /// The file is not safetensors.
    #[error("not a safetensors file: {0}")]
    NotSafetensors(String),
    /// No tensor belongs to a planar layer.
    #[error(
        "no planar layers: expected tensors named layers.N.w, layers.N.u and layers.N.b, or the same under flows"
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

/// Makes a model of a safetensors state dict, whose threshold flags a share `false_alarm` of its
/// samples. The file cannot say which activation its layers had: tanh is assumed.
///
/// ```
/// use flow_train::{ImportError, import};
///
/// assert_eq!(import(b"PK\x03\x04, as torch.save writes", 0.01).unwrap_err(), ImportError::Pickle);
/// ```
pub fn import(file: &[u8], false_alarm: f64) -> Result<Model, ImportError> {
    Options { false_alarm, ..Options::default() }.check()?;
    let tensors = SafeTensors::deserialize(file).map_err(|error| match file {
        [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, 1..=255, ..] => ImportError::Pickle,
        _ => ImportError::NotSafetensors(error.to_string()),
    })?;
    let mut tensors = Tensors(tensors.iter().collect());
    let Place { prefix, stack, .. } = tensors.places().next().ok_or(ImportError::NoLayers)?;
    let count = tensors.places().map(|place| place.index.saturating_add(1)).max().unwrap_or(0);
    if count > MAX_LAYERS {
        return Err(ImportError::TooManyLayers(count));
    }

    // normflows saves its target's buffers as p.*, and they are no part of the flow.
    tensors.0.retain(|name, _| !name.starts_with(&format!("{prefix}p.")));
    let base_names = ["loc", "log_scale"].map(|part| format!("{prefix}q0.{part}"));
    let belongs = |name: &str| match Place::of(name) {
        Some(place) => {
            (place.prefix, place.stack) == (prefix, stack) && ["w", "u", "b"].contains(&place.part)
        }
        None => stack == "flows" && base_names.iter().any(|base| base == name),
    };
    if let Some(&name) = tensors.0.keys().find(|name| !belongs(name)) {
        return Err(ImportError::Foreign(name.into()));
    }

    let layer = |index: usize| {
        let [w, u, b] = ["w", "u", "b"].map(|part| format!("{prefix}{stack}.{index}.{part}"));
        let ([wx, wy], [ux, uy], [b]) = (tensors.read(&w)?, tensors.read(&u)?, tensors.read(&b)?);
        if [wx, wy] == [0.0; 2] {
            return Err(ImportError::ZeroNormal(w));
        }
        Ok(softplus_layer([wx, wy, ux, uy, b]))
    };
    let layers = (0..count).map(layer).collect::<Result<Vec<_>, _>>()?;
    let base = match stack {
        "flows" => Frame::new(
            tensors.read(&base_names[1])?.map(f64::exp),
            0.0,
            tensors.read(&base_names[0])?,
        ),
        _ => Frame::IDENTITY,
    };
    Ok(Draft::with_base(Direction::BaseToData, base, &layers).calibrate(false_alarm, None)?)
}

/// The parts of a name such as `module.flows.12.w`.
struct Place<'a> {
    prefix: &'a str,
    stack: &'static str,
    index: usize,
    part: &'a str,
}

impl<'a> Place<'a> {
    fn of(name: &'a str) -> Option<Self> {
        ["layers", "flows"].into_iter().find_map(|stack| {
            let (prefix, rest) = name.rsplit_once(&format!("{stack}."))?;
            let (number, part) = rest.split_once('.')?;
            let index = number.parse().ok().filter(|index: &usize| index.to_string() == number)?;
            Some(Self { prefix, stack, index, part })
        })
    }
}

struct Tensors<'a>(BTreeMap<&'a str, TensorView<'a>>);

impl<'a> Tensors<'a> {
    fn places(&self) -> impl Iterator<Item = Place<'a>> {
        self.0.keys().filter_map(|name| Place::of(name))
    }

    fn read<const N: usize>(&self, name: &str) -> Result<[f64; N], ImportError> {
        let tensor = self.0.get(name).ok_or_else(|| ImportError::Missing(name.into()))?;
        let values = match tensor.dtype() {
            Dtype::F16 => widen(tensor.data(), f16::from_le_bytes),
            Dtype::BF16 => widen(tensor.data(), bf16::from_le_bytes),
            Dtype::F32 => widen(tensor.data(), f32::from_le_bytes),
            Dtype::F64 => widen(tensor.data(), f64::from_le_bytes),
            _ => return Err(ImportError::Type(name.into())),
        };
        match <[f64; N]>::try_from(values) {
            Ok(values) if values.iter().all(|value| value.is_finite()) => Ok(values),
            Ok(_) => Err(ImportError::NotFinite(name.into())),
            Err(_) => Err(ImportError::Shape { name: name.into(), shape: tensor.shape().into() }),
        }
    }
}

fn widen<T: Into<f64>, const SIZE: usize>(bytes: &[u8], decode: fn([u8; SIZE]) -> T) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&word| decode(word).into()).collect()
}
