//! Times each library call at several sizes, for each number of places among the arguments, and
//! prints a line of JSON for each.

use std::hint::black_box;
use std::time::{Duration, Instant};

use flow_train::{Model, Options, Readings, Sample, Target, TrainError, train_data, train_energy};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro128PlusPlus;

fn main() -> Result<(), TrainError> {
    for layers in std::env::args().filter_map(|argument| argument.parse().ok()) {
        let options = Options { layers, kl: Some(0.0), ..Options::default() };
        let planar = Options { components: Some(1), ..options.clone() };
        let from_energy = train_energy(&Target::ALL[0].formula(), &planar, |_| {})?.model;
        let mut samples = vec![Sample::default(); 10_000];
        from_energy.sampler(0).fill(&mut samples);
        let mut readings = Readings::new(["x", "y"]);
        readings.extend(samples.iter().map(|sample| <[f64; 2]>::from(sample.point.cast())));
        let from_data = train_data(&readings, &options, |_| {})?.model;
        time_calls("energy", &from_energy);
        time_calls("data", &from_data);
    }
    Ok(())
}

fn time_calls(source: &str, model: &Model) {
    let report = |call: &str, points: usize, work: &mut dyn FnMut()| {
        let (layers, per_second) = (model.places(), points as f64 / shortest(work));
        println!(
            r#"{{"call":"{call}","source":"{source}","layers":{layers},"points":{points},"per_second":{per_second:.0}}}"#
        );
    };
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(0);
    for count in [1 << 10, 1 << 14, 1 << 20] {
        let (mut sampler, mut samples) = (model.sampler(0), vec![Sample::default(); count]);
        report("Sampler::fill", count, &mut || sampler.fill(black_box(&mut samples)));
        let points: Vec<_> = samples.iter().map(|sample| sample.point).collect();
        report("Model::log_probs", count, &mut || drop(black_box(model.log_probs(&points))));
        if count == 1 << 14 {
            report("Flow::sample", count, &mut || {
                samples.fill_with(|| model.flow().sample(&mut rng))
            });
            report("Flow::log_prob", count, &mut || {
                black_box(points.iter().map(|&point| model.flow().log_prob(point)).sum::<f32>());
            });
        }
    }
    report("Model::from_bytes", 1, &mut || drop(black_box(Model::from_bytes(model.bytes()))));
}

/// The shortest of nine runs, as the peer is timed, or of fewer if they take over a second.
fn shortest(work: &mut dyn FnMut()) -> f64 {
    let begun = Instant::now();
    let runs = (0..9).take_while(|_| begun.elapsed() < Duration::from_secs(1)).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    runs.fold(f64::INFINITY, f64::min)
}
