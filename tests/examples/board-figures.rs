//! Prints the tables of `docs/board-benchmarks.md`. Given model files, it measures those instead of
//! training its own.

use flow_tests::figures::count;
use flow_tests::firmware::{Board, Core, Workshop};
use flow_tests::models::of_target;
use flow_tests::process::output;
use flow_train::Options;

fn main() -> std::io::Result<()> {
    let mut models = Vec::new();
    for path in std::env::args().skip(1) {
        models.push((Workshop::new(&std::fs::read(&path)?), path));
    }
    if models.is_empty() {
        let layers = Options { kl: Some(0.0), components: Some(1), ..Options::default() };
        for options in [layers, Options { kl: Some(0.001), ..Options::default() }] {
            let model = of_target("split-ring", &options);
            let layers = model.layers().len();
            let name = match model.places() - layers {
                0 => format!("{layers} layers"),
                components => format!("{components} Gaussians, {layers} layers"),
            };
            models.push((Workshop::new(model.bytes()), name));
        }
    }

    println!("| model | operation | cycles | worst | instructions |\n|---|---|---|---|---|");
    for (workshop, name) in &models {
        let image = workshop.image(Board::PICO, "--example", "cycles");
        let run =
            |flags: &[&str]| output(Board::PICO.emulator(&image).arg("--no-noise").args(flags));
        for (cycles, instructions) in run(&[]).iter().zip(run(&["--instructions"])) {
            let instructions = instructions.split(',').nth(1).expect("the model loaded");
            println!("| {name} | {} | {instructions} |", cycles.replace(',', " | "));
        }
    }

    println!("\n| model | core | sample | log_prob |\n|---|---|---|---|");
    for (workshop, name) in &models {
        let row = |core: Core, lines: Vec<String>, subject: &str| {
            let [sample, score] = ["sample", "log_prob"].map(|op| count(&lines, subject, op).mean);
            println!("| {name} | {core:?} | {sample} | {score} |");
        };
        for core in [Core::M33, Core::M33Softfp] {
            row(core, workshop.run_c(core, "benchmark"), "C");
        }
        row(Core::Rv32imc, workshop.run(Core::Rv32imc, "benchmark"), "FixedFlow");
    }
    Ok(())
}
