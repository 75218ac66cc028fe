//! Whole flows: their densities are right, and their samples follow them.

use flow_nostd::{Affine, Arithmetic, Float, GenericFlow, Vector2};
use rand_xoshiro::Xoshiro128PlusPlus;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::for_both;
use crate::models::{DIRECTIONS, SKEWED, both_ways, encode, header, layer, load, rng};
use crate::reference::{Reference, base_grid};

#[track_caller]
fn assert_accurate<A: Arithmetic>(bytes: &[u8], tolerance: f64) {
    let (flow, reference) = (load::<A>(bytes), Reference::new(bytes));
    for base in base_grid(15) {
        let point = reference.to_data(base).cast();
        let error = f64::from(flow.log_prob(point)) - reference.log_prob(point);
        assert!(error.abs() < tolerance, "off by {error} at {base:?}");
        assert!((flow.to_base(point).cast() - base).norm() < tolerance, "at {base:?}");
    }
}

/// Scores are right out to 5 sigma of every Gaussian of the base.
#[track_caller]
pub fn assert_scores<A: Arithmetic>(bytes: &[u8], tolerance: f64) {
    let (flow, reference) = (load::<A>(bytes), Reference::new(bytes));
    for point in reference.probes(21) {
        let error = f64::from(flow.log_prob(point)) - reference.log_prob(point);
        assert!(error.abs() < tolerance, "off by {error} at {point:?}");
    }
}

for_both!(scores_are_right_at_any_depth);
fn scores_are_right_at_any_depth<A: Arithmetic>(tolerance: f64) {
    for count in [0, 1, 16, 64, 256] {
        for bytes in both_ways(count, 1, SKEWED) {
            assert_accurate::<A>(&bytes, tolerance);
        }
    }
}

for_both!(scores_are_right_in_any_units);
fn scores_are_right_in_any_units<A: Arithmetic>(tolerance: f64) {
    for (matrix, offset) in [
        ([[1e-25, 0.0], [0.0, 1e-25]], [0.0, 3e-25]),
        ([[1e25, 2e25], [0.0, -1e25]], [1e25, 0.0]),
        ([[50.0, 0.0], [1e-4, 2e-4]], [1000.0, 0.001]),
        ([[0.0, 1e-20], [1e20, 0.0]], [0.0, 0.0]),
        ([[1.0, 0.0], [0.99, 0.05]], [0.0, 0.0]),
    ] {
        for bytes in both_ways(8, 2, Affine { matrix, offset }) {
            assert_accurate::<A>(&bytes, tolerance);
        }
    }
}

for_both!(scores_are_right_for_steep_and_for_far_reaching_layers);
fn scores_are_right_for_steep_and_for_far_reaching_layers<A: Arithmetic>(tolerance: f64) {
    let steep = layer(Vector2::new(180.0, -240.0), 20.0, 999.0, 0.1);
    let far_reaching = layer(Vector2::new(0.003, 0.004), 0.01, 0.5, 100.0);
    let flat = layer(Vector2::new(0.6, 0.8), 0.3, -0.98, 0.0);
    for direction in DIRECTIONS {
        for layer in [steep, far_reaching, flat] {
            assert_accurate::<A>(&encode(&header(direction, SKEWED), &[layer]), tolerance);
        }
    }
}

for_both!(determinants_past_the_range_of_f32_multiply);
fn determinants_past_the_range_of_f32_multiply<A: Arithmetic>(tolerance: f64) {
    // Every layer leaves the origin where it is, and stretches by 1 + c there.
    for (direction, sign) in DIRECTIONS.into_iter().zip([-1.0, 1.0]) {
        for c in [0.5, -0.4] {
            let layers = [layer(Vector2::new(1.0, 0.0), 0.0, c, 0.0); 256];
            let flow = load::<A>(&encode(&header(direction, Affine::IDENTITY), &layers));
            // Go the way that contracts, so that rounding dies out.
            let log_prob = match sign * f64::from(c) > 0.0 {
                true => flow.to_data(Vector2::zeros()).log_prob,
                false => flow.log_prob(Vector2::zeros()),
            };
            let expected = sign * 256.0 * f64::from(c).ln_1p() - std::f64::consts::TAU.ln();
            assert!(
                (f64::from(log_prob) - expected).abs() < tolerance,
                "{log_prob} for {expected}"
            );
        }
    }
}

