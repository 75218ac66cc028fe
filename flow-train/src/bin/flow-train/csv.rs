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
        let mut sampler = Model::load(&self.model)?.at(&self.at.at)?.sampler(self.seed);
        print("x,y,log_prob\n")?;
        let (mut samples, mut text) = (Vec::new(), Vec::new());
        for done in (0..self.count).step_by(CHUNK) {
            samples.resize((self.count - done).min(CHUNK as u64) as usize, Default::default());
            sampler.fill(&mut samples);
            for flow_train::Sample { point, log_prob } in &samples {
                push(&mut text, point.x, b',');
                push(&mut text, point.y, b',');
                push(&mut text, *log_prob, b'\n');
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
        let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
        let mut text = names.join(",").into_bytes();
        end_row(&mut text, &kept);
        let write = |rows: &Rows, verdicts: &[Verdict]| {
            for (k, (row, verdict)) in rows.numbers().zip(verdicts).enumerate() {
                for field in &fields {
                    match field.value(row, verdict) {
                        Value::Reading(value) => push(&mut text, value, b','),
                        Value::Nats(value) => push(&mut text, value, b','),
                        Value::Flag(value) => text.extend([b'0' + u8::from(value), b',']),
                    }
                }
                text.pop();
                end_row(&mut text, rows.texts(k));
            }
            print(text.drain(..).as_slice())
        };
        self.lookup.monitor(&model)?.score(&Log::from_files([&self.file]), &keep, write, warn)
    }
}

/// Adds the shortest text that reads back as `value`, or nothing for NaN, and then `end`.
fn push<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T, end: u8) {
    if !value.into().is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
    text.push(end);
}

/// Adds `cells` so that a spreadsheet takes none for a formula, and ends the line.
fn end_row(text: &mut Vec<u8>, cells: &[String]) {
    for cell in cells {
        let is_number = || cell.replace(',', ".").parse::<f64>().is_ok();
        let is_formula = cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']) && !is_number();
        let quote = if cell.contains([',', ';', '\t', '"', '\r', '\n']) { "\"" } else { "" };
        let guard = if is_formula { "'" } else { "" };
        for piece in [",", quote, guard, &cell.replace('"', "\"\""), quote] {
            text.extend_from_slice(piece.as_bytes());
        }
    }
    text.push(b'\n');
}
