//! A mixture of Gaussians as the base.

use flow_nostd::file::Header;
use flow_nostd::{Affine, Arithmetic, GenericFlow, LoadError, Vector2};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::density::{assert_draws_fit, assert_scores};
use crate::for_both;
use crate::models::{DIRECTIONS, SKEWED, base, encode_with, header, load, random_gaussians};
use crate::models::{random_layers, rng};
use crate::reference::{Reference, base_grid};

/// A mixture in the user's units.
fn bare(gaussians: &[[f32; 6]]) -> Vec<u8> {
    encode_with(&header(DIRECTIONS[0], Affine::IDENTITY), &[], &[base(gaussians)])
}

/// `count` Gaussians alone, under an affine map, and under layers that run each way.
fn every_shape(count: usize, affine: Affine) -> [Vec<u8>; 4] {
    let gaussians = random_gaussians(count, count as u64);
    let under = |direction, depth| {
        encode_with(&header(direction, affine), &random_layers(depth, 1), &[base(&gaussians)])
    };
    [bare(&gaussians), under(DIRECTIONS[0], 0), under(DIRECTIONS[0], 4), under(DIRECTIONS[1], 4)]
}

for_both!(scores_are_right_for_any_number_of_gaussians);
fn scores_are_right_for_any_number_of_gaussians<A: Arithmetic>(tolerance: f64) {
    for bytes in [2, 7, 64, 252].into_iter().flat_map(|count| every_shape(count, SKEWED)) {
        assert_scores::<A>(&bytes, tolerance);
    }
}

for_both!(scores_are_right_for_narrow_thin_and_distant_gaussians);
fn scores_are_right_for_narrow_thin_and_distant_gaussians<A: Arithmetic>(tolerance: f64) {
    let gaussians = [
        [1.0, 0.3, -0.2, 0.5, 0.4, 0.5],
        [1.0, 0.0, 0.7, 1e-5, 0.3, 0.0],
        [1.0, 2.5, -3.0, 1e-5, 1e-5, 1.0],
        [1e-5, -3.0, 1e-3, 0.2, 2e-5, 0.0],
        [1.0, -1.0, 2.0, 0.3, 1e-3, -0.9],
    ];
    for [across, up] in [[1.0, 1.0], [1e-20, 1e15], [1e3, 1e-3]] {
        let rescale = |[weight, x, y, first, second, shear]: [f32; 6]| {
            [weight, x * across, y * up, first * across, second * up, shear * up / across]
        };
        assert_scores::<A>(&bare(&gaussians.map(rescale)), tolerance);
    }
    let offset = [[1.0, 1e6, 5.0, 0.01, 1.0, 0.0], [1.0, 1e6 + 9.0, 0.0, 2.0, 1.0, 0.3]];
    assert_scores::<A>(&bare(&offset), tolerance);
}

for_both!(a_far_point_scores_right_or_not_at_all);
fn a_far_point_scores_right_or_not_at_all<A: Arithmetic>(_: f64) {
    for bytes in every_shape(5, SKEWED) {
        let (flow, reference) = (load::<A>(&bytes), Reference::new(&bytes));
        for (i, heading) in (0..20_000).zip(base_grid(8).cycle()) {
            let point = heading.cast() * (i as f32 / 1000.0).powi(3).exp().min(1e37);
            let (score, exact) = (f64::from(flow.log_prob(point)), reference.log_prob(point));
            let right = (score - exact).abs() < 0.01 - 1e-3 * exact.min(0.0);
            assert!(right || (score < exact.max(-1e38) && exact < -110.0), "{score} for {exact}");
        }
        assert_eq!(flow.log_prob(Vector2::new(f32::NAN, 0.0)), f32::MIN);
    }
}

for_both!(draws_follow_the_density);
fn draws_follow_the_density<A: Arithmetic>(tolerance: f64) {
    let affine = Affine { matrix: [[0.9, 0.2], [0.0, 0.8]], offset: [0.5, -0.25] };
    for bytes in every_shape(11, affine) {
        let flow = load::<A>(&bytes);
        assert_draws_fit(&flow, |rng| flow.draw(rng));
        let (mut first, mut second) = (rng(1), rng(1));
        for sample in (0..1000).map(|_| flow.sample(&mut first)) {
            assert_eq!(sample.point, flow.draw(&mut second));
            let error = flow.log_prob(sample.point) - sample.log_prob;
            assert!(f64::from(error).abs() < tolerance, "{sample:?}");
        }
    }
}

for_both!(a_rare_gaussian_has_its_weight_and_its_shape);
fn a_rare_gaussian_has_its_weight_and_its_shape<A: Arithmetic>(_: f64) {
    let mut gaussians = random_gaussians(6, 0);
    let total: f32 = gaussians.iter().map(|gaussian| gaussian[0]).sum();
    gaussians.insert(3, [1e-5 * total, 100.0, 0.0, 1.0, 1.0, 0.0]);
    let (flow, mut rng) = (load::<A>(&bare(&gaussians)), rng(2));
    let draws = (0..40_000_000).map(|_| flow.draw(&mut rng));
    let rare: Vec<_> = draws.filter(|z| z.x > 50.0).map(|z| [z.x - 100.0, z.y]).collect();
    // 400 are due, give or take 20, and a moment's error is 0.07 at most.
    assert!((340..460).contains(&rare.len()), "{}", rare.len());
    let mean = |of: fn(&[f32; 2]) -> f32| rare.iter().map(of).sum::<f32>() / rare.len() as f32;
    let moments = [mean(|z| z[0]), mean(|z| z[1]), mean(|z| z[0] * z[1])];
    let variances = [mean(|z| z[0] * z[0] - 1.0), mean(|z| z[1] * z[1] - 1.0)];
    assert!(moments.iter().chain(&variances).all(|error| error.abs() < 0.2));
}

