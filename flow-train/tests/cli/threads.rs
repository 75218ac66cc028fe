//! The command where no thread can be started, as in a container at its limit of processes.

use crate::{Folder, log, text};

/// No machine has room for a stack of this size, so every new thread fails to start.
const IMPOSSIBLE_STACK: usize = usize::MAX / 16 * 15;

#[test]
fn every_result_is_the_same_with_no_threads() {
    let folder = Folder::new();
    folder.write("log.csv", log());
    for line in [
        "train --energy x^2+y^4 --steps 20 --no-plot",
        "train --energy x^2+y^4 --recipe reference --steps 20 --no-plot",
        "train --energy x^2+k*y^2 --given k=1..2 --steps 20 --no-plot",
        "train --data log.csv --steps 20 --no-plot",
    ] {
        folder.succeed(&format!("{line} --out shared.bin"));
        alone(&folder, &format!("{line} --out alone.bin"));
        assert_eq!(folder.read("alone.bin"), folder.read("shared.bin"), "{line}");
    }
    let sample = "sample alone.bin -n 20000 --seed 1";
    folder.write("samples.csv", folder.succeed(sample));
    for line in [sample, "score alone.bin samples.csv --columns 1,2"] {
        assert!(alone(&folder, line) == folder.succeed(line), "{line}");
    }
}

/// The standard output of a run with no threads.
fn alone(folder: &Folder, line: &str) -> String {
    let mut command = folder.command(line);
    let output = command.env("RUST_MIN_STACK", IMPOSSIBLE_STACK.to_string()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", text(&output.stderr));
    text(&output.stdout)
}
