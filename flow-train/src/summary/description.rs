//! What a model holds, in words and as JSON.

use std::fmt::{self, Display, Formatter};

use flow_nostd::file::Header;
use flow_nostd::{Direction, Layer, LoadError};
use serde::Serialize;

use super::plural;
use crate::model::{Instructions, Model};
use crate::monitor::MonitorDescription;
use crate::options::Input;

/// All about a model. It displays as `inspect` prints it, and serialises with every parameter.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    version: u8,
    bytes: usize,
    inputs: Vec<Input>,
    threshold: f32,
    persistence: u16,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Kind {
    Flow(Box<FlowDescription>),
    Monitor {
        row: Vec<String>,
        #[serde(flatten)]
        parts: MonitorDescription,
    },
}

#[derive(Clone, Debug, Serialize)]
struct FlowDescription {
    layers: usize,
    components: usize,
    places: usize,
    instructions: Instructions,
    direction: &'static str,
    names: [String; 2],
    /// An open side is null.
    bounds: Option<[[f32; 2]; 2]>,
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
        Description {
            version: self.version(),
            bytes: self.bytes().len(),
            inputs: self.inputs().to_vec(),
            threshold: self.threshold(),
            persistence: self.persistence(),
            kind: match self.monitor() {
                Some(parts) => Kind::Monitor { row: self.row(), parts: parts.clone() },
                None => Kind::Flow(Box::new(self.describe_flow())),
            },
        }
    }

    fn describe_flow(&self) -> FlowDescription {
        let Header { direction, affine, view, .. } = self.header();
        let layer = |l: &Layer| Parameters { w: l.w.into(), u: l.u.into(), b: l.b, c: l.c };
        let gaussian = |crate::Gaussian { weight, mean, sigma, shear }| Gaussian {
            weight,
            mean,
            sigma,
            shear,
        };
        let fixed_flow = self.fixed_point();
        FlowDescription {
            layers: self.layers().len(),
            components: self.components(),
            places: self.places(),
            instructions: self.instructions(),
            direction: match direction {
                Direction::BaseToData => "base-to-data",
                Direction::DataToBase => "data-to-base",
            },
            names: self.names().map(String::from),
            bounds: self.bounds().map(|bounds| bounds.0.map(|axis| axis.map(|edge| edge as f32))),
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
        let Self { version, bytes, threshold, persistence, .. } = *self;
        let mut lines = vec![("file", format!("{bytes} bytes, format version {version}"))];
        let mut rule = format!("a log-density below {threshold:?} is an anomaly");
        match &self.kind {
            Kind::Flow(flow) => {
                lines.extend(flow.lines());
                for Input { name, range: [from, to], .. } in &self.inputs {
                    lines.push(("input", format!("{name:?}, from {from:?} to {to:?}")));
                }
                if !self.inputs.is_empty() {
                    rule += " at the middle of the inputs' ranges";
                }
            }
            Kind::Monitor { row, parts } => {
                let names: Vec<_> = row.iter().map(|name| format!("{name:?}")).collect();
                lines.push(("row", names.join(", ")));
                lines.extend(parts.lines());
            }
        }
        lines.push(("threshold", rule));
        if persistence > 1 {
            lines.push(("alarm", format!("after {persistence} successive anomalies")));
        }
        lines.iter().try_for_each(|(label, text)| writeln!(f, "{label:<10} {text}"))
    }
}

impl FlowDescription {
    fn lines(&self) -> Vec<(&'static str, String)> {
        let Self { layers, direction, operation, view, .. } = *self;
        let closed_form = if operation == "sample" { "sampling" } else { "scoring" };
        let base = match self.components {
            1 => "the standard normal".into(),
            count => format!("a mixture of {count} Gaussians"),
        };
        let fixed_flow = match self.fixed_flow {
            Ok(()) => "loads it".into(),
            Err(error) => format!("refuses it: {error}"),
        };
        let axis = |k: usize| {
            let (name, from, to) = (&self.names[k], view[2 * k], view[2 * k + 1]);
            let within = self.bounds.map_or(String::new(), |bounds| {
                format!(", bounded from {:?} to {:?}", bounds[k][0], bounds[k][1])
            });
            format!("{name:?}, shown from {from:?} to {to:?}{within}")
        };
        vec![
            ("layers", format!("{layers}, {direction} ({closed_form} is closed-form)")),
            ("base", base),
            ("places", self.places.to_string()),
            ("cost", format!("instructions a {operation}: about {}", self.instructions)),
            ("FixedFlow", fixed_flow),
            ("x", axis(0)),
            ("y", axis(1)),
        ]
    }
}

/// Its size, as in "4 layers on 2 Gaussians, 432 bytes".
impl Display for Model {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(monitor) = self.monitor() {
            let (columns, bytes) = (monitor.watched(), self.bytes().len());
            return write!(f, "a monitor of {columns} column{}, {bytes} bytes", plural(columns));
        }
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
