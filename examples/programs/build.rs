//! Finds the model to build in.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-env-changed=FLOW_MODEL");
    let model = match env::var_os("FLOW_MODEL").map(PathBuf::from) {
        Some(path) if path.is_absolute() => path,
        Some(path) => {
            // Cargo runs this script in another folder than the board's, whose config names it.
            println!("cargo::rerun-if-env-changed=FLOW_FOLDER");
            PathBuf::from(env::var_os("FLOW_FOLDER").unwrap_or_default()).join(path)
        }
        None => PathBuf::from("../../flow-nostd/tests/models/split-ring.bin"),
    };
    println!("cargo::rerun-if-changed={}", model.display());
    match model.canonicalize() {
        Ok(path) => println!("cargo::rustc-env=MODEL_PATH={}", path.display()),
        Err(error) => println!("cargo::error=FLOW_MODEL: {}: {error}", model.display()),
    }
}
