//! A model with its own code, for firmware that has no use for the library.

mod alarm;
mod flow;
mod monitor;
mod steps;

use flow_nostd::LoadError;

use super::code::{self, C, Language, Program, Python};
use super::row;
use crate::model::Model;

pub fn c(model: &Model, name: &str, source_name: &str) -> Result<String, LoadError> {
    print(model, source_name, |program, text| C { program, name }.print(text))
}

pub fn python(model: &Model, name: Option<&str>, source_name: &str) -> Result<String, LoadError> {
    print(model, source_name, |program, text| Python { program, name }.print(text))
}

fn print(
    model: &Model,
    source_name: &str,
    language: impl Fn(&Program, &str) -> String,
) -> Result<String, LoadError> {
    let mut program = Program { columns: model.row(), ..Program::default() };
    match &model.parts().monitor {
        Some(parts) => monitor::write(&mut program, model, &parts.tables),
        None => flow::write(&mut program, model)?,
    }
    let source = language(&program, &introduction(model, source_name));
    code::forget_all();
    Ok(source)
}

/// None of the user's text is in the first two lines, where Python would take `coding=` for the
/// file's encoding.
fn introduction(model: &Model, source_name: &str) -> String {
    format!(
        "Written by `flow-train export`. To change the model, export it again.

This is the model {source_name:?} with all of its code. A row of readings holds, in order:

{}
Call this once for each row:
",
        row::lines(model, "    ")
    )
}
