//! `import`: a model from weights that were trained elsewhere.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use crate::args::ModelOutput;
use crate::files::{self, Destination};
use crate::{name, print};

#[derive(Args)]
pub struct Import {
    /// A state dict saved as safetensors
    weights: PathBuf,
    #[command(flatten)]
    output: ModelOutput,
}

pub fn run(Import { weights, output }: &Import) -> Result<()> {
    let out = Destination::new(&output.out, &[weights])?;
    let model = flow_train::import(&files::read_small(weights)?, output.false_alarm)
        .with_context(|| name(weights))?;
    out.write(model.bytes())?;
    print(files::written(&out, &model))
}
