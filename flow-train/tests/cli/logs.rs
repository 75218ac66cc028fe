use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::{Folder, colours, json, log, text};

#[test]
fn a_log_becomes_an_alarm() {
    let folder = Folder::new();
    folder.write("log.csv", log() + "NA,3\n");
    let report = json(&folder.succeed("train --data log.csv --steps 300 --json"));
    let [flow, gaussian] =
        ["held_out_nll", "gaussian_nll"].map(|key| report[key].as_f64().unwrap());
    assert!(flow < gaussian - 0.5 && report["skipped_rows"] == 1, "{report}");
    assert!(colours(&folder.read("flow.png")) > 200);
    folder.write("today.csv", "flow;spare;temp\n0,5;1;20\n5;1;20\n;1;20\n1e300;1;20\n");
    let scores = folder.succeed("score flow.bin today.csv");
    let rows: Vec<Vec<&str>> = scores.lines().skip(1).map(|row| row.split(',').collect()).collect();
    assert_eq!(rows.iter().map(|row| row[3]).collect::<Vec<_>>(), ["0", "1", "1", "1"]);
    assert_eq!((&rows[0][..2], &rows[2][..3]), (&["20.0", "0.5"][..], &["20.0", "", ""][..]));
}

#[test]
fn another_spelling_of_a_log_gives_the_same_samples() {
    let folder = Folder::new();
    let respelt = format!(
        "\u{feff}Boiler 3\n\n{}",
        log().replace(',', ";").replace('.', ",").replace('\n', "\r\n")
    );
    let samples = [log(), respelt].map(|table| {
        folder.write("log.csv", table);
        folder.succeed("train --data log.csv --steps 50 --no-plot");
        folder.succeed("sample flow.bin")
    });
    assert_eq!(samples[0], samples[1]);
}

/// The cells of each row of scores.
fn cells(scores: &str) -> Vec<Vec<&str>> {
    scores.lines().skip(1).map(|row| row.split(',').collect()).collect()
}

/// Rows of the time, a column that says nothing, two that go together, and a label. Rows 200 to 229
/// of every 300 are faulty: each of the two is in its usual range, but they are out of step.
fn rig(unit: f64, rows: std::ops::Range<u32>) -> String {
    let row = |k: u32| {
        let (t, is_fault) = (f64::from(k), (200..230).contains(&(k % 300)));
        let speed = if is_fault { 0.7 + 0.1 * t.sin() } else { (1.1 * t).sin() };
        let flow = if is_fault { -speed } else { speed + 0.05 * (7.3 * t).cos() };
        let [spare, speed, flow] = [(2.9 * t).sin(), speed, flow].map(|value| unit * value);
        format!("t{k},{spare},{speed},{flow},{}\n", u8::from(is_fault))
    };
    "when,spare,pump speed,flow,fault\n".to_owned() + &rows.map(row).collect::<String>()
}

