//! `inspect`: what a model file holds.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use flow_nostd::{Layer, file};
use flow_train::{Direction, Input, Instructions, Model};
use serde::Serialize;

use crate::files::load_model;
use crate::{price, print};

#[derive(Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
    /// Print one JSON object, with every parameter
    #[arg(long)]
    json: bool,
}

pub fn run(Inspect { model, json }: &Inspect) -> Result<()> {
    let model = load_model(model)?;
    print(if *json {
        serde_json::to_string(&Description::new(&model))? + "\n"
    } else {
        summary(&model)
    })
}

#[derive(Serialize)]
struct Description {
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
}

#[derive(Serialize)]
struct Gaussian {
    weight: f32,
    mean: [f32; 2],
    sigma: [f32; 2],
    shear: f32,
}

#[derive(Serialize)]
struct Affine {
    matrix: [[f32; 2]; 2],
    offset: [f32; 2],
}

#[derive(Serialize)]
struct Parameters {
    w: [f32; 2],
    u: [f32; 2],
    b: f32,
    c: f32,
}

impl Description {
    fn new(model: &Model) -> Self {
        let file::Header { direction, affine, threshold, view, .. } = model.header();
        let layer = |l: &Layer| Parameters { w: l.w.into(), u: l.u.into(), b: l.b, c: l.c };
        let gaussian = |flow_train::Gaussian { weight, mean, sigma, shear }| Gaussian {
            weight,
            mean,
            sigma,
            shear,
        };
        Self {
            version: model.version(),
            bytes: model.bytes().len(),
            layers: model.layers().len(),
            components: model.components(),
            places: model.places(),
            instructions: model.instructions(),
            direction: match direction {
                Direction::BaseToData => "base-to-data",
                Direction::DataToBase => "data-to-base",
            },
            names: model.names().map(String::from),
            inputs: model.inputs().to_vec(),
            bounds: model
                .bounds()
                .map(|bounds| [bounds.x(), bounds.y()].map(|axis| axis.map(|edge| edge as f32))),
            threshold,
            persistence: model.persistence(),
            view,
            fixed_point: model.fixed_point().is_ok(),
            affine: Affine { matrix: affine.matrix, offset: affine.offset },
            parameters: model.layers().iter().map(layer).collect(),
            gaussians: model.gaussians().into_iter().map(gaussian).collect(),
        }
    }
}

/// A line for each fact, after its label.
fn summary(model: &Model) -> String {
    let Description {
        version,
        bytes,
        layers,
        components,
        places,
        instructions,
        direction,
        names,
        inputs,
        bounds,
        threshold,
        persistence,
        view,
        ..
    } = Description::new(model);
    let operation = price::operation(model);
    let closed_form = match model.header().direction {
        Direction::BaseToData => "sampling",
        Direction::DataToBase => "scoring",
    };
    let base = match components {
        1 => "the standard normal".into(),
        _ => format!("a mixture of {components} Gaussians"),
    };
    let mut lines = vec![
        ("file", format!("{bytes} bytes, format version {version}")),
        ("layers", format!("{layers}, {direction} ({closed_form} is closed-form)")),
        ("base", base),
        ("places", places.to_string()),
        ("cost", format!("instructions a {operation}: about {instructions}")),
    ];
    for (axis, label) in ["x", "y"].into_iter().enumerate() {
        let (name, from, to) = (&names[axis], view[2 * axis], view[2 * axis + 1]);
        let within = bounds.map_or(String::new(), |bounds| {
            format!(", bounded from {:?} to {:?}", bounds[axis][0], bounds[axis][1])
        });
        lines.push((label, format!("{name:?}, shown from {from:?} to {to:?}{within}")));
    }
    for Input { name, range: [from, to], .. } in &inputs {
        lines.push(("input", format!("{name:?}, from {from:?} to {to:?}")));
    }
    let place = if inputs.is_empty() { "" } else { " at the middle of the inputs' ranges" };
    lines.push(("threshold", format!("a log-density below {threshold:?} is an anomaly{place}")));
    if persistence > 1 {
        lines.push(("alarm", format!("after {persistence} successive anomalies")));
    }
    let refusal = |error| format!("refuses it: {error}");
    lines.push(("FixedFlow", model.fixed_point().map_or_else(refusal, |()| "loads it".into())));
    lines.iter().map(|(label, text)| format!("{label:<10} {text}\n")).collect()
}
