//! What a model holds, in words and as JSON.

use std::fmt::{self, Display, Formatter};

use flow_nostd::file::Header;
use flow_nostd::{Direction, Layer, LoadError};
use serde::Serialize;

use super::plural;
use crate::model::{Instructions, Model};
use crate::options::Input;

/// All about a model. It displays as `inspect` prints it, and serialises with every parameter.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    version: u8,
    bytes: usize,
    layers: usize,
    components: usize,
    places: usize,
    instructions: Instructions,
    direction: &'static str,
    names: [String; 2],
    inputs: Vec<Input>,
    /// An open side is null.
    bounds: Option<[[f32; 2]; 2]>,
    threshold: f32,
    persistence: u16,
    view: [f32; 4],
    fixed_point: bool,
    affine: Affine,
    parameters: Vec<Parameters>,
    gaussians: Vec<Gaussian>,
    #[serde(skip)]
    operation: &'static str,
    #[serde(skip)]
    fixed_flow: Result<(), LoadError>,
}

// The chip's own types promise no layout, so JSON has these.
#[derive(Clone, Debug, Serialize)]
struct Affine {
    matrix: [[f32; 2]; 2],
    offset: [f32; 2],
}

#[derive(Clone, Debug, Serialize)]
struct Parameters {
    w: [f32; 2],
    u: [f32; 2],
    b: f32,
    c: f32,
}

#[derive(Clone, Debug, Serialize)]
struct Gaussian {
    weight: f32,
    mean: [f32; 2],
    sigma: [f32; 2],
    shear: f32,
}

impl Model {
    /// All that the model's file holds, and what it costs on a chip.
    pub fn describe(&self) -> Description {
        let Header { direction, affine, threshold, view, .. } = self.header();
        let layer = |l: &Layer| Parameters { w: l.w.into(), u: l.u.into(), b: l.b, c: l.c };
        let gaussian = |crate::Gaussian { weight, mean, sigma, shear }| Gaussian {
            weight,
            mean,
            sigma,
            shear,
        };
        let fixed_flow = self.fixed_point();
        Description {
            version: self.version(),
            bytes: self.bytes().len(),
            layers: self.layers().len(),
            components: self.components(),
            places: self.places(),
            instructions: self.instructions(),
            direction: match direction {
                Direction::BaseToData => "base-to-data",
                Direction::DataToBase => "data-to-base",
            },
            names: self.names().map(String::from),
            inputs: self.inputs().to_vec(),
            bounds: self.bounds().map(|bounds| bounds.0.map(|axis| axis.map(|edge| edge as f32))),
            threshold,
            persistence: self.persistence(),
            view,
            fixed_point: fixed_flow.is_ok(),
            affine: Affine { matrix: affine.matrix, offset: affine.offset },
            parameters: self.layers().iter().map(layer).collect(),
            gaussians: self.gaussians().into_iter().map(gaussian).collect(),
            operation: self.priced_operation(),
            fixed_flow,
        }
    }
}

/// A line for each fact, after its label.
impl Display for Description {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { version, bytes, layers, direction, operation, threshold, view, .. } = *self;
        let mut line = |label: &str, text: String| writeln!(f, "{label:<10} {text}");
        let closed_form = if operation == "sample" { "sampling" } else { "scoring" };
        line("file", format!("{bytes} bytes, format version {version}"))?;
        line("layers", format!("{layers}, {direction} ({closed_form} is closed-form)"))?;
        match self.components {
            1 => line("base", "the standard normal".into())?,
            count => line("base", format!("a mixture of {count} Gaussians"))?,
        }
        line("places", self.places.to_string())?;
        line("cost", format!("instructions a {operation}: about {}", self.instructions))?;
        for (axis, label) in ["x", "y"].into_iter().enumerate() {
            let (name, from, to) = (&self.names[axis], view[2 * axis], view[2 * axis + 1]);
            let within = self.bounds.map_or(String::new(), |bounds| {
                format!(", bounded from {:?} to {:?}", bounds[axis][0], bounds[axis][1])
            });
            line(label, format!("{name:?}, shown from {from:?} to {to:?}{within}"))?;
        }
        for Input { name, range: [from, to], .. } in &self.inputs {
            line("input", format!("{name:?}, from {from:?} to {to:?}"))?;
        }
        let at = if self.inputs.is_empty() { "" } else { " at the middle of the inputs' ranges" };
        line("threshold", format!("a log-density below {threshold:?} is an anomaly{at}"))?;
        if self.persistence > 1 {
            line("alarm", format!("after {} successive anomalies", self.persistence))?;
        }
        match self.fixed_flow {
            Ok(()) => line("FixedFlow", "loads it".into()),
            Err(error) => line("FixedFlow", format!("refuses it: {error}")),
        }
    }
}

/// Its size, as in "4 layers on 2 Gaussians, 432 bytes".
impl Display for Model {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self.layers().len(), self.components()) {
            (0, gaussians) => write!(f, "{gaussians} Gaussian{}", plural(gaussians))?,
            (layers, 1) => write!(f, "{layers} layer{}", plural(layers))?,
            (layers, gaussians) => {
                write!(f, "{layers} layer{} on {gaussians} Gaussians", plural(layers))?
            }
        }
        write!(f, ", {} bytes", self.bytes().len())
    }
}
