//! What models cost. Instruction counts are the same on every run and every host, unlike times.

use flow_tests::figures::{count, estimate_error};
use flow_tests::firmware::{Core, Workshop, flash_and_ram};
use flow_tests::models::{Sensors, of_formula, of_target};
use flow_tests::rivals::standardised;
use flow_train::{Model, Options};

use super::{BOUNDED, MOTION, layered};
use crate::{MIXTURE, PUMP};

/// The split ring, as the fewest Gaussians that come within 0.001 nats.
fn cheap_ring() -> Model {
    of_target("split-ring", &Options { kl: Some(0.001), ..Options::default() })
}

/// Each operation's budget is for the M4F, the M0 and the RV32.
#[track_caller]
fn assert_within(model: &Model, budgets: &[(&str, [u32; 3])]) {
    for (i, core) in Core::ALL.into_iter().enumerate() {
        let lines = Workshop::new(model.bytes()).run(core, "benchmark");
        for (operation, budgets) in budgets {
            let count = count(&lines, core.flow(), operation);
            let within = count.mean <= budgets[i] && 2 * count.worst <= 3 * count.mean;
            assert!(within, "{operation} on {core:?}: {count:?} for {}", budgets[i]);
        }
        if model.inputs().is_empty() {
            assert!(count(&lines, "all", "stack").worst <= 2048, "on {core:?}: {lines:?}");
        }
    }
}

#[test]
fn sixteen_layers_keep_to_their_budgets() {
    const SOLVED: [u32; 3] = [1500, 12_000, 9000];
    let ring = of_target("split-ring", &layered());
    assert_within(&ring, &[("sample", [674, 3137, 2380]), ("log_prob", SOLVED)]);
    let pump = Sensors::PUMP.fit(&layered());
    assert_within(&pump, &[("sample", SOLVED), ("log_prob", [590, 2992, 2112])]);
}

#[test]
fn a_mixture_keeps_to_its_budgets() {
    assert_within(&cheap_ring(), &[("sample", [400, 1350, 1000]), ("draw", [110, 450, 350])]);
}

#[test]
fn two_inputs_keep_to_their_budget() {
    // The inputs' maps may add a tenth to the 1,494 and 7,561 that it takes without them.
    assert_within(&MOTION, &[("given", [1643, 8317, 7000])]);
}

#[test]
fn loading_sampling_and_scoring_fit_in_20_kib() {
    for core in Core::ALL {
        let (flash, _) = flash_and_ram(&Workshop::new(&[]).build(core, "footprint"));
        assert!(flash <= 20 * 1024, "{flash} bytes on {core:?}");
    }
}

#[test]
fn a_program_without_inputs_has_no_code_for_them() {
    let has_code = |program| {
        let symbols = super::symbols(Core::M0, program);
        symbols.iter().any(|symbol| symbol.contains("conditional"))
    };
    assert_eq!(["footprint", "particles"].map(has_code), [false, true]);
}

#[test]
fn the_estimates_are_within_15_percent() {
    let cheap = Options { kl: Some(0.005), ..Options::default() };
    let apart = of_formula(
        "(x/1.6)^20 + (y/1.6)^20 - 4*cos(2*pi*x) - 4*cos(2*pi*y)",
        &Options { kl: Some(0.1), ..Options::default() },
    );
    let others = [apart, of_target("banana", &cheap), Sensors::ALL[1].fit(&Options::default())];
    for model in others.iter().chain([&*MIXTURE, &PUMP, &BOUNDED, &MOTION]) {
        for core in Core::ALL {
            let lines = Workshop::new(model.bytes()).run(core, "benchmark");
            let (error, size) = (estimate_error(model, core, &lines), model.places());
            assert!(error.abs() < 0.15, "{error} on {core:?}, with {size} places");
        }
    }
}

/// The rival's firmware checks its own draws and scores, and fails if they are wrong.
#[test]
fn a_mixture_costs_little_more_than_one_written_for_speed() {
    let model = cheap_ring();
    for core in [Core::M4f, Core::M0] {
        let ours = Workshop::new(model.bytes()).run(core, "benchmark");
        let theirs = Workshop::new(standardised(&model).bytes()).run(core, "rivals");
        for operation in ["sample", "draw"] {
            let ours = count(&ours, core.flow(), operation).mean;
            let theirs = count(&theirs, "mixture", operation).mean;
            assert!(4 * ours <= 5 * theirs, "{operation} on {core:?}: {ours} against {theirs}");
        }
    }
}

#[test]
fn a_verdict_takes_a_quarter_of_that_mixtures_score() {
    for target in ["split-ring", "u3", "funnel"] {
        let model = of_target(target, &Options { components: Some(16), ..Options::default() });
        for core in [Core::M4f, Core::M0] {
            let ours = Workshop::new(model.bytes()).run(core, "benchmark");
            let theirs = Workshop::new(standardised(&model).bytes()).run(core, "rivals");
            let verdict = count(&ours, core.flow(), "is_anomaly");
            let score = count(&theirs, "mixture", "log_prob");
            assert!(4 * verdict.mean <= score.mean, "{target} on {core:?}: {verdict:?}, {score:?}");
            assert!(verdict.worst <= 2 * count(&ours, core.flow(), "log_prob").worst);
        }
    }
}

/// Layers are the cheaper way to sample these three with their density.
#[test]
fn asked_for_points_only_a_curve_draws_as_that_mixture_does() {
    // The rival's count does not depend on its mixture.
    let rival = Workshop::new(standardised(&cheap_ring()).bytes());
    for target in ["u2", "funnel", "banana"] {
        let model = of_target(target, &Options { points_only: true, ..Options::default() });
        for core in [Core::M4f, Core::M0] {
            let ours = Workshop::new(model.bytes()).run(core, "benchmark");
            let theirs = rival.run(core, "rivals");
            let ours = count(&ours, core.flow(), "draw").mean;
            let theirs = count(&theirs, "mixture", "draw").mean;
            assert!(4 * ours <= 5 * theirs, "{target} on {core:?}: {ours} against {theirs}");
        }
    }
}
