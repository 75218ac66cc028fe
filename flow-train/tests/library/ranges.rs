//! Models with inputs are right all over their range, or say where they are not.

use std::f64::consts::{E, TAU};

use flow_train::{
    ConditionalReport, Core, Fit, FormulaFamily, Input, Model, Options, Quality, Readings,
};
use flow_train::{Vector2, train_conditional, train_data, train_energy};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_near, share};

fn fit(text: &str, inputs: &[&str], options: &Options) -> Fit<ConditionalReport> {
    let inputs: Vec<Input> = inputs.iter().map(|input| input.parse().unwrap()).collect();
    let names: Vec<_> = inputs.iter().map(|input| &input.name).collect();
    train_conditional(&FormulaFamily::parse(text, &names).unwrap(), &inputs, options, |_| {})
        .unwrap()
}

fn normals(seed: u64) -> impl Iterator<Item = [f64; 3]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || [(); 3].map(|()| rng.sample(StandardNormal)))
}

/// Against the Gaussian with this mean and deviation of x, and a standard normal y: KL(p‖q), and the
/// share of its draws that are flagged.
fn against_gaussian(model: &Model, inputs: &[f32], [mean, deviation]: [f64; 2]) -> [f64; 2] {
    const DRAWS: usize = 4000;
    let (plain, mut sums) = (model.given(inputs).unwrap(), [0.0; 2]);
    let draws: Vec<_> =
        normals(0).take(DRAWS / 2).flat_map(|[a, b, _]| [[a, b], [-a, -b]]).collect();
    let points: Vec<_> =
        draws.iter().map(|[a, b]| Vector2::new(mean + deviation * a, *b).cast()).collect();
    for ([a, b], log_q) in draws.into_iter().zip(plain.log_probs(&points)) {
        sums[0] += -(a * a + b * b) / 2.0 - (TAU * deviation).ln() - f64::from(log_q);
        sums[1] += f64::from(log_q < plain.flow().threshold());
    }
    sums.map(|sum| sum / DRAWS as f64)
}

#[test]
fn logarithms_roots_inverses_peaks_and_kinks_are_fitted_at_every_setting() {
    type Law = fn(f64) -> [f64; 2];
    let cases: [(&str, &str, Law, f64); 5] = [
        ("(x-log(a))^2/2", "a=1..1000", |a| [a.ln(), 1.0], 1.0),
        ("(x-10/a)^2/0.5", "a=1..100", |a| [10.0 / a, 0.5], 1.0),
        ("(x-sqrt(a))^2/2", "a=0..400", |a| [a.sqrt(), 1.0], 0.0),
        (
            "(x-3/(1+((a-51.5)/0.4)^2))^2/2",
            "a=0..100",
            |a| [3.0 / (1.0 + ((a - 51.5) / 0.4).powi(2)), 1.0],
            51.5,
        ),
        ("(x/(0.01+abs(a)))^2/2", "a=-1..1.3", |a| [0.0, 0.01 + a.abs()], 0.0),
    ];
    for (text, input, law, hardest) in cases {
        let fit = fit(&format!("{text} + y^2/2"), &[input], &Options::default());
        assert!(fit.report.quality == Quality::Good && fit.model.fixed_point().is_ok(), "{text}");
        let [low, high] = fit.model.inputs()[0].range.map(f64::from);
        // The settings crowd in on the hardest from both sides.
        let offsets = (0..60).map(|k| (high - low) * 0.85f64.powi(k)).flat_map(|by| [by, -by]);
        for at in offsets.map(|by| (hardest + by).clamp(low, high) as f32) {
            let [kl, flagged] = against_gaussian(&fit.model, &[at], law(at.into()));
            assert!(kl < 0.02 && flagged < 0.02, "{text} at {at}: {kl}, {flagged}");
        }
    }
}

#[test]
fn a_narrow_peak_in_a_closure_is_found_and_trained_on() {
    let mean = |a: f64| 2.0 * (-((a - 3.3) / 0.03).powi(2)).exp();
    let family = |x: f64, y: f64, at: &[f64]| ((x - mean(at[0])).powi(2) + y * y) / 2.0;
    let inputs = ["a=0..10".parse().unwrap()];
    let model = train_conditional(&family, &inputs, &Options::default(), |_| {}).unwrap().model;
    for at in [1.0, 3.25, 3.28, 3.3, 3.33, 9.0] {
        let [kl, _] = against_gaussian(&model, &[at], [mean(at.into()), 1.0]);
        assert!(kl < 0.02, "{kl} at {at}");
    }
}

#[test]
fn a_place_that_is_not_fitted_spoils_the_verdict_and_is_named() {
    let text = "(x - 2*exp(-((a-3)^2 + (b-5)^2)/0.001))^2/2 + y^2/2";
    let options = Options { steps: Some(50), layers: 1, ..Options::default() };
    let ConditionalReport { quality, worst_kl, worst_at, .. } =
        fit(text, &["a=0..10", "b=0..10"], &options).report;
    assert!(quality == Quality::Poor && worst_kl > 1.0, "{worst_kl}");
    assert!((worst_at[0] - 3.0).hypot(worst_at[1] - 5.0) < 0.03, "{worst_at:?}");
}

