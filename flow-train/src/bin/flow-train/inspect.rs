//! `inspect`: what a model file holds.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use flow_nostd::{FixedFlow, MAX_LAYERS, file};
use flow_train::{Direction, Model};
use serde::Serialize;

use crate::files::load_model;
use crate::print;

#[derive(Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
    /// Print one JSON object, with every parameter
    #[arg(long)]
    json: bool,
}

pub fn run(Inspect { model, json }: &Inspect) -> Result<()> {
    print(describe(&load_model(model)?, *json)?)
}

#[derive(Serialize)]
struct Description {
    version: u8,
    bytes: usize,
    layers: usize,
    direction: &'static str,
    names: [String; 2],
    threshold: f32,
    view: [f32; 4],
    fixed_point: bool,
    affine: Affine,
    parameters: Vec<Parameters>,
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

fn describe(model: &Model, as_json: bool) -> Result<String> {
    let file::Header { direction, affine, threshold, view, .. } = model.header();
    let (direction, closed_form) = match direction {
        Direction::BaseToData => ("base-to-data", "sampling"),
        Direction::DataToBase => ("data-to-base", "scoring"),
    };
    let fixed = FixedFlow::<MAX_LAYERS>::from_bytes(model.bytes());
    let parameters =
        model.layers().iter().map(|l| Parameters { w: l.w.into(), u: l.u.into(), b: l.b, c: l.c });
    let description = Description {
        version: model.version(),
        bytes: model.bytes().len(),
        layers: model.layers().len(),
        direction,
        names: model.names().map(String::from),
        threshold,
        view,
        fixed_point: fixed.is_ok(),
        affine: Affine { matrix: affine.matrix, offset: affine.offset },
        parameters: parameters.collect(),
    };
    if as_json {
        return Ok(serde_json::to_string(&description)? + "\n");
    }
    let Description { version, bytes, layers, names: [x, y], view: [x0, x1, y0, y1], .. } =
        description;
    let fixed = fixed.map_or_else(|error| format!("refuses it: {error}"), |_| "loads it".into());
    Ok(format!(
        "file       {bytes} bytes, format version {version}\n\
         layers     {layers}, {direction} ({closed_form} is closed-form)\n\
         x          {x:?}, shown from {x0:?} to {x1:?}\n\
         y          {y:?}, shown from {y0:?} to {y1:?}\n\
         threshold  a log-density below {threshold:?} is an anomaly\n\
         FixedFlow  {fixed}\n"
    ))
}
