//! The `flow-train` command. The library does the work; this parses, opens files and prints.

pub(crate) mod args;
mod csv;
mod export;
mod import;
mod model;
mod train;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use flow_train::{Error, Warning};

type Result<T = (), E = Error> = std::result::Result<T, E>;

fn main() -> ExitCode {
    execute(std::env::args_os().collect()).into()
}

/// Runs the command, and returns its exit status. The Python package comes in here too.
pub(crate) fn execute(arguments: Vec<OsString>) -> u8 {
    const SUCCESS: u8 = 0;
    const FAILURE: u8 = 1;
    let cli = Cli::parse_from(arguments);
    let Err(error) = run(cli.command.unwrap_or(Command::Train(cli.train.into()))) else {
        return SUCCESS;
    };
    // The reader has all that it wants.
    if matches!(error.cause(), Error::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe) {
        return SUCCESS;
    }
    tell(&format!("error: {}", error.message()));
    FAILURE
}

fn run(command: Command) -> Result {
    match command {
        Command::Train(args) => args.run(),
        Command::Sample(args) => args.run(),
        Command::Score(args) => args.run(),
        Command::Evaluate(args) => args.run(),
        Command::Set(args) => args.run(),
        Command::Inspect(args) => args.run(),
        Command::Plot(args) => args.run(),
        Command::Import(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flow-train", &mut script);
            print(script)
        }
    }
}

/// Writes a result. Unlike `print!`, this cannot panic.
fn print(text: impl AsRef<[u8]>) -> Result {
    let written = io::stdout().write_all(text.as_ref());
    written.map_err(|error| Error::from(error).about("cannot write to standard output"))
}

fn json(report: &impl serde::Serialize) -> Result {
    print(serde_json::to_string(report).map_err(io::Error::from)? + "\n")
}

/// Writes a line of progress, warning or error. If even that fails, there is nobody to tell.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn warn(warning: Warning) {
    tell(&format!("warning: {warning}"));
}
