//! The options of `train`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use flow_train::{Bounds, Core, Options, Recipe, Target};

use super::log::Log;
use crate::args::{ModelOutput, within};

#[derive(Args)]
#[group(multiple = false)]
pub struct Source {
    /// A built-in target
    #[arg(long, default_value = "split-ring", value_name = "NAME", value_parser = targets(), ignore_case = true)]
    pub target: Target,
    /// A formula in x and y; the density is proportional to exp(-FORMULA)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub energy: Option<String>,
    /// A log, in one or more tables, or - for standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub data: Vec<PathBuf>,
    /// A PNG or JPEG; dark is likely
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub log: Log,
    /// The rows to fit, or the region of an energy, as in 'power > 0 or wind < 5'
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    pub condition: Option<String>,
    /// An input of a formula as NAME=LO..HI, or the columns of a log that are inputs; up to four
    #[arg(long, value_name = "INPUT", conflicts_with_all = ["target", "image"])]
    pub given: Vec<String>,
    /// The most places, from 1 to 256: a layer takes one, and a base of K Gaussians K
    #[arg(long, default_value_t = Options::default().layers, value_name = "N", value_parser = within(Options::LAYERS))]
    pub layers: usize,
    /// The cheapest model this close to the target, or for data to the best model; 0 uses every place
    #[arg(long, value_name = "NATS", value_parser = within(Options::KL))]
    pub kl: Option<f64>,
    /// The core whose instructions "cheapest" counts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub core: Core,
    /// The Gaussians in the base; 1 is the standard normal [default: chosen with the layers]
    #[arg(long, value_name = "K", value_parser = within(Options::LAYERS))]
    pub components: Option<usize>,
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
        let Self { layers, kl, core, components, steps, seed, recipe, bounds, .. } = *self;
        Options {
            layers,
            kl,
            core,
            components,
            steps,
            seed,
            recipe,
            bounds,
            false_alarm: self.output.false_alarm,
        }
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
