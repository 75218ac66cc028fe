//! Prints the tables of `docs/chip-benchmarks.md`. Given model files, it measures those instead of
//! training its own.

use flow_nostd::{Direction, Fixed, Float};
use flow_tests::figures::{Count, count, largest_error};
use flow_tests::firmware::{Core, Workshop, flash_and_ram};
use flow_tests::models::assortment;
use flow_train::{Model, Options};

const OPERATIONS: [&str; 6] =
    ["sample", "log_prob", "is_anomaly", "to_data", "to_base", "from_bytes"];
const CORES_WITH_C: [Core; 2] = [Core::M4f, Core::M0];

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
    let mut runs = Vec::new();
    for path in std::env::args().skip(1) {
        let model = Model::from_bytes(&std::fs::read(&path)?)?;
        runs.push(Run::new(path, model));
    }
    if runs.is_empty() {
        runs.extend(
            assortment(&Options::default()).map(|(name, model)| Run::new(name.into(), model)),
        );
    }

    models(&runs);
    for direction in [Direction::BaseToData, Direction::DataToBase] {
        runs.iter()
            .find(|run| run.model.header().direction == direction)
            .inspect(|run| operations(run));
    }
    sizes(&runs[0]);
    mixtures();
    Ok(())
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
    let columns =
        ["model", "M4F", "M0", "RV32", "worst ÷ mean", "`Flow` error", "`FixedFlow` error"];
    table("`sample` / `log_prob` for each model", &columns);
    for run in runs {
        let counts =
            Core::ALL.map(|core| ["sample", "log_prob"].map(|name| run.native(core, name)));
        let ratios = counts.as_flattened().iter().map(|c| f64::from(c.worst) / f64::from(c.mean));
        let errors = [largest_error::<Float>(&run.model), largest_error::<Fixed>(&run.model)];
        let mut cells = vec![run.name.clone()];
        cells.extend(counts.map(|[sample, score]| format!("{} / {}", sample.mean, score.mean)));
        cells.push(format!("{:.2}", ratios.fold(1.0, f64::max)));
        cells.extend(errors.map(|error| format!("{error:.1e}")));
        row(cells);
    }
}

fn operations(run: &Run) {
    table(
        &format!("Every operation on {}", run.name),
        &[&["core", "code"][..], &OPERATIONS].concat(),
    );
    for core in Core::ALL {
        let print = |label: &str, lines: &[String], subject: &str, measured: usize| {
            let mut cells = vec![format!("{core:?}").to_uppercase(), label.into()];
            let mean = |operation: &&str| count(lines, subject, operation).mean.to_string();
            cells.extend(OPERATIONS[..measured].iter().map(mean));
            cells.resize(2 + OPERATIONS.len(), String::new());
            row(cells);
        };
        let lines = &run.lines[core as usize];
        print("`Flow`", lines, "Flow", OPERATIONS.len());
        print("`FixedFlow`", lines, "FixedFlow", OPERATIONS.len());
        if CORES_WITH_C.contains(&core) {
            let lines = Workshop::new(run.model.bytes()).run_c(core, "benchmark");
            print(&format!("`{}` from C", core.flow()), &lines, "C", 2);
        }
        print("plain libm port", lines, "libm", 2);
    }
}

fn sizes(run: &Run) {
    if run.model.layers().len() > 16 {
        return;
    }
    table("Bytes to load, sample and score", &["core", "flash", "stack"]);
    for core in Core::ALL {
        let (flash, _) = flash_and_ram(&Workshop::new(&[]).build(core, "footprint"));
        let stack = run.count(core, "all", "stack").worst;
        row([format!("{core:?}").to_uppercase(), flash.to_string(), stack.to_string()]);
    }
}

fn mixtures() {
    table("A Gaussian mixture's score", &["components", "M4F", "M0"]);
    let lines = [Core::M4f, Core::M0].map(|core| Workshop::new(&[]).run(core, "mixture"));
    for components in 1..=14 {
        let subject = format!("mixture of {components}");
        let [m4f, m0] = lines.each_ref().map(|lines| count(lines, &subject, "log_prob").mean);
        row([components, m4f, m0]);
    }
}
