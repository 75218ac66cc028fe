//! Sends a model to a board that runs the update program.

use std::fs;
use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serial2::SerialPort;

const BAUD: u32 = 115_200;
/// The longest model takes under a second to arrive and load.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn send(port_name: &str, model: &str) -> Result<()> {
    let file = fs::read(model).with_context(|| model.to_owned())?;
    let digits: String = file.iter().map(|byte| format!("{byte:02x}")).collect();

    // This also turns off the echo that Linux starts with, which would send the board its own words.
    let mut port = SerialPort::open(port_name, BAUD).with_context(|| port_name.to_owned())?;
    // Windows leaves DTR low, and the Debug Probe's bridge passes nothing until it is raised. A port
    // with no such line, such as an emulator's, refuses this and works all the same.
    let _ = port.set_dtr(true);
    port.set_read_timeout(PATIENCE)?;
    port.set_write_timeout(PATIENCE)?;
    port.discard_buffers()?;
    port.write_all(format!(":{digits};").as_bytes()).with_context(|| port_name.to_owned())?;

    // A board that has just started says other things first.
    let sent = Instant::now();
    let lines = BufReader::new(port).split(b'\n').map_while(Result::ok);
    for line in lines.take_while(|_| sent.elapsed() < PATIENCE) {
        match String::from_utf8_lossy(&line).trim() {
            "loaded" => {
                println!("loaded");
                return Ok(());
            }
            refusal if refusal.starts_with("kept the old model") => bail!("{refusal}"),
            _ => {}
        }
    }
    bail!("no answer on {port_name}: is the board running its update program?")
}
