//! `sample` and `score`, which stream CSV in constant memory.

use std::path::PathBuf;

use clap::Args;
use flow_train::{Log, Model, Rows, Value, Verdict};

use super::args::{At, LookupArgs, all_names};
use super::{Result, print, warn};

/// The samples that are drawn and written at a time.
const CHUNK: usize = 4096;

#[derive(Args)]
pub struct Sample {
    /// The model file
    model: PathBuf,
    /// How many samples
    #[arg(short = 'n', default_value_t = 1000)]
    count: u64,
    /// The same seed gives the same samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    at: At,
}

impl Sample {
    pub fn run(&self) -> Result {
        let model = Model::load(&self.model)?;
        let mut sampler = model.row_sampler(&self.at.at, self.seed)?;
        let (names, mut text) = (sampler.names(), Vec::new());
        names.iter().for_each(|name| push_text(&mut text, name));
        end_row(&mut text, &[]);
        print(text.drain(..).as_slice())?;
        for done in (0..self.count).step_by(CHUNK) {
            let count = (self.count - done).min(CHUNK as u64) as usize;
            let mut rows = vec![0.0; count * names.len()];
            sampler.fill(&mut rows);
            for row in rows.chunks(names.len()) {
                row.iter().for_each(|&value| push_number(&mut text, value));
                end_row(&mut text, &[]);
            }
            print(text.drain(..).as_slice())?;
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Score {
    /// The model file
    model: PathBuf,
    /// The table, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    lookup: LookupArgs,
    /// Columns to copy to the output as text, such as a timestamp or a label
    #[arg(long, value_name = "A,B")]
    keep: Vec<String>,
}

impl Score {
    pub fn run(&self) -> Result {
        let (model, keep) = (Model::load(&self.model)?, all_names(&self.keep));
        let (fields, kept) = model.score_fields(&keep);
        // The header waits for the first row, so that a table which is refused leaves none.
        let (sensors, mut text) = (model.row(), Vec::new());
        fields.iter().for_each(|field| push_text(&mut text, field.name()));
        end_row(&mut text, &kept);
        let write = |rows: &Rows, verdicts: &[Verdict]| {
            for (k, (row, verdict)) in rows.numbers().zip(verdicts).enumerate() {
                for field in &fields {
                    match field.value(row, verdict) {
                        Value::Reading(value) => push_number(&mut text, value),
                        Value::Nats(value) => push_number(&mut text, value),
                        Value::Flag(value) => text.extend([b'0' + u8::from(value), b',']),
                        Value::Sensor(k) => push_text(&mut text, k.map_or("", |k| &sensors[k])),
                    }
                }
                end_row(&mut text, rows.texts(k));
            }
            print(text.drain(..).as_slice())
        };
        self.lookup.monitor(&model)?.score(&Log::from_files([&self.file]), &keep, write, warn)
    }
}

/// Adds a cell with the shortest text that reads back as `value`, or with nothing for NaN.
fn push_number<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T) {
    if !value.into().is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
    text.push(b',');
}

/// Adds a cell, so that a spreadsheet does not take it for a formula.
fn push_text(text: &mut Vec<u8>, cell: &str) {
    let is_number = || cell.replace(',', ".").parse::<f64>().is_ok();
    let is_formula = cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']) && !is_number();
    let quote = if cell.contains([',', ';', '\t', '"', '\r', '\n']) { "\"" } else { "" };
    let guard = if is_formula { "'" } else { "" };
    for piece in [quote, guard, &cell.replace('"', "\"\""), quote, ","] {
        text.extend_from_slice(piece.as_bytes());
    }
}

/// Adds the last `cells`, and ends the line in place of its last comma.
fn end_row(text: &mut Vec<u8>, cells: &[String]) {
    cells.iter().for_each(|cell| push_text(text, cell));
    text.pop();
    text.push(b'\n');
}
