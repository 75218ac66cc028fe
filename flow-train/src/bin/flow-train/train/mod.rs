//! `train`: from a source to a model file, a plot and a report.

mod args;
mod density;
mod family;
mod log;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
pub use args::Train;
use flow_train::{Candidate, Model, Progress, Recipe};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::files::{self, Destination};
use crate::{price, print, tell, warn};

/// A finished fit, of whatever source.
struct Outcome {
    model: Model,
    frontier: Vec<Candidate>,
    plot: Option<Vec<u8>>,
    text: String,
    json: Value,
    warnings: Vec<String>,
}

pub fn run(args: &Train) -> Result<()> {
    let source = &args.source;
    let mut taken: Vec<&Path> =
        source.data.iter().chain(&source.image).map(AsRef::as_ref).collect();
    let out = Destination::for_model(&args.output.out, &taken)?;
    taken.push(&args.output.out);
    let wants_plot = args.plot.is_some() || !args.no_plot && !out.is_device();
    let plot = wants_plot
        .then(|| Destination::for_plot(args.plot.as_deref(), &args.output.out, &taken))
        .transpose()?;

    let mut outcome = match &source.data[..] {
        [] if !args.given.is_empty() => family::fit(args, wants_plot)?,
        [] => density::fit(args, wants_plot)?,
        _ => log::fit(args, wants_plot)?,
    };

    // Both are written out before either replaces anything.
    let staged_model = out.stage(outcome.model.bytes())?;
    if let Some((plot, png)) = plot.as_ref().zip(outcome.plot.as_ref()) {
        plot.write(png)?;
    }
    staged_model.commit()?;

    price::describe(&mut outcome.json, &outcome.model, &outcome.frontier);
    let plotted = plot.map_or_else(String::new, |plot| format!("Wrote {plot}\n"));
    let text = outcome.text
        + &price::summary(&outcome.model, &outcome.frontier, args.core)
        + &files::written(&out, &outcome.model)
        + &plotted;
    print(if args.json { format!("{}\n", outcome.json) } else { text })?;
    warn(&outcome.warnings);
    Ok(())
}

/// Draws a bar on a terminal once the work lasts, and prints the reference recipe's loss lines.
fn progress(recipe: Recipe) -> impl FnMut(Progress) {
    let style = ProgressStyle::with_template("{bar:40} step {pos} of {len}, loss {msg}");
    let bar = ProgressBar::new(0)
        .with_style(style.expect("a valid template"))
        .with_finish(ProgressFinish::AndClear);
    move |Progress { step, steps, loss, .. }| {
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
