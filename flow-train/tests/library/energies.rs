use std::f64::consts::{PI, TAU};

use flow_nostd::FixedFlow;
use flow_train::{
    Energy, EnergyReport, Fit, Formula, Model, Options, Quality, Recipe, Sample, Target,
    TrainError, Vector2, train_energy,
};

use crate::{assert_near, draw, share};

pub fn fit(energy: &dyn Energy, options: Options) -> Fit<EnergyReport> {
    train_energy(energy, &options, |_| {}).unwrap()
}

pub fn fit_formula(text: &str) -> Fit<EnergyReport> {
    fit(&text.parse::<Formula>().unwrap(), Options::default())
}

/// KL(q‖p) by the midpoint rule in `f64` over ±8, apart from the trainer's survey and sampler.
pub fn kl_on_a_grid(model: &Model, energy: &dyn Energy) -> f64 {
    let axis = || (0..400).map(|k| -8.0 + 0.04 * (f64::from(k) + 0.5));
    let points: Vec<[f64; 2]> = axis().flat_map(|x| axis().map(move |y| [x, y])).collect();
    let energies = energy.evaluate(&points);
    let log_z = (energies.iter().map(|energy| (-energy).exp()).sum::<f64>() * 0.0016).ln();
    let term = |(&point, energy): (&[f64; 2], f64)| {
        let log_q = model.flow().pull(Vector2::from(point)).1;
        log_q.exp() * (log_q + energy + log_z) * 0.0016
    };
    points.iter().zip(energies).map(term).sum()
}

#[test]
fn the_default_recipe_fits_the_benchmarks_and_reports_the_truth() {
    for (name, most) in [("split-ring", 0.002), ("u2", 0.001), ("u3", 0.009), ("u4", 0.006)] {
        let energy = Target::named(name).unwrap().formula();
        let mut kls = [0, 1, 2].map(|seed| {
            let Fit { model, report, .. } = fit(&energy, Options { seed, ..Options::default() });
            let kl = kl_on_a_grid(&model, &energy);
            assert_near(report.kl, kl, 2e-4 + 0.3 * kl);
            assert!(report.quality == Quality::Good && report.ess > 0.9, "{name}: {report:?}");
            kl
        });
        kls.sort_by(f64::total_cmp);
        assert!(kls[1] < most && kls[2] < 0.02, "{name}: {kls:?}");
    }
}

#[test]
fn the_reference_recipe_is_as_good_as_the_peers_and_owns_up_to_lost_modes() {
    let energy = Target::named("split-ring").unwrap().formula();
    let (mut kls, mut lost) = (Vec::new(), 0);
    for seed in 0..20 {
        let Fit { model, report, .. } =
            fit(&energy, Options { seed, recipe: Recipe::Reference, ..Options::default() });
        assert_near(report.log_z, 1.877_504, 2e-4);
        let right = share(&model, |x, _| x > 0.0);
        if !(0.03..0.97).contains(&right) {
            lost += 1;
            assert_near(report.missed_mass, 0.5, 0.06);
            assert_eq!(report.missed_near.unwrap()[0] > 0.0, right < 0.5);
            assert_eq!(report.quality, Quality::Poor);
        }
        kls.push(report.kl);
    }
    kls.sort_by(f64::total_cmp);
    assert!((0.03..0.25).contains(&kls[10]) && lost > 0, "{kls:?}");
}

#[test]
fn the_reference_recipe_differentiates_a_power_at_zero() {
    let energy: Formula = "max(x,0)^1.5 + x^2 + y^2".parse().unwrap();
    let model = fit(&energy, Options { recipe: Recipe::Reference, ..Options::default() }).model;
    assert!(kl_on_a_grid(&model, &energy) < 0.02);
}

#[test]
fn a_target_that_is_no_formula_is_refused() {
    let energy = Target { name: "mine", about: "a slip", text: "x^2 +" }.formula();
    assert_eq!(train_energy(&energy, &Options::default(), |_| {}).unwrap_err(), TrainError::NoMass);
}

#[test]
fn a_seed_gives_one_file() {
    let energy = Target::named("u3").unwrap().formula();
    for recipe in [Recipe::Default, Recipe::Reference] {
        let [a, b, c] = [5, 5, 6].map(|seed| {
            fit(&energy, Options { seed, recipe, steps: Some(300), ..Options::default() }).model
        });
        assert!(a.bytes() == b.bytes() && a.bytes() != c.bytes());
    }
}

#[test]
fn densities_are_in_the_users_units() {
    let model = fit_formula("((x-1000)/2)^2/2 + ((y-0.001)/1e-5)^2/2 + 777").model;
    assert_near(
        model.flow().log_prob(Vector2::new(1002.0, 0.001)).into(),
        -0.5 - (TAU * 2e-5).ln(),
        0.02,
    );
}

