//! A model's file as source code, for firmware that runs it through `flow-nostd`.

use crate::model::Model;
use crate::options::Input;

const CHANGED: &str = "the model's bytes have been changed";

pub fn rust(model: &Model, name: Option<&str>, source_name: &str) -> String {
    let prefix = name.map_or(String::new(), |name| format!("{}_", name.to_uppercase()));
    let (kind, shape) = match model.inputs().len() {
        0 => ("Flow", model.places().to_string()),
        inputs => ("ConditionalFlow", format!("{}, {inputs}", model.places())),
    };
    let definition = |name: &str, kind: &str| {
        format!(
            "/// The model, as a `{kind}`.
#[allow(dead_code)]
pub static {prefix}{name}: flow_nostd::{kind}<{shape}> =
    flow_nostd::{kind}::embed(&{prefix}FLOW_FILE).expect({CHANGED:?});
"
        )
    };
    let fixed = match model.fixed_point() {
        Ok(()) => definition("FIXED_FLOW", &format!("Fixed{kind}")),
        Err(error) => format!("// There is no {prefix}FIXED_FLOW: {error}.\n"),
    };
    format!(
        "{}
{}
{fixed}
/// The rules of its alarm.
#[allow(dead_code)]
pub static {prefix}POLICY: flow_nostd::Policy =
    flow_nostd::Policy::embed(&{prefix}FLOW_FILE).expect({CHANGED:?});

// Only the compiler reads this.
#[rustfmt::skip]
const {prefix}FLOW_FILE: [u8; {}] = [
{}];
",
        banner(model, source_name),
        definition("FLOW", kind),
        model.bytes().len(),
        byte_rows(model),
    )
}

pub fn c(model: &Model, name: &str, source_name: &str) -> String {
    let capitals = name.to_uppercase();
    format!(
        "{}
#pragma once

#include <stdint.h>

#define {capitals}_MODEL_LAYERS {}
#define {capitals}_MODEL_INPUTS {}

static const uint8_t {name}_model[{}] = {{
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
