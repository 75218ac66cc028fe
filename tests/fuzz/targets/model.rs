//! Any file with a valid checksum is refused, or gives flows that never answer NaN, keep to their
//! bounds, and exist all over their inputs' range.
//!
//! The input is a model file, whose checksum is mended here. Its own last bytes choose the rest.

#![no_main]

use std::hint::black_box;

use crc::{CRC_32_ISO_HDLC, Crc};
use flow_nostd::file::{self, Header, Section, tag};
use flow_nostd::{
    Affine, Arithmetic, BorrowedFlow, Direction, DynamicConditionalFlow, Fixed, Float,
};
use flow_nostd::{ConditionalFlow, FixedConditionalFlow, FixedFlow, Flow};
use flow_nostd::{Layer, MAX_INPUTS, Place, Slope, Vector2};
use flow_train::{Evaluation, Model, Monitor, Rows, Sample, Table, export};

const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
/// More places reach no other code, and only slow the search.
const PLACES: usize = 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((checked, &last)) = input.split_last_chunk() else { return };
    let file = match checked {
        [b'F', b'L', b'O', b'W', ..] => [checked, &CRC.checksum(checked).to_le_bytes()].concat(),
        _ => well_formed(checked).unwrap_or_default(),
    };
    let point = Vector2::new(number(&[last[0], last[1]]), number(&[last[2], last[3]]));
    let bits = u32::from_le_bytes(last);
    let model = Model::from_bytes(&file).ok();
    exercise::<Float>(&file, model.as_ref(), point, bits);
    exercise::<Fixed>(&file, model.as_ref(), point, bits);
    // The rest costs far more than the above, so each input gets one part of it.
    match (CRC.checksum(input) % 16, model) {
        (0, _) => compare_loaders(&file, point),
        (1, Some(model)) => sample_and_score(&model, point, bits),
        (2, Some(model)) => evaluate(&model, point),
        (3, Some(model)) => export(&model),
        (4, Some(model)) => _ = black_box((model.instructions(), model.fixed_point())),
        _ => {}
    }
});

/// A number of any size.
fn number(&[digits, power]: &[u8; 2]) -> f32 {
    f32::from(digits as i8) / 64.0 * 2f32.powi((power as i8).into())
}

/// A file whose fields all have the right lengths, which raw bytes seldom make. The first three
/// bytes give its shape, and each two after them a number.
fn well_formed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (&[first, second, flags], rest) = bytes.split_first_chunk()?;
    let (depth, gaussians, n) = (first as usize % 4, second as usize % 4, flags as usize % 5);
    let mut numbers = rest.as_chunks().0.iter().map(number).chain(std::iter::repeat(0.25));
    let mut take = |count| numbers.by_ref().take(count).collect::<Vec<_>>();

    let m = take(6);
    let matrix = [[m[0], if n > 0 { 0.0 } else { m[1] }], [m[2], m[3]]];
    let affine =
        if first & 4 == 0 { Affine { matrix, offset: [m[4], m[5]] } } else { Affine::IDENTITY };
    let direction = if first & 8 == 0 { Direction::BaseToData } else { Direction::DataToBase };
    let header = Header { direction, affine, threshold: -6.0, names: [b"x", b"y"], view: [0.0; 4] };
    let layer = |v: Vec<f32>| Layer::new([v[0], v[1]].into(), [v[2], v[3]].into(), v[4]);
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
        assert!(!flow.to_base(point).iter().any(|z| z.is_infinite()));
        assert!(flow.is_anomaly(Vector2::new(point.x, f32::NAN)));
        black_box((flow.to_base(drawn.point), flow.alarm().update(true)));
    };
    let mut room = [Place::default(); PLACES];
    if let Ok(flow) = BorrowedFlow::from_bytes_in(file, &mut room) {
        check(flow);
    }
    let slopes = [Slope::default(); PLACES * MAX_INPUTS];
    if let Ok(family) = DynamicConditionalFlow::<A, _, _>::from_bytes_in(file, room, slopes) {
        let end = |(i, range): (usize, std::ops::RangeInclusive<f32>)| {
            if bits >> i & 1 == 0 { *range.start() } else { *range.end() }
        };
        let corner: Vec<_> = family.ranges().enumerate().map(end).collect();
        check(family.given_in(&corner, &mut room).expect("loading proved it"));
    }
}

/// The compiler's loaders and the chip's give the same flow, or none.
fn compare_loaders(file: &[u8], point: Vector2<f32>) {
    macro_rules! compare {
        ($kind:ty, $score:expr) => {
            let [embedded, loaded] = [<$kind>::embed(file), <$kind>::from_bytes(file).ok()];
            assert_eq!(embedded.map($score), loaded.map($score));
        };
    }
    compare!(Flow<PLACES>, |flow| flow.log_prob(point));
    compare!(FixedFlow<PLACES>, |flow| flow.log_prob(point));
    compare!(ConditionalFlow<PLACES, 1>, |all| Some(all.given([point.x])?.log_prob(point)));
    compare!(FixedConditionalFlow<PLACES, 2>, |all| Some(all.given(point.into())?.log_prob(point)));
    assert!(file::decode(file, |_| Ok(())).is_err() || file::shape(file).is_ok());
}

fn sample_and_score(model: &Model, point: Vector2<f32>, bits: u32) {
    let Some(model) = model.at_middle() else { return };
    let mut samples = [Sample::default(); 4];
    model.sampler(bits.into()).fill(&mut samples);
    for Sample { point, log_prob } in samples {
        assert!(!log_prob.is_nan() && point.iter().all(|x| !x.is_nan()));
        assert!(model.bounds().is_none_or(|bounds| bounds.contains(point.cast().into())));
    }
    assert!(!model.log_probs(&[point])[0].is_nan());
}

/// This reads what the model keeps of its log.
fn evaluate(model: &Model, point: Vector2<f32>) {
    let middles: Vec<_> =
        model.inputs().iter().map(|input| Some(input.range[0].midpoint(input.range[1]))).collect();
    let (monitor, log) = (Monitor::at(model, &middles), format!("0,0\n{},{}\n", point.x, point.y));
    let (mut evaluation, mut rows) = (Evaluation::new(monitor.clone()), Rows::default());
    if let Ok(mut table) = Table::select(log.as_bytes(), &monitor.selection())
        && table.read(&mut rows).is_ok()
    {
        assert_eq!(evaluation.add(&rows, |_| false).len(), rows.len());
        black_box(evaluation.report());
    }
}

/// The names are in the comments at the top, and nowhere else.
fn export(model: &Model) {
    for source in [export::c(model, "fuzz"), export::rust(model, "fuzz")] {
        let mut lines = source.split(['\n', '\r']);
        let mut banner = lines.by_ref().take(2 + model.inputs().len());
        assert!(banner.all(|line| line.starts_with("//") && line.ends_with('.')));
        assert!(lines.all(str::is_ascii));
    }
}
