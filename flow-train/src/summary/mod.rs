//! What users are told: reports in words and as JSON, and warnings.

mod description;
mod evaluation;
mod monitor;
mod scores;
mod training;
mod warning;

pub use description::Description;
pub use scores::{Field, Value};
pub use training::LogReport;
pub(crate) use training::left_out;
pub use warning::Warning;

use crate::options::Input;

/// A share, to two digits.
pub(crate) fn percent(share: f64) -> String {
    let decimals = if share > 0.0 { 1.0 - (100.0 * share).log10().floor() } else { 0.0 };
    format!("{:.*} %", decimals as usize, 100.0 * share)
}

/// To so many significant digits.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// A value of `input` to three digits, or more where its range is narrow for its distance from zero.
pub(crate) fn shortened(input: &Input, value: f32) -> f32 {
    let extra = (value.abs() / (input.range[1] - input.range[0])).log10().min(6.0);
    rounded(value.into(), 3 + extra as usize) as f32
}

/// A setting as `--at` takes it.
pub(crate) fn spell(inputs: &[Input], values: &[f32]) -> String {
    let pairs = inputs.iter().zip(values).map(|(input, value)| format!("{}={value}", input.name));
    pairs.collect::<Vec<_>>().join(",")
}

/// Each input with its range.
pub(crate) fn ranges(inputs: &[Input]) -> String {
    let range = |input: &Input| {
        let [low, high] = input.range.map(|end| shortened(input, end));
        format!("{:?} from {low} to {high}", input.name)
    };
    inputs.iter().map(range).collect::<Vec<_>>().join(", ")
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
