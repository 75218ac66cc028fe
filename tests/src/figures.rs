//! The chip's figures: instruction counts and errors.

use flow_nostd::{
    Arithmetic, BorrowedFlow, DynamicConditionalFlow, MAX_INPUTS, MAX_LAYERS, Place, Slope,
};
use flow_train::{Direction, Instructions, Model};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::firmware::Core;
use crate::reference::Reference;

/// Instructions a call.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// Over all the calls.
    pub mean: u32,
    /// Of the slowest.
    pub worst: u32,
}

/// One row of what a benchmark firmware printed.
#[track_caller]
pub fn count(lines: &[String], subject: &str, operation: &str) -> Count {
    find(lines, subject, operation).expect("the row was printed")
}

/// The same, for a row that may be missing.
pub fn find(lines: &[String], subject: &str, operation: &str) -> Option<Count> {
    let row = lines.iter().find_map(|line| line.strip_prefix(&format!("{subject},{operation},")));
    let (mean, worst) = row?.split_once(',')?;
    Some(Count { mean: mean.parse().unwrap(), worst: worst.parse().unwrap() })
}

/// The model's estimates of its instructions, with the operation that each is of.
fn estimates(model: &Model) -> Vec<(&'static str, Instructions)> {
    let closed_form = match model.header().direction {
        Direction::BaseToData => "sample",
        Direction::DataToBase => "log_prob",
    };
    let mut all = vec![(closed_form, model.instructions()), ("draw", model.draw_instructions())];
    all.extend(model.verdict_instructions().map(|verdict| ("is_anomaly", verdict)));
    all
}

/// By what share the worst of those is above what the benchmark printed.
pub fn estimate_error(model: &Model, core: Core, lines: &[String]) -> f64 {
    let error = |(operation, estimate): (&str, Instructions)| {
        let estimate = match core {
            Core::M4f => estimate.m4f,
            Core::M0 => estimate.m0,
            _ => estimate.rv32,
        };
        f64::from(estimate) / f64::from(count(lines, core.flow(), operation).mean) - 1.0
    };
    let errors = estimates(model).into_iter().map(error);
    errors.max_by(|a, b| a.abs().total_cmp(&b.abs())).expect("there are estimates")
}

/// The largest error in `log_prob` against `f64`, on samples and on a grid, out to 5 sigma of each
/// Gaussian of the base. With inputs, it is the largest at the corners of their range.
pub fn largest_error<A: Arithmetic>(model: &Model) -> f64 {
    let (bytes, inputs) = (model.bytes(), model.inputs());
    let mut room = [Place::default(); MAX_LAYERS];
    if inputs.is_empty() {
        let flow = BorrowedFlow::<A>::from_bytes_in(bytes, &mut room).expect("the model loads");
        return error_against(&flow, &Reference::new(bytes));
    }
    let slopes = [Slope::default(); MAX_LAYERS * MAX_INPUTS];
    let family = DynamicConditionalFlow::<A, _, _>::from_bytes_in(bytes, room, slopes)
        .expect("the model loads");
    let errors = (0..1 << inputs.len()).map(|corner: usize| {
        let values: Vec<_> = (0..inputs.len()).map(|i| inputs[i].range[corner >> i & 1]).collect();
        let flow = family.given_in(&values, &mut room).expect("it is in range");
        error_against(&flow, &Reference::given(bytes, &values).0)
    });
    errors.max_by(f64::total_cmp).expect("there are corners")
}

fn error_against<A: Arithmetic>(flow: &BorrowedFlow<A>, reference: &Reference) -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let points = reference.probes(51).chain((0..2000).map(|_| flow.draw(&mut rng)));
    let errors = points.map(|point| f64::from(flow.log_prob(point)) - reference.log_prob(point));
    errors.map(f64::abs).max_by(f64::total_cmp).expect("there are points")
}
