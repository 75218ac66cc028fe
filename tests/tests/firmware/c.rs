//! The C library, its header and its examples.

use flow_tests::figures::count;
use flow_tests::firmware::{Core, Workshop};
use flow_tests::header;

use crate::{PUMP, RING, assert_same_samples, with_hostile_names};

const CORES: [Core; 2] = [Core::M4f, Core::M0];

#[test]
fn the_header_is_up_to_date() {
    let is_fresh = std::fs::read_to_string(header::path()).unwrap() == header::generate();
    assert!(is_fresh, "flow.h is stale: run `cargo run -p flow-tests --example write-header`");
}

#[test]
fn the_sampler_prints_the_bits_that_rust_does() {
    let model = with_hostile_names(&PUMP);
    let workshop = Workshop::new(model.bytes());
    for core in CORES {
        assert_same_samples(&workshop.run_c(core, "sampler"), core, &model);
    }
}

#[test]
fn calls_from_c_cost_what_they_do_from_rust() {
    for model in [&RING, &PUMP] {
        let workshop = Workshop::new(model.bytes());
        for core in CORES {
            let (c, rust) = (workshop.run_c(core, "benchmark"), workshop.run(core, "benchmark"));
            for operation in ["sample", "log_prob"] {
                let (c, rust) = (count(&c, "C", operation), count(&rust, core.flow(), operation));
                assert!(
                    100 * c.mean <= 105 * rust.mean,
                    "{operation} on {core:?}: {c:?}, {rust:?}"
                );
            }
        }
    }
}

#[test]
fn every_function_works_and_refuses_bad_arguments() {
    let workshop = Workshop::new(RING.bytes());
    for core in CORES {
        assert_eq!(workshop.run_c(core, "../../tests/c/interface"), ["flow", "fixed_flow"]);
    }
}

#[test]
fn softfp_calls_cost_about_what_hard_ones_do() {
    for model in [&RING, &PUMP] {
        let workshop = Workshop::new(model.bytes());
        let lines = [Core::M33, Core::M33Softfp].map(|core| workshop.run_c(core, "benchmark"));
        for operation in ["sample", "log_prob"] {
            let [hard, softfp] = lines.each_ref().map(|lines| count(lines, "C", operation).mean);
            assert!(100 * softfp <= 110 * hard, "{operation}: {softfp} against {hard}");
        }
    }
}
