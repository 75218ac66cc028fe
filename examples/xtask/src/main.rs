//! The host's side of working with a board. `examples/.cargo/config.toml` has the aliases.

mod image;
mod send;

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Deserializer, Value};

use crate::image::Image;

const USAGE: &str = "usage: xtask hex [--bin NAME]           or cargo hex
       xtask uf2 FAMILY [--bin NAME]    or cargo uf2, for the RP2040's family 0xe48bff56
       xtask send PORT MODEL            or cargo send";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hex", ref options @ ..] => write_images(options, "hex", Image::intel_hex),
        ["uf2", family, ref options @ ..] => {
            let family = u32::from_str_radix(family.trim_start_matches("0x"), 16).context(USAGE)?;
            write_images(options, "uf2", |image| Ok(image.uf2(family)))
        }
        ["send", port, model] => send::send(port, model),
        ["-h" | "--help"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!(USAGE),
    }
}

/// Builds the programs that cargo's `options` choose, and writes each into the current folder.
fn write_images(
    options: &[&str],
    extension: &str,
    encode: impl Fn(&Image) -> Result<Vec<u8>>,
) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics"]).args(options);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the firmware did not build");

    for message in Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        let Some(elf) = message["executable"].as_str().map(Path::new) else { continue };
        let image = Image::of_elf(&fs::read(elf)?).with_context(|| elf.display().to_string())?;
        let name = format!("{}.{extension}", elf.file_name().unwrap_or_default().display());
        let draft = format!("{name}.draft");
        fs::write(&draft, encode(&image)?).and_then(|()| fs::rename(&draft, &name))?;
        println!("wrote {name}");
    }
    Ok(())
}
