//! `sample`: streams draws as CSV, in constant memory.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use flow_train::{Input, Model};

use crate::score::{CHUNK, push};
use crate::{files, print};

#[derive(Args)]
pub struct Sample {
    /// The model file
    model: PathBuf,
    /// How many samples
    #[arg(short = 'n', default_value_t = 1000)]
    count: u64,
    /// The same seed gives the same samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    at: At,
}

#[derive(Args)]
pub struct At {
    /// The value of each of the model's inputs
    #[arg(long, value_name = "NAME=VALUE,...", value_delimiter = ',')]
    at: Vec<String>,
}

impl At {
    pub fn is_empty(&self) -> bool {
        self.at.is_empty()
    }

    /// For each of the model's inputs, the value that was given for it.
    pub fn values(&self, model: &Model) -> Result<Vec<Option<f32>>> {
        let (inputs, mut values) = (model.inputs(), vec![None; model.inputs().len()]);
        for pair in &self.at {
            ensure!(!inputs.is_empty(), "--at: this model has no inputs");
            let parts = pair
                .rsplit_once('=')
                .map(|(name, value)| (name.trim(), value.trim().parse::<f32>()));
            let Some((name, Ok(value))) = parts else { bail!("--at: {pair:?} is not NAME=VALUE") };
            let exact = inputs.iter().position(|input| input.name == name);
            let k = exact.or_else(|| {
                inputs.iter().position(|input| input.name.to_lowercase() == name.to_lowercase())
            });
            let k = k.with_context(|| {
                format!("--at: there is no input {name:?}; the model has {}", ranges(inputs))
            })?;
            let [low, high] = inputs[k].range;
            ensure!(
                (low..=high).contains(&value),
                "--at: {name} was trained from {low} to {high}, not at {value}"
            );
            ensure!(values[k].replace(value).is_none(), "--at: {name} is given twice");
        }
        Ok(values)
    }

    /// The values, which must be those of all the model's inputs.
    pub fn setting(&self, model: &Model) -> Result<Vec<f32>> {
        let values: Option<Vec<f32>> = self.values(model)?.into_iter().collect();
        values.with_context(|| {
            format!(
                "give each of the model's inputs a value with --at NAME=VALUE,...; it has {}",
                ranges(model.inputs())
            )
        })
    }
}

fn ranges(inputs: &[Input]) -> String {
    let range =
        |Input { name, range: [low, high], .. }: &Input| format!("{name:?} from {low} to {high}");
    inputs.iter().map(range).collect::<Vec<_>>().join(", ")
}

/// A setting as `--at` takes it.
pub fn spell(inputs: &[Input], values: &[f32]) -> String {
    let pairs = inputs.iter().zip(values).map(|(input, value)| format!("{}={value}", input.name));
    pairs.collect::<Vec<_>>().join(",")
}

pub fn run(&Sample { ref model, count, seed, ref at }: &Sample) -> Result<()> {
    let mut model = files::load_model(model)?;
    let setting = at.setting(&model)?;
    if !setting.is_empty() {
        model = model.given(&setting).context("a setting is out of range")?;
    }
    print("x,y,log_prob\n")?;
    let (mut sampler, mut samples, mut text) = (model.sampler(seed), Vec::new(), Vec::new());
    for done in (0..count).step_by(CHUNK) {
        samples.resize((count - done).min(CHUNK as u64) as usize, Default::default());
        sampler.fill(&mut samples);
        for flow_train::Sample { point, log_prob } in &samples {
            push(&mut text, point.x, b',');
            push(&mut text, point.y, b',');
            push(&mut text, *log_prob, b'\n');
        }
        print(text.drain(..).as_slice())?;
    }
    Ok(())
}
