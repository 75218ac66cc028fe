//! Flows that depend on inputs.

use flow_nostd::file::tag;
use flow_nostd::{Affine, Arithmetic, ConditionalFlow, FixedConditionalFlow};
use flow_nostd::{GenericConditionalFlow, GenericFlow, Layer, LoadError, Vector2};

use crate::for_both;
use crate::models::{DIRECTIONS, base, bounds, encode_with, floats, header, inputs, layer};
use crate::models::{random_gaussians, random_layers, rng, uniform};
use crate::reference::Reference;

const RANGES: [[f32; 2]; 4] = [[1.0, 5.0], [-3e-9, 1e-9], [1000.0, 1001.0], [-1e20, 0.0]];
const TRIANGULAR: Affine = Affine { matrix: [[2.0, 0.0], [-0.5, 0.75]], offset: [3.0, -1.0] };

/// Every corner of the ranges, and some points within them.
fn settings<const I: usize>() -> impl Iterator<Item = [f32; I]> {
    let corners = (0..1 << I).map(|corner| std::array::from_fn(|i| RANGES[i][corner >> i & 1]));
    let mut uniform = uniform(0);
    let mut within = move |[from, to]: [f32; 2]| from + (to - from) * (0.5 + 0.49 * uniform());
    corners.chain((0..4).map(move |_| std::array::from_fn(|i| within(RANGES[i]))))
}

#[track_caller]
fn assert_family_is_right<A: Arithmetic, const I: usize>(bytes: &[u8], tolerance: f64) {
    let family = GenericConditionalFlow::<A, 20, I>::from_bytes(bytes).unwrap();
    for values in settings() {
        let flow = family.given(values).unwrap();
        let (reference, threshold) = Reference::given(bytes, &values);
        assert!((f64::from(flow.threshold()) - threshold).abs() < 1e-5);
        let mut rng = rng(0);
        let samples = (0..50).map(|_| flow.sample(&mut rng));
        let scores = reference.probes(9).map(|point| (point, flow.log_prob(point)));
        for (point, log_prob) in scores.chain(samples.map(|s| (s.point, s.log_prob))) {
            // Right at an edge, `f32` cannot tell one depth in the margin from another.
            if [-6.0, 12.0].iter().any(|edge| (point.x - edge).abs() < 0.1) {
                continue;
            }
            let error = f64::from(log_prob) - reference.log_prob(point);
            assert!(error.abs() < tolerance, "off by {error} at {point:?}, given {values:?}");
        }
    }
}

for_both!(scores_are_right_all_over_the_range);
fn scores_are_right_all_over_the_range<A: Arithmetic>(tolerance: f64) {
    for (direction, depth) in DIRECTIONS.into_iter().flat_map(|d| [(d, 0), (d, 3), (d, 16)]) {
        let (header, layers) = (header(direction, TRIANGULAR), random_layers(depth, 3));
        let section = |count: usize| inputs(&RANGES[..count], &layers, count as u64);
        let plain = |count| encode_with(&header, &layers, &[section(count)]);
        assert_family_is_right::<A, 1>(&plain(1), tolerance);
        assert_family_is_right::<A, 2>(&plain(2), tolerance);
        assert_family_is_right::<A, 4>(&plain(4), tolerance);
        let (mixture, open) = (base(&random_gaussians(4, 1)), [-f32::MAX, f32::MAX, 0.0, 0.0]);
        let sections = [mixture, bounds([[-6.0, 12.0, 6.0, 6.0], open]), section(3)];
        assert_family_is_right::<A, 3>(&encode_with(&header, &layers, &sections), tolerance);
    }
}

/// One input, with these slopes for the input itself and for the one layer.
fn one_input(middle: Layer, term: [f32; 6], of_layer: [f32; 3]) -> Vec<u8> {
    let numbers = [&RANGES[0][..], &term, &[0.0; 6], &of_layer].concat();
    let section = (tag::INPUTS, [vec![1], floats(&numbers)].concat());
    encode_with(&header(DIRECTIONS[0], TRIANGULAR), &[middle], &[section])
}

for_both!(a_layer_may_go_from_flat_to_steep);
fn a_layer_may_go_from_flat_to_steep<A: Arithmetic>(tolerance: f64) {
    let middle = layer(Vector2::new(8.0, 0.0), 0.0, 99.0, 0.0);
    let bytes = one_input(middle, [0.0; 6], [99.9 / 8.0, 0.0, 1.0]);
    assert_family_is_right::<A, 1>(&bytes, tolerance);
}

for_both!(there_is_no_flow_outside_the_range);
fn there_is_no_flow_outside_the_range<A: Arithmetic>(_: f64) {
    let sections = [inputs(&RANGES[..2], &[], 0), (tag::PERSISTENCE, vec![0x81, 1])];
    let bytes = encode_with(&header(DIRECTIONS[0], TRIANGULAR), &[], &sections);
    let family = GenericConditionalFlow::<A, 0, 2>::from_bytes(&bytes).unwrap();
    assert_eq!(family.ranges(), [1.0..=5.0, -3e-9..=1e-9]);
    for outside in [5f32.next_up(), 1f32.next_down(), f32::NAN, -f32::NAN, f32::INFINITY] {
        assert!(family.given([outside, 0.0]).is_none() && family.given([2.0, outside]).is_none());
    }
    let alarms = [family.alarm(), family.given([2.0, -0.0]).unwrap().alarm()];
    assert_eq!(alarms.map(|alarm| alarm.persistence()), [129; 2]);
}

for_both!(loading_proves_the_whole_range);
fn loading_proves_the_whole_range<A: Arithmetic>(_: f64) {
    let middle = layer(Vector2::x(), 0.0, 0.5, 0.0);
    let refusal = |term, of_layer| {
        GenericConditionalFlow::<A, 1, 1>::from_bytes(&one_input(middle, term, of_layer)).err()
    };
    assert_eq!(refusal([0.0; 6], [1.49, 0.0, 0.0]), None);
    assert_eq!(refusal([0.0; 6], [-1.5, 0.0, 0.0]), Some(LoadError::NotInvertible));
    for moved in 0..6 {
        let mut term = [0.0; 6];
        term[moved] = f32::MAX;
        assert_eq!(refusal(term, [0.0; 3]), Some(LoadError::OutOfRange));
    }

    let bytes = one_input(middle, [0.0; 6], [0.0; 3]);
    assert_eq!(GenericFlow::<A, 1>::from_bytes(&bytes).err(), Some(LoadError::NeedsInputs));
    let wrong = GenericConditionalFlow::<A, 1, 2>::from_bytes(&bytes).err();
    assert_eq!(wrong, Some(LoadError::WrongInputs));
    let small = GenericConditionalFlow::<A, 0, 1>::from_bytes(&bytes).err();
    assert_eq!(small, Some(LoadError::TooManyLayers));
}

#[test]
fn integers_refuse_a_map_that_goes_flat_at_a_corner() {
    let bytes =
        one_input(layer(Vector2::x(), 0.0, 0.5, 0.0), [0.0, 14.0, 0.0, 0.0, 0.0, 0.0], [0.0; 3]);
    assert!(ConditionalFlow::<1, 1>::embed(&bytes).is_some());
    assert_eq!(FixedConditionalFlow::<1, 1>::from_bytes(&bytes).err(), Some(LoadError::OutOfRange));
}
