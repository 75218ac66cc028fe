//! Any set of tensors is refused, or gives a model with a finite threshold, under any convention.
//! Points from that model then identify a convention, or are refused without a panic.

#![no_main]

use std::collections::BTreeMap;

use flow_train::{Convention, Evidence, Sample, import};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

const TYPES: [Dtype; 5] = [Dtype::F16, Dtype::BF16, Dtype::F32, Dtype::F64, Dtype::U8];

// Each line is a name, a colon, a byte that picks the type, and the data.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let tensors: BTreeMap<_, _> = input.split(|&byte| byte == b'\n').filter_map(tensor).collect();
    let Ok(file) = safetensors::serialize(tensors, None) else { return };
    let conventions: Vec<_> = Convention::all().collect();
    let assumed = Evidence::Assume(conventions[input.len() % conventions.len()]);
    for file in [&file, input] {
        let mut samples = [Sample::default(); 8];
        if let Ok(imported) = import(file, assumed, 0.5) {
            assert!(imported.model.header().threshold.is_finite());
            imported.model.sampler(0).fill(&mut samples);
        }
        let rows = samples.map(|s| [s.point.x, s.point.y, s.log_prob].map(f64::from));
        if let Ok(checked) = import(file, Evidence::Points(&rows), 0.5) {
            assert!(checked.agreement.is_some_and(|agreement| agreement.error <= 0.01));
        }
    }
});

fn tensor(line: &[u8]) -> Option<(&str, TensorView<'_>)> {
    let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':')?);
    let [_, kind, data @ ..] = rest else { return None };
    let dtype = TYPES[usize::from(*kind) % TYPES.len()];
    let view = TensorView::new(dtype, vec![8 * data.len() / dtype.bitsize()], data).ok()?;
    Some((str::from_utf8(name).ok()?, view))
}
