//! The numbers of a planar flow, as a safetensors file stores them.

use std::collections::{BTreeMap, BTreeSet};

use flow_nostd::MAX_LAYERS;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::ImportError;
use crate::geometry::Frame;

/// What people call w, u and b.
const PARTS: [[&str; 2]; 3] = [["w", "weight"], ["u", "scale"], ["b", "bias"]];

pub(super) struct StateDict {
    pub layers: Vec<StoredLayer>,
    /// From the standard normal to the flow's own base.
    pub base: Frame,
    /// A tensor of the first layer that the numbering skips.
    pub gap: Option<String>,
}

pub(super) struct StoredLayer {
    /// What its w is called.
    pub name: String,
    /// w, u and b.
    pub numbers: [f64; 5],
}

impl StateDict {
    pub fn read(file: &[u8]) -> Result<Self, ImportError> {
        let tensors = SafeTensors::deserialize(file).map_err(|error| match file {
            [b'P', b'K', 3, 4, ..] => ImportError::Pickle,
            [0x80, 2..=5, 1..=255, ..] => ImportError::OldPickle,
            _ => ImportError::NotSafetensors(error.to_string()),
        })?;
        let mut tensors = Tensors(tensors.iter().collect());
        // A linear layer has a weight and a bias too, but nothing like u.
        let first = tensors.places().find(|place| PARTS[1].contains(&place.part));
        let stack = first.ok_or(ImportError::NoLayers)?.stack;
        let places = tensors.places().filter(|place| place.stack == stack);
        let indices: BTreeSet<usize> = places.map(|place| place.index).collect();
        if indices.len() > MAX_LAYERS {
            return Err(ImportError::TooManyLayers(indices.len()));
        }
        let names_of = |index: usize| {
            PARTS.map(|synonyms| {
                let [usual, other] = synonyms.map(|part| format!("{stack}{index}.{part}"));
                if tensors.0.contains_key(other.as_str()) { other } else { usual }
            })
        };
        let names: Vec<[String; 3]> = indices.iter().map(|&index| names_of(index)).collect();
        let gap = (0..indices.len()).find(|index| !indices.contains(index));
        let gap = gap.map(|index| names_of(index)[0].clone());

        // normflows keeps its base as q0.*, and its target's buffers, no part of the flow, as p.*.
        let parent = stack.trim_end_matches('.').trim_end_matches(|c| c != '.');
        let base_names = ["loc", "log_scale"].map(|part| format!("{parent}q0.{part}"));
        tensors.0.retain(|name, _| !name.starts_with(&format!("{parent}p.")));
        let known = || names.as_flattened().iter().chain(&base_names);
        if let Some(&name) = tensors.0.keys().find(|&name| known().all(|known| known != name)) {
            return Err(ImportError::Foreign(name.into()));
        }

        let layer = |[w, u, b]: [String; 3]| {
            let ([wx, wy], [ux, uy], [b]) =
                (tensors.read(&w)?, tensors.read(&u)?, tensors.read(&b)?);
            Ok(StoredLayer { name: w, numbers: [wx, wy, ux, uy, b] })
        };
        let layers = names.into_iter().map(layer).collect::<Result<_, ImportError>>()?;
        let base = if base_names.iter().any(|name| tensors.0.contains_key(name.as_str())) {
            let [loc, log_scale] = &base_names;
            Frame::new(tensors.read(log_scale)?.map(f64::exp), 0.0, tensors.read(loc)?)
        } else {
            Frame::IDENTITY
        };
        Ok(Self { layers, base, gap })
    }
}

/// The parts of a name such as `module.flows.12.w` or `planar3.bias`.
struct Place<'a> {
    /// All that comes before the index.
    stack: &'a str,
    index: usize,
    part: &'a str,
}

impl<'a> Place<'a> {
    fn of(name: &'a str) -> Option<Self> {
        let (layer, part) = name.rsplit_once('.')?;
        let stack = layer.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(Self { stack, index: layer[stack.len()..].parse().ok()?, part })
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
            Dtype::F16 => widen(tensor.data(), from_f16),
            Dtype::BF16 => {
                widen(tensor.data(), |[low, high]| f32::from_le_bytes([0, 0, low, high]))
            }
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

/// IEEE 754's binary16: a sign, five bits of exponent with a bias of 15, and ten of fraction.
fn from_f16(bytes: [u8; 2]) -> f64 {
    let bits = u16::from_le_bytes(bytes);
    let fraction = f64::from(bits & 0x3ff) / 1024.0;
    let size = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2f64.powi(-14),
        // An infinity is refused just as a NaN is.
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 { size } else { -size }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_f16_is_read_as_the_half_crate_reads_it() {
        for bytes in (0..=u16::MAX).map(u16::to_le_bytes) {
            let (ours, theirs) = (super::from_f16(bytes), half::f16::from_le_bytes(bytes).to_f64());
            assert!(if theirs.is_finite() { ours == theirs } else { ours.is_nan() }, "{bytes:?}");
        }
    }
}
