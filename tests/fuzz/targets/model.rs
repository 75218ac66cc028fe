//! Any file with a valid checksum is refused, or gives a flow that never answers NaN.

#![no_main]

use crc::{CRC_32_ISO_HDLC, Crc};
use flow_nostd::{Arithmetic, Fixed, Float, GenericFlow, Vector2};
use flow_train::{Model, Sample, export};

fn exercise<A: Arithmetic>(file: &[u8], point: Vector2<f32>, bits: u32) {
    let Ok(flow) = GenericFlow::<A, 256>::from_bytes(file) else { return };
    let drawn = flow.sample_with(|| bits);
    assert!(drawn.point.iter().all(|x| x.is_finite()) && drawn.log_prob.is_finite());
    assert!(flow.log_prob(point).is_finite() && flow.to_data(point).log_prob.is_finite());
    std::hint::black_box(flow.to_base(point));
}

libfuzzer_sys::fuzz_target!(|input: ([f32; 2], u32, &[u8])| {
    let (point, bits, body) = (Vector2::from(input.0), input.1, input.2);
    let mut file = [b"FLOW\x01", body].concat();
    file.extend(Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&file).to_le_bytes());
    exercise::<Float>(&file, point, bits);
    exercise::<Fixed>(&file, point, bits);
    if let Ok(model) = Model::from_bytes(&file) {
        let mut samples = [Sample::default(); 4];
        model.sampler(bits.into()).fill(&mut samples);
        assert!(
            samples.iter().all(|s| !s.log_prob.is_nan() && s.point.iter().all(|x| !x.is_nan()))
        );
        assert!(!model.log_probs(&[point])[0].is_nan());
        // The names are in a comment on the second line, and nowhere else.
        for source in [export::c(&model, "fuzz"), export::rust(&model, "fuzz")] {
            let mut lines = source.split(['\n', '\r']).skip(1);
            assert!(
                lines.next().is_some_and(|line| line.starts_with("//") && line.ends_with("\"."))
            );
            assert!(lines.all(str::is_ascii));
        }
    }
});
