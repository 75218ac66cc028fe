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
    #[arg(long, default_value = "split-ring", value_name = "NAME", value_parser = targets(), ignore_case = true, help_heading = "What to fit")]
    pub target: Target,
    /// A formula in x and y; the density is proportional to exp(-FORMULA)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, help_heading = "What to fit")]
    pub energy: Option<String>,
    /// A log, in one or more tables, or - for standard input
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "What to fit")]
    pub data: Vec<PathBuf>,
    /// A PNG or JPEG; dark is likely
    #[arg(long, value_name = "FILE", help_heading = "What to fit")]
    pub image: Option<PathBuf>,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub log: Log,
    /// The rows to fit, or the region of an energy, as in 'power > 0 or wind < 5'
    #[arg(
        long = "where",
        value_name = "CONDITION",
        allow_hyphen_values = true,
        help_heading = "What to fit"
    )]
    pub condition: Option<String>,
    /// An input of a formula as NAME=LO..HI, or the columns of a log that are inputs; up to four
    #[arg(long, value_name = "INPUT", conflicts_with_all = ["target", "image"], help_heading = "What to fit")]
    pub given: Vec<String>,
    /// The box that an energy or data is restricted to, or that a picture fills
    #[arg(
        long,
        value_name = "X0,X1,Y0,Y1",
        allow_hyphen_values = true,
        help_heading = "What to fit"
    )]
    pub bounds: Option<Bounds>,
    /// The most places, from 1 to 256: a layer takes one, and a base of K Gaussians K
    #[arg(long, default_value_t = Options::default().layers, value_name = "N", value_parser = within(Options::LAYERS), help_heading = "Size and cost")]
    pub layers: usize,
    /// The cheapest model this close to the target, or for data to the best model; 0 uses every place
    #[arg(long, value_name = "NATS", value_parser = within(Options::KL), help_heading = "Size and cost")]
    pub kl: Option<f64>,
    /// The core whose instructions "cheapest" counts
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Size and cost")]
    pub core: Core,
    /// The Gaussians in the base; 1 is the standard normal [default: chosen with the layers]
    #[arg(long, value_name = "K", value_parser = within(Options::LAYERS), help_heading = "Size and cost")]
    pub components: Option<usize>,
    #[command(flatten)]
    pub output: ModelOutput,
    /// The PNG to write [default: the model's path, with .png]
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub plot: Option<PathBuf>,
    /// Draw nothing
    #[arg(long, conflicts_with = "plot", help_heading = "Output")]
    pub no_plot: bool,
    /// Print the report as one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// The number of optimiser steps [default: as many as the target needs]
    #[arg(long, value_name = "N", value_parser = within(Options::STEPS), help_heading = "Training")]
    pub steps: Option<usize>,
    /// The same seed gives the same model on one machine
    #[arg(long, default_value_t = 0, help_heading = "Training")]
    pub seed: u64,
    /// The training procedure; reference is the textbook's Adam, for comparisons
    #[arg(long, default_value = "default", value_parser = recipes(), help_heading = "Training")]
    pub recipe: Recipe,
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
            persist: self.output.persist,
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
