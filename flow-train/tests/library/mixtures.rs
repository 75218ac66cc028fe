//! The choice of a model's size and base, and its bounds.

use std::f64::consts::{E, TAU};

use flow_nostd::{FixedFlow, Flow};
use flow_train::{Bounds, Core, Model, Options, Readings, Recipe, Target, Vector2, train_data};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::energies::{fit, fit_formula, kl_on_a_grid};
use crate::{assert_near, draw, share};

fn within(kl: f64) -> Options {
    Options { kl: Some(kl), ..Options::default() }
}

fn rows(count: usize, seed: u64, shape: impl Fn(f64, [f64; 2]) -> [f64; 2]) -> Vec<[f64; 2]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| shape(rng.random(), [(); 2].map(|()| rng.sample(StandardNormal)))).collect()
}

fn fit_rows(rows: Vec<[f64; 2]>, options: &Options) -> Model {
    let mut readings = Readings::new(["a", "b"]);
    readings.extend(rows);
    train_data(&readings, options, |_| {}).unwrap().model
}

fn nll(model: &Model, rows: &[[f64; 2]]) -> f64 {
    let points: Vec<_> = rows.iter().map(|&row| Vector2::from(row).cast()).collect();
    -model.log_probs(&points).into_iter().map(f64::from).sum::<f64>() / rows.len() as f64
}

#[test]
fn an_easy_energy_gets_few_layers_on_the_standard_normal() {
    assert_eq!(fit_formula("x^2 + x*y + y^2").model.places(), 0);
    let banana = Target::named("banana").unwrap().formula();
    let model = fit(&banana, Options::default()).model;
    assert!(model.components() == 1 && model.layers().len() <= 5, "{}", model.places());
    assert!(kl_on_a_grid(&model, &banana) < 7e-4);
}

#[test]
fn the_model_is_within_the_nats_asked_for_and_more_nats_cost_less() {
    for (name, core) in [("split-ring", Core::M4f), ("u2", Core::M0), ("u4", Core::Rv32)] {
        let energy = Target::named(name).unwrap().formula();
        let costs = [0.05, 0.005].map(|kl| {
            let fit = fit(&energy, Options { core, ..within(kl) });
            assert!(kl_on_a_grid(&fit.model, &energy) <= kl, "{name} at {kl}");
            assert!(fit.frontier.is_sorted_by(|a, b| a.instructions < b.instructions));
            assert!(fit.frontier[0].kl > kl && fit.frontier.last().unwrap().kl <= kl);
            assert_eq!(fit.frontier.last().unwrap().layers, fit.model.layers().len());
            fit.model.instructions().on(core)
        });
        assert!(costs[0] < costs[1], "{name}: {costs:?}");
    }
}

#[test]
fn a_mixture_of_gaussians_is_found_as_it_is() {
    let mode = |k: u8| format!("exp(-12*((x-{})^2+(y-{})^2))", 2 * (k % 5), 2 * (k / 5));
    let grid: flow_train::Formula =
        format!("-log({})", (0..25).map(mode).collect::<Vec<_>>().join("+")).parse().unwrap();
    let model = fit(&grid, Options { layers: 64, ..within(0.002) }).model;
    assert_eq!((model.components(), model.layers().len()), (25, 0));
}

#[test]
fn places_and_components_are_as_asked() {
    let energy = Target::named("u2").unwrap().formula();
    for (layers, components) in
        [(1, None), (2, Some(2)), (7, None), (9, Some(1)), (10, Some(3)), (20, Some(1))]
    {
        let model = fit(&energy, Options { layers, components, ..within(0.0) }).model;
        assert_eq!(model.places(), layers);
        assert!(components.is_none_or(|count| count == model.components()));
        assert!(model.layers().iter().all(|layer| layer.u.norm() > 0.0));
    }
    let gaussian = |x: f64, y: f64| x * x + y * y;
    assert_eq!(
        fit(&gaussian, Options { components: Some(3), ..Options::default() }).model.places(),
        3
    );
}

#[test]
fn an_energy_that_layers_fit_badly_gets_a_mixture() {
    let mode = |k: u8| {
        format!(
            "exp(-30*((x-{0}*cos({1}))^2+(y-{0}*sin({1}))^2))",
            1.5 * f64::from(k).sqrt(),
            2.4 * f64::from(k)
        )
    };
    let text = format!("-log({})", (0..16).map(mode).collect::<Vec<_>>().join("+"));
    let model = fit_formula(&text).model;
    assert!(model.components() > 1 && Flow::<16>::from_bytes(model.bytes()).is_ok());
    assert!(kl_on_a_grid(&model, &text.parse::<flow_train::Formula>().unwrap()) < 0.002);
}

#[test]
fn gaussian_rows_get_a_gaussian() {
    let shape = |_, [a, b]: [f64; 2]| [a, a + b];
    for (count, seed) in [(200, 0), (1000, 1), (5000, 2), (30_000, 3)] {
        let model = fit_rows(rows(count, seed, shape), &Options::default());
        assert!(model.places() <= 2, "{} places for {count} rows", model.places());
        assert_near(
            nll(&model, &rows(100_000, 99, shape)),
            (TAU * E).ln(),
            0.01 + 8.0 / count as f64,
        );
    }
}

