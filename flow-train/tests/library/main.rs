//! The library, as a program calls it.

mod alarms;
mod batches;
mod callbacks;
mod conditions;
mod data;
mod drift;
mod energies;
mod files;
mod formulas;
mod import;
mod inputs;
mod jobs;
mod mixtures;
mod monitors;
mod pictures;
mod ranges;
mod released;
mod serial;
mod survey;
mod tables;
mod version_2;

use flow_train::{Model, Sample};

/// The numbers in each row of a file of cases, after its header.
fn cases(text: &str) -> impl Iterator<Item = Vec<f64>> {
    text.lines().skip(1).map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect())
}

fn draw(model: &Model, count: usize) -> Vec<Sample> {
    let mut samples = vec![Sample::default(); count];
    model.sampler(1).fill(&mut samples);
    samples
}

/// The share of a model's samples whose point passes `test`.
fn share(model: &Model, test: impl Fn(f64, f64) -> bool) -> f64 {
    let samples = draw(model, 100_000);
    samples.iter().filter(|s| test(s.point.x.into(), s.point.y.into())).count() as f64 / 100_000.0
}

#[track_caller]
fn assert_near(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance, "{got} is not within {tolerance} of {expected}");
}
