//! Prints the tables of `docs/chip-benchmarks.md`. Given model files, it measures those instead of
//! training its own. Given `rivals`, it prints only the tables of the rivals, and given `routes` only
//! that of `docs/firmware.md`.

use flow_nostd::{Fixed, Float};
use flow_tests::figures::{Count, count, estimate_error, find, largest_error};
use flow_tests::firmware::{Core, Workshop, flash_and_ram};
use flow_tests::models::{Sensors, assortment, of_motion, of_target};
use flow_tests::rivals::{Truth, standardised};
use flow_train::{Model, Options, Target};

const OPERATIONS: [&str; 6] = ["sample", "draw", "log_prob", "to_data", "to_base", "from_bytes"];
/// The rivals are compared at this KL.
const KL: f64 = 0.005;
const CORES_WITH_C: [Core; 2] = [Core::M4f, Core::M0];
const PLACES: [usize; 4] = [1, 16, 64, 256];
/// The Rust benchmark holds the file and several flows in a micro:bit's RAM.
const MOST_IN_RUST: usize = 64;

/// A model, and what the benchmark firmware printed for it on each core.
struct Run {
    name: String,
    model: Model,
    lines: [Vec<String>; 3],
}

impl Run {
    fn new(name: String, model: Model) -> Self {
        let lines = Core::ALL.map(|core| Workshop::new(model.bytes()).run(core, "benchmark"));
        Self { name, model, lines }
    }

    fn count(&self, core: Core, subject: &str, operation: &str) -> Count {
        count(&self.lines[core as usize], subject, operation)
    }

    fn native(&self, core: Core, operation: &str) -> Count {
        self.count(core, core.flow(), operation)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    if paths == ["rivals"] {
        rivals();
        points_only();
        verdicts();
        return Ok(());
    } else if paths == ["routes"] {
        routes();
        return Ok(());
    }
    let mut runs = Vec::new();
    for path in &paths {
        runs.push(Run::new(path.clone(), Model::from_bytes(&std::fs::read(path)?)?));
    }
    if paths.is_empty() {
        runs.extend(own_models().map(|(name, model)| Run::new(name.into(), model)));
    }
    models(&runs);
    runs.iter().take(2).for_each(operations);
    sizes(&runs[0]);
    if paths.is_empty() {
        by_places();
    }
    Ok(())
}

fn own_models() -> impl Iterator<Item = (&'static str, Model)> {
    let ring = |kl| of_target("split-ring", &Options { kl: Some(kl), ..Options::default() });
    let layered = Options { kl: Some(0.0), components: Some(1), ..Options::default() };
    let energies = [
        ("split-ring, 16 layers", of_target("split-ring", &layered)),
        ("split-ring, `--kl 0.001`", ring(0.001)),
        ("the robot's motion, 2 inputs", of_motion(&Options::default())),
        ("pump, 16 layers", Sensors::PUMP.fit(&layered)),
    ];
    energies.into_iter().chain(Sensors::ALL.map(|log| (log.name, log.fit(&Options::default()))))
}

fn row(cells: impl IntoIterator<Item = impl ToString>) {
    let cells: Vec<_> = cells.into_iter().map(|cell| cell.to_string()).collect();
    println!("| {} |", cells.join(" | "));
}

fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n");
    row(columns);
    row(columns.iter().map(|_| "---"));
}

fn models(runs: &[Run]) {
    let columns = ["model", "layers, Gaussians", "M4F", "M0", "RV32", "worst ÷ mean", "estimate"];
    let errors = ["`Flow` error", "`FixedFlow` error"];
    table("`sample` / `draw` / `log_prob` for each model", &[&columns[..], &errors].concat());
    for run in runs {
        let counts =
            Core::ALL.map(|core| ["sample", "draw", "log_prob"].map(|name| run.native(core, name)));
        let ratios = counts.as_flattened().iter().map(|c| f64::from(c.worst) / f64::from(c.mean));
        let errors = [largest_error::<Float>(&run.model), largest_error::<Fixed>(&run.model)];
        let mut cells = vec![run.name.clone(), shape(&run.model)];
        cells.extend(counts.map(|counts| counts.map(|count| count.mean.to_string()).join(" / ")));
        cells.push(format!("{:.2}", ratios.fold(1.0, f64::max)));
        let misses =
            Core::ALL.map(|core| estimate_error(&run.model, core, &run.lines[core as usize]));
        let worst = misses.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
        cells.push(format!("{:+.0} %", 100.0 * worst));
        cells.extend(errors.map(|error| format!("{error:.1e}")));
        row(cells);
    }
    for run in runs.iter().filter(|run| !run.model.inputs().is_empty()) {
        let counts = Core::ALL.map(|core| run.native(core, "given").mean.to_string());
        println!("\n`given` on {}: {}", run.name, counts.join(" / "));
    }
}

