//! Any file with a valid checksum is refused, or gives flows that never answer NaN, keep to their
//! bounds, and exist all over their inputs' range.

#![no_main]

use crc::{CRC_32_ISO_HDLC, Crc};
use flow_nostd::file::{self, Header, Section, tag};
use flow_nostd::{Affine, Arithmetic, BorrowedFlow, Direction, Family, Fixed, Float};
use flow_nostd::{MAX_INPUTS, MAX_LAYERS, Vector2, Weights};
use flow_train::{Model, Sample, export};

/// A file whose fields all have the right lengths, which raw bytes seldom make. The first three
/// bytes give its shape, and each two after them a number.
fn well_formed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (&[first, second, flags], rest) = bytes.split_first_chunk()?;
    let (depth, gaussians, n) = (first as usize % 4, second as usize % 4, flags as usize % 5);
    let number = |&[digits, power]: &[u8; 2]| {
        f32::from(digits as i8) / 64.0 * 2f32.powi((power as i8).into())
    };
    let mut numbers = rest.as_chunks().0.iter().map(number).chain(std::iter::repeat(0.25));
    let mut take = |count| numbers.by_ref().take(count).collect::<Vec<_>>();

    let m = take(6);
    let matrix = [[m[0], if n > 0 { 0.0 } else { m[1] }], [m[2], m[3]]];
    let affine =
        if first & 4 == 0 { Affine { matrix, offset: [m[4], m[5]] } } else { Affine::IDENTITY };
    let direction = if first & 8 == 0 { Direction::BaseToData } else { Direction::DataToBase };
    let header = Header { direction, affine, threshold: -6.0, names: [b"x", b"y"], view: [0.0; 4] };
    let layer = |v: Vec<f32>| Weights { w: [v[0], v[1]], u: [v[2], v[3]], b: v[4] }.layer();
    let layers: Vec<_> = (0..depth).map(|_| layer(take(5))).collect();

    let mut floats = |count| take(count).into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>();
    let slopes = 2 * n + 6 * (n + n * (n + 1) / 2) + 3 * n * depth;
    let parts = [
        (gaussians > 1).then(|| (tag::BASE, floats(6 * gaussians))),
        (second & 4 != 0).then(|| (tag::BOUNDS, floats(8))),
        (n > 0).then(|| (tag::INPUTS, [vec![n as u8], floats(slopes)].concat())),
    ];
    let sections: Vec<_> =
        parts.iter().flatten().map(|(tag, bytes)| Section { tag: *tag, bytes }).collect();
    file::encode_with(&header, &layers, &sections, &mut [0; 2048]).map(<[u8]>::to_vec)
}

fn exercise<A: Arithmetic>(file: &[u8], model: Option<&Model>, point: Vector2<f32>, bits: u32) {
    let check = |flow: BorrowedFlow<A>| {
        let drawn = flow.sample_with(|| bits);
        assert!(drawn.point.iter().all(|x| x.is_finite()) && drawn.log_prob.is_finite());
        assert_eq!(flow.draw_with(|| bits), drawn.point);
        let bounds = model.and_then(Model::bounds);
        assert!(bounds.is_none_or(|bounds| bounds.contains(drawn.point.cast().into())));
        assert!(flow.log_prob(point).is_finite() && flow.to_data(point).log_prob.is_finite());
        std::hint::black_box(flow.to_base(point));
    };
    let (mut room, mut places) =
        ([A::Layer::default(); MAX_LAYERS], [A::Layer::default(); MAX_LAYERS]);
    if let Ok(flow) = BorrowedFlow::from_bytes_in(file, &mut room) {
        check(flow);
    }
    let mut slopes = [A::Slope::default(); MAX_LAYERS * MAX_INPUTS];
    if let Ok(family) = Family::<A>::load(file, &mut places, &mut slopes) {
        let end = |(i, range): (usize, std::ops::RangeInclusive<f32>)| {
            if bits >> i & 1 == 0 { *range.start() } else { *range.end() }
        };
        let corner: Vec<_> = family.ranges().enumerate().map(end).collect();
        check(family.given_in((&places, &slopes), &corner, &mut room).expect("loading proved it"));
    }
}

fn exercise_host(model: &Model, point: Vector2<f32>, bits: u32) {
    if let Some(model) = model.at_middle() {
        let mut samples = [Sample::default(); 4];
        model.sampler(bits.into()).fill(&mut samples);
        assert!(
            samples.iter().all(|s| !s.log_prob.is_nan() && s.point.iter().all(|x| !x.is_nan()))
        );
        assert!(!model.log_probs(&[point])[0].is_nan());
    }
    // The names are in the comments at the top, and nowhere else.
    for source in [export::c(model, "fuzz"), export::rust(model, "fuzz")] {
        let mut lines = source.split(['\n', '\r']);
        let mut banner = lines.by_ref().take(2 + model.inputs().len());
        assert!(banner.all(|line| line.starts_with("//") && line.ends_with('.')));
        assert!(lines.all(str::is_ascii));
    }
}

libfuzzer_sys::fuzz_target!(|input: ([f32; 2], u32, bool, &[u8])| {
    let (point, bits, old, body) = (Vector2::from(input.0), input.1, input.2, input.3);
    let mut raw = [if old { b"FLOW\x01" } else { b"FLOW\x02" }, body].concat();
    raw.extend(Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(&raw).to_le_bytes());
    for file in [Some(raw), well_formed(body)].into_iter().flatten() {
        let model = Model::from_bytes(&file).ok();
        exercise::<Float>(&file, model.as_ref(), point, bits);
        exercise::<Fixed>(&file, model.as_ref(), point, bits);
        model.inspect(|model| exercise_host(model, point, bits));
    }
});
