//! Trains a model as the crate builds, and writes it as Rust source.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use flow_train::{Formula, Options, Quality, export, train_energy};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let ring: Formula = "((hypot(x, y) - 3) / 0.3)^2 / 2".parse()?;
    let fit = train_energy(&ring, &Options::default(), |_| {})?;
    if fit.report.quality != Quality::Good {
        return Err(format!("the fit is not good enough to ship: {:?}", fit.report).into());
    }
    let source = export::rust(&fit.model, "build.rs");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("model.rs"), source)?)
}
