//! What a model costs on a chip, beside the others that the search met.

use clap::ValueEnum;
use flow_train::{Candidate, Core, Direction, Model};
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
    let (operation, instructions) = (operation(model), model.instructions());
    let mut text = format!("A {operation} takes about this many instructions: {instructions}.\n");
    if frontier.len() > 1 {
        text += &format!(
            "The search met these models; choose one with --kl.\n  \
             layers  Gaussians  {:>9}  KL\n",
            format!("{} cost", core_name(core))
        );
        let stride = frontier.len().div_ceil(ROWS);
        for (k, one) in frontier.iter().enumerate() {
            let is_chosen = is_chosen(one, model);
            if is_chosen || (frontier.len() - 1 - k).is_multiple_of(stride) {
                let Candidate { layers, components, instructions, kl, .. } = one;
                let mark = if is_chosen { "  this one" } else { "" };
                text +=
                    &format!("  {layers:>6}  {components:>9}  {instructions:>9}  {kl:.4}{mark}\n");
            }
        }
    }
    text
}

/// Whether `one` of the frontier is the model.
pub fn is_chosen(one: &Candidate, model: &Model) -> bool {
    (one.layers, one.components) == (model.layers().len(), model.components())
}

/// What the model does in closed form, which is what is priced.
pub fn operation(model: &Model) -> &'static str {
    match model.header().direction {
        Direction::BaseToData => "sample",
        Direction::DataToBase => "score",
    }
}

/// The core as the manual writes it.
pub fn core_name(core: Core) -> String {
    core.to_possible_value().map_or_else(String::new, |value| value.get_name().to_uppercase())
}
