//! Energies that depend on inputs.

use std::f64::consts::TAU;

use flow_train::{
    FormulaFamily, Input, InputError, Options, Recipe, TrainError, train_conditional,
};

use crate::energies::kl_on_a_grid;
use crate::{assert_near, draw, share};

fn inputs(texts: &[&str]) -> Vec<Input> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

#[test]
fn one_model_fits_a_family_and_reports_the_truth() {
    let family = FormulaFamily::parse("((hypot(x,y) - r)/0.4)^2/2", &["r"]).unwrap();
    let fit =
        train_conditional(&family, &inputs(&["r=1..5"]), &Options::default(), |_| {}).unwrap();
    let kl = |r: f32| kl_on_a_grid(&fit.model.given(&[r]).unwrap(), &family.given(&[r.into()]));
    let kls: Vec<f64> = fit.report.settings.iter().map(|setting| kl(setting.at[0])).collect();
    let mean = kls.iter().sum::<f64>() / kls.len() as f64;
    assert!(mean < 0.004 && [1.0, 1.3, 3.21, 5.0].into_iter().all(|r| kl(r) < 0.012), "{kls:?}");
    assert_near(fit.report.kl, mean, 0.3 * mean);
    assert_near(fit.report.worst_kl, kl(fit.report.worst_at[0]), 0.5 * fit.report.worst_kl);
    assert!(fit.model.bytes().len() < 1024 && fit.model.fixed_point().is_ok());
    assert!(fit.model.given(&[5.01]).is_none());
}

#[test]
fn a_closure_takes_inputs_in_any_units_and_its_threshold_follows_them() {
    let deviation = |gain: f64| 1e-4 * (gain * 1e6).exp();
    let family =
        |x: f64, y: f64, at: &[f64]| ((x - at[0]).powi(2) + (y / deviation(at[1])).powi(2)) / 2.0;
    let inputs = inputs(&["pressure=990..1030", "gain=0..3e-6"]);
    let model = train_conditional(&family, &inputs, &Options::default(), |_| {}).unwrap().model;
    assert_eq!(model.places(), 0);
    for (pressure, gain) in [(990.0, 0.0), (1030.0, 3e-6), (1001.0, 2e-6)] {
        let plain = model.given(&[pressure, gain]).unwrap();
        let peak = -(TAU * deviation(gain.into())).ln();
        assert_near(plain.flow().log_prob([pressure, 0.0].into()).into(), peak, 0.02);
        let flagged =
            draw(&plain, 50_000).iter().filter(|s| plain.flow().is_anomaly(s.point)).count();
        assert_near(flagged as f64 / 50_000.0, 0.01, 0.003);
    }
}

#[test]
fn bounds_hold_at_every_setting() {
    let family = |x: f64, y: f64, at: &[f64]| (x - at[0]).powi(2) + y * y;
    let options = Options { bounds: "0,2,-inf,inf".parse().ok(), layers: 8, ..Options::default() };
    let fit = train_conditional(&family, &inputs(&["m=0..2"]), &options, |_| {}).unwrap();
    assert!(fit.report.worst_kl < 0.01, "{}", fit.report.worst_kl);
    for m in [0.0, 2.0] {
        let samples = draw(&fit.model.given(&[m]).unwrap(), 100_000);
        assert!(samples.iter().all(|sample| (0.0..=2.0).contains(&sample.point.x)));
    }
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    let family = |x: f64, y: f64, at: &[f64]| at[0] * x * x + y * y;
    let refusal = |texts: &[&str], recipe| {
        let options = Options { recipe, ..Options::default() };
        train_conditional(&family, &inputs(texts), &options, |_| {}).unwrap_err()
    };
    assert!(
        matches!(refusal(&["a=0..1"], Recipe::Default), TrainError::At { setting, .. } if setting == "a=0")
    );
    assert_eq!(refusal(&["a=1..2"], Recipe::Reference), TrainError::ReferenceTakesNoInputs);
    let too_many = refusal(&["a=1..2"; 5], Recipe::Default);
    assert!(matches!(too_many, TrainError::OutOfRange { .. }));
    for text in ["r", "r=1", "r=1...5", "r=x..2", "r=..2"] {
        assert_eq!(text.parse::<Input>(), Err(InputError::Malformed(text.into())));
    }
    assert_eq!("r=2..1".parse::<Input>(), Err(InputError::Range("r".into())));
    assert_eq!("r=1e9..1e9+1".parse::<Input>(), Err(InputError::BeyondF32("r".into())));
}

#[test]
fn a_flat_density_is_not_all_flagged_at_any_setting() {
    let disc = |x: f64, y: f64, at: &[f64]| if x.hypot(y) < at[0] { 0.0 } else { f64::INFINITY };
    let options = Options { steps: Some(200), ..Options::default() };
    let model = train_conditional(&disc, &inputs(&["r=1..3"]), &options, |_| {}).unwrap().model;
    for r in [1.0, 1.4, 2.1, 2.9, 3.0] {
        let plain = model.given(&[r]).unwrap();
        let flagged = share(&plain, |x, y| plain.flow().is_anomaly([x as f32, y as f32].into()));
        assert!((0.001..0.03).contains(&flagged), "{flagged} at {r}");
    }
}

#[test]
fn an_edge_becomes_a_bound_only_if_it_stays_still() {
    let fit = |text: &str| {
        let (family, options) = (
            FormulaFamily::parse(text, &["m"]).unwrap(),
            Options { steps: Some(100), ..Options::default() },
        );
        train_conditional(&family, &inputs(&["m=0..6"]), &options, |_| {}).unwrap().model
    };
    let still = fit("(x - m)^2 + y^2 + 1e-9*sqrt(x)");
    assert_eq!(still.bounds().map(|bounds| bounds.x()), Some([0.0, f64::INFINITY]));
    assert_eq!(fit("(x - m)^2 + y^2 + 1e-9*sqrt(x - m)").bounds(), None);
}
