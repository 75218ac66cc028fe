//! `train`: from a source to a model file, a plot and a report.

use std::io::BufReader;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use flow_train::{Energy, EnergyReport, Fit, Formula, Model, Picture, Progress, Readings, Recipe};
use flow_train::{train_data, train_energy, train_picture};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use crate::args::Train;
use crate::files::{self, Destination};
use crate::{name, plot, print, summary, tell};

/// A finished fit, of whatever source.
struct Outcome {
    model: Model,
    plot: Option<Vec<u8>>,
    text: String,
    json: Value,
    warnings: Vec<String>,
}

pub fn run(args: &Train) -> Result<()> {
    let source = &args.source;
    let mut taken: Vec<&Path> =
        source.data.iter().chain(&source.image).map(AsRef::as_ref).collect();
    let out = Destination::new(&args.output.out, &taken)?;
    taken.push(&args.output.out);
    let wants_plot = args.plot.is_some() || !args.no_plot && !out.is_device();
    let plot = wants_plot
        .then(|| Destination::for_plot(args.plot.as_deref(), &args.output.out, &taken))
        .transpose()?;

    let outcome = if let Some(path) = &source.data {
        from_data(path, args, wants_plot)?
    } else if let Some(path) = &source.image {
        let picture =
            Picture::read(BufReader::new(files::open(path)?)).with_context(|| name(path))?;
        let picture = args.bounds.into_iter().fold(picture, Picture::placed);
        from_density(
            &picture,
            train_picture(&picture, &args.options(), progress(args.recipe))?,
            args,
            wants_plot,
        )?
    } else {
        let formula: Formula = source.energy.as_deref().unwrap_or(source.target.text).parse()?;
        from_density(
            &formula,
            train_energy(&formula, &args.options(), progress(args.recipe))?,
            args,
            wants_plot,
        )?
    };

    // Both are written out before either replaces anything.
    let staged_model = out.stage(outcome.model.bytes())?;
    if let Some((plot, png)) = plot.as_ref().zip(outcome.plot.as_ref()) {
        plot.write(png)?;
    }
    staged_model.commit()?;

    let plotted = plot.map_or_else(String::new, |plot| format!("Wrote {plot}\n"));
    let text = outcome.text + &summary::written(&out, &outcome.model) + &plotted;
    print(if args.json { format!("{}\n", outcome.json) } else { text })?;
    outcome.warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
    Ok(())
}

fn from_density(
    target: &dyn Energy,
    fit: Fit<EnergyReport>,
    args: &Train,
    wants_plot: bool,
) -> Result<Outcome> {
    Ok(Outcome {
        plot: wants_plot.then(|| plot::density_fit(&fit, target, &args.options())).transpose()?,
        text: summary::energy(&fit.report),
        json: json!(fit.report),
        warnings: summary::energy_warnings(&fit.report, &args.options()),
        model: fit.model,
    })
}

fn from_data(path: &Path, args: &Train, wants_plot: bool) -> Result<Outcome> {
    let table = files::open_table(path, &args.columns.clone().unwrap_or_default())?;
    let (mut readings, mut rows) = (Readings::new(table.names()), 0);
    for row in table {
        readings.push(row.with_context(|| name(path))?);
        rows += 1;
    }
    let skipped = rows - readings.len();
    let fit = train_data(&readings, &args.options(), progress(args.recipe))
        .with_context(|| name(path))?;
    let mut json = json!(fit.report);
    json["skipped_rows"] = skipped.into();
    Ok(Outcome {
        plot: wants_plot.then(|| plot::data_fit(&fit, &readings)).transpose()?,
        text: summary::data(&fit.report, readings.names()),
        json,
        warnings: summary::data_warnings(&fit.report, skipped),
        model: fit.model,
    })
}

/// Draws a bar on a terminal once the work lasts, and prints the reference recipe's loss lines.
fn progress(recipe: Recipe) -> impl FnMut(Progress) {
    let style = ProgressStyle::with_template("{bar:40} step {pos} of {len}, loss {msg}");
    let bar = ProgressBar::new(0)
        .with_style(style.expect("a valid template"))
        .with_finish(ProgressFinish::AndClear);
    move |Progress { step, steps, loss }| {
        if recipe == Recipe::Reference && step % 500 == 0 {
            bar.suspend(|| tell(&format!("step {step:>5}  loss {loss:.4}")));
        }
        if bar.elapsed() > Duration::from_millis(300) {
            bar.update(|state| {
                state.set_len(steps as u64);
                state.set_pos(step as u64);
            });
            bar.set_message(format!("{loss:.4}"));
        }
    }
}
