//! What a row of readings holds, for the comment at the top of every export.

use crate::model::Model;

/// A line for each value, after `margin`. Quoting escapes whatever could end a line, and leaves no
/// name at the end of one, where C would take a backslash to join the next.
pub fn lines(model: &Model, margin: &str) -> String {
    let (names, mut text) = (model.row(), String::new());
    let first_input = names.len() - model.inputs().len();
    for (index, name) in names.iter().enumerate() {
        let role = match (index.checked_sub(first_input), &model.parts().monitor) {
            (Some(input), _) => {
                let [from, to] = model.inputs()[input].range;
                format!("input {input}, from {from:?} to {to:?}")
            }
            (None, Some(monitor)) if monitor.tables.columns[index][1] == 0.0 => "ignored".into(),
            (None, Some(_)) => "a sensor".into(),
            (None, None) => ["x", "y"][index].into(),
        };
        text += &format!("{margin}{index}  {name:?}: {role}\n");
    }
    text
}
