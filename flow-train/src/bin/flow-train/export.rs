//! `export`: a model as source code.

use std::path::{Path, PathBuf};

use clap::Args;
use flow_train::files::{Destination, Output};
use flow_train::{Model, export};

use super::{Result, print};

#[derive(Args)]
pub struct Export {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    language: Language,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Language {
    /// Rust statics that need no parsing and no RAM
    #[arg(long)]
    rust: bool,
    /// A C array of the model file
    #[arg(long)]
    c: bool,
}

impl Export {
    pub fn run(&self) -> Result {
        let export = if self.language.rust { export::rust } else { export::c };
        let file_name = self.model.file_name().unwrap_or_default().to_string_lossy();
        let source = export(&Model::load(&self.model)?, &file_name);
        match self.out.as_deref().filter(|&out| out != Path::new("-")) {
            Some(out) => {
                Destination::new(Output::Export, out, &[&self.model])?.write(source.as_bytes())
            }
            None => print(source),
        }
    }
}