fn shape(model: &Model) -> String {
    format!("{}, {}", model.layers().len(), model.components())
}

fn operations(run: &Run) {
    table(
        &format!("Every operation on {}", run.name),
        &[&["core", "code"][..], &OPERATIONS].concat(),
    );
    for core in Core::ALL {
        let print = |label: &str, lines: &[String], subject: &str| {
            let mean = |operation: &str| {
                find(lines, subject, operation).map(|count| count.mean.to_string())
            };
            if mean("sample").is_some() {
                let cells = [format!("{core:?}").to_uppercase(), label.into()].into_iter();
                row(cells.chain(OPERATIONS.map(|operation| mean(operation).unwrap_or_default())));
            }
        };
        let lines = &run.lines[core as usize];
        print("`Flow`", lines, "Flow");
        print("`FixedFlow`", lines, "FixedFlow");
        if CORES_WITH_C.contains(&core) && run.model.inputs().is_empty() {
            let lines = Workshop::new(run.model.bytes()).run_c(core, "benchmark");
            print(&format!("`{}` from C", core.flow()), &lines, "C");
        }
        print("plain libm port", lines, "libm");
    }
}

fn sizes(run: &Run) {
    if run.model.places() > 16 || !run.model.inputs().is_empty() {
        return;
    }
    table("Bytes to load, sample and score", &["core", "flash", "stack"]);
    for core in Core::ALL {
        let (flash, _) = flash_and_ram(&Workshop::new(&[]).build(core, "footprint"));
        let stack = run.count(core, "all", "stack").worst;
        row([format!("{core:?}").to_uppercase(), flash.to_string(), stack.to_string()]);
    }
}

/// Models of the split ring that use every place, for layers alone and for Gaussians alone.
fn by_places() {
    table(
        "`sample` / `log_prob` by places",
        &["layers, Gaussians", "M4F", "from C", "M0", "from C"],
    );
    let layered = PLACES.map(|places| (places, 1)).into_iter();
    for (layers, components) in layered.chain(PLACES[1..].iter().map(|&places| (places, places))) {
        let options =
            Options { layers, components: Some(components), kl: Some(0.0), ..Options::default() };
        let model = of_target("split-ring", &options);
        let workshop = Workshop::new(model.bytes());
        let pair = |lines: Vec<String>, subject: &str| {
            ["sample", "log_prob"]
                .map(|name| count(&lines, subject, name).mean.to_string())
                .join(" / ")
        };
        let cells = CORES_WITH_C.into_iter().flat_map(|core| {
            let rust = (layers <= MOST_IN_RUST)
                .then(|| pair(workshop.run(core, "benchmark"), core.flow()));
            [rust.unwrap_or_default(), pair(workshop.run_c(core, "benchmark"), "C")]
        });
        row([shape(&model)].into_iter().chain(cells));
    }
}

