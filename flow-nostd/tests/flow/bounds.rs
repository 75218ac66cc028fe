//! Bounds that hold.

use flow_nostd::{Affine, Arithmetic, GenericFlow, LoadError, Vector2};

use crate::density::{assert_draws_fit, assert_scores};
use crate::for_both;
use crate::models::{DIRECTIONS, base, bounds, encode_with, header, load, random_gaussians};
use crate::models::{random_layers, rng};
use crate::reference::base_grid;

const BOX: [[f32; 4]; 2] = [[-1.5, 2.0, 1.0, 0.75], [-2.0, f32::MAX, 1.25, 0.0]];

/// Layers that run each way, and a mixture alone, all within these bounds.
fn bounded(axes: [[f32; 4]; 2]) -> [Vec<u8>; 3] {
    let [first, second] = DIRECTIONS.map(|direction| header(direction, Affine::IDENTITY));
    let layered = |header| encode_with(header, &random_layers(3, 2), &[bounds(axes)]);
    let mixture = encode_with(&first, &[], &[base(&random_gaussians(6, 1)), bounds(axes)]);
    [layered(&first), layered(&second), mixture]
}

for_both!(scores_are_right_in_the_margins);
fn scores_are_right_in_the_margins<A: Arithmetic>(tolerance: f64) {
    for bytes in bounded(BOX) {
        assert_scores::<A>(&bytes, tolerance);
    }
}

for_both!(draws_follow_the_density_within_the_box);
fn draws_follow_the_density_within_the_box<A: Arithmetic>(_: f64) {
    for bytes in bounded([[-4.0, 4.5, 3.0, 3.0], [-5.0, f32::MAX, 3.5, 0.0]]) {
        let flow = load::<A>(&bytes);
        assert_draws_fit(&flow, |rng| flow.draw(rng));
    }
}

for_both!(of_ten_million_samples_none_is_outside);
fn of_ten_million_samples_none_is_outside<A: Arithmetic>(_: f64) {
    // Most of the flow lies far past these edges, so its points are pressed right up to them.
    let tight = [[0.1, 0.3, 0.01, 0.19], [-0.7, 0.0, 1e-9, 0.03]];
    for bytes in bounded(tight) {
        let (flow, mut rng) = (load::<A>(&bytes), rng(0));
        for sample in (0..3_400_000).map(|_| flow.sample(&mut rng)) {
            let [x, y] = sample.point.into();
            assert!((0.1..=0.3).contains(&x) && (-0.7..=0.0).contains(&y), "{sample:?}");
            assert!(sample.log_prob.is_finite());
        }
    }
}

for_both!(a_point_outside_is_an_anomaly_and_one_on_the_edge_is_not);
fn a_point_outside_is_an_anomaly_and_one_on_the_edge_is_not<A: Arithmetic>(_: f64) {
    for bytes in bounded(BOX) {
        let flow = load::<A>(&bytes);
        for [x, y] in [[2f32.next_up(), 0.0], [(-1.5f32).next_down(), 0.0], [0.0, -2.1]] {
            let point = Vector2::new(x, y);
            assert!(flow.is_anomaly(point) && flow.to_base(point).x.is_nan());
            assert_eq!(flow.log_prob(point), f32::MIN);
        }
        let [edge, near] = [2.0, 2.0 - 0.75 * (-3f32).exp()].map(|x| Vector2::new(x, 0.0));
        assert!((flow.log_prob(edge) - flow.log_prob(near)).abs() < 0.01);
        assert_eq!(flow.log_prob(Vector2::new(f32::NAN, 0.0)), f32::MIN);
    }
}

for_both!(the_maps_go_through_the_margins);
fn the_maps_go_through_the_margins<A: Arithmetic>(_: f64) {
    for bytes in bounded(BOX) {
        let flow = load::<A>(&bytes);
        for noise in base_grid(12).map(|z| z.cast::<f32>() * 0.6) {
            let sample = flow.to_data(noise);
            assert!((flow.to_base(sample.point) - noise).norm() < 2e-3, "at {noise:?}");
            assert!((flow.log_prob(sample.point) - sample.log_prob).abs() < 0.01);
        }
    }
}

for_both!(bounds_with_no_inverse_are_refused);
fn bounds_with_no_inverse_are_refused<A: Arithmetic>(_: f64) {
    for axis in [[0.0, 1.0, 0.6, 0.6], [1.0, 0.0, 0.1, 0.1], [0.0, 1.0, 0.0, 0.1]] {
        let refusal = GenericFlow::<A, 8>::from_bytes(&bounded([BOX[0], axis])[0]).err();
        assert_eq!(refusal, Some(LoadError::NotInvertible));
    }
}
