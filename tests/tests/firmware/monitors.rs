//! Monitors of several sensors, on the cores, the boards and from C.

use std::fs::{self, File};
use std::sync::LazyLock;

use flow_nostd::Machine;
use flow_tests::firmware::{Board, Core, Workshop};
use flow_tests::models::flow_train;
use flow_tests::process::output;
use flow_train::{Job, Log, Model, Source};

use crate::boards::boot;
use crate::cores::operations::{machine_row, transcribe_machine};

const HEADER: &str = "wear,load,lift °\n";

static OF_ROWS: LazyLock<Model> = LazyLock::new(|| train(None));
static OF_WINDOWS: LazyLock<Model> = LazyLock::new(|| train(Some(4)));

fn line([a, b, c]: [f32; 3]) -> String {
    format!("{a},{b},{c}\n")
}

fn train(window: Option<u16>) -> Model {
    let rows: String = (0..3000).map(machine_row).map(line).collect();
    let mut job = Job::new(Source::Log(Log::from_text("log", HEADER.to_owned() + &rows)));
    (job.window, job.missing) = (window, Some(vec![-99.0]));
    // The emulated cores have little room for a model that they read as they run.
    (job.options.layers, job.options.persist) = (2, 2);
    job.train(|_| {}).unwrap().fit.model
}

#[test]
fn every_core_gives_the_hosts_bits() {
    let parts = OF_ROWS.monitor().unwrap();
    assert!(parts.change_regimes > 0 && !parts.pairs.is_empty(), "{parts:?}");
    for model in [&OF_ROWS, &OF_WINDOWS] {
        let (machine, mut host) = (Machine::from_bytes(model.bytes()).unwrap(), Vec::new());
        transcribe_machine(&machine, |line| host.push(line.to_string()));
        assert!(!host[0].contains("[0,") && !host[0].contains(" 0]"), "no blame: {host:?}");
        for core in Core::ALL {
            assert_eq!(Workshop::new(model.bytes()).run(core, "transcript"), host, "on {core:?}");
        }
    }
}

/// An answer's first word, and the sensor that it names.
fn essence(answer: &str) -> (bool, String) {
    let sensor = answer.splitn(3, ' ').nth(2).unwrap_or_default();
    (answer.starts_with("ALARM "), sensor.into())
}

#[test]
fn the_boards_and_c_name_the_sensors_that_score_does() {
    let row = |k: u32| {
        let mut row = machine_row(k);
        match k {
            21 => row[1] = f32::NAN,
            30..=32 => row[0] = -99.0,
            60..80 => row[2] += 3.0,
            _ => {}
        }
        line(row)
    };
    let (rows, workshop): (Vec<_>, _) =
        ((0..100).map(row).collect(), Workshop::new(OF_WINDOWS.bytes()));
    fs::write(workshop.folder().join("rows.csv"), rows.concat()).unwrap();
    let scores = output(flow_train(workshop.folder()).args(["score", "flow.bin", "rows.csv"]));
    let verdict = |row: &String| {
        let cells: Vec<_> = row.split(',').collect();
        (cells[2] == "1", cells[3].to_owned())
    };
    let expected: Vec<_> = scores[1..].iter().map(verdict).collect();
    for (row, alarm, sensor) in
        [(10, false, ""), (21, false, "load"), (31, true, "wear"), (78, true, "lift °")]
    {
        assert_eq!(expected[row], (alarm, sensor.into()), "row {row}");
    }

    for board in [Board::PICO, Board::STM32] {
        let mut serial = boot(board, "alarm", &OF_WINDOWS, "ready");
        let answers: Vec<_> = rows.iter().map(|row| essence(&serial.ask(row))).collect();
        assert_eq!(answers, expected, "on {board:?}");
    }
    let input = File::open(workshop.folder().join("rows.csv")).unwrap();
    let answers = workshop.make(Core::M4f, "alarm").stdin(input).output().unwrap();
    let errors = String::from_utf8_lossy(&answers.stderr);
    let answers: Vec<_> = str::from_utf8(&answers.stdout).unwrap().lines().map(essence).collect();
    assert_eq!(answers, expected, "from C: {errors}");
}