/// Each built-in target at one KL: our cheapest model for each core, the mixture and the table.
fn rivals() {
    let columns =
        ["target", "core", "layers, Gaussians", "KL", "ours", "Gaussians", "KL", "mixture"];
    table(
        "`sample` / `draw` against the rivals",
        &[&columns[..], &["ratio", "alias table", "its bytes"]].concat(),
    );
    let mut products = [1.0; 2];
    for target in Target::ALL {
        let formula = target.formula();
        let truth = Truth::new(&formula);
        let (mixture, side) = (truth.mixture(KL), truth.alias_side(KL));
        let cores = [(Core::M4f, flow_train::Core::M4f), (Core::M0, flow_train::Core::M0)];
        for ((core, priced), product) in cores.into_iter().zip(&mut products) {
            let model = of_target(
                target.name,
                &Options { kl: Some(KL), core: priced, ..Options::default() },
            );
            let both = |lines: &[String], subject| {
                ["sample", "draw"].map(|name| count(lines, subject, name).mean)
            };
            let ours = both(&Workshop::new(model.bytes()).run(core, "benchmark"), core.flow());
            let lines = Workshop::new(standardised(&mixture).bytes()).run(core, "rivals");
            let [theirs, alias] = ["mixture", "alias"].map(|subject| both(&lines, subject));
            let ratio = |i: usize| f64::from(ours[i]) / f64::from(theirs[i]);
            let pair = |[sample, draw]: [u32; 2]| format!("{sample} / {draw}");
            *product *= f64::from(ours[0]);
            row([
                target.name.into(),
                format!("{core:?}").to_uppercase(),
                shape(&model),
                format!("{:.4}", truth.kl(&model)),
                pair(ours),
                mixture.components().to_string(),
                format!("{:.4}", truth.kl(&mixture)),
                pair(theirs),
                format!("{:.2} / {:.2}", ratio(0), ratio(1)),
                pair(alias),
                side.map_or("over 1,500,000".into(), |side| (6 * side * side).to_string()),
            ]);
        }
    }
    let [m4f, m0] = products.map(|product| product.powf(1.0 / Target::ALL.len() as f64));
    println!("\nThe geometric mean of our `sample`: {m4f:.0} on the M4F, {m0:.0} on the M0.");
}

/// Each built-in target with `--points-only`. The rival's count does not depend on its mixture.
fn points_only() {
    table(
        "`draw` with `--points-only`",
        &["target", "layers, Gaussians", "KL", "M4F", "ratio", "M0", "ratio"],
    );
    let ring = of_target("split-ring", &Options { components: Some(16), ..Options::default() });
    let rival = Workshop::new(standardised(&ring).bytes());
    for target in Target::ALL {
        let model = of_target(target.name, &Options { points_only: true, ..Options::default() });
        let kl = Truth::new(&target.formula()).kl(&model);
        let mut cells = vec![target.name.into(), shape(&model), format!("{kl:.4}")];
        for core in CORES_WITH_C {
            let lines = Workshop::new(model.bytes()).run(core, "benchmark");
            let ours = count(&lines, core.flow(), "draw").mean;
            let theirs = count(&rival.run(core, "rivals"), "mixture", "draw").mean;
            cells.extend([ours.to_string(), format!("{:.2}", f64::from(ours) / f64::from(theirs))]);
        }
        row(cells);
    }
}

/// `is_anomaly` against the rival's score, with 16 Gaussians.
fn verdicts() {
    let each = ["mean", "worst", "rival's score", "ratio"];
    table("`is_anomaly` on the M4F, and then on the M0", &[&["model"][..], &each, &each].concat());
    let options = Options { components: Some(16), ..Options::default() };
    // The rival's integers are too coarse for that log's narrowest Gaussian.
    for (name, model) in assortment(&options).filter(|(name, _)| *name != "mostly-dark") {
        let mut cells = vec![name.to_string()];
        for core in CORES_WITH_C {
            let lines = Workshop::new(model.bytes()).run(core, "benchmark");
            let Count { mean, worst } = count(&lines, core.flow(), "is_anomaly");
            let lines = Workshop::new(standardised(&model).bytes()).run(core, "rivals");
            let theirs = count(&lines, "mixture", "log_prob").mean;
            cells.extend([mean, worst, theirs].map(|count| count.to_string()));
            cells.push(format!("{:.2}", f64::from(mean) / f64::from(theirs)));
        }
        row(cells);
    }
}

/// What an alarm of 16 Gaussians takes, embedded.
fn routes() {
    table("An embedded alarm", &["core", "flash", "`log_prob`", "`is_anomaly`"]);
    let model = Sensors::ALL[1].fit(&Options { components: Some(16), ..Options::default() });
    let workshop = Workshop::new(model.bytes());
    for core in CORES_WITH_C {
        let (flash, _) = flash_and_ram(&workshop.least_c_alarm(core));
        let lines = workshop.run(core, "benchmark");
        let counts = ["log_prob", "is_anomaly"].map(|name| count(&lines, core.flow(), name).mean);
        let cells = [flash, counts[0], counts[1]].map(|number| number.to_string());
        row([format!("{core:?}").to_uppercase()].into_iter().chain(cells));
    }
}
