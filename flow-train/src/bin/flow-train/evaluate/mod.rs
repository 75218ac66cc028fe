//! `evaluate`: tries a model's alarm on other logs.

mod plot;
mod report;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use flow_train::{Evaluation, Rows, Selection};
use serde_json::json;

use self::plot::Trace;
use crate::args::Finding;
use crate::files::{Destination, load_model};
use crate::tables::{Labels, TableFile};
use crate::{print, warn};

#[derive(Args)]
pub struct Evaluate {
    /// The model file
    model: PathBuf,
    /// The logs, or - for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A column in which anything but zero marks a fault [default: every row is normal]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    #[command(flatten)]
    finding: Finding,
    /// The PNG to write [default: the model's path, with .evaluation.png]
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw nothing
    #[arg(long, conflicts_with = "plot")]
    no_plot: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Evaluate) -> Result<()> {
    let model = load_model(&args.model)?;
    let taken: Vec<&Path> = args.files.iter().chain([&args.model]).map(AsRef::as_ref).collect();
    let beside = args.model.with_extension("evaluation.png");
    let plot =
        (!args.no_plot).then(|| Destination::for_plot(args.plot.as_deref(), &beside, &taken));
    let plot = plot.transpose()?;

    let (monitor, selection) = args.finding.monitor(&model)?;
    let mut selection = Selection { label: args.label.clone(), ..selection };
    let (mut evaluation, mut trace) = (Evaluation::new(monitor.clone()), Trace::new(monitor));
    let (mut labels, mut warnings) = (Labels::new(args.label.clone()), Vec::new());
    let mut rows = Rows::default();
    for (k, path) in args.files.iter().enumerate() {
        let mut file = TableFile::open(path, &selection)?;
        if k == 0 {
            selection = file.table.sequel();
        }
        while file.read(&mut rows)? {
            let verdicts = evaluation.add(&rows, |row| labels.is_fault(row));
            for (row, verdict) in rows.numbers().zip(&verdicts) {
                trace.push(row, verdict, labels.is_fault(row));
            }
        }
        evaluation.end_log();
        trace.end_log();
        labels.note(&file);
        warnings.extend(file.warnings());
    }
    warnings.extend(labels.check()?);

    let report = evaluation.report();
    let mut text = report::summary(&report, &model, args.label.is_some());
    if let Some(plot) = plot {
        plot.write(&trace.draw(&model)?)?;
        text += &format!("Wrote {plot}\n");
    }
    print(if args.json { format!("{}\n", json!(report)) } else { text })?;
    warn(&warnings);
    Ok(())
}
