//! Training on a log.

mod report;
mod rows;

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use flow_train::{Columns, Input, RankedPair, Ranking, Readings, train_data};
use serde_json::json;

use self::rows::{Files, Kind};
use super::{Outcome, Train, progress};
use crate::args::all_names;
use crate::plot;

/// The options that only a log takes.
#[derive(Args)]
#[group(requires = "data", conflicts_with_all = ["target", "energy", "image"])]
pub struct Log {
    /// Which columns of --data: names, or positions counted from 1
    #[arg(long, value_name = "A,B", help_heading = "Logs")]
    pub columns: Option<Columns>,
    /// A column in which anything but zero marks a fault; without --columns, it picks the pair
    #[arg(long, value_name = "COLUMN", help_heading = "Logs")]
    label: Option<String>,
    /// The readings that mean "no reading", or none [default: guessed]
    #[arg(long, value_name = "V,...", allow_hyphen_values = true, help_heading = "Logs")]
    missing: Option<Missing>,
}

#[derive(Clone)]
struct Missing(Vec<f64>);

impl FromStr for Missing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(Vec::new()));
        }
        let number = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let values = text.split(',').map(number).collect::<Option<_>>();
        values.map(Self).ok_or("expected numbers, as in -9999,65535, or none")
    }
}

pub(super) fn fit(args: &Train, wants_plot: bool) -> Result<Outcome> {
    let Log { columns, label, missing } = &args.log;
    let missing = missing.as_ref().map(|missing| &missing.0[..]);
    ensure!(matches!(columns, None | Some(Columns::Chosen(_))), "--columns must name two columns");
    let inputs = all_names(&args.given);
    ensure!(inputs.len() <= Input::MOST, "--given takes at most {} columns", Input::MOST);
    if let Some(range) = inputs.iter().find(|input| input.parse::<Input>().is_ok()) {
        bail!("--given {range}: with --data, give just the column's name; the log shows its range");
    }
    let condition = args.condition.as_deref().map(str::parse).transpose().context("--where")?;
    let mut files = Files::new(&args.source.data, inputs, condition, label.clone(), missing);

    let ranked =
        if columns.is_none() && label.is_some() { rank(&mut files, missing)? } else { vec![] };
    ensure!(
        ranked.is_empty() || args.bounds.is_none(),
        "--bounds needs --columns, or it would fall on whichever pair --label picks"
    );
    let best = ranked.first().map(|pair| Columns::These(pair.columns.to_vec()));
    let mut readings = None;
    let read = files.read(best.or(columns.clone()).unwrap_or_default(), |table, row, kind| {
        let readings = readings.get_or_insert_with(|| {
            let inputs = table.inputs();
            Readings::given(table.names(), &inputs.iter().map(String::as_str).collect::<Vec<_>>())
                .enough_for(args.output.false_alarm)
        });
        if kind == Kind::Normal {
            readings.push_given([row[0], row[1]], &row[2..]);
        }
    })?;
    let mut readings = readings.with_context(|| format!("{files}: there are no rows"))?;
    if let Some(missing) = missing {
        readings.set_missing(missing);
    }
    let skipped = read.count(Kind::Normal) - readings.len() + read.count(Kind::Undecided);

    let mut fit = train_data(&readings, &args.options(), progress(args.recipe))
        .with_context(|| format!("{files}{}", report::left_out(&read)))?;
    fit.model = fit.model.with_positions(&read.positions)?;
    let mut json = json!(fit.report);
    json["columns"] = json!(readings.names());
    json["skipped_rows"] = skipped.into();
    json["faulty_rows"] = read.count(Kind::Faulty).into();
    json["excluded_rows"] = read.count(Kind::Excluded).into();
    json["pairs"] = json!(ranked);
    let warnings = report::warnings(&fit.report, skipped, missing.is_none());
    Ok(Outcome {
        plot: wants_plot.then(|| plot::data_fit(&fit, &readings, args.core)).transpose()?,
        text: report::ranking(&ranked) + &report::summary(&fit, &read),
        json,
        warnings: [read.warnings, warnings].concat(),
        model: fit.model,
        frontier: fit.frontier,
    })
}

/// The pairs of columns from the best, or none if there are only two columns.
fn rank(files: &mut Files, missing: Option<&[f64]>) -> Result<Vec<RankedPair>> {
    let names = files.shared_readings()?;
    if names.len() <= 2 {
        return Ok(Vec::new());
    }
    let mut ranking = Ranking::new(&names, files.inputs()).with_context(|| {
        let (count, most) = (names.len(), Ranking::MOST);
        format!("{files}: {count} columns hold readings, and at most {most} can be ranked; choose two with --columns A,B")
    })?;
    let read = files.read(Columns::These(names), |_, row, kind| {
        if matches!(kind, Kind::Normal | Kind::Faulty) {
            ranking.push(row, kind == Kind::Faulty);
        }
    })?;
    let hint = "choose two columns with --columns A,B";
    ensure!(
        read.count(Kind::Faulty) > 0,
        "{files}: no row is labelled as a fault, so no pair is best; {hint}"
    );
    let ranked = ranking.pairs(missing);
    ensure!(
        !ranked.is_empty(),
        "{files}: no pair of columns has enough different normal rows to rank; {hint}"
    );
    Ok(ranked)
}
