//! The commands that work on a model file: `evaluate`, `set`, `inspect` and `plot`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use flow_train::files::{Destination, Output};
use flow_train::{Evaluation, Log, Model};

use super::args::{At, LookupArgs, ReportOutput, within};
use super::{Result, json, print};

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
    lookup: LookupArgs,
    #[command(flatten)]
    report: ReportOutput,
}

impl Evaluate {
    pub fn run(&self) -> Result {
        let mut evaluation = Evaluation::new(self.lookup.monitor(&Model::load(&self.model)?)?);
        let taken: Vec<&Path> = self.files.iter().chain([&self.model]).map(AsRef::as_ref).collect();
        let plot = self.report.plot(Some(&self.model.with_extension("evaluation.png")), &taken)?;
        let warnings = evaluation.add_log(&Log::from_files(&self.files), self.label.as_deref())?;
        let mut text = evaluation.to_string();
        if let Some(plot) = plot {
            plot.write(&evaluation.plot()?)?;
            text += &format!("Wrote {plot}\n");
        }
        self.report.print(&text, &evaluation.report(), &warnings)
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct Set {
    /// The model file
    model: PathBuf,
    /// The log-density below which a row is an anomaly; evaluate shows what some would give
    #[arg(long, group = "change", value_name = "NATS", allow_hyphen_values = true, value_parser = within(-1e6..=1e6f32))]
    threshold: Option<f32>,
    /// The successive anomalies that make an alarm
    #[arg(long, group = "change", value_name = "N", value_parser = within(1..=u16::MAX))]
    persist: Option<u16>,
    /// The model file to write [default: the same one]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Set {
    pub fn run(&self) -> Result {
        let old = Model::load(&self.model)?;
        let threshold = self.threshold.unwrap_or(old.threshold());
        let persist = self.persist.unwrap_or(old.persistence());
        let out = Destination::new(Output::Model, self.out.as_ref().unwrap_or(&self.model), &[])?;
        out.write(old.with_threshold(threshold)?.with_persistence(persist)?.bytes())?;
        print(format!(
            "Wrote {out} (threshold {threshold}, was {}; persistence {persist}, was {})\n",
            old.threshold(),
            old.persistence()
        ))
    }
}

#[derive(Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
    /// Print one JSON object, with every parameter
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(&self) -> Result {
        let description = Model::load(&self.model)?.describe();
        if self.json { json(&description) } else { print(description.to_string()) }
    }
}

#[derive(Args)]
pub struct Plot {
    /// The model file
    model: PathBuf,
    /// The PNG to write [default: the model's path, with .png]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show the base being bent, layer by layer
    #[arg(long)]
    layers: bool,
    #[command(flatten)]
    at: At,
}

impl Plot {
    pub fn run(&self) -> Result {
        let (model, at) = (Model::load(&self.model)?, &self.at.at);
        let out = Destination::for_plot(self.out.as_deref(), &self.model, &[&self.model])?;
        out.write(&if self.layers { model.plot_layers(at)? } else { model.plot(at)? })?;
        print(format!("Wrote {out}\n"))
    }
}
