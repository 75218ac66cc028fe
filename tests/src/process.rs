//! A child process that is spoken to a line at a time, and cannot outlive or hang its test.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

/// Long enough for a cold build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// A running process.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    /// Starts `command`. Its standard error is ours.
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}; see tests/run"));
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, lines) = sync_channel(100);
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    /// The next line of output, or `None` at its end.
    pub fn line(&mut self) -> Option<String> {
        match self.line_within(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => panic!("the process has gone quiet"),
            line => line.ok(),
        }
    }

    /// The next line of output, if it comes in time.
    pub fn line_within(&mut self, time: Duration) -> Result<String, RecvTimeoutError> {
        self.lines.recv_timeout(time)
    }

    /// Sends `text`.
    pub fn send(&mut self, text: &str) {
        let input = self.child.stdin.as_mut().expect("it is piped");
        input.write_all(text.as_bytes()).expect("the process is listening");
    }

    /// Sends `text`, and returns the next line of output.
    pub fn ask(&mut self, text: &str) -> String {
        self.send(text);
        self.line().expect("the process answers")
    }

    /// Waits for the end: the exit code, and the rest of the output.
    pub fn finish(mut self) -> (Option<i32>, Vec<String>) {
        let lines = std::iter::from_fn(|| self.line()).collect();
        (self.child.wait().expect("the process was started").code(), lines)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The output of a command that must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> Vec<String> {
    let (code, lines) = Process::start(command).finish();
    assert_eq!(code, Some(0), "{command:?} printed {lines:#?}");
    lines
}
