use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Folder, colours, json, numbers, text};

const HEADER: &str = "time,speed,flow,=heat,version,fault";

/// Three sensors that follow one load, a clock, a constant and a label. In the last 50 of every
/// 500 rows, the flow is `offset` too high.
fn machine(seed: u64, offset: f64) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let row = |k: usize| {
        let [load, a, b, c] = [(); 4].map(|()| rng.sample::<f64, _>(StandardNormal));
        let fault = u8::from(offset != 0.0 && k % 500 >= 450);
        let flow = 30.0 + 3.0 * load + 0.3 * b + offset * f64::from(fault);
        format!("{k},{:.3},{flow:.3},{:.3},7,{fault}\n", load + 0.1 * a, 50.0 - load + 0.1 * c)
    };
    format!("{HEADER}\n{}", (0..2000).map(row).collect::<String>())
}

#[test]
fn a_raw_log_becomes_a_monitor_that_names_the_sensor() {
    let folder = Folder::new();
    folder.write("log.csv", machine(1, 0.0));
    let report = folder.succeed("train --data log.csv");
    for part in ["a monitor of 3 columns", "\"time\"", "\"version\"", "constant"] {
        assert!(report.contains(part), "{report}");
    }
    assert!(colours(&folder.read("flow.png")) > 20);
    let description = json(&folder.succeed("inspect flow.bin --json"));
    assert_eq!(description["row"], json(r#"["speed", "flow", "=heat"]"#));
    assert!(folder.succeed("inspect flow.bin").contains("left out"));

    folder.write("later.csv", machine(2, 3.0));
    let report = json(&folder.succeed("evaluate flow.bin later.csv --label fault --json"));
    assert_eq!([&report["faults_caught"], &report["gaussian"]["faults_caught"]], [4, 4]);
    assert!(report["detection"].as_f64() > report["limits"]["detection"].as_f64(), "{report}");
    assert!(report["each_fault"].as_array().unwrap().iter().all(|fault| fault["sensor"] == "flow"));
    assert!(colours(&folder.read("flow.evaluation.png")) > 20);

    folder.write("today.csv", "id,=heat,flow,speed\na,50,30,0\nb,,30,0\nc,50,30,0\nd,50,40,0\n");
    let scores = folder.succeed("score flow.bin today.csv --keep id");
    let ends: Vec<_> = scores.lines().map(|row| row.split_once(',').unwrap().1).collect();
    assert_eq!(ends, ["anomaly,alarm,sensor,id", "0,0,,a", "1,1,'=heat,b", "0,0,,c", "1,1,flow,d"]);

    let samples = folder.succeed("sample flow.bin -n 100");
    assert!(samples.starts_with("speed,flow,'=heat,log_prob\n"), "{samples}");
    for row in samples.lines().skip(1).map(numbers) {
        assert!((row[1] - 30.0 - 3.0 * row[0]).abs() < 2.5, "{row:?}");
    }
}

#[test]
fn only_two_columns_with_no_timing_give_a_flow() {
    let folder = Folder::new();
    folder.write("log.csv", machine(1, 3.0));
    for (options, is_monitor) in [
        ("--columns speed,flow --steps 20", false),
        ("--label fault --steps 20", false),
        ("--columns speed,flow --smooth 10", true),
        ("--columns flow", true),
        ("--label fault --columns all", true),
        ("--label fault --window 5", true),
        ("--where fault==0 --given speed --columns flow,4,5 --missing -1 --persist 3", true),
    ] {
        let report = folder.succeed(&format!("train --data log.csv --no-plot {options}"));
        assert_eq!(report.contains("a monitor of"), is_monitor, "{options}: {report}");
    }
    // A column that was asked for keeps its place in a row, even if it is left out.
    let description = json(&folder.succeed("inspect flow.bin --json"));
    assert_eq!(description["row"], json(r#"["flow", "=heat", "version", "speed"]"#));
    folder.fail("sample flow.bin", 1, "--at");
    folder.succeed("sample flow.bin --at speed=1");
    folder.fail("train --data log.csv --kl 0.1", 1, "kl");
    folder.fail("train --energy x^2+y^2 --window 5", 2, "--window");
}

#[test]
fn a_windows_verdict_stands_until_the_next_and_evaluate_agrees() {
    let folder = Folder::new();
    folder.write("log.csv", machine(1, 0.0));
    folder.succeed("train --data log.csv --window 10 --persist 2 --no-plot");
    folder.write("later.csv", machine(2, 6.0).replace("\n777,", "\n776,,,,7,0\n777,"));
    let scores = folder.succeed("score flow.bin later.csv --keep fault");
    let rows: Vec<Vec<&str>> = scores.lines().skip(1).map(|row| row.split(',').collect()).collect();
    assert_eq!(rows.len(), 2001);
    assert!(rows[..9].iter().all(|row| row[..4] == ["", "0", "0", ""]));
    assert!(!rows[9][0].is_empty() && rows[9][0] == rows[18][0] && rows[9][0] != rows[19][0]);

    let output = folder.run("evaluate flow.bin later.csv --label fault --json --no-plot");
    let report = json(&text(&output.stdout));
    let sounded = |fault| rows.iter().filter(|row| row[2] == "1" && row[4] == fault).count() as f64;
    assert_eq!(report["false_alarm"], sounded("0") / 1801.0);
    assert_eq!(report["detection"], sounded("1") / 200.0);
    assert_eq!([&report["missing_rows"], &report["out_of_range_rows"]], [1, 0]);
    folder.fail("sample flow.bin", 1, "each window");
}
