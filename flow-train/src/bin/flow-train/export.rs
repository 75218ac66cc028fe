//! `export`: a model as source code.

use std::path::{Path, PathBuf};

use clap::Args;
use flow_train::Model;
use flow_train::export::{self, Format};
use flow_train::files::{Destination, Output};

use super::{Result, print};

#[derive(Args)]
pub struct Export {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    language: Language,
    /// With --c: one header with the model and its code, which needs no library
    #[arg(long, conflicts_with_all = ["rust", "python"])]
    standalone: bool,
    /// What every symbol starts with, so that a program can hold several models [default in C: flow]
    #[arg(long)]
    name: Option<String>,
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
    /// A C array of the model file, for the C library
    #[arg(long)]
    c: bool,
    /// A module with the model and its code, for MicroPython and CPython
    #[arg(long)]
    python: bool,
}

impl Export {
    pub fn run(&self) -> Result {
        let format = match self.language {
            Language { rust: true, .. } => Format::Rust,
            Language { python: true, .. } => Format::Python,
            _ if self.standalone => Format::StandaloneC,
            _ => Format::C,
        };
        let file_name = self.model.file_name().unwrap_or_default().to_string_lossy();
        let source =
            export::source(&Model::load(&self.model)?, format, self.name.as_deref(), &file_name)?;
        match self.out.as_deref().filter(|&out| out != Path::new("-")) {
            Some(out) => {
                Destination::new(Output::Export, out, &[&self.model])?.write(source.as_bytes())
            }
            None => print(source),
        }
    }
}
