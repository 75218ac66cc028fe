//! The alarm's policy.

use flow_nostd::file::tag;
use flow_nostd::{
    Affine, Arithmetic, Direction, Flow, GenericConditionalFlow, Monitor, Policy, Vector2,
};

use crate::for_both;
use crate::models::{encode_with, header, inputs, load};

/// The section that gives each column these error codes.
fn codes(columns: &[&[f64]]) -> (u8, Vec<u8>) {
    (tag::MISSING, postcard::to_slice(columns, &mut [0; 4096]).unwrap().to_vec())
}

/// A standard normal whose threshold, −6, lies at a radius of 2.9.
fn normal(sections: &[(u8, Vec<u8>)]) -> Vec<u8> {
    encode_with(&header(Direction::DataToBase, Affine::IDENTITY), &[], sections)
}

for_both!(missing_values_are_anomalies_that_name_their_column);
fn missing_values_are_anomalies_that_name_their_column<A: Arithmetic>(_: f64) {
    // So many that their count takes two bytes.
    let many: Vec<f64> = (1..=200).map(|k| 0.01 * f64::from(k)).collect();
    let bytes = normal(&[codes(&[&[0.0, -0.1], &many])]);
    let flow = load::<A>(&bytes);
    let mut monitor = Monitor::new(&flow, Policy::from_bytes(&bytes).unwrap());
    for (row, sensor) in [
        ([0.0, -1.0], Some(0)),
        ([-0.0, -1.0], Some(0)),
        ([-0.1, -1.0], Some(0)),
        ([1.0, 2.0], Some(1)),
        ([1.0, 0.0], None),
        ([2.0, -0.1], None),
        ([f32::NAN, 2.0], Some(0)),
        ([1.0, f32::NEG_INFINITY], Some(1)),
    ] {
        let (verdict, missing) = (monitor.update(&row), sensor.is_some());
        assert_eq!((verdict.sensor, verdict.missing), (sensor, missing), "{row:?}");
        assert_eq!((verdict.anomaly, verdict.alarm), (missing, missing), "{row:?}");
        assert_eq!(verdict.log_prob, (!missing).then(|| flow.log_prob(row.into())), "{row:?}");
    }
}

for_both!(every_kind_of_anomaly_counts_towards_the_alarm);
fn every_kind_of_anomaly_counts_towards_the_alarm<A: Arithmetic>(_: f64) {
    let (tag, mut still) = inputs(&[[1.0, 2.0]], &[], 0);
    still[9..].fill(0);
    let bytes = normal(&[(tag, still), (tag::PERSISTENCE, vec![3]), codes(&[&[], &[], &[1.25]])]);
    let family = GenericConditionalFlow::<A, 0, 1>::from_bytes(&bytes).unwrap();
    let mut monitor = Monitor::new(&family, Policy::from_bytes(&bytes).unwrap());
    let rows: [(&[f32], _); 8] = [
        (&[5.0, 0.0, 1.5], (true, false, None)),
        (&[0.0, 0.0, 2.5], (true, false, Some(2))),
        (&[0.0, 0.0, 1.25], (true, true, Some(2))),
        (&[0.0, 0.0], (true, true, None)),
        (&[0.0, 0.0, 2.0], (false, false, None)),
        (&[0.0, f32::NAN, 1.5], (true, false, Some(1))),
        (&[0.0, 0.0, 1.5, 0.0], (true, false, None)),
        (&[0.0, 3.0, 1.0], (true, true, None)),
    ];
    for (row, expected) in rows {
        let verdict = monitor.update(row);
        assert_eq!((verdict.anomaly, verdict.alarm, verdict.sensor), expected, "{row:?}");
    }
}

#[test]
fn a_flow_with_no_model_has_no_points() {
    let (flow, point) = (Flow::<4>::EMPTY, Vector2::new(0.5, 1.0));
    assert_eq!((flow.log_prob(point), flow.is_anomaly(point)), (f32::MIN, true));
    for sample in [flow.sample_with(|| 7), flow.to_data(point)] {
        assert!(sample.point.iter().all(|v| v.is_nan()) && sample.log_prob == f32::MIN);
    }
    assert!(flow.draw_with(|| 7).x.is_nan() && flow.to_base(point).x.is_nan());
}
