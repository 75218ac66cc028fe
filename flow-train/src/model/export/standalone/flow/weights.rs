//! A mixture whose weights follow the inputs: each one's logarithm is a line in them.

use std::f32::consts::LOG2_E;

use flow_nostd::Real;

use crate::model::export::code::{Block, Cells, Expr, Program, Table, Type};
use crate::model::parts::Parts;

/// A weight this many bits under the greatest counts for nothing.
const FAINTEST_BITS: f32 = 100.0;

/// Each Gaussian's log-weight in bits, where every scaled input is 0. Empty if no weight moves.
pub fn middles(parts: &Parts) -> Vec<f32> {
    if parts.conditioning.weights.is_empty() {
        return Vec::new();
    }
    let total: f64 = parts.gaussians.iter().map(|gaussian| f64::from(gaussian.weight)).sum();
    parts.gaussians.iter().map(|own| (f64::from(own.weight) / total).log2() as f32).collect()
}

pub fn write_table(program: &mut Program, parts: &Parts) -> Table {
    let inputs = parts.conditioning.inputs.len();
    let rises = (0..inputs).map(|input| format!("rise_{input}"));
    let row = |(middle, rises): (f32, &[[f32; 1]])| {
        [middle].into_iter().chain(rises.iter().map(|[rise]| rise * LOG2_E)).collect()
    };
    let rows = middles(parts).into_iter().zip(parts.conditioning.weights.chunks(inputs)).map(row);
    let names = ["middle".into()].into_iter().chain(rises).collect();
    let doc =
        "Each Gaussian's log-weight in bits, and what a unit of each scaled input adds to it.";
    program.table("weights", doc, Cells::Rows(names, rows.collect()))
}

/// Fills `log_weights` for these `scaled` inputs.
pub fn fill(block: &mut Block, table: &Table, scaled: &[Expr], log_weights: Expr) {
    block.comment("The weights, scaled to add up to 1.");
    let greatest = block.define("greatest", Type::Float, f32::MIN);
    block.each("i", table.len(), |block, i| {
        let row = block.row(table, i);
        let line =
            scaled.iter().zip(&row[1..]).fold(row[0], |sum, (&input, &rise)| sum + rise * input);
        block.set(log_weights.at(i), line);
        block.set(greatest, log_weights.at(i).max(greatest));
    });
    let total = block.define("total", Type::Float, 0.0);
    block.each("i", table.len(), |block, i| {
        block.set(total, total + weight(greatest - log_weights.at(i)))
    });
    let log_total =
        block.define("log_total", Type::Float, total.ln().mul_add(LOG2_E.into(), greatest));
    block.each("i", table.len(), |block, i| {
        block.set(log_weights.at(i), log_weights.at(i) - log_total)
    });
}

/// The index of the Gaussian that two random words pick, of so many.
pub fn pick(
    block: &mut Block,
    [first, second]: [Expr; 2],
    log_weights: Expr,
    count: usize,
) -> Expr {
    let heights = block.declare("heights", Type::Array(count));
    block.each("i", count, |block, i| {
        block.set(heights.at(i), weight(-log_weights.at(i)) * (count as f32).into());
    });
    Expr::call("pick_by_heights", &[first, second, heights, count.into()])
}

fn weight(bits_under: Expr) -> Expr {
    bits_under.min(FAINTEST_BITS.into()).exp2_neg()
}
