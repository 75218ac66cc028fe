//! `score`, `evaluate` and the firmware give the same alarms, on logs with everything wrong.

use std::fs::{self, File};

use flow_tests::firmware::{Board, Core, Workshop};
use flow_tests::models::{Sensors, flow_train};
use flow_tests::process::output;
use flow_train::Model;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::boards::boot;

const PERSISTENCE: usize = 3;
/// An error code in the middle of the pump's usual pressures. No `f32` is exactly this number.
const CODE: &str = "1010.1";

/// Rows of pressure, current and speed. The first two are normal, and the rest are anomalies.
const ROWS: [[&str; 3]; 11] = [
    ["1010", "0.003", "50"],
    ["1025", "0.00425", "75"],
    ["985", "0.005", "50"],
    [CODE, "0.003", "50"],
    ["", "", ""],
    ["nan", "0.003", "50"],
    ["1010", "inf", "50"],
    ["1010", "abc", "50"],
    // These are anomalies only to a model that is given the speed.
    ["1010", "0.003", ""],
    ["1010", "0.003", "900"],
    ["1010", "0.003", CODE],
];

/// A row of the log, and what must come of it.
struct Case {
    row: String,
    alarm: bool,
    is_fault: bool,
}

/// Runs of each kind of anomaly, short and long, and then the kinds at random.
fn cases(columns: usize) -> Vec<Case> {
    let kinds = if columns == 2 { ROWS.len() - 3 } else { ROWS.len() };
    let mut order = Vec::new();
    for kind in 2..kinds {
        order.extend([0, kind, kind, 1, kind, kind, kind, kind]);
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    order.extend((0..100).map(|_| rng.random_range(0..kinds)));
    // Empty rows at the very end would be a spreadsheet's padding.
    order.push(0);

    let case = |(line, &kind): (usize, &usize)| Case {
        row: ROWS[kind][..columns].join(","),
        alarm: order[..=line].iter().rev().take_while(|&&kind| kind >= 2).count() >= PERSISTENCE,
        is_fault: line / 16 % 2 == 1,
    };
    order.iter().enumerate().map(case).collect()
}

fn train(workshop: &Workshop, columns: usize) -> Model {
    let mut log = String::from("pressure,current,speed\n");
    for [pressure, current] in Sensors::PUMP.log(3000, 0) {
        // The speed follows the pressure loosely.
        let speed = (pressure - 980.0) / 0.6 + 20.0 * (1e6 * current).sin();
        log += &format!("{pressure},{current},{speed}\n");
    }
    fs::write(workshop.folder().join("normal.csv"), log).unwrap();
    let mut train = flow_train(workshop.folder());
    train.args(["train", "--data", "normal.csv", "--columns", "pressure,current", "--no-plot"]);
    train.args(["--missing", CODE, "--persist", &PERSISTENCE.to_string(), "--out", "pump.bin"]);
    output(train.args(if columns == 3 { &["--given", "speed"][..] } else { &[] }));
    Model::from_bytes(&fs::read(workshop.folder().join("pump.bin")).unwrap()).unwrap()
}

fn check_the_host(workshop: &Workshop, columns: usize, cases: &[Case]) {
    let mut log = ["pressure", "current", "speed"][..columns].join(",") + ",fault\n";
    log.extend(cases.iter().map(|case| format!("{},{}\n", case.row, u8::from(case.is_fault))));
    fs::write(workshop.folder().join("later.csv"), log).unwrap();
    let run = |arguments: &[&str]| output(flow_train(workshop.folder()).args(arguments));

    let scores = run(&["score", "flow.bin", "later.csv"]);
    let column = scores[0].split(',').position(|name| name == "alarm").unwrap();
    let alarms = scores[1..].iter().map(|row| row.split(',').nth(column) == Some("1"));
    assert_alarms(alarms, cases, "score");

    let report =
        run(&["evaluate", "flow.bin", "later.csv", "--label=fault", "--json", "--no-plot"]);
    let report: serde_json::Value = serde_json::from_str(&report.concat()).unwrap();
    for (figure, is_fault) in [("false_alarm", false), ("detection", true)] {
        let own: Vec<_> = cases.iter().filter(|case| case.is_fault == is_fault).collect();
        let share = own.iter().filter(|case| case.alarm).count() as f64 / own.len() as f64;
        assert!((report[figure].as_f64().unwrap() - share).abs() < 1e-9, "{share} in {report}");
    }
    let faults = cases.chunk_by(|a, b| a.is_fault == b.is_fault).filter(|run| run[0].is_fault);
    let share =
        |fault: &[Case]| fault.iter().filter(|case| case.alarm).count() as f64 / fault.len() as f64;
    let each_fault = report["each_fault"].as_array().unwrap();
    assert_eq!(each_fault.len(), faults.clone().count());
    for (reported, fault) in each_fault.iter().zip(faults) {
        assert!(
            (reported["detection"].as_f64().unwrap() - share(fault)).abs() < 1e-9,
            "{reported}"
        );
    }
}

fn check_the_firmware(workshop: &Workshop, model: &Model, cases: &[Case]) {
    let sounds = |answer: &String| answer.starts_with("ALARM ");
    for board in [Board::MICROBIT, Board::STM32] {
        let mut serial = boot(board, "alarm", model, "ready");
        let alarms = cases.iter().map(|case| sounds(&serial.ask(&format!("{}\n", case.row))));
        assert_alarms(alarms, cases, board.name);
    }
    let rows = workshop.folder().join("rows.csv");
    fs::write(&rows, cases.iter().map(|case| format!("{}\n", case.row)).collect::<String>())
        .unwrap();
    for core in [Core::M4f, Core::M0] {
        let answers = workshop.make(core, "alarm").stdin(File::open(&rows).unwrap()).output();
        let answers = String::from_utf8(answers.unwrap().stdout).unwrap();
        assert_alarms(answers.lines().map(|line| sounds(&line.into())), cases, "C");
    }
}

#[track_caller]
fn assert_alarms(alarms: impl Iterator<Item = bool>, cases: &[Case], whose: &str) {
    let expected: Vec<_> = cases.iter().map(|case| case.alarm).collect();
    assert_eq!(alarms.collect::<Vec<_>>(), expected, "from {whose}");
}

fn check(columns: usize) {
    let (model, cases) = (train(&Workshop::new(&[]), columns), cases(columns));
    let workshop = Workshop::new(model.bytes());
    check_the_host(&workshop, columns, &cases);
    check_the_firmware(&workshop, &model, &cases);
}

#[test]
fn a_pair_of_columns_gives_the_same_alarms_everywhere() {
    check(2);
}

#[test]
fn a_pair_with_an_input_gives_the_same_alarms_everywhere() {
    check(3);
}
