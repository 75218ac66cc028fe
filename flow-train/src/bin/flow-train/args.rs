//! The command line.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Parser, Subcommand};
use flow_train::Options;

use crate::train::Train;
use crate::{export, import, inspect, plot, sample, score};

const EXAMPLES: &str = "\
Examples:
  flow-train                                       fit the split ring; write flow.bin and flow.png
  flow-train train --energy 'x^2/2 + (y-x^2)^2'    fit the density exp(-formula)
  flow-train train --data log.csv --columns Light,CO2
  flow-train train --image logo.png --layers 64
  flow-train sample flow.bin -n 5
  flow-train score flow.bin today.csv
  flow-train import weights.safetensors
  flow-train export flow.bin --c --out model.h";

/// Fits planar normalizing flows for microcontrollers. With no command, it trains.
#[derive(Parser)]
#[command(name = "flow-train", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub train: Train,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit a flow to a built-in target, a formula, a table or a picture
    #[command(after_help = EXAMPLES)]
    Train(Box<Train>),
    /// Print samples as CSV: x,y,log_prob
    Sample(sample::Sample),
    /// Score the rows of a table, as CSV: x,y,log_prob,anomaly
    Score(score::Score),
    /// Describe a model
    Inspect(inspect::Inspect),
    /// Draw a model's density, alarm contour and samples
    Plot(plot::Plot),
    /// Make a model of planar-flow weights from PyTorch or normflows
    Import(import::Import),
    /// Write a model as source code, to compile into firmware
    Export(export::Export),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct ModelOutput {
    /// The share of ordinary points that the anomaly threshold flags
    #[arg(long, default_value_t = Options::default().false_alarm, value_name = "SHARE", value_parser = within(Options::FALSE_ALARM))]
    pub false_alarm: f64,
    /// The model file to write
    #[arg(long, default_value = "flow.bin", value_name = "FILE")]
    pub out: PathBuf,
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
