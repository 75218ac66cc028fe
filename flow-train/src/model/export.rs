//! Writes a model as source code, to be compiled into firmware.

use flow_nostd::{Affine, FixedFlow, MAX_LAYERS};

use crate::model::Model;

/// Rust source that defines the model twice, as `FLOW` and as `FIXED_FLOW`. Both are `static`s
/// that live in flash, and the linker drops one that is not used. It suits `mod` and `include!`.
///
/// ```
/// # let bytes = flow_train::train_energy(&|x: f64, y: f64| x * x + y * y, &Default::default(), |_| ())?.model.bytes().to_vec();
/// let model = flow_train::Model::from_bytes(&bytes)?;
/// assert!(flow_train::export::rust(&model, "flow.bin").contains("pub static FLOW"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn rust(model: &Model, source_name: &str) -> String {
    let (header, count) = (model.header(), model.layers().len());
    let (direction, threshold) = (header.direction, header.threshold);
    let Affine { matrix, offset } = header.affine;
    // The debug form of an f32 is a literal that reads back as the same bits.
    let layers: String = model
        .layers()
        .iter()
        .map(|layer| format!("    flow_nostd::{:?},\n", layer.weights()))
        .collect();
    let definition = |name: &str, kind: &str| {
        format!(
            "/// The model, as a `{kind}`.
#[allow(dead_code, clippy::approx_constant)]
pub static {name}: flow_nostd::{kind}<{count}> = flow_nostd::{kind}::from_parts(
    flow_nostd::Direction::{direction:?},
    flow_nostd::Affine {{ matrix: {matrix:?}, offset: {offset:?} }},
    {threshold:?},
    &FLOW_WEIGHTS,
)
.expect(\"the model's numbers have been changed\");
"
        )
    };
    let fixed = match FixedFlow::<MAX_LAYERS>::from_bytes(model.bytes()) {
        Ok(_) => definition("FIXED_FLOW", "FixedFlow"),
        Err(error) => format!("// There is no FIXED_FLOW: {error}.\n"),
    };
    format!(
        "{}
{}
{fixed}
#[allow(clippy::approx_constant)]
const FLOW_WEIGHTS: [flow_nostd::Weights; {count}] = [
{layers}];
",
        banner(model, source_name),
        definition("FLOW", "Flow"),
    )
}

/// A C header that defines the model's file as the array `flow_model`, and its number of layers as
/// `FLOW_MODEL_LAYERS`.
///
/// ```
/// # let model = flow_train::train_energy(&|x: f64, y: f64| x * x + y * y, &Default::default(), |_| ())?.model;
/// assert!(flow_train::export::c(&model, "flow.bin").contains("#define FLOW_MODEL_LAYERS 16"));
/// # Ok::<(), flow_train::TrainError>(())
/// ```
pub fn c(model: &Model, source_name: &str) -> String {
    let row = |bytes: &[u8]| {
        let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x},")).collect();
        format!("    {}\n", numbers.join(" "))
    };
    format!(
        "{}
#pragma once

#include <stdint.h>

#define FLOW_MODEL_LAYERS {}

static const uint8_t flow_model[{}] = {{
{}}};
",
        banner(model, source_name),
        model.places().max(1),
        model.bytes().len(),
        model.bytes().chunks(12).map(row).collect::<String>(),
    )
}

/// A comment in either language. Quoting escapes whatever could end a line, and leaves no name at
/// the end of one, where C would take a backslash to join the next.
fn banner(model: &Model, source_name: &str) -> String {
    let [x, y] = model.names();
    format!(
        "// Written by `flow-train export` from {source_name:?}.\n// x is {x:?} and y is {y:?}.\n"
    )
}
