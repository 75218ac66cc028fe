use std::f64::consts::{E, TAU};

use flow_train::{DataReport, Fit, Options, Readings, TrainError, Vector2, train_data};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_near, share};

/// Rows made by `shape` from pairs of standard normal draws.
fn rows(count: usize, seed: u64, shape: impl Fn(f64, f64) -> [f64; 2]) -> Vec<[f64; 2]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| shape(rng.sample(StandardNormal), rng.sample(StandardNormal))).collect()
}

/// Its entropy is that of a Gaussian with deviations 3 and 0.0005.
fn banana(a: f64, b: f64) -> [f64; 2] {
    [1000.0 + 3.0 * a, 0.001 * (a * a + 0.5 * b)]
}

fn entropy() -> f64 {
    (TAU * E * 3.0 * 0.0005).ln()
}

fn fit(rows: &[[f64; 2]]) -> Result<Fit<DataReport>, TrainError> {
    let mut readings = Readings::new(["pressure", "strain"]);
    readings.extend(rows.iter().copied());
    train_data(&readings, &Options { steps: Some(600), ..Options::default() }, |_| {})
}

/// The mean negative log-likelihood of fresh rows, and the share of them that is flagged.
fn on_fresh(fit: &Fit<DataReport>, rows: &[[f64; 2]]) -> (f64, f64) {
    let (flow, count) = (fit.model.flow(), rows.len() as f64);
    let points = || rows.iter().map(|&row| Vector2::from(row).cast());
    let nll = -points().map(|point| f64::from(flow.log_prob(point))).sum::<f64>() / count;
    (nll, points().filter(|&point| flow.is_anomaly(point)).count() as f64 / count)
}

#[test]
fn reaches_the_entropy_and_flags_the_share_asked_for() {
    for seed in 0..4 {
        let fit = fit(&rows(5000, seed, banana)).unwrap();
        let (nll, flagged) = on_fresh(&fit, &rows(40_000, 99, banana));
        assert_near(nll, entropy(), 0.04);
        assert!((0.005..0.02).contains(&flagged), "{flagged}");
        assert_near(fit.report.held_out_nll, entropy(), 0.12);
        // The second column's variance is 2.25e-6, and it is uncorrelated with the first.
        assert_near(fit.report.gaussian_nll, (TAU * E * 3.0 * 0.0015).ln(), 0.2);
        assert_eq!(fit.model.names(), ["pressure", "strain"]);
    }
}

#[test]
fn fifty_rows_do_not_overfit() {
    let fit = fit(&rows(50, 1, |a, b| [a, a + b])).unwrap();
    let (nll, flagged) = on_fresh(&fit, &rows(20_000, 99, |a, b| [a, a + b]));
    assert!(nll < (TAU * E).ln() + 0.25 && flagged < 0.06, "{nll}, {flagged}");
    assert!(fit.report.threshold_extrapolated);
}

#[test]
fn a_long_log_is_sampled_from_end_to_end() {
    let mut log = rows(3 * Readings::CAPACITY / 2, 1, |a, b| [a, b]);
    log[Readings::CAPACITY..].iter_mut().for_each(|row| row[0] += 12.0);
    let fit = fit(&log).unwrap();
    assert_eq!(fit.report.rows, log.len());
    assert_near(share(&fit.model, |x, _| x > 6.0), 1.0 / 3.0, 0.02);
}

#[test]
fn wild_outliers_are_left_out_and_flagged() {
    let mut log = rows(3000, 1, banana);
    let wild = [[-9999.0, 0.0], [1000.0, 65535.0], [1e300, -1e300]];
    log.extend(wild);
    let fit = fit(&log).unwrap();
    assert_eq!(fit.report.outliers, 3);
    assert_near(on_fresh(&fit, &rows(20_000, 99, banana)).0, entropy(), 0.05);
    assert_eq!(on_fresh(&fit, &wild).1, 1.0);
}

