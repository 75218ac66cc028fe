//! Any safetensors file or set of tensors is refused, or gives a model with a finite threshold, under
//! any convention. Points identify a convention, or are refused without a panic.

#![no_main]

use std::collections::BTreeMap;

use flow_train::{Convention, Evidence, Sample, import};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

const TYPES: [Dtype; 5] = [Dtype::F16, Dtype::BF16, Dtype::F32, Dtype::F64, Dtype::U8];

// The input is a file, or else each line is a name, a colon, a byte that picks the type, and the data.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = if input.get(8) == Some(&b'{') {
        input.to_vec()
    } else {
        let lines = input.split(|&byte| byte == b'\n');
        let tensors: BTreeMap<_, _> = lines.filter_map(tensor).collect();
        safetensors::serialize(tensors, None).unwrap_or_default()
    };
    // These points fit next to nothing, so each convention is built and scored, and none calibrated.
    let points = [[0.3, 1.2, -2.6], [-1.7, 0.4, -3.0], [0.9, -0.8, 7.0]];
    let choice: usize = input.iter().map(|&byte| usize::from(byte)).sum();
    // Setting a threshold takes thousands of samples, so few inputs go that far.
    if !choice.is_multiple_of(31) {
        return drop(import(&file, Evidence::Points(&points), 0.5));
    }
    let conventions: Vec<_> = Convention::all().collect();
    let assumed = Evidence::Assume(conventions[choice % conventions.len()]);
    let Ok(imported) = import(&file, assumed, 0.5) else { return };
    assert!(imported.model.header().threshold.is_finite());
    let mut samples = [Sample::default(); 8];
    imported.model.sampler(0).fill(&mut samples);
    let rows = samples.map(|s| [s.point.x, s.point.y, s.log_prob].map(f64::from));
    if let Ok(checked) = import(&file, Evidence::Points(&rows), 0.5) {
        assert!(checked.agreement.is_some_and(|agreement| agreement.error <= 0.01));
    }
});

fn tensor(line: &[u8]) -> Option<(&str, TensorView<'_>)> {
    let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':')?);
    let [_, kind, data @ ..] = rest else { return None };
    let dtype = TYPES[usize::from(*kind) % TYPES.len()];
    let view = TensorView::new(dtype, vec![8 * data.len() / dtype.bitsize()], data).ok()?;
    Some((str::from_utf8(name).ok()?, view))
}
