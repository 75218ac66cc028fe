//! `train`: from a source to a model file, a plot and a report.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use flow_train::files::{Destination, Output};
use flow_train::{Bounds, Columns, Core, Job, Log, Options, Progress, Recipe, Source, Target};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::{ModelOutput, ReportOutput, all_names, within};
use super::{Result, tell};

#[derive(Args)]
#[group(multiple = false)]
struct SourceArgs {
    /// A built-in target
    #[arg(long, default_value = "split-ring", value_name = "NAME", value_parser = targets(), ignore_case = true, help_heading = "What to fit")]
    target: Target,
    /// A formula in x and y; the density is proportional to exp(-FORMULA)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, help_heading = "What to fit")]
    energy: Option<String>,
    /// A log, in one or more tables, or - for standard input
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "What to fit")]
    data: Vec<PathBuf>,
    /// A PNG or JPEG; dark is likely
    #[arg(long, value_name = "FILE", help_heading = "What to fit")]
    image: Option<PathBuf>,
}

/// The options that only a log takes.
#[derive(Args)]
#[group(requires = "data", conflicts_with_all = ["target", "energy", "image"])]
struct LogArgs {
    /// Names, positions counted from 1, or all; two give a flow, and others a monitor [default: all]
    #[arg(long, value_name = "A,B,...", help_heading = "Logs")]
    columns: Option<Columns>,
    /// A column in which anything but zero marks a fault; without --columns, it picks the pair
    #[arg(long, value_name = "COLUMN", help_heading = "Logs")]
    label: Option<String>,
    /// The readings that mean "no reading", or none [default: guessed]
    #[arg(long, value_name = "V,...", value_parser = codes, allow_hyphen_values = true, help_heading = "Logs")]
    missing: Option<Box<[f64]>>,
    /// Monitor the level and vibration of each N raw samples
    #[arg(long, value_name = "N", value_parser = within(1..=u16::MAX), help_heading = "Logs")]
    window: Option<u16>,
    /// Monitor the evidence of about N rows or windows together [default for a monitor: 10]
    #[arg(long, value_name = "N", value_parser = within(1..=u16::MAX), help_heading = "Logs")]
    smooth: Option<u16>,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    log: LogArgs,
    /// The rows to fit, or the region of an energy, as in 'power > 0 or wind < 5'
    #[arg(
        long = "where",
        value_name = "CONDITION",
        allow_hyphen_values = true,
        help_heading = "What to fit"
    )]
    condition: Option<String>,
    /// An input of a formula as NAME=LO..HI, or the columns of a log that are inputs; up to four
    #[arg(long, value_name = "INPUT", conflicts_with_all = ["target", "image"], help_heading = "What to fit")]
    given: Vec<String>,
    /// The box that an energy or data is restricted to, or that a picture fills
    #[arg(
        long,
        value_name = "X0,X1,Y0,Y1",
        allow_hyphen_values = true,
        help_heading = "What to fit"
    )]
    bounds: Option<Bounds>,
    /// The most places, from 1 to 256: a layer takes one, and a base of K Gaussians K
    #[arg(long, default_value_t = Options::default().layers, value_name = "N", value_parser = within(Options::LAYERS), help_heading = "Size and cost")]
    layers: usize,
    /// The cheapest model this close to the target, or for data to the best model; 0 uses every place
    #[arg(long, value_name = "NATS", value_parser = within(Options::KL), help_heading = "Size and cost")]
    kl: Option<f64>,
    /// The core whose instructions "cheapest" counts
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Size and cost")]
    core: Core,
    /// Count a draw without its density; an energy's --kl is then 0.005 unless given
    #[arg(long, help_heading = "Size and cost")]
    points_only: bool,
    /// The Gaussians in the base; 1 is the standard normal [default: chosen with the layers]
    #[arg(long, value_name = "K", value_parser = within(Options::LAYERS), help_heading = "Size and cost")]
    components: Option<usize>,
    #[command(flatten)]
    output: ModelOutput,
    #[command(flatten)]
    report: ReportOutput,
    /// The number of optimiser steps [default: as many as the target needs]
    #[arg(long, value_name = "N", value_parser = within(Options::STEPS), help_heading = "Training")]
    steps: Option<usize>,
    /// The same seed gives the same model on one machine
    #[arg(long, default_value_t = 0, help_heading = "Training")]
    seed: u64,
    /// The training procedure; reference is the textbook's Adam, for comparisons
    #[arg(long, default_value = "default", value_parser = recipes(), help_heading = "Training")]
    recipe: Recipe,
}

impl Train {
    pub fn run(&self) -> Result {
        let (source, path) = (&self.source, self.output.out.as_path());
        let mut taken: Vec<&Path> =
            source.data.iter().chain(&source.image).map(AsRef::as_ref).collect();
        let out = Destination::new(Output::Model, path, &taken)?;
        taken.push(path);
        let plot = self.report.plot((!out.is_device()).then_some(path), &taken)?;

        let training = self.job().train(progress(self.recipe))?;
        let model = &training.fit.model;
        let mut text = format!("{training}Wrote {out} ({model})\n");
        if let Some(plot) = plot {
            Destination::write_all(&[(&plot, &training.plot()?), (&out, model.bytes())])?;
            text += &format!("Wrote {plot}\n");
        } else {
            out.write(model.bytes())?;
        }
        self.report.print(&text, &training, &training.warnings)
    }

    pub fn job(&self) -> Job {
        let SourceArgs { target, energy, data, image } = &self.source;
        let mut job = Job::new(match image {
            Some(path) => Source::Picture(path.clone()),
            None if !data.is_empty() => Source::Log(Log::from_files(data)),
            None => Source::Formula(energy.as_deref().unwrap_or(target.text).into()),
        });
        let Self { layers, kl, core, points_only, components, steps, seed, recipe, bounds, .. } =
            *self;
        let ModelOutput { false_alarm, persist, .. } = self.output;
        job.options = Options {
            layers,
            kl,
            core,
            points_only,
            components,
            steps,
            seed,
            recipe,
            bounds,
            false_alarm,
            persist,
        };
        job.given = all_names(&self.given);
        job.condition = self.condition.clone();
        job.columns = self.log.columns.clone();
        job.label = self.log.label.clone();
        job.missing = self.log.missing.clone().map(Vec::from);
        (job.window, job.smooth) = (self.log.window, self.log.smooth);
        job
    }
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

fn codes(text: &str) -> Result<Box<[f64]>, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Box::default());
    }
    let number = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
    let codes = text.split(',').map(number).collect::<Option<_>>();
    codes.ok_or("expected numbers, as in -9999,65535, or none")
}

fn targets() -> impl TypedValueParser<Value = Target> {
    let values =
        Target::ALL.iter().map(|target| PossibleValue::new(target.name).help(target.about));
    PossibleValuesParser::new(values)
        .try_map(|name| Target::named(&name.to_lowercase()).ok_or("no such target"))
}

fn recipes() -> impl TypedValueParser<Value = Recipe> {
    let recipe =
        |name: String| if name == "reference" { Recipe::Reference } else { Recipe::Default };
    PossibleValuesParser::new(["default", "reference"]).map(recipe)
}
