use std::f64::consts::TAU;
use std::fs::File;

use crate::{Folder, colours, json, numbers, text};

#[test]
fn with_no_arguments_it_trains_the_split_ring_and_plots_it() {
    let folder = Folder::new();
    assert!(folder.succeed("").contains("The fit is good"));
    assert_eq!(folder.names(), ["flow.bin", "flow.png"]);
    assert!(folder.read("flow.bin").len() < 400 && colours(&folder.read("flow.png")) > 200);
    let report = json(&folder.succeed("train --target split-ring --json --no-plot --out same.bin"));
    assert_eq!(folder.read("same.bin"), folder.read("flow.bin"));
    assert!((report["log_z"].as_f64().unwrap() - 1.877_504).abs() < 2e-4);
    assert!(["kl", "ess", "missed_mass", "seconds"].iter().all(|key| report[key].is_f64()));
}

#[test]
fn the_reference_recipe_prints_its_loss_every_500_steps() {
    let output = Folder::new().run("train --recipe reference --json");
    assert_eq!(text(&output.stderr).lines().filter(|line| line.starts_with("step")).count(), 6);
    assert_eq!(json(&text(&output.stdout))["steps"], 3000);
}

#[test]
fn a_poor_fit_says_so_and_what_to_try() {
    let output =
        Folder::new().run("train --target eight-gaussians --layers 1 --steps 50 --no-plot");
    let warning = text(&output.stderr);
    assert!(output.status.success() && warning.contains("the fit is poor, as "), "{warning}");
    assert!(warning.contains("; try --layers"), "{warning}");
}

#[test]
fn a_family_that_is_not_good_shows_the_cause() {
    let folder = Folder::new();
    let disc = "train --energy 0 --given r=1..3 --where x^2+y^2<r^2 --kl 1 --no-plot";
    let output = folder.run(disc);
    assert!(text(&output.stdout).contains("land where the target has no mass"));
    let warning = text(&output.stderr);
    assert!(warning.contains("poor, as ") && warning.contains("try a smaller --kl"), "{warning}");
}

#[test]
fn formulas_and_bounds_may_start_with_a_minus() {
    let report =
        json(&Folder::new().succeed("train --energy -x --bounds -1,0,-2,0 --steps 20 --json"));
    assert!((report["log_z"].as_f64().unwrap() - (2.0 - 2.0 / 1f64.exp()).ln()).abs() < 1e-3);
}

#[test]
fn samples_carry_their_density_and_score_the_same() {
    let folder = Folder::with_model();
    let samples = folder.succeed("sample flow.bin -n 5000 --seed 3");
    assert!(samples.starts_with(&folder.succeed("sample flow.bin -n 5 --seed 3")));
    assert_ne!(folder.succeed("sample flow.bin"), folder.succeed("sample flow.bin --seed 1"));
    assert_eq!(folder.succeed("sample flow.bin -n 0"), "x,y,log_prob\n");
    folder.write("samples.csv", &samples);
    let output = folder
        .command("score flow.bin -")
        .stdin(File::open(folder.path("samples.csv")).unwrap())
        .output()
        .unwrap();
    let scores = text(&output.stdout);
    assert!(scores.starts_with("x,y,log_prob,anomaly\n") && scores.lines().count() == 5001);
    for (sample, score) in
        samples.lines().zip(scores.lines()).skip(1).map(|(a, b)| (numbers(a), numbers(b)))
    {
        let exact = -(sample[0].powi(2) + sample[1].powi(2)) / 2.0 - TAU.ln();
        assert!(
            sample[..2] == score[..2]
                && (sample[2] - score[2]).abs() < 1e-3
                && (sample[2] - exact).abs() < 0.2
        );
    }
}

#[test]
fn it_explains_itself() {
    let folder = Folder::new();
    let help = folder.succeed("--help");
    assert!(["Examples:", "eight-gaussians", "funnel"].iter().all(|part| help.contains(part)));
    assert_eq!(folder.succeed("--version"), format!("flow-train {}\n", env!("CARGO_PKG_VERSION")));
    assert!(folder.succeed("completions bash").contains("--false-alarm"));
}

#[test]
fn the_report_shows_the_price_and_the_cheaper_models() {
    let folder = Folder::new();
    let report = json(&folder.succeed("train --kl 0.01 --core m0 --json --no-plot"));
    let model = json(&folder.succeed("inspect flow.bin --json"));
    for key in ["layers", "components", "instructions"] {
        assert!(!report[key].is_null() && report[key] == model[key], "{key}");
    }
    let frontier = report["frontier"].as_array().unwrap();
    assert!(frontier.len() > 2 && frontier.last().unwrap()["components"] == model["components"]);
    assert!(folder.succeed("train --kl 0.01 --no-plot").contains("this one"));
    let output = folder.run("train --kl 1e-5 --layers 6 --no-plot");
    assert!(text(&output.stderr).contains("no model of 6 places came within --kl"));
    let mixture = folder.succeed("train --components 4 --layers 4 --steps 20 --no-plot");
    assert!(mixture.contains("Wrote flow.bin (4 Gaussians, "), "{mixture}");
    folder.fail("train --components 17", 1, "there are only 16; raise --layers");
}

#[test]
fn a_formula_takes_inputs_and_is_sampled_at_them() {
    let folder = Folder::new();
    let train = "train --energy ((x-m)^2+(y/s)^2)/2";
    let report = json(&folder.succeed(&format!("{train} --given m=-5..5 --given s=1..2 --json")));
    assert!(report["worst_kl"].as_f64().unwrap() < 0.002 && report["worst_at"][1].is_f64());
    assert!(colours(&folder.read("flow.png")) > 200);
    for row in folder.succeed("sample flow.bin -n 50 --at S=2,m=-3").lines().skip(1).map(numbers) {
        let exact = -((row[0] + 3.0).powi(2) + (row[1] / 2.0).powi(2)) / 2.0 - (2.0 * TAU).ln();
        assert!((row[2] - exact).abs() < 0.1, "{row:?}");
    }
    for options in ["", "--at m=0,s=1", "--at m=0,s=1 --layers"] {
        folder.succeed(&format!("plot flow.bin {options}"));
    }
    for (line, cause) in [
        ("sample flow.bin --at m=0", "\"s\" from 1 to 2"),
        ("sample flow.bin --at m=0,s=3", "trained from 1 to 2"),
        ("sample flow.bin --at m=0,t=1", "no input \"t\""),
        (&format!("{train} --given m=0..1"), "--given s="),
        (&format!("{train} --given m=0..1,s=1..2,k=0..1"), "does not use the input \"k\""),
        (&format!("{train} --given m=0..1,s"), "not an input with its range"),
    ] {
        folder.fail(line, 1, cause);
    }
}
