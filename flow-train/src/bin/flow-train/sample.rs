//! `sample`: streams draws as CSV, in constant memory.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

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
}

pub fn run(&Sample { ref model, count, seed }: &Sample) -> Result<()> {
    let model = files::load_model(model)?;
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
