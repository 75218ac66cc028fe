//! What a trained model costs on a chip, beside the cheaper ones that the search met.

use clap::ValueEnum;
use flow_train::{Candidate, Core, Model};
use serde_json::{Value, json};

/// A longer frontier is thinned to about this many rows.
const ROWS: usize = 8;

/// Adds the price to a report.
pub fn describe(report: &mut Value, model: &Model, frontier: &[Candidate]) {
    report["layers"] = json!(model.layers().len());
    report["components"] = json!(model.components());
    report["instructions"] = json!(model.instructions());
    report["frontier"] = json!(frontier);
}

pub fn summary(model: &Model, frontier: &[Candidate], core: Core) -> String {
    let operation = if model.header().direction == flow_train::Direction::BaseToData {
        "sample"
    } else {
        "score"
    };
    let mut text =
        format!("A {operation} takes about this many instructions: {}.\n", model.instructions());
    if frontier.len() > 1 {
        text += &format!(
            "The search met these models; choose one with --kl.\n  layers  Gaussians  {:>5}  KL\n",
            name(core)
        );
        let is_chosen = |one: &Candidate| {
            (one.layers, one.components) == (model.layers().len(), model.components())
        };
        let stride = frontier.len().div_ceil(ROWS);
        for (k, one @ Candidate { layers, components, instructions, kl, .. }) in
            frontier.iter().enumerate()
        {
            if is_chosen(one) || (frontier.len() - 1 - k).is_multiple_of(stride) {
                // The model's own estimate allows for how its Gaussians overlap, and for its margins.
                let (instructions, mark) = if is_chosen(one) {
                    (model.instructions().on(core), "  this one")
                } else {
                    (*instructions, "")
                };
                text +=
                    &format!("  {layers:>6}  {components:>9}  {instructions:>5}  {kl:.4}{mark}\n");
            }
        }
    }
    text
}

/// The core as the manual writes it.
pub fn name(core: Core) -> String {
    core.to_possible_value().map_or_else(String::new, |value| value.get_name().to_uppercase())
}
