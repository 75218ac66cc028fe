//! `sample` and `score`, which stream CSV in constant memory.

use std::path::Path;

use anyhow::{Context, Result};
use flow_train::{Columns, Model, Sample, Vector2};

use crate::{files, name, print};

/// Rows handled at a time.
const CHUNK: usize = 4096;

pub fn sample(model: &Model, count: u64, seed: u64) -> Result<()> {
    print("x,y,log_prob\n")?;
    let (mut sampler, mut samples, mut text) = (model.sampler(seed), Vec::new(), Vec::new());
    for done in (0..count).step_by(CHUNK) {
        samples.resize((count - done).min(CHUNK as u64) as usize, Sample::default());
        sampler.fill(&mut samples);
        for Sample { point, log_prob } in &samples {
            push(&mut text, point.x, b',');
            push(&mut text, point.y, b',');
            push(&mut text, *log_prob, b'\n');
        }
        print(text.drain(..).as_slice())?;
    }
    Ok(())
}

pub fn score(model: &Model, path: &Path, columns: Option<Columns>) -> Result<()> {
    let columns = columns.unwrap_or_else(|| Columns::Preferring(model.names().map(String::from)));
    let mut table = files::open_table(path, &columns)?;
    let threshold = model.header().threshold;
    let mut text = b"x,y,log_prob,anomaly\n".to_vec();
    loop {
        let rows: Vec<[f64; 2]> =
            table.by_ref().take(CHUNK).collect::<Result<_, _>>().with_context(|| name(path))?;
        let points: Vec<_> = rows.iter().map(|&row| Vector2::from(row).cast()).collect();
        for (&[x, y], log_prob) in rows.iter().zip(model.log_probs(&points)) {
            let log_prob = if x.is_nan() || y.is_nan() { f32::NAN } else { log_prob };
            push(&mut text, x, b',');
            push(&mut text, y, b',');
            push(&mut text, log_prob, b',');
            text.extend(if log_prob >= threshold { b"0\n" } else { b"1\n" });
        }
        print(text.drain(..).as_slice())?;
        if rows.len() < CHUNK {
            return Ok(());
        }
    }
}

/// Adds the shortest text that reads back as `value`, or nothing for NaN, and then `end`.
fn push<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T, end: u8) {
    if !value.into().is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
    text.push(end);
}
