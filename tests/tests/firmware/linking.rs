//! `libflow.a` in other people's builds, for each row of the table in `docs/c.md`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use flow_nostd::{Arithmetic, Fixed, Float, GenericFlow, MAX_LAYERS, Sample};
use flow_tests::firmware::{Core, Workshop, cargo, tool};
use flow_tests::process::output;
use flow_tests::{header, root};
use flow_train::Model;

use crate::{MIXTURE, PUMP, RING};

/// The table's rows, by how they start.
const ROWS: [(Core, &str); 5] = [
    (Core::M4f, "Cortex-M4F"),
    (Core::M0, "Cortex-M0"),
    (Core::M33, "Cortex-M33, hard"),
    (Core::M33Softfp, "Cortex-M33, softfp"),
    (Core::Rv32imc, "RV32IMC"),
];

/// The arguments of `cargo libflow` in a row, and the compiler's flags.
fn from_the_manual(row: &str) -> [Vec<String>; 2] {
    let manual = fs::read_to_string(root().join("docs/c.md")).unwrap();
    let row = manual.lines().find(|line| line.starts_with(&format!("| {row}"))).unwrap();
    [1, 3].map(|cell| row.split('`').nth(cell).unwrap().split(' ').map(Into::into).collect())
}

fn gnu(core: Core, program: &str) -> String {
    let prefix = if core == Core::Rv32imc { "riscv64-unknown-elf" } else { "arm-none-eabi" };
    format!("{prefix}-{program}")
}

/// Builds `libflow.a` in the workshop's folder.
fn build_library(workshop: &Workshop, core: Core, arguments: &[String]) {
    let library = workshop.folder().join("libflow.a");
    output(cargo(core, "").arg("libflow").args(arguments).arg("--out").arg(library));
}

#[test]
fn the_library_defines_the_headers_functions_and_nothing_else() {
    let header = fs::read_to_string(header::path()).unwrap();
    let declarations = header.lines().filter(|line| !line.starts_with([' ', '/', '#']));
    let functions: BTreeSet<_> =
        declarations.filter_map(|line| line.split_once('(')?.0.rsplit(' ').next()).collect();
    assert!(functions.contains("flow_load"));

    for (core, row) in ROWS {
        let workshop = Workshop::new(&[]);
        build_library(&workshop, core, &from_the_manual(row)[0]);
        // This lists what the library needs from outside as well.
        let mut nm = Command::new(gnu(core, "nm"));
        let symbols = output(nm.args(["-gj", "libflow.a"]).current_dir(workshop.folder()));
        assert_eq!(symbols.iter().map(String::as_str).collect::<BTreeSet<_>>(), functions, "{row}");
    }
}

#[test]
fn a_program_keeps_its_own_routines_and_links_without_warnings() {
    let routines = [
        ("sinf", "libm.a"),
        ("expf", "libm.a"),
        ("memcpy", "libc.a"),
        ("__aeabi_dmul", "libgcc.a"),
    ];
    for (core, row) in ROWS.into_iter().filter(|&(core, _)| core != Core::Rv32imc) {
        let (workshop, [arguments, flags]) = (Workshop::new(&[]), from_the_manual(row));
        build_library(&workshop, core, &arguments);
        let mut gcc = Command::new(gnu(core, "gcc"));
        gcc.current_dir(workshop.folder()).args(flags).arg("--specs=rdimon.specs");
        gcc.arg("-I").arg(root().join("flow-nostd/c/include"));
        gcc.arg(root().join("tests/c/own-routines.c"));
        gcc.args(["libflow.a", "-lm", "-Wl,--gc-sections"]);
        gcc.args(routines.map(|(name, _)| format!("-Wl,--trace-symbol={name}")));
        let linked = gcc.env("LC_ALL", "C").output().unwrap();
        let trace = String::from_utf8(linked.stderr).unwrap();
        assert!(linked.status.success() && !trace.contains("warning"), "{trace}");
        for (name, home) in routines {
            let definition = format!(": definition of {name}");
            let homes: Vec<_> = trace.lines().filter(|line| line.ends_with(&definition)).collect();
            assert!(matches!(homes[..], [only] if only.contains(home)), "{row}: {homes:?}");
        }
    }
}