#[test]
fn two_modes_whose_shares_move_take_two_places() {
    let text = "y^2/2 - log(s*exp(-(x-8)^2/2) + (1-s)*exp(-(x+8)^2/2))";
    for kl in [None, Some(0.01)] {
        let fit = fit(text, &["s=0.05..0.95"], &Options { kl, ..Options::default() });
        assert!(fit.model.places() == 2 && fit.report.worst_kl < 0.01, "{:?}", fit.frontier);
        for s in [0.05, 0.3, 0.95] {
            assert_near(share(&fit.model.given(&[s]).unwrap(), |x, _| x > 0.0), s.into(), 0.02);
        }
    }
}

#[test]
fn the_kl_asked_for_is_the_reported_mean_and_the_listed_one() {
    let text =
        "((x - v*(1 - w^2/6)) / (0.02+0.06*v))^2/2 + ((y - w*x/2) / (0.01+0.03*v+0.04*w^2))^2/2";
    let options = Options { kl: Some(0.01), core: Core::M0, ..Options::default() };
    let Fit { report, frontier, .. } = fit(text, &["v=0.2..1.5", "w=-1..1"], &options);
    assert!(report.kl <= 0.01, "{}", report.kl);
    assert!(frontier.iter().any(|listed| listed.kl == report.kl), "{frontier:?}");
}

#[test]
fn the_forward_kl_counts_the_far_tails() {
    let banana = |x: f64, y: f64| x * x / 2.0 + 2.0 * (y - x * x).powi(2);
    let options = Options { kl: Some(0.005), core: Core::M0, ..Options::default() };
    let fit = train_energy(&banana, &options, |_| {}).unwrap();
    let (mut mass, mut sum) = (0.0, 0.0);
    for x in (-140..=140).map(|k| 0.05 * f64::from(k)) {
        for y in (-20..=20).map(|k| x * x + 0.15 * f64::from(k)) {
            let log_p = -banana(x, y) - (TAU / 2.0).ln();
            mass += log_p.exp();
            sum += log_p.exp() * (log_p - fit.model.flow().pull(Vector2::new(x, y)).1);
        }
    }
    assert_near(fit.report.forward_kl, sum / mass, 0.1 * sum / mass);
}

/// Rows of a reading that follows `law` with this `noise`, one that is a standard normal, and the input.
fn rows(seed: u64, law: fn(f64) -> f64, noise: f64, input: impl Fn(f64) -> f64) -> Vec<[f64; 3]> {
    let row = |[a, b, c]: [f64; 3]| [law(input(c)) + noise * a, b, input(c)];
    normals(seed).take(4000).map(row).collect()
}

fn fit_rows(rows: &[[f64; 3]]) -> Model {
    let mut readings = Readings::given(["a", "b"], &["t"]);
    rows.iter().for_each(|&[a, b, t]| readings.push_given([a, b], &[t]));
    train_data(&readings, &Options::default(), |_| {}).unwrap().model
}

fn scores(model: &Model, rows: &[[f64; 3]]) -> Vec<flow_train::Score> {
    let points: Vec<_> = rows.iter().map(|&[a, b, _]| Vector2::new(a, b).cast()).collect();
    let inputs: Vec<_> = rows.iter().map(|row| row[2] as f32).collect();
    model.score_rows(&points, &inputs).into_iter().flatten().collect()
}

#[test]
fn a_log_with_a_skewed_input_comes_close_to_the_truth() {
    let rows = |seed| rows(seed, f64::ln, 0.1, |normal| (2.0 * normal).exp());
    let scores = scores(&fit_rows(&rows(1)), &rows(2));
    let nll =
        -scores.iter().map(|score| f64::from(score.log_prob)).sum::<f64>() / scores.len() as f64;
    assert!(scores.len() > 3990 && nll < (TAU * E * 0.1).ln() + 0.1, "{nll}");
}

#[test]
fn past_its_rows_a_log_raises_few_false_alarms_and_a_straight_law_still_catches_faults() {
    let wave: fn(f64) -> f64 = |t| 3.0 * (t / 2.0).sin();
    // The digits of a normal draw are as good as uniform.
    let uniform = |normal: f64| (1e3 * normal).rem_euclid(1.0);
    for (law, top, is_straight) in [(wave, 10.0, false), (wave, 15.0, false), (|t| t, 10.0, true)] {
        let model = fit_rows(&rows(1, law, 0.2, |normal| top * uniform(normal)));
        let past =
            |normal: f64| top / 2.0 + (top / 2.0 + 0.145 * top * uniform(normal)).copysign(normal);
        let flagged = |offset: f64| {
            let later: Vec<_> =
                rows(2, law, 0.2, past).into_iter().map(|[a, b, t]| [a + offset, b, t]).collect();
            let scores = scores(&model, &later);
            assert_eq!(scores.len(), later.len());
            scores.iter().filter(|score| score.is_anomaly()).count() as f64 / later.len() as f64
        };
        assert!(flagged(0.0) < 0.025, "{} up to {top}", flagged(0.0));
        assert!(!is_straight || flagged(1.2) > 0.95, "{}", flagged(1.2));
    }
}
