//! Firmware, built round trained models and run in emulators. `tests/run` installs what these need.

mod boards;
mod c;
mod cores;
mod embedded;
mod linking;
mod manual;
mod monitors;
mod policy;
mod serial;
mod uf2;

use std::sync::LazyLock;

use flow_nostd::{ConditionalFlow, FixedConditionalFlow};
use flow_nostd::{FixedFlow, Flow, MAX_LAYERS, Sample, Vector2};
use flow_tests::firmware::Core;
use flow_tests::models::{Sensors, of_target};
use flow_train::{Model, Options};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

/// A model that samples in closed form.
static RING: LazyLock<Model> = LazyLock::new(|| of_target("split-ring", &Options::default()));
/// One on a mixture base.
static MIXTURE: LazyLock<Model> = LazyLock::new(|| {
    let options = Options { layers: 6, components: Some(3), kl: Some(0.0), ..Options::default() };
    let model = of_target("split-ring", &options);
    assert_eq!((model.layers().len(), model.places()), (3, 6));
    model
});
/// Rings whose radius is an input, from 1 to 5.
static RINGS: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(include_bytes!("../../../flow-nostd/tests/models/rings.bin")).unwrap()
});
/// One that scores in closed form, in awkward units.
static PUMP: LazyLock<Model> = LazyLock::new(|| Sensors::PUMP.fit(&Options::default()));

/// The flow that a core runs, on the host.
enum Twin {
    Float(Box<Flow<MAX_LAYERS>>),
    Fixed(Box<FixedFlow<MAX_LAYERS>>),
}

impl Twin {
    /// The example programs sample a model with inputs in the middle of their ranges.
    fn new(core: Core, model: &Model) -> Self {
        if !model.inputs().is_empty() {
            return Self::given(core, model, 3.0);
        }
        if core.has_fpu() {
            Self::Float(Box::new(Flow::from_bytes(model.bytes()).unwrap()))
        } else {
            Self::Fixed(Box::new(FixedFlow::from_bytes(model.bytes()).unwrap()))
        }
    }

    /// The flow of [`RINGS`] for one radius.
    fn given(core: Core, model: &Model, radius: f32) -> Self {
        if core.has_fpu() {
            let family = ConditionalFlow::<MAX_LAYERS, 1>::from_bytes(model.bytes()).unwrap();
            Self::Float(Box::new(family.given([radius]).unwrap()))
        } else {
            let family = FixedConditionalFlow::<MAX_LAYERS, 1>::from_bytes(model.bytes()).unwrap();
            Self::Fixed(Box::new(family.given([radius]).unwrap()))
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
