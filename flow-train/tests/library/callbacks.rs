//! What a caller's own functions see of training: the energy's batches, and cancelling.

use std::ops::ControlFlow;
use std::sync::Mutex;

use flow_train::{Energy, FormulaFamily, Options, Progress, Readings, Recipe, Target, TrainError};
use flow_train::{train_conditional, train_data, train_energy};

/// An energy that shows no formula, and keeps the size of each call.
struct Counted<F>(F, Mutex<Vec<usize>>);

impl<F: Fn(f64, f64) -> f64 + Sync> Energy for Counted<F> {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        self.1.lock().unwrap().push(points.len());
        self.0.evaluate(points)
    }
}

#[test]
fn an_energy_is_called_seldom_and_in_batches() {
    let ring: fn(f64, f64) -> f64 = |x, y| ((x.hypot(y) - 2.0) / 0.4).powi(2) / 2.0;
    let thin_valley: fn(f64, f64) -> f64 = |x, y| x * x + ((y - x * x) / 1e-4).powi(2);
    for (energy, recipe) in
        [(ring, Recipe::Default), (ring, Recipe::Reference), (thin_valley, Recipe::Default)]
    {
        let counted = Counted(energy, Mutex::default());
        let options = Options { recipe, steps: Some(500), ..Options::default() };
        train_energy(&counted, &options, |_| {}).unwrap();
        let sizes = counted.1.into_inner().unwrap();
        let mean = sizes.iter().sum::<usize>() / sizes.len();
        assert!(sizes.len() < 4000 && mean > 400, "{} calls of {mean} points", sizes.len());
    }
}

#[test]
fn an_energy_is_a_family_with_no_inputs() {
    let target = Target::named("banana").unwrap();
    let family = FormulaFamily::parse(target.text, &[] as &[&str]).unwrap();
    for recipe in [Recipe::Default, Recipe::Reference] {
        let options = Options { recipe, steps: Some(100), ..Options::default() };
        let plain = train_energy(&target.formula(), &options, |_| {}).unwrap();
        let fit = train_conditional(&family, &[], &options, |_| {}).unwrap();
        assert_eq!(fit.model.bytes(), plain.model.bytes());
        assert_eq!((fit.report.settings.len(), fit.report.kl), (1, plain.report.kl));
    }
}

/// Each would take hours, nearly all of them in a few long rounds.
#[test]
fn every_kind_of_fit_ends_when_it_is_cancelled() {
    let options = Options { steps: Some(10_000_000), kl: Some(0.01), ..Options::default() };
    let reference = Options { recipe: Recipe::Reference, kl: None, ..options.clone() };
    let bowl = |x: f64, y: f64| x * x + y * y;
    let family = |x: f64, y: f64, at: &[f64]| bowl(x - at[0], y);
    let mut readings = Readings::new(["a", "b"]);
    readings.extend((0..500).map(f64::from).map(|t| [t.sin(), (7.3 * t).cos()]));
    // The callback goes on while there is news, so the fit is deep in a round when it is stopped.
    let impatient = || {
        let (mut last, mut is_stopped) = (None, false);
        move |Progress { step, .. }| {
            assert!(!is_stopped, "the callback is not asked again");
            is_stopped = step >= 2000 || last.replace(step) == Some(step);
            if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    };
    let errors = [
        train_energy(&bowl, &options, impatient()).err(),
        train_energy(&bowl, &reference, impatient()).err(),
        train_conditional(&family, &["m=0..1".parse().unwrap()], &options, impatient()).err(),
        train_data(&readings, &options, impatient()).err(),
    ];
    assert_eq!(errors, [const { Some(TrainError::Cancelled) }; 4]);
}