#[test]
fn f64_serves_as_a_reference() {
    for bytes in both_ways(64, 3, Affine::IDENTITY) {
        let (flow, reference) = (load::<Float>(&bytes), Reference::new(&bytes));
        for base in base_grid(9) {
            let point = reference.to_data(base);
            assert!((flow.push(base).0 - point).norm() < 1e-9);
            let point = point.cast::<f32>();
            assert!((flow.pull(point.cast::<f64>()).1 - reference.log_prob(point)).abs() < 1e-6);
        }
    }
}

for_both!(a_sample_carries_the_score_of_its_point);
fn a_sample_carries_the_score_of_its_point<A: Arithmetic>(_: f64) {
    for bytes in (0..10).flat_map(|seed| both_ways(16, seed, SKEWED)) {
        let (flow, mut rng) = (load::<A>(&bytes), rng(4));
        for sample in (0..1000).map(|_| flow.sample(&mut rng)) {
            assert!((flow.log_prob(sample.point) - sample.log_prob).abs() < 1e-3, "{sample:?}");
        }
    }
}

const BINS: usize = 64;
const HALF_WIDTH: f32 = 8.0;

fn bin(point: Vector2<f32>) -> usize {
    let index = |v: f32| (((v / HALF_WIDTH + 1.0) * BINS as f32 / 2.0) as usize).min(BINS - 1);
    index(point.x) * BINS + index(point.y)
}

/// The mass of each bin, by the midpoint rule.
fn masses<A: Arithmetic>(flow: &GenericFlow<A, 256>) -> Vec<f64> {
    let step = 2.0 * HALF_WIDTH / (BINS * 12) as f32;
    let axis = || (0..BINS * 12).map(|i| (i as f32 + 0.5) * step - HALF_WIDTH);
    let mut masses = vec![0.0; BINS * BINS];
    for point in axis().flat_map(|x| axis().map(move |y| Vector2::new(x, y))) {
        masses[bin(point)] += f64::from(flow.log_prob(point).exp() * step * step);
    }
    masses
}

for_both!(the_density_integrates_to_one_and_a_million_draws_fit_it);
fn the_density_integrates_to_one_and_a_million_draws_fit_it<A: Arithmetic>(_: f64) {
    let affine = Affine { matrix: [[0.9, 0.2], [0.0, 0.8]], offset: [0.5, -0.25] };
    for bytes in both_ways(16, 5, affine) {
        let flow = load::<A>(&bytes);
        assert_draws_fit(&flow, |rng| flow.sample(rng).point);
    }
}

/// The density, which must lie within ±8, integrates to one, and `draw` follows it.
#[track_caller]
pub fn assert_draws_fit<A: Arithmetic>(
    flow: &GenericFlow<A, 256>,
    draw: impl Fn(&mut Xoshiro128PlusPlus) -> Vector2<f32>,
) {
    const DRAWS: usize = 1_000_000;
    let (masses, mut rng) = (masses(flow), rng(6));
    assert!((masses.iter().sum::<f64>() - 1.0).abs() < 0.005);

    let mut counts = vec![0.0; masses.len()];
    (0..DRAWS).for_each(|_| counts[bin(draw(&mut rng))] += 1.0);
    let bins = counts.into_iter().zip(masses.iter().map(|mass| mass * DRAWS as f64));
    let (mut bins, sparse): (Vec<_>, Vec<_>) = bins.partition(|&(_, expected)| expected > 10.0);
    bins.push(sparse.iter().fold((0.0, 1e-9), |sum, bin| (sum.0 + bin.0, sum.1 + bin.1)));
    let chi_squared = bins.iter().map(|(seen, due)| (seen - due).powi(2) / due).sum();
    let p = ChiSquared::new(bins.len() as f64 - 1.0).unwrap().sf(chi_squared);
    assert!(p > 0.001, "χ² = {chi_squared} over {} bins", bins.len());
}
