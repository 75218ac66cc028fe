//! Models that are embedded in C programs, with no loader.

use std::fs;
use std::sync::LazyLock;

use flow_nostd::{Arithmetic, Fixed, Float, Flow, GenericConditionalFlow, GenericFlow};
use flow_nostd::{MAX_COLUMNS, Machine, Monitor, Policy, Sample, Vector2, Verdict};
use flow_tests::firmware::{Core, Workshop, cargo, flash_and_ram, tool};
use flow_tests::models::Sensors;
use flow_tests::process::output;
use flow_tests::root;
use flow_train::{Model, Options, Readings, train_data};

use crate::{RINGS, damaged};

const RIG: &[u8] = include_bytes!("../../../flow-nostd/tests/models/pump.bin");
const SPLIT_RING: &[u8] = include_bytes!("../../../flow-nostd/tests/models/split-ring.bin");

/// Sixteen Gaussians, with error codes and a persistence.
static ALARM: LazyLock<Model> = LazyLock::new(|| {
    let mut readings = Readings::new(["first", "second"]);
    Sensors::ALL[1].log(3000, 0).into_iter().for_each(|row| readings.push(row));
    readings.set_missing(&[0.0, -9999.0]);
    let options = Options { components: Some(16), persist: 3, ..Options::default() };
    train_data(&readings, &options, |_| ()).unwrap().model
});

#[test]
fn an_alarm_of_sixteen_gaussians_fits_3_kib_on_an_m0() {
    let workshop = Workshop::new(ALARM.bytes());
    let elf = workshop.least_c_alarm(Core::M0);
    output(&mut Core::M0.emulator(&elf));
    let (flash, ram) = flash_and_ram(&elf);
    assert!(flash <= 3 * 1024 && ram == 0, "{flash} and {ram} bytes");
}

fn numbers(Verdict { log_prob, anomaly, alarm, sensor, .. }: Verdict) -> [f32; 4] {
    let sensor = sensor.map_or(-1.0, |column| column as f32);
    [log_prob.unwrap_or(f32::NAN), anomaly.into(), alarm.into(), sensor]
}

/// What `tests/c/several/several.c` should print.
fn transcript<A: Arithmetic>() -> Vec<String> {
    let pump = GenericFlow::<A, 16>::from_bytes(ALARM.bytes()).unwrap();
    let rings = GenericConditionalFlow::<A, 16, 1>::from_bytes(RINGS.bytes()).unwrap();
    let rig = Machine::from_bytes(RIG).unwrap();
    let mut first = Monitor::new(&pump, Policy::from_bytes(ALARM.bytes()).unwrap());
    let mut second = Monitor::new(&rings, Policy::from_bytes(RINGS.bytes()).unwrap());
    let mut third = rig.monitor::<MAX_COLUMNS>().unwrap();

    let mut all = Vec::new();
    for row in 0..30u32 {
        let sample = |flow: &GenericFlow<A, 16>| {
            let mut words =
                [0x9e37_79b9, 0x85eb_ca6b].map(|word| row.wrapping_mul(word)).into_iter();
            flow.sample_with(|| words.next().unwrap())
        };
        let Sample { mut point, log_prob } = sample(&pump);
        point.x = match row % 9 {
            7.. => 0.0,
            5.. => 9.0,
            _ => point.x,
        };
        all.extend([log_prob, pump.log_prob(point), pump.is_anomaly(point).into()]);
        all.extend(numbers(first.update(point.as_slice())));

        let (radius, mut point) = ((row % 7) as f32, Vector2::repeat(f32::NAN));
        all.extend(rings.given([radius]).map_or([f32::MIN, f32::MIN, 1.0], |ring| {
            let drawn = sample(&ring);
            point = drawn.point;
            [drawn.log_prob, ring.log_prob(point), ring.is_anomaly(point).into()]
        }));
        all.extend(numbers(second.update(&[point.x, point.y, radius])));

        let readings: Vec<_> = (0..rig.width() as u32).map(|k| (row * k % 5) as f32).collect();
        all.extend(numbers(third.update(&readings)));
    }
    for bytes in [ALARM.bytes(), SPLIT_RING] {
        all.push(Flow::<16>::from_bytes(bytes).unwrap().log_prob(Vector2::new(1.0, 2.0)));
    }
    all.iter().map(|number| format!("{:08x}", number.to_bits())).collect()
}

#[test]
fn five_models_share_a_cmake_project_and_give_the_hosts_bits() {
    for (core, expected) in [(Core::M0, transcript::<Fixed>()), (Core::M4f, transcript::<Float>())]
    {
        let workshop = Workshop::new(ALARM.bytes());
        let project = workshop.folder();
        for file in ["CMakeLists.txt", "several.c"] {
            fs::copy(root().join("tests/c/several").join(file), project.join(file)).unwrap();
        }
        let mut cmake = tool(core, "cmake", project);
        cmake.args(["-B", "build", "-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER_WORKS=1"]);
        cmake.args(["-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"]);
        cmake.args(["-DCMAKE_C_COMPILER=arm-none-eabi-gcc"]);
        cmake.arg(format!("-DCMAKE_C_FLAGS={}", core.gcc_flags().join(" ")));
        output(cmake.arg(format!("-DFLOW={}", root().display())));
        output(tool(core, "cmake", project).args(["--build", "build"]));
        assert_eq!(
            output(&mut core.emulator(&project.join("build/several"))),
            expected,
            "{core:?}"
        );
    }
}

#[test]
fn a_bad_model_or_name_is_refused_and_no_header_of_the_users_is_replaced() {
    let workshop = Workshop::new(ALARM.bytes());
    let folder = workshop.folder();
    fs::write(folder.join("damaged.bin"), damaged(&ALARM)).unwrap();
    fs::write(folder.join("motor.h"), "// Mine.\n").unwrap();
    for (model, name, cause) in [
        ("damaged.bin", "pump", "the model is damaged"),
        ("flow.bin", "2 pumps", "must be ASCII letters"),
        ("flow.bin", "flow", "the library's own"),
        ("flow.bin", "motor", "motor.h is not a header that this tool wrote"),
    ] {
        let mut libflow = cargo(Core::M0, "");
        libflow
            .args(["libflow", Core::M0.target(), "--name", name, "--embed"])
            .arg(folder.join(model));
        let refusal = libflow.arg("--out").arg(folder.join("lib.a")).output().unwrap();
        let errors = String::from_utf8(refusal.stderr).unwrap();
        assert!(!refusal.status.success() && errors.contains(cause), "{errors}");
    }
    assert_eq!(fs::read_to_string(folder.join("motor.h")).unwrap(), "// Mine.\n");
    assert!(!folder.join("lib.a").exists());
}
