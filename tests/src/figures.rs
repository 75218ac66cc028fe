//! The chip's figures: instruction counts and errors.

use flow_nostd::{Arithmetic, GenericFlow, MAX_LAYERS};
use flow_train::Model;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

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
    let row = lines.iter().find_map(|line| line.strip_prefix(&format!("{subject},{operation},")));
    let (mean, worst) = row.and_then(|row| row.split_once(',')).expect("the row was printed");
    Count { mean: mean.parse().unwrap(), worst: worst.parse().unwrap() }
}

/// The largest error in `log_prob` against `f64`, on samples and on a grid, out to 5 sigma.
pub fn largest_error<A: Arithmetic>(model: &Model) -> f64 {
    let flow = GenericFlow::<A, MAX_LAYERS>::from_bytes(model.bytes()).expect("the model loads");
    let (reference, mut rng) =
        (Reference::new(model.bytes()), Xoshiro256PlusPlus::seed_from_u64(0));
    let samples = (0..2000).map(|_| flow.sample(&mut rng).point);
    let points = reference.probes(51).chain(samples);
    let errors = points.map(|point| f64::from(flow.log_prob(point)) - reference.log_prob(point));
    errors.map(f64::abs).max_by(f64::total_cmp).expect("there are points")
}
