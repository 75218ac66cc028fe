//! How a flow follows its inputs.
//!
//! The library makes these sums on integers, for the same bits on every core. Here they are floats.

use flow_nostd::formulas::{AffineMap, for_each_term};
use flow_nostd::{Real, Vector2};

use super::weights;
use crate::model::export::code::{Block, Cells, Expr, Program, Record, Statement, Table, Type};
use crate::model::export::standalone::steps::array;
use crate::model::parts::{Conditioning, Parts};
use crate::options::Input;

/// What a term moves, in the file's order.
const MOVED: [&str; 6] =
    ["log_scale_x", "log_scale_y", "shear", "offset_x", "offset_y", "threshold"];
/// What an input moves in a layer.
const MOVED_IN_LAYER: [&str; 4] = ["u_x", "u_y", "b", "c"];

/// The record that `given` returns: all that the inputs decide.
#[derive(Clone, Copy)]
pub struct Setting(pub Expr);

impl Setting {
    pub const NAME: &str = "setting";

    pub fn of(block: &mut Block, inputs: Expr) -> Self {
        Self(block.define(Self::NAME, Type::Record(Self::NAME), Expr::call("given", &[inputs])))
    }

    pub fn map(self) -> AffineMap<Expr> {
        let pair = |names: [&'static str; 2]| names.map(|name| self.0.field(name));
        let (scales, offset) = (pair(["scale_x", "scale_y"]), pair(["offset_x", "offset_y"]));
        AffineMap::triangular(scales, self.0.field("shear"), offset)
    }

    pub fn log_det(self) -> Expr {
        self.0.field("log_det")
    }

    pub fn threshold(self) -> Expr {
        self.0.field("threshold")
    }

    pub fn log_weights(self) -> Expr {
        self.0.field("log_weights")
    }

    /// Moves a layer's u, b and c by the slopes that follow them in its row.
    pub fn move_layer(self, block: &mut Block, moved: &[Expr], slopes: &[Expr]) {
        for (input, slopes) in slopes.chunks(MOVED_IN_LAYER.len()).enumerate() {
            for (&number, slope) in moved.iter().zip(slopes) {
                block.set(number, slope.mul_add(self.0.field("scaled").at(input), number));
            }
        }
    }
}

/// The names of a layer's slopes.
pub fn slope_names(parts: &Parts) -> impl Iterator<Item = String> {
    let inputs = 0..parts.conditioning.inputs.len();
    inputs.flat_map(|input| MOVED_IN_LAYER.map(|name| format!("{name}_slope_{input}")))
}

/// Those of the layer at `index`.
pub fn slopes(parts: &Parts, index: usize) -> impl Iterator<Item = f32> {
    let (count, w) = (parts.conditioning.inputs.len(), parts.layers[index].w);
    let own = &parts.conditioning.slopes[index * count..][..count];
    own.iter().flat_map(move |&[x, y, b]| [x, y, b, f32::careful_dot(w, Vector2::new(x, y))])
}

/// Whether `value` is within the input's range. NaN is not.
pub fn is_in_range(input: &Input, value: Expr) -> Expr {
    let [least, greatest] = input.range.map(|end| Expr::from(end).single());
    least.at_most(value).and(value.at_most(greatest))
}

/// Adds `in_range` and `given`. `log_det` and `threshold` are those at the middle of the ranges.
pub fn write(program: &mut Program, parts: &Parts, log_det: f32, threshold: Expr) {
    // No `..`: a new way for inputs to act must not be left out in silence.
    let Conditioning { inputs, terms, slopes: _, knots, weights, extrapolation } =
        &parts.conditioning;
    let parameters = [("inputs", Type::Floats(inputs.len()))];
    let doc = "Whether every input is within the range that the model knows.";
    program.function(("in_range", doc), &parameters, Type::Bool, |block, arguments| {
        for (index, input) in inputs.iter().enumerate() {
            let value = arguments[0].at(index).single();
            block.when(!is_in_range(input, value), |block| block.answer(false));
        }
        block.answer(true);
    });

    write_maps(program, inputs, knots);
    let weights = (!weights.is_empty()).then(|| weights::write_table(program, parts));
    write_record(program, inputs.len(), weights.as_ref());
    let doc =
        "What a unit of each term adds. The terms are the inputs, and their products in pairs.";
    let table = program.table("terms", doc, Cells::rows(MOVED, terms.iter().copied()));
    let (doc, record) = ("All that these inputs decide.", Type::Record(Setting::NAME));
    program.function(("given", doc), &parameters, record, |block, arguments| {
        let setting = block.declare(Setting::NAME, record);
        let scaled: Vec<_> = (0..inputs.len()).map(|k| setting.field("scaled").at(k)).collect();
        let values: Vec<_> = (0..inputs.len()).map(|k| arguments[0].at(k).single()).collect();
        for (index, input) in inputs.iter().enumerate() {
            let own = match knots.is_empty() {
                true => scale_evenly(input, values[index]),
                false => Expr::call(&format!("scale_{index}"), &[values[index]]),
            };
            block.set(scaled[index], own);
        }
        let (terms, mut count) = (block.declare("terms", Type::Array(table.len())), 0);
        for_each_term(&scaled, |first, second| {
            block.set(terms.at(count), second.map_or(first, |second| first * second));
            count += 1;
        });

        let sums = MOVED.map(|name| block.define(&format!("{name}_sum"), Type::Float, 0.0));
        block.each("i", table.len(), |block, i| {
            for (sum, slope) in sums.into_iter().zip(block.row(&table, i)) {
                block.set(sum, slope.mul_add(terms.at(i), sum));
            }
        });

        let ([[first, _], [sheared, second]], [x, y]) = (parts.affine.matrix, parts.affine.offset);
        let [log_scale_x, log_scale_y, shear, offset_x, offset_y, moved_threshold] = sums;
        let results = [
            ("scale_x", Expr::from(first) * Expr::call("exp", &[log_scale_x])),
            ("scale_y", Expr::from(second) * Expr::call("exp", &[log_scale_y])),
            ("shear", shear + (sheared / first).into()),
            ("offset_x", offset_x + x.into()),
            ("offset_y", offset_y + y.into()),
            ("log_det", log_scale_x + log_scale_y + log_det.into()),
            ("threshold", moved_threshold + threshold),
        ];
        results.into_iter().for_each(|(name, value)| block.set(setting.field(name), value));
        lower_threshold(block, Setting(setting).threshold(), &values, extrapolation);
        if let Some(table) = &weights {
            weights::fill(block, table, &scaled, Setting(setting).log_weights());
        }
        block.answer(setting);
    });
}

fn scale_evenly(&Input { range: [least, greatest], .. }: &Input, value: Expr) -> Expr {
    let gain = (2.0 / (f64::from(greatest) - f64::from(least))) as f32;
    (value - Expr::from(least).single()) * gain.into() - 1.0.into()
}

/// Adds a function for each input, which scales it along the line through its `knots`.
fn write_maps(program: &mut Program, inputs: &[Input], mut knots: &[[f32; 2]]) {
    for (index, input) in inputs.iter().enumerate() {
        let Some(last) = knots.iter().position(|&[value, _]| value >= input.range[1]) else {
            return;
        };
        let (own, later) = knots.split_at(last + 1);
        knots = later;
        let segment = |(&[left, start], &[right, end]): (&[f32; 2], &[f32; 2])| {
            [left, start, (end - start) / (right - left)]
        };
        let cells = Cells::rows(["left", "start", "slope"], own.iter().zip(&own[1..]).map(segment));
        let doc = format!("The straight pieces of the map that scales input {index}.");
        let table = program.table(&format!("segments_{index}"), &doc, cells);

        let (name, doc) =
            (format!("scale_{index}"), format!("Input {index}, from -1 to 1 over its range."));
        program.function(
            (&name, &doc),
            &[("value", Type::Float)],
            Type::Float,
            |block, arguments| {
                let (value, scaled) =
                    (arguments[0], block.define("scaled", Type::Float, own[0][1]));
                block.each("i", table.len(), |block, i| {
                    let [left, start, slope] = array(&block.row(&table, i));
                    block.when(value.below(left), |block| block.push(Statement::Break));
                    block.set(scaled, start + (value - left) * slope);
                });
                block.answer(scaled);
            },
        );
    }
}

fn lower_threshold(
    block: &mut Block,
    threshold: Expr,
    values: &[Expr],
    extrapolation: &[[f32; 4]],
) {
    if !extrapolation.is_empty() {
        block.comment(
            "The threshold falls where an input is past all that the model was fitted on.",
        );
    }
    for (&value, numbers) in values.iter().zip(extrapolation) {
        let [low, high, below, above] = numbers.map(Expr::from);
        for (lesser, greater, fall) in [(value, low, below), (high, value, above)] {
            let lowered = threshold - (greater - lesser) * fall;
            if lowered != threshold {
                block.when(lesser.below(greater), |block| block.set(threshold, lowered));
            }
        }
    }
}

fn write_record(program: &mut Program, inputs: usize, weights: Option<&Table>) {
    let mut fields = vec![
        ("scaled", Type::Array(inputs), "Each input, from -1 to 1 over its range."),
        ("scale_x", Type::Float, "The affine map from the layers' units to the readings'."),
        ("scale_y", Type::Float, ""),
        ("shear", Type::Float, ""),
        ("offset_x", Type::Float, ""),
        ("offset_y", Type::Float, ""),
        ("log_det", Type::Float, ""),
        ("threshold", Type::Float, "A log-density below this is an anomaly."),
    ];
    let doc = "The logarithm of each Gaussian's weight, in bits.";
    fields.extend(weights.map(|table| ("log_weights", Type::Array(table.len()), doc)));
    let doc = "The flow at one setting of its inputs.";
    program.record(Record { name: Setting::NAME, doc, is_public: false, fields });
}