#[test]
fn modes_far_apart_keep_their_weights() {
    let fit = fit_formula("-log(0.9*exp(-(x-12)^2-y^2) + 0.1*exp(-(x+9)^2-(y-7)^2))");
    assert_near(share(&fit.model, |x, _| x < 0.0), 0.1, 0.01);
    assert_near(fit.report.log_z, PI.ln(), 1e-3);
    assert!(fit.report.kl < 0.03);
}

#[test]
fn samples_stay_where_the_energy_is_defined() {
    let fit = fit_formula("-log(1-x^2-y^2)");
    let outside = share(&fit.model, |x, y| x.hypot(y) >= 1.0);
    assert!(outside < 0.005);
    assert_near(fit.report.outside, outside, 1e-3);
}

#[test]
fn any_depth_and_any_number_of_steps_give_a_model_for_any_chip() {
    let energy = Target::named("u4").unwrap().formula();
    for (layers, steps) in
        [(1, 1), (1, 500), (2, 7), (15, 1300), (17, 1), (17, 2), (40, 333), (256, 3), (256, 100)]
    {
        let Fit { model, report, curve, .. } =
            fit(&energy, Options { layers, steps: Some(steps), ..Options::default() });
        assert_eq!((report.steps, curve.last().unwrap().step), (steps, steps));
        assert!(model.places() <= layers);
        assert!(report.kl.is_finite() && FixedFlow::<256>::from_bytes(model.bytes()).is_ok());
        assert!(model.layers().iter().all(|layer| layer.c > -0.98));
    }
}

#[test]
fn targets_at_the_limits_of_size_and_slant_load_on_integers() {
    for text in ["(x/1e-23)^2 + (y/1e27)^2", "x^2 + 4e7*(y-x)^2", "(x-3e5)^2 + (y-x^2/3e5)^2/1e4"] {
        let fit = fit_formula(text);
        assert!(fit.report.kl < 0.005, "{text}: {:?}", fit.report);
        assert!(FixedFlow::<16>::from_bytes(fit.model.bytes()).is_ok(), "{text}");
    }
}

#[test]
fn more_layers_or_steps_fit_better() {
    let energy = Target::named("u3").unwrap().formula();
    let kl = |layers, steps| {
        kl_on_a_grid(
            &fit(&energy, Options { layers, steps, components: Some(1), ..Options::default() })
                .model,
            &energy,
        )
    };
    assert!([kl(48, None), kl(16, None), kl(4, None)].is_sorted());
    assert!([kl(16, Some(3000)), kl(16, Some(300)), kl(16, Some(10))].is_sorted());
}

#[test]
fn the_threshold_flags_the_share_asked_for() {
    // Beyond radius r a standard normal has exp(−r²/2) of its mass.
    for false_alarm in [0.1, 0.01, 0.001] {
        let model = fit(
            &|x: f64, y: f64| (x * x + y * y) / 2.0,
            Options { false_alarm, ..Options::default() },
        )
        .model;
        assert_near(model.header().threshold.into(), (false_alarm / TAU).ln(), 0.15);
    }
}

#[test]
fn options_past_their_limits_are_refused() {
    let defaults = Options::default;
    for options in [
        Options { layers: 0, ..defaults() },
        Options { layers: 257, ..defaults() },
        Options { steps: Some(0), ..defaults() },
        Options { false_alarm: f64::NAN, ..defaults() },
    ] {
        let result = train_energy(&|x: f64, y: f64| x * x + y * y, &options, |_| {});
        assert!(matches!(result, Err(TrainError::OutOfRange { .. })));
    }
}

#[test]
fn the_report_holds_where_rare_samples_fall_over_a_cliff() {
    // 0.069 % of a standard normal lies past 3.2, whichever way that is.
    let log_z = (TAU * (1.0 - 6.87e-4)).ln();
    for (sin, cos) in (0..12).map(|k| (f64::from(k) / 2.0).sin_cos()) {
        let energy = |x: f64, y: f64| {
            (x * x + y * y) / 2.0 + if x * cos + y * sin > 3.2 { 40.0 } else { 0.0 }
        };
        let Fit { model, report, .. } =
            fit(&energy, Options { kl: Some(1.0), ..Options::default() });
        let excess =
            |s: &Sample| f64::from(s.log_prob) + energy(s.point.x.into(), s.point.y.into()) + log_z;
        let kl = draw(&model, 4_000_000).iter().map(excess).sum::<f64>() / 4e6;
        assert_near(report.kl, kl, 0.2 * kl);
    }
}