/// What `tests/c/project/transcript.c` should print of one arithmetic.
fn transcript<A: Arithmetic>(model: &Model) -> Vec<String> {
    let flow = GenericFlow::<A, MAX_LAYERS>::from_bytes(model.bytes()).unwrap();
    let numbers = |Sample { point, log_prob }| [point.x, point.y, log_prob];
    let row = |row: u32| {
        let mut words = [0x9e37_79b9, 0x85eb_ca6b].map(|word| row.wrapping_mul(word)).into_iter();
        let sample = flow.sample_with(|| words.next().unwrap());
        let round_trip = flow.to_data(flow.to_base(sample.point));
        numbers(sample).into_iter().chain([flow.log_prob(sample.point)]).chain(numbers(round_trip))
    };
    (0..40).flat_map(row).map(|number| format!("{:08x}", number.to_bits())).collect()
}

#[test]
fn a_cmake_project_gets_the_manuals_library_and_the_hosts_bits() {
    for (core, row) in ROWS {
        let (workshop, [arguments, flags]) = (Workshop::new(&[]), from_the_manual(row));
        let project = workshop.folder().join("my project");
        fs::create_dir(&project).unwrap();
        for file in fs::read_dir(root().join("tests/c/project")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), project.join(file.file_name())).unwrap();
        }

        // Projects give their flags in the toolchain's variable, or to each target, or both.
        let (early, late) = flags.split_at(1);
        let mut cmake = tool(core, "cmake", &project);
        cmake.args(["-B", "build", "-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER_WORKS=1"]);
        cmake.arg("-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY");
        cmake.arg(format!("-DCMAKE_C_COMPILER={}", gnu(core, "gcc")));
        cmake.arg(format!("-DCMAKE_C_FLAGS={}", early.join(" ")));
        cmake.arg(format!("-DLATE_FLAGS={}", late.join(";")));
        output(cmake.arg(format!("-DFLOW={}", root().display())));

        // A new model must reach the firmware with no new configuring.
        for model in [&*RING, &PUMP, &MIXTURE] {
            fs::write(project.join("flow.bin"), model.bytes()).unwrap();
            output(tool(core, "cmake", &project).args(["--build", "build"]));
            let lines = output(&mut core.emulator(&project.join("build/transcript")));
            let expected = [transcript::<Float>(model), transcript::<Fixed>(model)].concat();
            assert_eq!(lines, expected, "{row}");
        }

        build_library(&workshop, core, &arguments);
        let [cmakes, manuals] = [project.join("build/transcript-flow"), workshop.folder().into()]
            .map(|folder| fs::read(folder.join("libflow.a")).unwrap());
        assert!(cmakes == manuals, "CMake chose another target than the manual's for {row}");
    }
}

/// The project is in C++, and has `COMPILE_FLAGS`, a forced header and a Cargo configuration.
#[test]
fn two_cores_of_one_rust_target_each_get_their_own_library_from_a_parallel_build() {
    let (workshop, core) = (Workshop::new(&[]), Core::M33Softfp);
    let mut copy = Command::new("cp");
    output(copy.arg("-R").arg(root().join("tests/c/two-cores/.")).arg(workshop.folder()));
    let cmake = || tool(core, "cmake", workshop.folder());
    output(cmake().args(["-B", "build"]).arg(format!("-DFLOW={}", root().display())));

    // The first build may well take turns while it compiles. The later ones are a close race.
    for _ in 0..3 {
        let mut build = cmake();
        build.args(["--build", "build", "--parallel", "2"]).env_remove("CARGO_TERM_QUIET");
        let built = build.output().unwrap();
        let progress = String::from_utf8(built.stderr).unwrap();
        assert!(built.status.success() && progress.contains("Finished"), "{progress}");
        for (program, has_fpu) in [("build/with_fpu", true), ("build/without_fpu", false)] {
            let mut objdump = Command::new(gnu(core, "objdump"));
            let code = output(objdump.arg("-d").arg(workshop.folder().join(program)));
            assert_eq!(code.iter().any(|line| line.contains("vmul.f32")), has_fpu, "{program}");
        }
    }
}

#[test]
fn the_probe_refuses_a_core_that_could_not_run_rusts_code_for_its_float_convention() {
    for (core, flags, cause) in [
        (Core::M33, ["-mcpu=cortex-m55+nofp", "-mfloat-abi=hard"], "this core has no FPU"),
        (Core::Rv32imc, ["-march=rv32imf", "-mabi=ilp32f"], "needs the M, A and C extensions"),
    ] {
        let mut gcc = Command::new(gnu(core, "gcc"));
        let probed = gcc.args(flags).arg("-E").arg(root().join("flow-nostd/c/probe.c")).output();
        let probed = probed.unwrap();
        let error = String::from_utf8(probed.stderr).unwrap();
        assert!(!probed.status.success() && error.contains(cause), "{flags:?}: {error}");
    }
}
