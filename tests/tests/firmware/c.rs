//! The C library, its header and its examples.

use std::fs;

use flow_nostd::{ConditionalFlow, FixedConditionalFlow};
use flow_tests::figures::count;
use flow_tests::firmware::{Core, Workshop, tool};
use flow_tests::process::output;
use flow_tests::{header, root};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro128PlusPlus;

use crate::{PUMP, RING, assert_same_samples, parse, with_hostile_names};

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
fn the_motion_model_prints_the_bits_that_rust_does_by_make_and_by_cmake() {
    let model = include_bytes!("../../../examples/qemu/motion.bin");
    let workshop = Workshop::new(model);
    let project = workshop.folder();
    for file in ["CMakeLists.txt", "example.h", "link.ld", "motion.c", "startup.c"] {
        fs::copy(root().join("examples/c").join(file), project.join(file)).unwrap();
    }
    let cmake = || tool(Core::M0, "cmake", project);
    let checkout = format!("-DFLOW={}", root().display());
    output(cmake().args(["-B", "build", "-DMODEL=flow.bin", &checkout]));
    output(cmake().args(["--build", "build"]));
    let m0 = output(&mut Core::M0.emulator(&project.join("build/motion")));
    let m4f = workshop.run_c(Core::M4f, "motion");

    let commands = [[0.5, -0.5], [1.0, 0.0], [2.0, 0.25]];
    let fixed = FixedConditionalFlow::<16, 2>::from_bytes(model).unwrap();
    let float = ConditionalFlow::<16, 2>::from_bytes(model).unwrap();
    let [mut first, mut second] = [0; 2].map(Xoshiro128PlusPlus::seed_from_u64);
    for (lines, expected) in [
        (m0, commands.map(|inputs| fixed.given(inputs).unwrap().sample(&mut first))),
        (m4f, commands.map(|inputs| float.given(inputs).unwrap().sample(&mut second))),
    ] {
        assert_eq!([1, 2, 3].map(|row| parse(&lines[row])), expected);
        assert_eq!(lines[4..], ["out of range"]);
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
