//! The three emulated cores.

mod costs;
#[path = "../../../examples/qemu/src/bin/transcript/operations.rs"]
pub mod operations;

use std::process::Command;
use std::sync::LazyLock;

use flow_nostd::{Fixed, Float, MAX_LAYERS};
use flow_tests::firmware::{Core, Workshop};
use flow_tests::models::{self, of_formula, of_motion, of_speed_and_turn};
use flow_tests::process::output;
use flow_train::{Bounds, Model, Options};

use crate::{MIXTURE, PUMP, RING, RINGS, assert_same_samples, damaged};

/// Sixteen layers that follow two inputs.
static MOTION: LazyLock<Model> = LazyLock::new(|| of_motion(&layered()));
/// One that is densest at an edge of its bounds.
static BOUNDED: LazyLock<Model> = LazyLock::new(|| {
    let bounds = Bounds::new([0.0, 3.0], [-1.0, 1.0]).ok();
    of_formula("x + y^2", &Options { bounds, kl: Some(0.01), ..Options::default() })
});

/// Options that give sixteen layers on a standard normal.
fn layered() -> Options {
    Options { kl: Some(0.0), components: Some(1), ..Options::default() }
}

fn symbols(core: Core, program: &str) -> Vec<String> {
    output(Command::new("arm-none-eabi-nm").arg(Workshop::new(&[]).build(core, program)))
}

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
    for model in [&RING, &PUMP, &MIXTURE, &BOUNDED, &MOTION] {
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
    for core in Core::ALL {
        let symbols = symbols(core, "no-panic");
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

#[test]
fn c_gives_a_flow_for_its_inputs() {
    for core in [Core::M4f, Core::M0] {
        let lines = Workshop::new(RINGS.bytes()).run_c(core, "../../tests/c/interface");
        assert_eq!(lines, ["conditional_flow", "fixed_conditional_flow"]);
    }
}

/// The errors of the filter with this model, of the exact one, and of dead reckoning.
fn tracking_errors(core: Core, model: &Model) -> [f32; 3] {
    let lines = Workshop::new(model.bytes()).run(core, "particles");
    [0, 1, 2].map(|row| lines[row].split_once(',').unwrap().1.parse().unwrap())
}

#[test]
fn the_particle_filter_tracks_as_well_as_with_the_exact_model() {
    let kept = Model::from_bytes(include_bytes!("../../../examples/qemu/motion.bin")).unwrap();
    for (core, model) in [(Core::M4f, &*MOTION), (Core::M0, &kept)] {
        let [trained, exact, reckoned] = tracking_errors(core, model);
        assert!(trained < 1.1 * exact && exact < reckoned / 3.0, "{trained}, {exact}, {reckoned}");
    }
    // A model that gives the robot a fifth of its sideways slip misses that bound.
    let overconfident = models::MOTION.replace("(0.15 + 0.5*turn^2)", "(0.03 + 0.1*turn^2)");
    let wrong =
        of_speed_and_turn(&overconfident, &Options { kl: Some(0.05), ..Options::default() });
    let [trained, exact, _] = tracking_errors(Core::M4f, &wrong);
    assert!(trained > 1.1 * exact, "{trained} against {exact}");
}
