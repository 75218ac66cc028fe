//! Bad noise, bad readings and absurd models. `tests/run` turns overflow checks on for these.

use flow_nostd::{Affine, Arithmetic, Fixed, FixedFlow, Float, Flow, GenericFlow, LoadError};
use flow_nostd::{Layer, Vector2};
use proptest::prelude::*;

use crate::models::{DIRECTIONS, SKEWED, both_ways, encode, header, layer, load, random_layers};
use crate::reference::Reference;
use crate::{for_both, seeded};

fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = [T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]))
}

fn assert_samples_are_numbers<A: Arithmetic>(flow: &GenericFlow<A, 256>) {
    for bits in pairs(&[0, 1, 0x7fff_ffff, 0x8000_0000, 0xaaaa_aaaa, u32::MAX]) {
        let mut bits = bits.into_iter();
        let sample = flow.sample_with(|| bits.next().expect("a sample takes two words"));
        assert!(sample.point.iter().all(|v| v.is_finite()), "{sample:?}");
        assert!(sample.log_prob.is_finite() && sample.log_prob > f32::MIN, "{sample:?}");
    }
}

for_both!(a_stuck_generator_gives_numbers);
fn a_stuck_generator_gives_numbers<A: Arithmetic>(_: f64) {
    for bytes in both_ways(16, 7, SKEWED) {
        assert_samples_are_numbers(&load::<A>(&bytes));
    }
}

for_both!(a_huge_bias_on_a_flat_layer_gives_numbers);
fn a_huge_bias_on_a_flat_layer_gives_numbers<A: Arithmetic>(_: f64) {
    for (direction, b) in DIRECTIONS.into_iter().flat_map(|d| [(d, f32::MAX), (d, -6e37)]) {
        let layers = [layer(Vector2::new(2.0, 0.3), b, -0.9, 0.1)];
        assert_samples_are_numbers(&load::<A>(&encode(&header(direction, SKEWED), &layers)));
    }
}

for_both!(scores_fall_with_distance_and_never_wrap_round);
fn scores_fall_with_distance_and_never_wrap_round<A: Arithmetic>(_: f64) {
    for bytes in both_ways(16, 8, SKEWED) {
        let (flow, reference) = (load::<A>(&bytes), Reference::new(&bytes));
        for heading in pairs(&[-1.0, -0.3, 0.0, 1.0]).map(Vector2::from).filter(|v| v.norm() > 0.0)
        {
            let distances = std::iter::successors(Some(5f32), |distance| Some(distance * 1.1));
            for point in distances.take_while(|d| d.is_finite()).map(|d| heading * d) {
                let (score, exact) = (f64::from(flow.log_prob(point)), reference.log_prob(point));
                let right = (score - exact).abs() < 0.01 - 1e-4 * exact;
                assert!(
                    right || (score == f32::MIN.into() && exact < -120.0),
                    "{score} for {exact}"
                );
            }
        }
    }
}

for_both!(what_is_not_finite_is_an_anomaly_at_any_threshold);
fn what_is_not_finite_is_an_anomaly_at_any_threshold<A: Arithmetic>(_: f64) {
    let values = [0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    for direction in DIRECTIONS {
        let mut header = header(direction, SKEWED);
        header.threshold = f32::MIN;
        let flow = load::<A>(&encode(&header, &random_layers(4, 9)));
        assert!(!flow.is_anomaly(Vector2::zeros()));
        for point in pairs(&values).skip(1).map(Vector2::from) {
            assert!(flow.is_anomaly(point));
            assert_eq!([flow.log_prob(point), flow.to_data(point).log_prob], [f32::MIN; 2]);
            assert!(flow.to_base(point).x.is_nan() && flow.to_data(point).point.y.is_nan());
        }
    }
}

#[test]
fn integers_refuse_what_they_cannot_hold() {
    let steep = layer(Vector2::new(1e7, 0.0), 0.0, 1.0, 0.0);
    let wide = layer(Vector2::new(1.0, 0.0), 0.0, 0.0, 1e6);
    for layer in [steep, wide] {
        let bytes = encode(&header(DIRECTIONS[0], SKEWED), &[layer]);
        assert!(Flow::<1>::from_bytes(&bytes).is_ok());
        assert_eq!(FixedFlow::<1>::from_bytes(&bytes).err(), Some(LoadError::OutOfRange));
    }
}

#[test]
fn the_compiler_loads_the_flow_that_a_chip_does() {
    const BYTES: &[u8] = include_bytes!("../models/split-ring.bin");
    static FLOAT: Flow<16> = Flow::embed(BYTES).unwrap();
    static FIXED: FixedFlow<16> = FixedFlow::embed(BYTES).unwrap();
    let bytes = std::hint::black_box(BYTES);
    assert_eq!(format!("{FLOAT:?}"), format!("{:?}", Flow::<16>::from_bytes(bytes).unwrap()));
    assert_eq!(format!("{FIXED:?}"), format!("{:?}", FixedFlow::<16>::from_bytes(bytes).unwrap()));
    assert!(const { Flow::<15>::embed(BYTES).is_none() });
}

/// Mostly numbers that a model might hold, and now and then any at all.
fn numbers() -> impl Strategy<Value = f32> + Clone {
    let spread = (-1.0..1.0f32, -8..12).prop_map(|(v, power)| v * 2f32.powi(power));
    prop_oneof![20 => spread, 2 => Just(0.0), 1 => any::<u32>().prop_map(f32::from_bits)]
}

fn survives<A: Arithmetic>(bytes: &[u8], points: &[[f32; 2]]) {
    let Ok(flow) = GenericFlow::<A, 256>::from_bytes(bytes) else { return };
    assert_samples_are_numbers(&flow);
    for &point in points {
        assert!(flow.log_prob(point.into()).is_finite());
        assert!(flow.to_data(point.into()).log_prob.is_finite());
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn a_model_that_loads_gives_numbers(
        direction in prop::sample::select(&DIRECTIONS[..]),
        [top, bottom, offset] in prop::array::uniform3([numbers(), numbers()]),
        layers in prop::collection::vec(prop::array::uniform5(numbers()), 0..4),
        points in prop::array::uniform4([numbers(), numbers()]),
    ) {
        let layer = |[wx, wy, ux, uy, b]: [f32; 5]| Layer::new([wx, wy].into(), [ux, uy].into(), b);
        let layers: Vec<_> = layers.into_iter().map(layer).collect();
        let bytes = encode(&header(direction, Affine { matrix: [top, bottom], offset }), &layers);
        survives::<Float>(&bytes, &points);
        survives::<Fixed>(&bytes, &points);
    }
}
