//! A model with its own code, for firmware that has no use for the library.

mod alarm;
mod flow;
mod inputs;
mod steps;

use flow_nostd::LoadError;

use super::code::{self, C, Language, Program, Python};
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
    let inputs = model.inputs().iter().map(|input| input.name.clone());
    let columns = model.names().map(String::from).into_iter().chain(inputs).collect();
    let mut program = Program { columns, ..Program::default() };
    flow::write(&mut program, model)?;
    let source = language(&program, &introduction(model, &program.columns, source_name));
    code::forget_all();
    Ok(source)
}

/// The user's text is quoted, which escapes whatever could end a line. None of it ends one, where C
/// would take a backslash to join the next. Nor is any in the first two, where Python would take
/// `coding=` for the file's encoding.
fn introduction(model: &Model, columns: &[String], source_name: &str) -> String {
    let mut text = format!(
        "Written by `flow-train export`. To change the model, export it again.

This is the model {source_name:?} with all of its code. A row of readings holds, in order:

"
    );
    let first_input = columns.len() - model.inputs().len();
    for (index, name) in columns.iter().enumerate() {
        let role = match index.checked_sub(first_input) {
            Some(input) => {
                let [from, to] = model.inputs()[input].range;
                format!("input {input}, from {from:?} to {to:?}")
            }
            None => ["x", "y"][index].into(),
        };
        text += &format!("    {index}  {name:?}: {role}\n");
    }
    text + "\nCall this once for each row:\n"
}
