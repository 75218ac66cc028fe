//! Training on a log, and its report in plain words.

use anyhow::{Context, Result, bail};
use clap::Args;
use flow_train::{Columns, DataReport, Readings, Rows, Selection, train_data};
use serde_json::json;

use super::{Outcome, Train, progress};
use crate::tables::TableFile;
use crate::{name, plot};

/// The options that only a log takes.
#[derive(Args)]
pub struct Log {
    /// Which columns of --data: names, or positions counted from 1
    #[arg(long, value_name = "A,B", requires = "data", conflicts_with_all = ["target", "energy", "image"])]
    pub columns: Option<Columns>,
}

pub(super) fn fit(args: &Train, wants_plot: bool) -> Result<Outcome> {
    let [path] = &args.source.data[..] else { bail!("--data takes one file") };
    let columns = args.log.columns.clone().unwrap_or_default();
    let mut file = TableFile::open(path, &Selection { columns, ..Selection::default() })?;
    let (mut readings, mut rows, mut count) =
        (Readings::new(file.table.names()), Rows::default(), 0);
    let positions = file.table.positions().clone();
    while file.read(&mut rows)? {
        readings.extend(rows.numbers().map(|row| [row[0], row[1]]));
        count += rows.len();
    }
    let skipped = count - readings.len();
    let fit = train_data(&readings, &args.options(), progress(args.recipe))
        .with_context(|| name(path))?;
    let mut json = json!(fit.report);
    json["skipped_rows"] = skipped.into();
    Ok(Outcome {
        plot: wants_plot.then(|| plot::data_fit(&fit, &readings)).transpose()?,
        text: summary(&fit.report, readings.names()),
        json,
        warnings: [file.warnings(), warnings(&fit.report, skipped)].concat(),
        model: fit.model.with_positions(&positions)?,
        frontier: fit.frontier,
    })
}

fn summary(report: &DataReport, [x, y]: [&str; 2]) -> String {
    let DataReport {
        held_out_nll,
        gaussian_nll,
        rows,
        fitted_rows,
        held_out_rows,
        steps,
        seconds,
        ..
    } = *report;
    format!(
        "Fitted {x:?} and {y:?} in {steps} steps and {seconds:.3} s.\n  \
         rows             {rows}, of which {fitted_rows} fitted and {held_out_rows} held out\n  \
         held-out NLL     {held_out_nll:.4} nats a row (lower is better)\n  \
         single Gaussian  {gaussian_nll:.4} nats a row\n"
    )
}

fn warnings(report: &DataReport, skipped: usize) -> Vec<String> {
    let DataReport { outliers, held_out_rows, .. } = *report;
    let warnings = [
        (skipped > 0, format!("skipped {skipped} rows with a missing value")),
        (
            outliers > 0,
            format!("left out {outliers} rows that lie wildly far from the rest, or out of bounds"),
        ),
        (
            report.threshold_extrapolated,
            format!(
                "{held_out_rows} held-out rows cannot show so low a false-alarm rate, so the threshold is an estimate"
            ),
        ),
        (
            report.held_out_nll > report.gaussian_nll - 0.01,
            "a single Gaussian fits these rows as well, and costs less".into(),
        ),
    ];
    warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
}