#[test]
fn tight_clusters_far_apart_are_fitted_as_tightly() {
    let shape = |share, [a, b]: [f64; 2]| if share < 0.5 { [a, b] } else { [7e3 + a, 7e3 + b] };
    let model = fit_rows(rows(4000, 1, shape), &Options::default());
    assert_near(nll(&model, &rows(20_000, 99, shape)), (2.0 * TAU * E).ln(), 0.04);
    assert!(FixedFlow::<16>::from_bytes(model.bytes()).is_ok());
}

/// No sample is outside, the density inside integrates to 1, and outside is an anomaly.
#[track_caller]
fn assert_holds(model: &Model, bounds: Bounds) {
    let ([x0, x1], [y0, y1]) = (bounds.x(), bounds.y());
    assert!(
        draw(model, 1_000_000).iter().all(|sample| bounds.contains(sample.point.cast().into()))
    );
    let along = |from: f64, to: f64| {
        (0..1000).map(move |k| from + (to - from) * (f64::from(k) + 0.5) / 1000.0)
    };
    let grid: Vec<_> =
        along(x0, x1).flat_map(|x| along(y0, y1).map(move |y| Vector2::new(x, y).cast())).collect();
    let sum: f64 = model.log_probs(&grid).into_iter().map(|log_q| f64::from(log_q).exp()).sum();
    assert_near(sum * (x1 - x0) * (y1 - y0) / 1e6, 1.0, 0.005);
    assert!(model.flow().is_anomaly(Vector2::new(x1 + 1e-3, y0.midpoint(y1)).cast()));
}

#[test]
fn bounds_hold_for_an_energy_in_both_recipes() {
    let bounds: Bounds = "0,3,-1,1".parse().unwrap();
    for recipe in [Recipe::Default, Recipe::Reference] {
        let options = Options { recipe, bounds: Some(bounds), ..Options::default() };
        let fit = fit(&|x: f64, y: f64| (x * x + y * y) / 2.0, options);
        assert_holds(&fit.model, bounds);
        assert!(recipe == Recipe::Reference || fit.report.kl < 0.002, "{:?}", fit.report);
    }
}

#[test]
fn bounds_hold_for_rows_and_a_reading_on_the_edge_is_ordinary() {
    let bounds: Bounds = "18,24,-5,5".parse().unwrap();
    let shape = |share: f64, [a, _]: [f64; 2]| [(180.0 + 60.0 * share).round() / 10.0, a];
    let model =
        fit_rows(rows(6000, 1, shape), &Options { bounds: Some(bounds), ..Options::default() });
    assert_holds(&model, bounds);
    let entropy = 6f64.ln() + (TAU * E).ln() / 2.0;
    assert_near(
        nll(&model, &rows(20_000, 99, |share, [a, _]| [18.0 + 6.0 * share, a])),
        entropy,
        0.03,
    );
    assert!([18.0, 24.0].iter().all(|&edge| !model.flow().is_anomaly(Vector2::new(edge, 0.0))));
}

#[test]
fn a_straight_edge_of_the_density_becomes_a_bound() {
    // Gamma(0.2), with a pole at its edge.
    let fit = fit_formula("0.8*log(x) + x + y^2");
    assert_eq!(fit.model.bounds().map(|bounds| bounds.x()), Some([0.0, f64::INFINITY]));
    assert!(fit.report.kl < 0.01 && fit.report.forward_kl < 0.02, "{:?}", fit.report);
    let mean =
        draw(&fit.model, 200_000).iter().map(|sample| f64::from(sample.point.x)).sum::<f64>() / 2e5;
    assert_near(mean, 0.2, 0.005);
    assert_eq!(fit_formula("-log(1-x^2-y^2)").model.bounds(), None);
}

#[test]
fn the_reference_recipe_refuses_to_choose_a_size() {
    for options in [within(0.1), Options { components: Some(2), ..Options::default() }] {
        let options = Options { recipe: Recipe::Reference, ..options };
        let result = flow_train::train_energy(&|x: f64, y: f64| x * x + y * y, &options, |_| {});
        assert_eq!(result.unwrap_err(), flow_train::TrainError::ReferenceHasOneSize);
    }
}

#[test]
fn no_gaussian_of_a_crowd_collapses_onto_a_draw() {
    let energy = |x: f64, y: f64| x * x / 2.0 + 2.0 * (y - x * x).powi(2);
    for (count, kl) in [(32, 0.002), (256, 0.05)] {
        let fit =
            fit(&energy, Options { layers: count, components: Some(count), ..Options::default() });
        assert!(fit.report.kl < kl, "{count}: {}", fit.report.kl);
        assert_eq!((fit.model.components(), fit.model.fixed_point()), (count, Ok(())));
    }
}

#[test]
fn a_far_mode_with_a_thousandth_of_the_mass_is_kept() {
    let energy = |x: f64, y: f64| {
        x * x / 2.0 - ((-y * y / 2.0).exp() + 0.001 * (-(y - 25.0).powi(2) / 2.0).exp()).ln()
    };
    for kl in [None, Some(0.01)] {
        let model = fit(&energy, Options { kl, ..Options::default() }).model;
        // Half or twice the weight costs under 0.0004 nats, which is within the default's goal.
        let weight = share(&model, |_, y| y > 20.0);
        assert!((0.0005..0.002).contains(&weight), "{weight}");
    }
}
