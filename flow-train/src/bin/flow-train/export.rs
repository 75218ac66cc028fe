//! `export`: a model as source code.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::files::{Destination, load_model};
use crate::print;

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

pub fn run(Export { model: path, language, out }: &Export) -> Result<()> {
    let export = if language.rust { flow_train::export::rust } else { flow_train::export::c };
    let source =
        export(&load_model(path)?, &path.file_name().unwrap_or_default().to_string_lossy());
    match out {
        Some(out) => Destination::new(out, &[path])?.write(source.as_bytes()),
        None => print(source),
    }
}
