//! A model's file as source code, for firmware that runs it through `flow-nostd`.

use super::row;
use crate::model::Model;

pub fn rust(model: &Model, name: Option<&str>, source_name: &str) -> String {
    let prefix = name.map_or(String::new(), |name| format!("{}_", name.to_uppercase()));
    let embed = |doc: &str, name: &str, kind: &str, shape: &str| {
        format!(
            "/// {doc}
#[allow(dead_code)]
pub static {prefix}{name}: flow_nostd::{kind}{shape} =
    flow_nostd::{kind}::embed(&{prefix}FLOW_FILE).expect(\"the model's bytes have been changed\");
"
        )
    };
    let definitions = if model.monitor().is_some() {
        let width = model.row().len();
        let columns = format!("#[allow(dead_code)]\npub const {prefix}COLUMNS: usize = {width};\n");
        vec![
            embed("The model.", "MACHINE", "Machine", ""),
            format!("/// The values in a row.\n{columns}"),
        ]
    } else {
        let (kind, shape) = match model.inputs().len() {
            0 => ("Flow", format!("<{}>", model.places())),
            inputs => ("ConditionalFlow", format!("<{}, {inputs}>", model.places())),
        };
        let flow =
            |name, kind: &str| embed(&format!("The model, as a `{kind}`."), name, kind, &shape);
        let fixed = match model.fixed_point() {
            Ok(()) => flow("FIXED_FLOW", &format!("Fixed{kind}")),
            Err(error) => format!("// There is no {prefix}FIXED_FLOW: {error}.\n"),
        };
        vec![flow("FLOW", kind), fixed, embed("The rules of its alarm.", "POLICY", "Policy", "")]
    };
    format!(
        "{}
{}
// Only the compiler reads this.
#[rustfmt::skip]
const {prefix}FLOW_FILE: [u8; {}] = [
{}];
",
        banner(model, source_name),
        definitions.join("\n"),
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
#define {capitals}_MODEL_COLUMNS {}
#define {capitals}_MODEL_IS_MONITOR {}

static const uint8_t {name}_model[{}] = {{
{}}};
",
        banner(model, source_name),
        // C has no empty arrays.
        model.places().max(1),
        model.inputs().len(),
        model.row().len(),
        u8::from(model.monitor().is_some()),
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

/// A comment in either language.
fn banner(model: &Model, source_name: &str) -> String {
    let columns = row::lines(model, "//     ");
    format!(
        "// Written by `flow-train export` from {source_name:?}. A row holds, in order:\n{columns}"
    )
}
