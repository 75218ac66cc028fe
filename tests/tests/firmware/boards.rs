//! The files that one drags onto the real boards, through their serial ports.

use std::path::PathBuf;
use std::process::Command;

use flow_nostd::Vector2;
use flow_nostd::file::{self, Section, tag};
use flow_tests::firmware::{Board, Workshop};
use flow_tests::models::Sensors;
use flow_tests::process::Process;
use flow_train::Model;

use crate::{MIXTURE, PUMP, RING, RINGS, Twin, assert_same_samples, damaged, parse};

pub fn image(board: Board, program: &str, model: &Model) -> PathBuf {
    Workshop::new(model.bytes()).image(board, "--bin", program)
}

pub fn boot(board: Board, program: &str, model: &Model, first_line: &str) -> Process {
    started(&mut board.emulator(&image(board, program, model)), first_line)
}

/// Starts an emulator, and reads up to the program's first line.
pub fn started(emulator: &mut Command, first_line: &str) -> Process {
    let mut serial = Process::start(emulator);
    let line = std::iter::from_fn(|| serial.line()).find(|line| !line.starts_with('#'));
    assert_eq!(line.as_deref(), Some(first_line));
    serial
}

#[track_caller]
fn assert_drawn_from(row: &str, board: Board, model: &Model) {
    let sample = parse(row);
    let score = Twin::new(board.core, model).log_prob(sample.point);
    assert!((score - sample.log_prob).abs() < 0.01, "{row} scores {score}");
}

#[test]
fn the_sampler_prints_the_ring() {
    for board in Board::ALL {
        let mut serial = boot(board, "sampler", &RING, "x,y,log_prob");
        let rows: Vec<_> = (0..400).map(|_| serial.line().unwrap()).collect();
        rows.iter().for_each(|row| assert_drawn_from(row, board, &RING));
        // Eight sigma either way, since the seed is not ours to choose.
        let on_the_right = rows.iter().filter(|row| parse(row).point.x > 0.0).count();
        assert!((120..280).contains(&on_the_right), "{on_the_right} on {board:?}");
    }
}

#[test]
fn the_microbit_and_the_pico_seed_themselves_afresh() {
    for board in [Board::MICROBIT, Board::PICO] {
        let first_row = || boot(board, "sampler", &RING, "x,y,log_prob").line();
        assert_ne!(first_row(), first_row());
    }
}

#[test]
fn the_pico_gives_the_hosts_bits() {
    let board = Board::PICO;
    for model in [&*RING, &MIXTURE, &RINGS] {
        let mut emulator = board.emulator(&image(board, "sampler", model));
        let mut serial = Process::start(emulator.arg("--no-noise"));
        let lines = std::iter::from_fn(|| serial.line()).filter(|line| !line.starts_with('#'));
        let lines: Vec<_> = lines.take(101).collect();
        assert_same_samples(&lines, board.core, model);
    }
}

#[test]
fn the_alarm_flags_the_odd_readings() {
    for board in Board::ALL {
        let (mut serial, twin) =
            (boot(board, "alarm", &PUMP, "ready"), Twin::new(board.core, &PUMP));
        let mut is_alarm = |pair: [f64; 2]| {
            let pair = Vector2::from(pair).cast::<f32>();
            let answer = serial.ask(&format!("{}, {}\r\n", pair.x, pair.y));
            let (verdict, log_prob) = answer.split_once(' ').unwrap();
            assert_eq!(log_prob.parse(), Ok(twin.log_prob(pair)));
            verdict == "ALARM"
        };
        let false_alarms =
            Sensors::PUMP.log(500, 99).into_iter().filter(|&row| is_alarm(row)).count();
        assert!(false_alarms <= 15, "{false_alarms} on {board:?}");
        // In the first two each reading is ordinary, and only the pair is not.
        for odd in [[985.0, 0.005], [1035.0, 0.0025], [0.0, 0.0]] {
            assert!(is_alarm(odd), "{odd:?} on {board:?}");
        }
        assert_eq!(serial.ask("nan,0.003\n"), "ALARM missing");
        for nonsense in ["1010", "1010,", "a,b", "1010,0.003,1", &format!("1010,0.003{:099}", 0)] {
            assert_eq!(serial.ask(&format!("{nonsense}\n")), "ALARM unreadable");
        }
        assert!(serial.ask("1010,0.003\n").starts_with("ok "));
    }
}

#[test]
fn the_alarm_takes_inputs_and_waits_for_the_models_persistence() {
    let mut sections: Vec<_> = file::read(RINGS.bytes()).unwrap().sections().collect();
    sections.push(Section { tag: tag::PERSISTENCE, bytes: &[3] });
    sections.sort_by_key(|section| section.tag);
    let room = &mut [0; 2048];
    let bytes = file::encode_with(&RINGS.header(), RINGS.layers(), &sections, room).unwrap();
    let model = Model::from_bytes(bytes).unwrap();

    for board in Board::ALL {
        let mut serial = boot(board, "alarm", &model, "ready");
        let score = |x: f32, radius| {
            let log_prob = Twin::given(board.core, &model, radius).log_prob(Vector2::new(x, 0.0));
            format!("{log_prob:?}")
        };
        // The point (5, 0) is on the ring of radius 5, and far from that of radius 1.
        let (near, far) = (score(5.0, 5.0), score(5.0, 1.0));
        for (line, verdict, detail) in [
            ("5,0,1", "ok", &far[..]),
            ("5,0,1", "ok", &far),
            ("5,0,5", "ok", &near),
            ("5,0,1", "ok", &far),
            ("5,0,9", "ok", "out-of-range"),
            ("5,0,1", "ALARM", &far),
            ("5,0,NaN", "ALARM", "missing"),
            ("5,0,5", "ok", &near),
            ("5,0", "ok", "unreadable"),
            ("5,0,5,5", "ok", "unreadable"),
            ("5,0,1", "ALARM", &far),
        ] {
            let answer = serial.ask(&format!("{line}\n"));
            assert_eq!(answer, format!("{verdict} {detail}"), "{line} on {board:?}");
        }
    }
}

#[test]
fn only_a_whole_model_replaces_the_old_one() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (good, bad) = (hex(PUMP.bytes()), hex(&damaged(&PUMP)));
    let half = &good[..good.len() / 2];
    for board in Board::ALL {
        let mut serial = boot(board, "update", &RING, "ready");
        for (transfer, cause) in [
            (format!(":{bad};"), "the model is damaged or cut short"),
            (format!(":{half};"), "the model is damaged or cut short"),
            (format!(":{};", good.repeat(50)), "the model has more layers than there is room for"),
            (":hello;".into(), "not a flow model"),
        ] {
            assert_eq!(serial.ask(&transfer), format!("kept the old model: {cause}"));
            assert_drawn_from(&serial.ask("?"), board, &RING);
        }
        // A transfer that just stops spoils neither the old model nor the next transfer.
        assert!(serial.ask(&format!(":{half}?")).starts_with("kept the old model"));
        assert_drawn_from(&serial.line().unwrap(), board, &RING);
        assert_eq!(serial.ask(&format!(":{half}0:{good}\n;")), "loaded");
        assert_drawn_from(&serial.ask("?"), board, &PUMP);
        for model in [&*MIXTURE, &RINGS] {
            assert_eq!(serial.ask(&format!(":{};", hex(model.bytes()))), "loaded");
            assert_drawn_from(&serial.ask("?"), board, model);
        }
    }
}
