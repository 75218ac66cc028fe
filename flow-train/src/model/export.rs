//! Writes a model as source code, to be compiled into firmware.

use crate::model::Model;
use crate::options::Input;

/// Rust source that defines the model twice, as `FLOW` and as `FIXED_FLOW`. Both are `static`s
/// that live in flash, and the linker drops one that is not used. It suits `mod` and `include!`.
/// For a model with inputs they are conditional flows.
///
/// ```
/// # let bytes = flow_train::train_energy(&|x: f64, y: f64| x * x + y * y, &Default::default(), |_| ())?.model.bytes().to_vec();
/// let model = flow_train::Model::from_bytes(&bytes)?;
/// assert!(flow_train::export::rust(&model, "flow.bin").contains("pub static FLOW"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn rust(model: &Model, source_name: &str) -> String {
    let (kind, shape) = match model.inputs().len() {
        0 => ("Flow", model.places().to_string()),
        inputs => ("ConditionalFlow", format!("{}, {inputs}", model.places())),
    };
    let definition = |name: &str, kind: &str| {
        format!(
            "/// The model, as a `{kind}`.
#[allow(dead_code)]
pub static {name}: flow_nostd::{kind}<{shape}> =
    flow_nostd::{kind}::embed(&FLOW_FILE).expect(\"the model's bytes have been changed\");
"
        )
    };
    let fixed = match model.fixed_point() {
        Ok(()) => definition("FIXED_FLOW", &format!("Fixed{kind}")),
        Err(error) => format!("// There is no FIXED_FLOW: {error}.\n"),
    };
    format!(
        "{}
{}
{fixed}
// Only the compiler reads this.
#[rustfmt::skip]
const FLOW_FILE: [u8; {}] = [
{}];
",
        banner(model, source_name),
        definition("FLOW", kind),
        model.bytes().len(),
        byte_rows(model),
    )
}

/// A C header that defines the model's file as the array `flow_model`, the length of the
/// array of places that it needs as `FLOW_MODEL_LAYERS`, and `FLOW_MODEL_INPUTS`.
///
/// ```
/// # let model = flow_train::train_energy(&|x: f64, y: f64| x * x + y * y, &Default::default(), |_| ())?.model;
/// assert!(flow_train::export::c(&model, "flow.bin").contains("#define FLOW_MODEL_INPUTS 0"));
/// # Ok::<(), flow_train::TrainError>(())
/// ```
pub fn c(model: &Model, source_name: &str) -> String {
    format!(
        "{}
#pragma once

#include <stdint.h>

#define FLOW_MODEL_LAYERS {}
#define FLOW_MODEL_INPUTS {}

static const uint8_t flow_model[{}] = {{
{}}};
",
        banner(model, source_name),
        // C has no empty arrays.
        model.places().max(1),
        model.inputs().len(),
        model.bytes().len(),
        byte_rows(model),
    )
}

/// The model's file, as the elements of an array in either language.
fn byte_rows(model: &Model) -> String {
    let row = |bytes: &[u8]| {
        let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x},")).collect();
        format!("    {}\n", numbers.join(" "))
    };
    model.bytes().chunks(12).map(row).collect()
}

/// A comment in either language. Quoting escapes whatever could end a line, and leaves no name at
/// the end of one, where C would take a backslash to join the next.
fn banner(model: &Model, source_name: &str) -> String {
    let [x, y] = model.names();
    let mut banner = format!(
        "// Written by `flow-train export` from {source_name:?}.\n// x is {x:?} and y is {y:?}.\n"
    );
    for (index, Input { name, range: [from, to] }) in model.inputs().iter().enumerate() {
        banner += &format!("// Input {index} is {name:?}, from {from:?} to {to:?}.\n");
    }
    banner
}
