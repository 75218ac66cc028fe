//! Firmware, built round trained models and run in QEMU. `tests/run` installs what these need.

mod boards;
mod c;
mod cores;
mod manual;

use std::sync::LazyLock;

use flow_nostd::{FixedFlow, Flow, MAX_LAYERS, Sample, Vector2};
use flow_tests::firmware::Core;
use flow_tests::models::{Sensors, of_target};
use flow_train::{Model, Options};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

/// A model that samples in closed form.
static RING: LazyLock<Model> = LazyLock::new(|| of_target("split-ring", &Options::default()));
/// One that scores in closed form, in awkward units.
static PUMP: LazyLock<Model> = LazyLock::new(|| Sensors::PUMP.fit(&Options::default()));

/// The flow that a core runs, on the host.
enum Twin {
    Float(Box<Flow<MAX_LAYERS>>),
    Fixed(Box<FixedFlow<MAX_LAYERS>>),
}

impl Twin {
    fn new(core: Core, model: &Model) -> Self {
        match core {
            Core::M4f => Self::Float(Box::new(Flow::from_bytes(model.bytes()).unwrap())),
            _ => Self::Fixed(Box::new(FixedFlow::from_bytes(model.bytes()).unwrap())),
        }
    }

    fn log_prob(&self, point: Vector2<f32>) -> f32 {
        match self {
            Self::Float(flow) => flow.log_prob(point),
            Self::Fixed(flow) => flow.log_prob(point),
        }
    }

    /// What the examples' generator gives from a seed of 0.
    fn samples(&self, count: usize) -> Vec<Sample> {
        let mut rng = Xoshiro128PlusPlus::seed_from_u64(0);
        let draw = |_| match self {
            Self::Float(flow) => flow.sample(&mut rng),
            Self::Fixed(flow) => flow.sample_with(|| rng.next_u32()),
        };
        (0..count).map(draw).collect()
    }
}

/// The sample in a row of CSV.
#[track_caller]
fn parse(row: &str) -> Sample {
    let numbers: Result<Vec<f32>, _> = row.split(',').map(str::parse).collect();
    let Ok(&[x, y, log_prob]) = numbers.as_deref() else { panic!("not a sample: {row}") };
    Sample { point: Vector2::new(x, y), log_prob }
}

/// Checks a sampler's whole output against the host, to the bit.
#[track_caller]
fn assert_same_samples(lines: &[String], core: Core, model: &Model) {
    assert_eq!(lines[0], "x,y,log_prob");
    let samples: Vec<_> = lines[1..].iter().map(|row| parse(row)).collect();
    assert_eq!(samples, Twin::new(core, model).samples(100), "on {core:?}");
}

fn damaged(model: &Model) -> Vec<u8> {
    let mut bytes = model.bytes().to_vec();
    bytes[100] ^= 1;
    bytes
}

/// The model with column names that try to break out of a comment, in C or in Rust.
fn with_hostile_names(model: &Model) -> Model {
    let names: [&[u8]; 2] = [b"*/\n#error \"\r}{ /* \xff\0", "\u{202e}\nbreak; ??/\\".as_bytes()];
    Model::encode(&flow_nostd::file::Header { names, ..model.header() }, model.layers()).unwrap()
}
