//! A flow, with or without inputs. Here are its tables.

mod inputs;
mod interface;
mod transport;
mod weights;

use flow_nostd::formulas::FLOAT_CELLS;
use flow_nostd::{BorrowedFlow, Float, LoadError, Place};

use super::{alarm, steps};
use crate::model::export::code::{Cells, Expr, Program, Table, Type};
use crate::model::parts::Parts;
use crate::model::{Model, conditional};

const POINT: [(&str, Type); 2] = [("x", Type::Float), ("y", Type::Float)];

struct Writer<'a> {
    parts: &'a Parts,
    /// With inputs, this is the flow at any one setting, for what they do not move.
    flow: BorrowedFlow<'a, Float>,
    layers: Option<Table>,
    gaussians: Option<Table>,
    threshold: Expr,
}

pub fn write(program: &mut Program, model: &Model) -> Result<(), LoadError> {
    let (parts, mut room) = (model.parts(), vec![Place::default(); model.places()]);
    let flow = any_flow(model, &mut room)?;
    let doc = match model.inputs() {
        [] => "A log-density below this is an anomaly.",
        _ => "A log-density below this is an anomaly, at the middle of the inputs' ranges.",
    };
    // What cannot be scored gets `f32::MIN`, and must be an anomaly at any threshold.
    let threshold = parts.threshold.max(f32::MIN.next_up());
    let threshold = program.constant("threshold", doc, threshold.into());
    let layers = write_layers(program, parts);
    let gaussians = write_gaussians(program, parts, &flow);
    let doc = "The normal distribution's quantiles, as four parabolas an octave of its tail.";
    let cells = Cells::rows(["constant", "slope", "bend"], FLOAT_CELLS.into_iter());
    program.table("quantiles", doc, cells);
    if !model.inputs().is_empty() {
        let [[first, _], [_, second]] = parts.affine.matrix;
        inputs::write(program, parts, first.ln() + second.ln(), threshold);
    }

    let writer = Writer { parts, flow, layers, gaussians, threshold };
    writer.write_score(program);
    writer.write_log_prob(program);
    writer.write_is_anomaly(program);
    writer.write_sample(program);
    alarm::write(program, model, alarm::Rules::default(), |block, row| writer.judge(block, row));
    Ok(())
}

/// The model as a chip has it. With inputs, it is the flow at the start of their ranges, but with
/// the mixture's weights as the file has them.
fn any_flow<'a>(
    model: &Model,
    room: &'a mut [Place],
) -> Result<BorrowedFlow<'a, Float>, LoadError> {
    if model.inputs().is_empty() {
        return BorrowedFlow::from_bytes_in(model.bytes(), room);
    }
    let least: Vec<_> = model.inputs().iter().map(|input| input.range[0]).collect();
    let model = model.with(|parts| parts.conditioning.weights.clear())?;
    let family = conditional::load(model.bytes(), model.parts())?;
    family.given_in(&least, room).ok_or(LoadError::OutOfRange)
}

fn write_layers(program: &mut Program, parts: &Parts) -> Option<Table> {
    if parts.layers.is_empty() {
        return None;
    }
    steps::write_solve(program);
    let names = steps::LAYER.map(String::from).into_iter().chain(inputs::slope_names(parts));
    let row =
        |(index, layer)| steps::numbers(layer).into_iter().chain(inputs::slopes(parts, index));
    let rows = parts.layers.iter().enumerate().map(|layer| row(layer).collect());
    let doc = "Each layer takes z to z + u tanh(w.z + b), and c is w.u.";
    Some(program.table("layers", doc, Cells::Rows(names.collect(), rows.collect())))
}

fn write_gaussians(
    program: &mut Program,
    parts: &Parts,
    flow: &BorrowedFlow<Float>,
) -> Option<Table> {
    let (places, log_weights) = (flow.mixture()?, weights::middles(parts));
    let mut rows: Vec<_> = places.iter().map(|&[own @ .., _, _]| own.map(f32::from_bits)).collect();
    for ([.., peak], log_weight) in rows.iter_mut().zip(&log_weights) {
        *peak -= log_weight;
    }
    let names = ["mean_x", "mean_y", "shear", "gain_x", "gain_y", "peak"];
    let doc = "The mixture, scaled so that its terms are in bits.";
    let table = program.table("gaussians", doc, Cells::rows(names, rows.into_iter()));
    if log_weights.is_empty() {
        let doc =
            "The alias table: each Gaussian's cut in the top bits, and its alias in the low byte.";
        let buckets = places.iter().map(|&[.., bucket]| bucket).collect();
        program.table("aliases", doc, Cells::Words(buckets));
    }
    steps::write_mixture(program, &table, !log_weights.is_empty());
    Some(table)
}

impl Writer<'_> {
    fn has_inputs(&self) -> bool {
        !self.parts.conditioning.inputs.is_empty()
    }
}
