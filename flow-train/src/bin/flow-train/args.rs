//! The command line.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use flow_train::{Bounds, Columns, Options, Recipe, Target};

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
    Sample {
        /// The model file
        model: PathBuf,
        /// How many samples
        #[arg(short = 'n', default_value_t = 1000)]
        count: u64,
        /// The same seed gives the same samples
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Score the rows of a table, as CSV: x,y,log_prob,anomaly
    Score {
        /// The model file
        model: PathBuf,
        /// The table, or - for standard input
        file: PathBuf,
        /// Names, or positions counted from 1 [default: the names in the model]
        #[arg(long, value_name = "A,B")]
        columns: Option<Columns>,
    },
    /// Describe a model
    Inspect {
        /// The model file
        model: PathBuf,
        /// Print one JSON object, with every parameter
        #[arg(long)]
        json: bool,
    },
    /// Draw a model's density, alarm contour and samples
    Plot {
        /// The model file
        model: PathBuf,
        /// The PNG to write [default: the model's path, with .png]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Show the base being bent, layer by layer
        #[arg(long)]
        layers: bool,
    },
    /// Make a model of planar-flow weights from PyTorch or normflows
    Import {
        /// A state dict saved as safetensors
        weights: PathBuf,
        #[command(flatten)]
        output: ModelOutput,
    },
    /// Write a model as source code, to compile into firmware
    Export {
        /// The model file
        model: PathBuf,
        #[command(flatten)]
        language: Language,
        /// The file to write [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Language {
    /// Rust statics that need no parsing and no RAM
    #[arg(long)]
    pub rust: bool,
    /// A C array of the model file
    #[arg(long)]
    pub c: bool,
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

#[derive(Args)]
#[group(multiple = false)]
pub struct Source {
    /// A built-in target
    #[arg(long, default_value = "split-ring", value_name = "NAME", value_parser = targets(), ignore_case = true)]
    pub target: Target,
    /// A formula in x and y; the density is proportional to exp(-FORMULA)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub energy: Option<String>,
    /// A table with two columns of readings, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub data: Option<PathBuf>,
    /// A PNG or JPEG; dark is likely
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub source: Source,
    /// Which columns of --data: names, or positions counted from 1
    #[arg(long, value_name = "A,B", requires = "data", conflicts_with_all = ["target", "energy", "image"])]
    pub columns: Option<Columns>,
    /// The number of planar layers, from 1 to 256
    #[arg(long, default_value_t = Options::default().layers, value_name = "N", value_parser = within(Options::LAYERS))]
    pub layers: usize,
    /// The number of optimiser steps [default: as many as the target needs]
    #[arg(long, value_name = "N", value_parser = within(Options::STEPS))]
    pub steps: Option<usize>,
    /// The same seed gives the same model on one machine
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The training procedure; reference is the textbook's Adam, for comparisons
    #[arg(long, default_value = "default", value_parser = recipes())]
    pub recipe: Recipe,
    /// The box that an energy or data is restricted to, or that a picture fills
    #[arg(long, value_name = "X0,X1,Y0,Y1", allow_hyphen_values = true)]
    pub bounds: Option<Bounds>,
    #[command(flatten)]
    pub output: ModelOutput,
    /// The PNG to write [default: the model's path, with .png]
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Draw nothing
    #[arg(long, conflicts_with = "plot")]
    pub no_plot: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Train {
    pub fn options(&self) -> Options {
        let Self { layers, steps, seed, recipe, bounds, .. } = *self;
        Options { layers, steps, seed, recipe, bounds, false_alarm: self.output.false_alarm }
    }
}

fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Clone + std::fmt::Display,
{
    move |text| {
        let value = text.parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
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
