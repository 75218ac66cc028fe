//! The three emulated cores.

#[path = "../../../examples/qemu/src/bin/transcript/operations.rs"]
mod operations;

use std::process::Command;

use flow_nostd::{Fixed, Float, MAX_LAYERS};
use flow_tests::figures::count;
use flow_tests::firmware::{Core, Workshop, flash_and_ram};
use flow_tests::process::output;
use flow_train::Model;

use crate::{PUMP, RING, assert_same_samples, damaged};

#[test]
fn the_sampler_prints_what_the_host_draws() {
    let workshop = Workshop::new(RING.bytes());
    for core in Core::ALL {
        let (code, lines) = workshop.sampler(core).finish();
        assert_eq!(code, Some(0));
        assert_same_samples(&lines, core, &RING);
    }
}

#[test]
fn the_deepest_model_fits_the_smallest_core() {
    let gentle =
        |layer: &flow_nostd::Layer| flow_nostd::Layer::new(layer.w, layer.u / 16.0, layer.b);
    let layers: Vec<_> = RING.layers().iter().map(gentle).cycle().take(MAX_LAYERS).collect();
    let model = Model::encode(&RING.header(), &layers).unwrap();
    let (_, lines) = Workshop::new(model.bytes()).sampler(Core::M0).finish();
    assert_same_samples(&lines, Core::M0, &model);
}

#[test]
fn a_damaged_model_makes_the_sampler_fail() {
    let workshop = Workshop::new(&damaged(&RING));
    for core in Core::ALL {
        let (code, lines) = workshop.sampler(core).finish();
        assert_eq!(code, Some(1));
        assert_eq!(lines, ["error: the model is damaged or cut short"]);
    }
}

#[test]
fn every_operation_gives_the_hosts_bits() {
    for model in [&RING, &PUMP] {
        let mut host = Vec::new();
        operations::transcribe::<Float>(model.bytes(), |line| host.push(line.to_string()));
        operations::transcribe::<Fixed>(model.bytes(), |line| host.push(line.to_string()));
        let workshop = Workshop::new(model.bytes());
        for core in Core::ALL {
            assert_eq!(workshop.run(core, "transcript"), host, "on {core:?}");
        }
    }
}

#[test]
fn nothing_can_panic_and_no_core_needs_f64() {
    let workshop = Workshop::new(&[]);
    for core in Core::ALL {
        let symbols =
            output(Command::new("arm-none-eabi-nm").arg(workshop.build(core, "no-panic")));
        assert!(symbols.iter().any(|symbol| symbol.contains("flow_nostd")));
        // Every image that works in f64 adds, multiplies or converts with these routines.
        let routines = ["__aeabi_d", "__aeabi_f2d", "__adddf3", "__muldf3", "__extendsfdf2"];
        let found = symbols.iter().find(|symbol| routines.iter().any(|name| symbol.contains(name)));
        assert_eq!(found, None, "on {core:?}");
    }
}

#[test]
fn the_proof_fails_once_something_can_panic() {
    let workshop = Workshop::new(&[]);
    let build = workshop.qemu("build", Core::M4f, "no-panic").env("FLOW_PANIC", "1").output();
    let errors = String::from_utf8(build.unwrap().stderr).unwrap();
    assert!(errors.contains("undefined symbol: flow_nostd_can_panic"), "{errors}");
}

/// Instruction counts are the same on every run and every host, unlike times.
#[test]
fn each_core_keeps_to_its_budgets() {
    // Closed-form `log_prob`, closed-form `sample`, and either when solved.
    let budgets = [[600, 680, 1500], [3000, 3300, 12_000], [2200, 2400, 9000]];
    for (core, [score, sample, solved]) in Core::ALL.into_iter().zip(budgets) {
        for (model, budgets) in [(&RING, [sample, solved]), (&PUMP, [solved, score])] {
            let lines = Workshop::new(model.bytes()).run(core, "benchmark");
            for (operation, budget) in ["sample", "log_prob"].into_iter().zip(budgets) {
                let count = count(&lines, core.flow(), operation);
                let within = count.mean <= budget && 2 * count.worst <= 3 * count.mean;
                assert!(within, "{operation} on {core:?}: {count:?} for {budget}");
            }
            assert!(count(&lines, "all", "stack").worst <= 2048, "on {core:?}: {lines:?}");
        }
        let (flash, _) = flash_and_ram(&Workshop::new(&[]).build(core, "footprint"));
        assert!(flash <= 16 * 1024, "{flash} bytes on {core:?}");
    }
}

/// The firmware checks each of its scores, and fails if one is wrong.
#[test]
fn the_rival_mixture_scores_correctly() {
    for core in [Core::M4f, Core::M0] {
        assert_eq!(Workshop::new(&[]).run(core, "mixture").len(), 14);
    }
}