#[test]
fn a_label_picks_the_pair_and_evaluate_counts_the_faults() {
    for unit in [1e-3, 1e3] {
        let folder = Folder::new();
        folder.write("a.csv", rig(unit, 0..600));
        folder.write("b.csv", rig(unit, 600..1200).replace(',', ";"));
        folder.write("later.csv", rig(unit, 1200..2100) + "t,1,,1,0\n");
        let report =
            json(&folder.succeed("train --data a.csv b.csv --label fault --persist 3 --json"));
        assert_eq!(report["columns"], json(r#"["pump speed", "flow"]"#));
        assert_eq!([&report["rows"], &report["faulty_rows"]], [1080, 120]);

        let report =
            json(&folder.succeed("evaluate flow.bin later.csv a.csv --label fault --json"));
        let keys = ["faults", "faults_caught", "median_delay", "false_episodes", "missing_rows"];
        assert_eq!(keys.map(|key| &report[key]), [5, 5, 2, 0, 1], "{report}");
        assert_eq!(["limits", "gaussian"].map(|key| &report[key]["faults_caught"]), [0, 5]);
        assert!(colours(&folder.read("flow.evaluation.png")) > 20);
        // With no label, the three faults sound falsely from their third row.
        let report = json(&folder.succeed("evaluate flow.bin later.csv --json --no-plot"));
        assert_eq!(report["false_episodes"], 3);
        assert!((report["false_alarm"].as_f64().unwrap() - 3.0 * 28.0 / 900.0).abs() < 0.003);
        folder.fail("evaluate flow.bin later.csv --label falt", 1, "no column \"falt\"");
        folder.fail("train --data a.csv --label fault --bounds 0,1,0,1", 1, "needs --columns");
    }
}

#[test]
fn a_condition_chooses_the_rows_of_several_files() {
    for unit in [1e-3, 1e3] {
        let folder = Folder::new();
        folder.write("a.csv", rig(unit, 0..600));
        let swapped = |row: &str| row.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
        folder.write("b.csv", rig(unit, 600..1200).lines().map(swapped).collect::<String>());
        let mut command =
            folder.command("train --data a.csv b.csv --columns 3,4 --no-plot --json --where");
        let output =
            command.arg(format!("not (\"pump speed\" - flow > {unit}) or pi < 3")).output();
        let report = json(&text(&output.unwrap().stdout));
        assert_eq!([&report["rows"], &report["excluded_rows"]], [1080, 120]);
        let report =
            json(&folder.succeed("evaluate flow.bin b.csv --label fault --json --no-plot"));
        assert_eq!(report["detection"], 1.0);
        // Positions are those of the first file, and its names are looked up in the others.
        let both = "a.csv b.csv --columns 3,4 --label 5 --json --no-plot";
        assert_eq!(json(&folder.succeed(&format!("train --data {both}")))["faulty_rows"], 120);
        let report = json(&folder.succeed(&format!("evaluate flow.bin {both}")));
        assert_eq!([&report["faults"], &report["faults_caught"]], [4, 4]);
        folder.fail("train --data a.csv --columns 3,4 --where wind<5", 1, "no column \"wind\"");
        folder.fail("train --data a.csv --columns 3,4 --where fault>1", 1, "less 600 by --where");
    }
}

#[test]
fn score_follows_persistence_and_keeps_text_as_text() {
    let folder = Folder::new();
    folder.succeed("train --energy (x^2+y^2)/2 --persist 2 --no-plot");
    folder.write("log.csv", "id,x,y\n007,9,9\n=1+1,0,0\n\"a,\"\"b\",9,9\n-5,,\n");
    let scores = folder.succeed("score flow.bin log.csv --keep id");
    let ends = scores.lines().map(|row| row.splitn(4, ',').last().unwrap());
    let expected = ["anomaly,alarm,id", "1,0,007", "0,0,'=1+1", "1,0,\"a,\"\"b\"", "1,1,-5"];
    assert_eq!(ends.collect::<Vec<_>>(), expected);
    folder.write("log.csv", "x,y,Anomaly\n0,0,1\n");
    let scores = folder.succeed("score flow.bin log.csv --keep Anomaly");
    assert!(scores.starts_with("x,y,log_prob,anomaly,alarm,kept_Anomaly\n"), "{scores}");
}

#[test]
fn missing_overrides_the_guess() {
    let folder = Folder::new();
    folder.write("log.csv", log().replace("\n20.", "\n-9999,2\n20."));
    folder.write("today.csv", "Temp,Flow\n-9999,2\n");
    for (option, is_missing) in [("", true), ("--missing none", false), ("--missing -9999,7", true)]
    {
        let output = folder.run(&format!("train --data log.csv --no-plot {option}"));
        assert_eq!(text(&output.stderr).contains("took -9999 in \"Temp\""), is_missing);
        let scores = folder.succeed("score flow.bin today.csv");
        let row = &cells(&scores)[0];
        assert_eq!((row[2].is_empty(), row[3] == "1"), (is_missing, is_missing), "{option}");
    }
}

#[test]
fn inputs_are_found_by_name_or_set() {
    let folder = Folder::new();
    folder.write("log.csv", rig(1.0, 0..1200).replace("pump speed", "speed"));
    let report = json(&folder.succeed("train --data log.csv --given speed --label fault --json"));
    assert!(report["input_gain"].as_f64().unwrap() > 2.0, "{report}");
    folder.write("today.csv", "Flow,SPEED,spare\n0.5,0.5,0\n0.5,-0.5,0\n5,5,0\n0.5,,0\n");
    let verdicts = |options: &str| {
        let scores = folder.succeed(&format!("score flow.bin today.csv {options}"));
        cells(&scores).iter().map(|row| (!row[2].is_empty(), row[3] == "1")).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(""), [(true, false), (true, true), (false, true), (false, true)]);
    assert_eq!(
        verdicts("--at speed=0.5"),
        [(true, false), (true, false), (true, true), (true, false)]
    );
    let report = json(&folder.succeed("evaluate flow.bin today.csv --json"));
    assert_eq!([&report["missing_rows"], &report["out_of_range_rows"]], [1, 1]);
    folder.write("today.csv", "flow,spare\n0.5,0\n");
    folder.fail("score flow.bin today.csv", 1, "no column \"speed\"");
}

#[test]
fn a_model_scores_the_columns_that_it_was_trained_on() {
    let folder = Folder::new();
    folder.write("log.csv", log().split_once('\n').unwrap().1);
    folder.succeed("train --data log.csv --columns 2,1 --no-plot");
    assert_eq!(cells(&folder.succeed("score flow.bin log.csv"))[0][..2], ["1.0", "20.0"]);
}

/// Waits for the next line of a child's output at each call.
fn lines_of(output: impl Read + Send + 'static) -> impl Fn() -> String {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));
    move || lines.recv_timeout(Duration::from_secs(60)).unwrap().unwrap()
}

#[test]
fn a_live_pipe_is_answered_and_warned_of_row_by_row() {
    let folder = Folder::with_model();
    let mut command = folder.command("score flow.bin -");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let answer = lines_of(child.stdout.take().unwrap());
    let warning = lines_of(child.stderr.take().unwrap());
    pipe.write_all(b"y,x\n1,2\n").unwrap();
    assert!(answer().starts_with("x,y,") && answer().starts_with("2.0,1.0,"));
    pipe.write_all(b"ERR,4\n").unwrap();
    assert!(answer().starts_with("4.0,,") && warning().contains("1 missing value where \"y\""));
    pipe.write_all(b"3,4\n5,6\nERR,4\n").unwrap();
    assert!(answer().starts_with("4.0,3.0,"));
    drop(pipe);
    assert!(warning().contains("2 missing values") && child.wait().unwrap().success());
}

#[test]
fn evaluate_counts_the_alarms_that_gaps_raise() {
    let folder = Folder::new();
    folder.succeed("train --energy (x^2+y^2)/2 --persist 3 --steps 20 --no-plot");
    // Twenty normal gaps, a fault with a gap in it, and a fault of only gaps.
    let runs = [
        (",,0", 20),
        ("0,0,0", 2000),
        ("9,9,1", 2),
        (",,1", 1),
        ("9,9,1", 2),
        ("0,0,0", 10),
        (",,1", 5),
        ("0,0,0", 10),
    ];
    let rows = runs.map(|(row, count)| format!("{row}\n").repeat(count)).concat();
    folder.write("log.csv", format!("x,y,fault\n{rows}"));
    let report = json(&folder.succeed("evaluate flow.bin log.csv --label fault --json --no-plot"));
    let keys = ["missing_rows", "false_episodes", "faults", "median_delay"];
    assert_eq!(keys.map(|key| &report[key]), [26, 1, 2, 2], "{report}");
    assert_eq!([&report["false_alarm"], &report["detection"]], [18.0 / 2040.0, 6.0 / 10.0]);
    let scores = folder.succeed("score flow.bin log.csv");
    assert_eq!(cells(&scores).iter().filter(|row| row[4] == "1").count(), 18 + 6);
}
