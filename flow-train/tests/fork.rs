//! The library in a forked child, as Python's `multiprocessing` runs it.
//!
//! This is a program of its own, so that no other test's thread holds a lock at the fork.
#![cfg(unix)]

use std::io::{Read, Write};
use std::time::Duration;

use flow_train::{Options, Readings, Sample, train_data};
use fork::Fork;

/// A child that has not ended by now is waiting for threads that it does not have.
const PATIENCE: Duration = Duration::from_secs(120);
/// Enough rows and samples for the work to be shared among threads.
const COUNT: u32 = 50_000;

/// Trains, samples and scores, and gives the bytes of the results.
fn work() -> Vec<u8> {
    let mut readings = Readings::new(["x", "y"]);
    readings.extend((0..COUNT).map(f64::from).map(|t| [t.sin(), (0.37 * t).cos()]));
    let options = Options { steps: Some(10), ..Options::default() };
    let model = train_data(&readings, &options, |_| {}).unwrap().model;
    let mut samples = vec![Sample::default(); COUNT as usize];
    model.sampler(1).fill(&mut samples);
    let points: Vec<_> = samples.iter().map(|sample| sample.point).collect();
    model.log_probs(&points).into_iter().flat_map(f32::to_le_bytes).collect()
}

#[test]
fn a_forked_child_works_as_its_parent_did() {
    let parents = work();
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let Fork::Parent(child) = fork::fork().unwrap() else {
        std::thread::spawn(|| {
            std::thread::sleep(PATIENCE);
            std::process::exit(1);
        });
        writer.write_all(&work()).unwrap();
        std::process::exit(0);
    };
    drop(writer);
    let mut childs = Vec::new();
    reader.read_to_end(&mut childs).unwrap();
    assert_eq!(fork::waitpid(child).unwrap(), 0, "the child hung or failed");
    assert!(childs == parents, "the child's results differ");
}
