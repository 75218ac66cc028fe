use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Folder, colours, json, text};

/// Standard normal rows, of which the second 500 in every 1,000 are labelled and moved by `shift`.
fn noise(shift: f64) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let row = |k: usize| {
        let ([x, y], fault) = ([(); 2].map(|()| rng.sample::<f64, _>(StandardNormal)), k / 500 % 2);
        format!("{:.4},{y:.4},{fault}\n", x + shift * fault as f64)
    };
    "x,y,fault\n".to_owned() + &(0..10_000).map(row).collect::<String>()
}

#[test]
fn chance_catches_no_fault() {
    let folder = Folder::with_model();
    // A shift of 1.5 puts 9 % of the rows past the circle that 1 % of the normal ones pass.
    for (shift, caught) in [(0.0, 0), (1.5, 10)] {
        folder.write("log.csv", noise(shift));
        let report =
            json(&folder.succeed("evaluate flow.bin log.csv --label fault --json --no-plot"));
        assert_eq!([&report["faults"], &report["faults_caught"]], [10, caught], "{shift}");
        assert_eq!(report["each_fault"][3]["row"], 3501);
    }
}

#[test]
fn another_threshold_gives_what_evaluate_said_it_would() {
    let folder = Folder::with_model();
    folder.succeed("set flow.bin --persist 2");
    folder.write("log.csv", noise(3.0));
    let evaluate = "evaluate flow.bin log.csv --label fault --json";
    let before = json(&folder.succeed(evaluate));
    assert!(colours(&folder.read("flow.evaluation.png")) > 20);
    let f1 = |at: &&serde_json::Value| (1e6 * at["f1"].as_f64().unwrap()) as u32;
    let best = before["thresholds"].as_array().unwrap().iter().max_by_key(f1).unwrap();
    assert!(f1(&best) > f1(&&before) + 100_000, "{before}");

    folder.succeed(&format!("set flow.bin --threshold {}", best["threshold"]));
    let after = json(&folder.succeed(evaluate));
    for key in ["false_alarm", "false_episodes", "detection", "faults_caught", "f1"] {
        assert_eq!(after[key], best[key], "{key}");
    }
    // F1, from the alarms that `score` prints.
    let scores = folder.succeed("score flow.bin log.csv --keep fault");
    let count = |end: &str| scores.lines().filter(|row| row.ends_with(end)).count() as f64;
    let expected = 2.0 * count(",1,1") / (2.0 * count(",1,1") + count(",1,0") + count(",0,1"));
    assert!((after["f1"].as_f64().unwrap() - expected).abs() < 1e-12);
    folder.fail("set flow.bin", 2, "--threshold");
}

#[test]
fn labels_of_one_and_minus_one_are_explained() {
    let folder = Folder::with_model();
    folder.write("log.csv", noise(0.0).replace(",0\n", ",-1\n"));
    let cause = "every value but zero marks one";
    folder.fail("train --data log.csv --label fault", 1, cause);
    let output = folder.run("evaluate flow.bin log.csv --label fault --no-plot");
    assert!(text(&output.stderr).contains(cause));
}