for_both!(to_base_is_rosenblatts_map);
fn to_base_is_rosenblatts_map<A: Arithmetic>(_: f64) {
    let gaussians = random_gaussians(5, 3);
    let (bytes, normal) = (bare(&gaussians), Normal::standard());
    let flow = load::<A>(&bytes);
    for point in Reference::new(&bytes).probes(7) {
        let [mut total, mut left, mut here, mut below] = [0.0; 4];
        for [weight, x, y, first, second, shear] in gaussians.iter().map(|g| g.map(f64::from)) {
            let (dx, dy) = (f64::from(point.x) - x, f64::from(point.y) - y);
            let density = weight * (-0.5 * (dx / first).powi(2)).exp() / first;
            (total, left) = (total + weight, left + weight * normal.cdf(dx / first));
            here += density;
            below += density * normal.cdf((dy - shear * dx) / second);
        }
        let exact = Vector2::new(left / total, below / here).map(|u| normal.inverse_cdf(u));
        assert!((flow.to_base(point).cast() - exact).norm() < 2e-3, "at {point:?}");
    }
}

for_both!(to_base_undoes_to_data);
fn to_base_undoes_to_data<A: Arithmetic>(_: f64) {
    let apart = bare(&[[1.0, -40.0, 3.0, 0.1, 1.0, 2.0], [3.0, 50.0, 0.0, 2.0, 0.01, 0.0]]);
    for bytes in every_shape(9, SKEWED).into_iter().chain([apart]) {
        let flow = load::<A>(&bytes);
        for noise in base_grid(12).map(|z| z.cast::<f32>() * 2.0) {
            let sample = flow.to_data(noise);
            assert!((flow.to_base(sample.point) - noise).norm() < 2e-3, "at {noise:?}");
            assert!((flow.log_prob(sample.point) - sample.log_prob).abs() < 0.01);
        }
        for far in [f32::NAN, f32::INFINITY, 1e30] {
            assert!(flow.to_data(Vector2::new(0.0, far)).point.x.is_nan());
            assert!(flow.to_base(Vector2::new(far, 0.0)).y.is_nan());
        }
    }
}

for_both!(a_bad_base_is_refused);
fn a_bad_base_is_refused<A: Arithmetic>(_: f64) {
    let refusal = |bytes: &[u8]| GenericFlow::<A, 4>::from_bytes(bytes).err();
    let good = [1.0, 0.0, 0.0, 1.0, 1.0, 0.0];
    assert_eq!(refusal(&bare(&[good; 4])), None);
    assert_eq!(refusal(&bare(&[good; 5])), Some(LoadError::TooManyLayers));
    assert_eq!(refusal(&bare(&[good])), Some(LoadError::Damaged));
    for (field, value, error) in [
        (0, 0.0, LoadError::NotInvertible),
        (3, -1.0, LoadError::NotInvertible),
        (4, 0.0, LoadError::NotInvertible),
        (5, f32::NAN, LoadError::NotFinite),
        (3, 1e38, LoadError::OutOfRange),
    ] {
        let mut bad = good;
        bad[field] = value;
        assert_eq!(refusal(&bare(&[good, bad])), Some(error));
    }
}

for_both!(the_early_verdict_is_that_of_the_whole_sum);
fn the_early_verdict_is_that_of_the_whole_sum<A: Arithmetic>(_: f64) {
    // Ordinary, far from 0, tiny, and thin on a slant.
    for (seed, offset, scale, thinness) in
        [(0, 0.0, 1.0, 1.0), (1, 1e5, 1.0, 1.0), (2, 0.0, 1e-12, 1.0), (3, 0.0, 1e6, 1e-3)]
    {
        let shape = |[weight, x, y, first, second, shear]: [f32; 6]| {
            let [x, y, first, second] =
                [x + offset, y, first, second * thinness].map(|v| v * scale);
            [weight, x, y, first, second, shear]
        };
        let gaussians: Vec<_> = random_gaussians(5, seed).into_iter().map(shape).collect();
        let with = |threshold| {
            let header = Header { threshold, ..header(DIRECTIONS[1], Affine::IDENTITY) };
            let bytes = encode_with(&header, &[], &[base(&gaussians)]);
            GenericFlow::<A, 5>::from_bytes(&bytes).unwrap()
        };
        let (flow, mut rng) = (with(0.0), rng(seed));
        let points: Vec<_> = (0..3000).map(|_| flow.draw(&mut rng)).collect();
        let odd = [f32::NAN, f32::INFINITY, f32::MAX, 0.0].map(|v| Vector2::new(v, points[0].y));
        let scores = points.iter().map(|&point| (point, flow.log_prob(point)));
        // The hardest thresholds for a point are its own score, and the next number up.
        for (point, score) in scores.clone() {
            assert!(!with(score).is_anomaly(point), "{point:?} of mixture {seed}");
            assert!(with(score.next_up()).is_anomaly(point), "{point:?} of mixture {seed}");
        }
        for threshold in scores.take(5).map(|(_, score)| score).chain([f32::MIN, -1e4, f32::MAX]) {
            let flow = with(threshold);
            for point in points.iter().flat_map(|&point| [point, point * 1.5, -point]).chain(odd) {
                assert_eq!(flow.is_anomaly(point), flow.log_prob(point) < flow.threshold());
            }
        }
    }
}
