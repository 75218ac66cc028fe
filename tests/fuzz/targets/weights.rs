//! Any set of tensors is refused, or gives a model with a finite threshold.

#![no_main]

use std::collections::BTreeMap;

use safetensors::Dtype;
use safetensors::tensor::TensorView;

const TYPES: [Dtype; 5] = [Dtype::F16, Dtype::BF16, Dtype::F32, Dtype::F64, Dtype::U8];

// Each line is a name, a colon, a byte that picks the type, and the data.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let tensors: BTreeMap<_, _> = input.split(|&byte| byte == b'\n').filter_map(tensor).collect();
    let Ok(file) = safetensors::serialize(tensors, None) else { return };
    for file in [&file, input] {
        if let Ok(model) = flow_train::import(file, 0.5) {
            assert!(model.header().threshold.is_finite());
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
