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

/// The maps of the first two of [`RANGES`]: one that bends twice, and one that is straight.
const KNOTS: [[f32; 2]; 6] =
    [[1.0, -0.9], [1.001, 0.2], [2.0, 0.2], [5.0, 1.0], [-3e-9, -1.0], [1e-9, 1.0]];

/// A mixture of three Gaussians with two inputs, and these further sections of `f32`s.
fn with_sections(gaussians: &[[f32; 6]], more: &[(u8, &[f32])]) -> Vec<u8> {
    let layers = random_layers(2, 3);
    let mut sections = vec![base(gaussians), inputs(&RANGES[..2], &layers, 1)];
    sections.extend(more.iter().map(|&(tag, numbers)| (tag, floats(numbers))));
    encode_with(&header(DIRECTIONS[0], TRIANGULAR), &layers, &sections)
}

for_both!(maps_weights_and_extrapolation_are_as_the_format_says);
fn maps_weights_and_extrapolation_are_as_the_format_says<A: Arithmetic>(tolerance: f64) {
    let gaussians = [-30.0, 0.0, 30.0].map(|x: f32| [2.0 + x / 20.0, x, 0.0, 1.0, 1.0, 0.0]);
    let rises = [[2.0, 0.5], [0.0, -1.0], [-20.0, 0.0f32]];
    let seen = [1.5, 4.0, 2.0, 3.0, -3e-9, 1e-9, 0.0, 0.0];
    let more = [
        (tag::INPUT_MAPS, KNOTS.as_flattened()),
        (tag::WEIGHTS, rises.as_flattened()),
        (tag::EXTRAPOLATION, &seen[..]),
    ];
    let family =
        GenericConditionalFlow::<A, 5, 2>::from_bytes(&with_sections(&gaussians, &more)).unwrap();
    // Each value of the first input, its ξ, and the threshold's fall there.
    for (value, scaled, fall) in
        [(1.0, -0.9, 1.0), (1.001, 0.2, 0.998), (1.75, 0.2, 0.0), (3.5, 0.6, 0.0), (5.0, 1.0, 3.0)]
    {
        let flow = family.given([value, 0.0]).unwrap();
        let mut moved = gaussians;
        for (gaussian, [first, second]) in moved.iter_mut().zip(rises) {
            gaussian[0] *= (first * scaled + second * 0.5).exp();
        }
        let (reference, threshold) =
            Reference::given(&with_sections(&moved, &[]), &[3.0 + 2.0 * scaled, 0.0]);
        assert!((f64::from(flow.threshold()) - threshold + fall).abs() < 1e-4, "at {value}");

        let modes =
            gaussians.map(|gaussian| reference.to_data([gaussian[1].into(), 0.0].into())[0]);
        let (mut rng, mut shares) = (rng(0), [0.0; 3]);
        for _ in 0..10_000 {
            let sample = flow.sample(&mut rng);
            let exact = reference.log_prob(sample.point);
            for log_prob in [sample.log_prob, flow.log_prob(sample.point)] {
                assert!((f64::from(log_prob) - exact).abs() < tolerance, "at {value}");
            }
            let nearest = modes.map(|x| (x - f64::from(sample.point.x)).abs());
            shares[(0..3).min_by(|&a, &b| nearest[a].total_cmp(&nearest[b])).unwrap()] += 1e-4;
        }
        let total: f32 = moved.iter().map(|gaussian| gaussian[0]).sum();
        for (share, gaussian) in shares.into_iter().zip(moved) {
            assert!((share - gaussian[0] / total).abs() < 0.02, "{shares:?} at {value}");
        }
    }
}

for_both!(sections_of_the_inputs_that_break_a_rule_are_refused);
fn sections_of_the_inputs_that_break_a_rule_are_refused<A: Arithmetic>(_: f64) {
    let refusal = |tag: u8, numbers: &[f32]| {
        let bytes = with_sections(&random_gaussians(3, 1), &[(tag, numbers)]);
        GenericConditionalFlow::<A, 5, 2>::from_bytes(&bytes).err()
    };
    let knots = KNOTS.as_flattened();
    assert_eq!(refusal(tag::INPUT_MAPS, knots), None);
    // It starts late, ξ is out of range, the values fall, ξ falls, and it ends late.
    for (place, number) in [(0, 1.0005), (1, -1.1), (4, 1.0), (5, 0.1), (7, 1.1), (6, 6.0)] {
        let mut changed = knots.to_vec();
        changed[place] = number;
        assert_eq!(refusal(tag::INPUT_MAPS, &changed), Some(LoadError::Damaged), "{place}");
    }
    let fine = |count: u8| {
        let knot = |k: u8| [1.0 + 4.0 * f32::from(k) / f32::from(count), 0.0];
        (0..=count).flat_map(knot).chain(knots[8..].iter().copied()).collect::<Vec<_>>()
    };
    assert_eq!(refusal(tag::INPUT_MAPS, &fine(47)), None);
    for (tag, numbers, error) in [
        (tag::INPUT_MAPS, &fine(48)[..], LoadError::Damaged),
        (tag::INPUT_MAPS, &knots[..10], LoadError::Damaged),
        (tag::WEIGHTS, &[0.0; 5], LoadError::Damaged),
        (tag::WEIGHTS, &[0.0; 7], LoadError::Damaged),
        (tag::WEIGHTS, &[100.0; 6], LoadError::OutOfRange),
        (tag::WEIGHTS, &[f32::NAN; 6], LoadError::NotFinite),
        (tag::EXTRAPOLATION, &[0.0; 8], LoadError::Damaged),
        (tag::EXTRAPOLATION, &[2.0, 3.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0], LoadError::Damaged),
        (tag::EXTRAPOLATION, &[2.0, 3.0, 3e38, 3e38, 0.0, 0.0, 0.0, 0.0], LoadError::OutOfRange),
    ] {
        assert_eq!(refusal(tag, numbers), Some(error), "{numbers:?}");
    }
}
