//! Prints the shortest time in which a model judges some rows. Its arguments are the model's file,
//! and a file of the rows' values as little-endian `f32`s.

use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use flow_train::{Model, Monitor};

/// As many as the peer gets.
const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [model, rows] = &paths[..] else { return Ok(()) };
    let (model, bytes) = (Model::from_bytes(&fs::read(model)?)?, fs::read(rows)?);
    let values: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let time = |_| {
        let start = Instant::now();
        black_box(Monitor::new(&model).judge_values(&values));
        start.elapsed().as_secs_f64()
    };
    println!("{}", (0..RUNS).map(time).fold(f64::INFINITY, f64::min));
    Ok(())
}
