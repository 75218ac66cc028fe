//! The command line.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{ArgAction, Args, Parser, Subcommand};
use flow_train::files::Destination;
use flow_train::{Columns, Lookup, Model, Monitor, Options, Warning, split_names};
use serde::Serialize;

use super::csv::{Sample, Score};
use super::export::Export;
use super::import::Import;
use super::model::{Evaluate, Inspect, Plot, Set};
use super::train::Train;
use super::{Result, json, print, warn};

const EXAMPLES: &str = "\
Examples:
  flow-train                                       fit the split ring; write flow.bin and flow.png
  flow-train train --energy 'x^2/2 + (y-x^2)^2'    fit the density exp(-formula)
  flow-train train --target u4 --kl 0.01           the cheapest model within 0.01 nats
  flow-train train --energy '(hypot(x,y)-r)^2' --given r=1..5
  flow-train train --data log.csv                  monitor every sensor
  flow-train train --data raw.csv --window 200     monitor their vibration
  flow-train train --data log.csv --columns Light,CO2
  flow-train train --image logo.png --layers 64
  flow-train sample flow.bin -n 5
  flow-train score flow.bin today.csv
  flow-train evaluate flow.bin runs/*.csv --label fault
  flow-train import weights.safetensors --check points.csv
  flow-train export flow.bin --c --out model.h";

/// Fits planar normalizing flows for microcontrollers. With no command, it trains.
#[derive(Parser)]
#[command(name = "flow-train", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, disable_help_flag = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub train: Train,
    /// Print help; the help command says more
    #[arg(short, long, global = true, action = ArgAction::HelpShort, help_heading = None)]
    help: (),
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit a flow to a formula, a picture or two columns, or a monitor to a whole log
    #[command(after_help = EXAMPLES)]
    Train(Box<Train>),
    /// Print samples as CSV: x,y,log_prob
    Sample(Sample),
    /// Score the rows of a table, as CSV: log_prob, anomaly and more
    Score(Score),
    /// Try a model's alarm on other logs, beside limits and a single Gaussian
    Evaluate(Evaluate),
    /// Change a model's threshold or persistence, without training again
    Set(Set),
    /// Describe a model
    Inspect(Inspect),
    /// Draw a model's density, alarm contour and samples
    Plot(Plot),
    /// Make a model of planar-flow weights from PyTorch or normflows
    Import(Import),
    /// Write a model as source code, to compile into firmware
    Export(Export),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct ModelOutput {
    /// The share of ordinary points that the anomaly threshold flags
    #[arg(long, default_value_t = Options::default().false_alarm, value_name = "SHARE", value_parser = within(Options::FALSE_ALARM), help_heading = "Alarm")]
    pub false_alarm: f64,
    /// The successive anomalies that make an alarm
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = within(1..=u16::MAX), help_heading = "Alarm")]
    pub persist: u16,
    /// The model file to write
    #[arg(long, default_value = "flow.bin", value_name = "FILE", help_heading = "Output")]
    pub out: PathBuf,
}

#[derive(Args)]
pub struct ReportOutput {
    /// The PNG to write [default: one beside the model]
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Draw nothing
    #[arg(long, conflicts_with = "plot", help_heading = "Output")]
    no_plot: bool,
    /// Print the report as one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
}

impl ReportOutput {
    /// Where the plot goes, if anywhere. Unless it has a name, that is `beside` some file.
    pub fn plot(&self, beside: Option<&Path>, taken: &[&Path]) -> Result<Option<Destination>> {
        let beside = self.plot.as_deref().or(beside).filter(|_| !self.no_plot);
        beside.map(|beside| Destination::for_plot(self.plot.as_deref(), beside, taken)).transpose()
    }

    pub fn print(&self, text: &str, report: &impl Serialize, warnings: &[Warning]) -> Result {
        if self.json { json(report) } else { print(text) }?;
        warnings.iter().cloned().for_each(warn);
        Ok(())
    }
}

#[derive(Args)]
pub struct At {
    /// The value of each of the model's inputs
    #[arg(long, value_name = "NAME=VALUE,...", value_delimiter = ',', value_parser = named_value)]
    pub at: Vec<(String, f32)>,
}

fn named_value(text: &str) -> Result<(String, f32), &'static str> {
    let (name, value) = text.rsplit_once('=').unwrap_or_default();
    Ok((name.trim().into(), value.trim().parse().map_err(|_| "expected NAME=VALUE")?))
}

/// How a model's columns are found in a table.
#[derive(Args)]
pub struct LookupArgs {
    /// Names, or positions counted from 1 [default: as in the log that the model was trained on]
    #[arg(long, value_name = "A,B")]
    columns: Option<Columns>,
    /// The columns of the model's inputs, in order, if they have other names here
    #[arg(long, value_name = "A,B")]
    given: Vec<String>,
    #[command(flatten)]
    at: At,
}

impl LookupArgs {
    pub fn monitor(&self, model: &Model) -> Result<Monitor> {
        let (columns, given, at) =
            (self.columns.clone(), all_names(&self.given), self.at.at.clone());
        Monitor::with_lookup(model, &Lookup { columns, given, at })
    }
}

/// The names in the lists of an option that may be repeated.
pub fn all_names(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| split_names(list)).collect()
}

pub fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Clone + std::fmt::Display,
{
    move |text| {
        let value = text.parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}