#[test]
fn a_column_that_is_mostly_one_value_does_not_collapse() {
    let lamp = |a: f64, b: f64| {
        [if a < 0.6 { 0.0 } else { (400.0 + 80.0 * a).round() }, (600.0 + 50.0 * b).round()]
    };
    let fit = fit(&rows(5000, 1, lamp)).unwrap();
    assert_near(share(&fit.model, |x, _| x > 300.0), 0.274, 0.03);
    // No density is worth more than all the mass spread over one step of each column.
    assert!(fit.model.flow().log_prob(Vector2::new(0.0, 600.0)) < 0.0);
    assert!(on_fresh(&fit, &rows(20_000, 99, lamp)).1 < 0.02);
}

#[test]
fn a_reading_between_two_levels_is_an_anomaly() {
    let fit = fit(&rows(3000, 1, |a, b| [if a < 0.0 { 0.0 } else { 500.0 }, b])).unwrap();
    assert_eq!(on_fresh(&fit, &[[0.0, 0.0], [500.0, 0.0]]).1, 0.0);
    assert_eq!(on_fresh(&fit, &[[150.0, 0.0], [650.0, 0.0]]).1, 1.0);
}

#[test]
fn rows_without_a_density_are_refused() {
    let refusal = |count, shape: fn(f64, f64) -> [f64; 2]| fit(&rows(count, 1, shape)).unwrap_err();
    assert_eq!(refusal(19, banana), TrainError::TooFewRows { found: 19, needed: 20 });
    assert_eq!(refusal(100, |a, _| [a, 7.0]), TrainError::ConstantColumn("strain".into()));
    assert_eq!(refusal(100, |a, _| [a, 1.8 * a + 32.0]), TrainError::Collinear);
    let rounded =
        |a: f64, _| [10.0 * a, 18.0 * a + 32.0].map(|value: f64| (1000.0 * value).round() / 1000.0);
    assert_eq!(refusal(1000, rounded), TrainError::Collinear);
    assert!(matches!(refusal(100, |a, b| [1e12 + a, b]), TrainError::BeyondF32 { .. }));
    assert!(matches!(refusal(100, |a, b| [1e200 * a, 1e-200 * b]), TrainError::BeyondF32 { .. }));
}

#[test]
fn a_refusal_names_the_option_that_caused_it() {
    let refusal = |input: fn(f64) -> f64, options: Options| {
        let mut readings = Readings::given(["pressure", "strain"], &["load"]);
        rows(500, 1, banana).into_iter().for_each(|row| readings.push_given(row, &[input(row[0])]));
        train_data(&readings, &options, |_| {}).unwrap_err()
    };
    assert_eq!(refusal(|_| 1.0, Options::default()), TrainError::ConstantInput("load".into()));
    let outside = Options { bounds: "0,1,0,1".parse().ok(), ..Options::default() };
    assert_eq!(refusal(f64::sin, outside), TrainError::TooFewWithinBounds { found: 0, needed: 20 });
    let crowded = |layers| Options { layers, components: Some(200), ..Options::default() };
    assert_eq!(
        refusal(f64::sin, crowded(16)),
        TrainError::TooManyComponents { components: 200, places: 16 }
    );
    assert_eq!(
        refusal(f64::sin, crowded(256)),
        TrainError::TooFewRowsForComponents { rows: 500, most: 50 }
    );
}

#[test]
fn a_long_log_keeps_what_its_threshold_needs_from_all_along_it() {
    for (false_alarm, kept) in [(0.01, 131_072), (0.005, 200_000), (1e-4, 300_000)] {
        let mut readings = Readings::new(["time", "strain"]).enough_for(false_alarm);
        readings.extend((0..300_000).map(|k| [f64::from(k), 0.0]));
        assert_eq!((readings.len(), readings.kept().len()), (300_000, kept));
        assert_near(
            readings.kept().iter().map(|row| row[0]).sum::<f64>() / kept as f64,
            150_000.0,
            1000.0,
        );
    }
}
