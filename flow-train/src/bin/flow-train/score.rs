//! `score`: streams a table's log-densities as CSV, in constant memory.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use flow_train::{Columns, Table, Vector2};

use crate::files::{load_model, open};
use crate::{name, print};

/// Rows handled at a time.
pub const CHUNK: usize = 4096;

#[derive(Args)]
pub struct Score {
    /// The model file
    model: PathBuf,
    /// The table, or - for standard input
    file: PathBuf,
    /// Names, or positions counted from 1 [default: the names in the model]
    #[arg(long, value_name = "A,B")]
    columns: Option<Columns>,
}

pub fn open_table(path: &Path, columns: &Columns) -> Result<Table<Box<dyn Read>>> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin().lock()) } else { Box::new(open(path)?) };
    Table::new(source, columns).with_context(|| name(path))
}

pub fn run(Score { model, file: path, columns }: &Score) -> Result<()> {
    let model = load_model(model)?;
    let columns =
        columns.clone().unwrap_or_else(|| Columns::Preferring(model.names().map(String::from)));
    let mut table = open_table(path, &columns)?;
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
pub fn push<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T, end: u8) {
    if !value.into().is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
    text.push(end);
}
