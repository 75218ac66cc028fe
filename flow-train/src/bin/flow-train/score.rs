//! `score`: streams a table's log-densities as CSV, in constant memory.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;
use clap::Args;
use flow_train::{Model, Monitor, Rows, Selection};

use crate::args::{Finding, all_names};
use crate::files::load_model;
use crate::tables::TableFile;
use crate::{print, warn};

/// Rows handled at a time.
pub const CHUNK: usize = 4096;

#[derive(Args)]
pub struct Score {
    /// The model file
    model: PathBuf,
    /// The table, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    finding: Finding,
    /// Columns to copy to the output as text, such as a timestamp or a label
    #[arg(long, value_name = "A,B")]
    keep: Vec<String>,
}

pub fn run(Score { model, file, finding, keep }: &Score) -> Result<()> {
    let model = load_model(model)?;
    let (monitor, selection) = finding.monitor(&model)?;
    let texts = all_names(keep);
    // A pipe may never end, so each kind of flaw in one is told as it first comes.
    let (is_live, mut told) = (!file.is_file(), Vec::new());
    let mut file = TableFile::follow(file, &Selection { texts: texts.clone(), ..selection })?;
    // Reading takes about as long as scoring and writing, so each has a thread.
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(2);
        let writer = scope.spawn(|| write(&model, monitor, &texts, batches));
        let mut rows = Rows::default();
        while file.read(&mut rows)? && sender.send(std::mem::take(&mut rows)).is_ok() {
            if is_live && file.table.flaws().len() > told.len() {
                let news = file.warnings().split_off(told.len());
                warn(&news);
                told.extend(news);
            }
        }
        drop(sender);
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    warn(&file.warnings().into_iter().filter(|total| !told.contains(total)).collect::<Vec<_>>());
    Ok(())
}

/// Prints nothing until there is a row, so that a table which is refused leaves no header.
fn write(
    model: &Model,
    mut monitor: Monitor,
    kept: &[String],
    batches: Receiver<Rows>,
) -> Result<()> {
    let (persists, has_inputs) = (model.persistence() > 1, !model.inputs().is_empty());
    let mut own = vec!["x", "y", "log_prob", "anomaly"];
    own.extend(persists.then_some("alarm").into_iter().chain(has_inputs.then_some("threshold")));
    let apart = |name: &String| {
        let is_taken = own.contains(&name.to_lowercase().as_str());
        if is_taken { format!("kept_{name}") } else { name.clone() }
    };
    let mut text = own.join(",").into_bytes();
    end_row(&mut text, &kept.iter().map(apart).collect::<Vec<_>>());
    for rows in batches {
        for (k, (row, verdict)) in rows.numbers().zip(monitor.judge(&rows)).enumerate() {
            push(&mut text, row[0], b',');
            push(&mut text, row[1], b',');
            push(&mut text, verdict.score.map_or(f32::NAN, |score| score.log_prob), b',');
            text.push(b'0' + u8::from(verdict.is_anomaly));
            if persists {
                text.extend([b',', b'0' + u8::from(verdict.sounds)]);
            }
            if has_inputs {
                text.push(b',');
                push_number(&mut text, verdict.score.map_or(f32::NAN, |score| score.threshold));
            }
            end_row(&mut text, rows.texts(k));
        }
        print(text.drain(..).as_slice())?;
    }
    Ok(())
}

/// Adds `value` and then `end`.
pub fn push<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T, end: u8) {
    push_number(text, value);
    text.push(end);
}

/// Adds the shortest text that reads back as `value`, or nothing for NaN.
fn push_number<T: zmij::Float + Into<f64> + Copy>(text: &mut Vec<u8>, value: T) {
    if !value.into().is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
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
