//! The examples of `docs/standalone.md`, and what an alarm takes of an Uno.

use std::fs;
use std::process::Command;

use flow_nostd::Vector2;
use flow_tests::firmware::flash_and_ram;
use flow_tests::models::Sensors;
use flow_tests::process::output;
use flow_tests::root;
use flow_train::Options;
use flow_train::export::Format;
use tempfile::TempDir;

use crate::{compile, load, micropython, serial_lines, write_export};

/// Checks the lines that both examples print for their recorded rows.
fn assert_recorded_verdicts(lines: &[String]) {
    let model = load("examples/pump.bin");
    let scored = [
        (0, "ok", [990.0, 0.0021]),
        (1, "ok", [1010.0, 0.0030]),
        (2, "ok", [1030.0, 0.0048]),
        (3, "ALARM", [1030.0, 0.0025]),
        (5, "ok", [1010.0, 0.0030]),
    ];
    for (line, verdict, point) in scored {
        let (word, score) = lines[line].split_once(' ').unwrap();
        let error = score.parse::<f32>().unwrap() - model.flow().log_prob(Vector2::from(point));
        assert!(word == verdict && error.abs() < 1e-3, "{lines:#?}");
    }
    assert_eq!(lines[4], "ALARM current");
}

#[test]
fn the_sketch_runs_on_an_uno() {
    let (folder, example) = (TempDir::new().unwrap(), root().join("examples/arduino"));
    let sketch = folder.path().join("alarm");
    fs::create_dir(&sketch).unwrap();
    fs::copy(example.join("alarm/alarm.ino"), sketch.join("alarm.ino")).unwrap();
    write_export(
        &load("examples/pump.bin"),
        Format::StandaloneC,
        Some("pump"),
        &sketch.join("pump.h"),
    );
    output(Command::new(example.join("build")).arg(&sketch));
    let lines = serial_lines("atmega328p", &sketch.join("build/alarm.ino.elf"));
    assert_recorded_verdicts(&lines.take(6).collect::<Vec<_>>());
}

#[test]
fn the_script_runs_in_micropython() {
    let folder = TempDir::new().unwrap();
    fs::copy(root().join("examples/micropython/main.py"), folder.path().join("main.py")).unwrap();
    write_export(&load("examples/pump.bin"), Format::Python, None, &folder.path().join("pump.py"));
    assert_recorded_verdicts(&output(micropython().arg("main.py").current_dir(folder.path())));
}

/// The figures include the routines for floats, which a sketch may have already.
#[test]
fn a_default_alarm_takes_5_kib_of_an_unos_flash_and_64_bytes_of_its_ram() {
    let folder = TempDir::new().unwrap();
    let size = |flags: &str| {
        let compiler = format!("avr-gcc -std=c99 -Os -mmcu=atmega328p -Wl,--gc-sections{flags}");
        flash_and_ram(&compile(&compiler, "footprint.c", folder.path()))
    };
    let (bare_flash, bare_ram) = size(" -DNO_ALARM");
    for sensors in Sensors::ALL {
        let model = sensors.fit(&Options::default());
        write_export(&model, Format::StandaloneC, Some("pump"), &folder.path().join("pump.h"));
        let (flash, ram) = size("");
        let (flash, ram) = (flash - bare_flash, ram - bare_ram);
        assert!(flash <= 5 * 1024 && ram <= 64, "{}: {flash} and {ram} bytes", sensors.name);
    }
}
