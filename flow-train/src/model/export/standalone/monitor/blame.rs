//! Which column is behind a surprising row: the one that fits worst, given all the others.

use flow_nostd::formulas::machine::{NUDGE, ROOT_BITS, gain, include_residual};
use flow_nostd::{Real, Vector2};

use super::channel::Channel;
use crate::model::export::code::{Block, Expr, Op, Program, Table, Type};
use crate::model::export::standalone::alarm::STATE;
use crate::model::export::standalone::steps;

/// For each feature, the two sums behind its gain.
#[derive(Clone, Copy)]
struct Sums([Expr; 2]);

impl Sums {
    fn at(self, feature: Expr) -> [Expr; 2] {
        self.0.map(|array| array.at(feature))
    }

    fn set(self, block: &mut Block, feature: Expr, values: [Expr; 2]) {
        for (place, value) in self.at(feature).into_iter().zip(values) {
            block.set(place, value);
        }
    }

    fn include(self, block: &mut Block, feature: Expr, residual: Expr, slope: Expr) {
        self.set(block, feature, include_residual(self.at(feature), residual, slope));
    }
}

/// Adds the channel's `blame`. `columns` has each feature's column, and `sensors` are the first ones.
pub fn write(program: &mut Program, channel: &Channel, columns: &Table, sensors: usize) {
    let count = channel.features();
    let has_inputs = sensors < program.columns.len();
    let doc = "Shares a surprise among the sensors. The feature that would gain most, if it were \
               where the others expect it, gets all of it, and each other one less in proportion.";
    let parameters = [
        ("state", STATE),
        ("features", Type::Floats(count)),
        ("regime", Type::Index),
        ("surprise", Type::Float),
    ];
    program.function(
        (&channel.own("blame"), doc),
        &parameters,
        Type::Nothing,
        |block, arguments| {
            let [state, features, regime, surprise] = steps::array(arguments);
            let sums = Sums(
                ["gradients", "curvatures"].map(|name| block.declare(name, Type::Array(count))),
            );
            block.each("i", count, |block, i| sums.set(block, i, [0.0.into(); 2]));
            include_triangle(block, channel, regime, features, sums);
            channel.each_pair(block, regime, |block, pair, starts| {
                include_pair(block, channel, (pair, starts), features, sums);
            });

            let each_sensor = |block: &mut Block, body: &dyn Fn(&mut Block, Expr)| {
                block.each("i", count, |block, i| match has_inputs {
                    true => block.when(columns.entry(i).below(sensors), |block| body(block, i)),
                    false => body(block, i),
                });
            };
            block.comment("Each gain takes the place of its gradient.");
            let (gains, greatest) =
                (sums.0[0], block.define("greatest", Type::Float, f32::MIN_POSITIVE));
            each_sensor(block, &|block, i| {
                // Python would raise an error where the library divides by zero, and gets NaN.
                let own = Expr::from(0.0).if_below(sums.at(i)[1], gain(sums.at(i)), 0.0.into());
                let own = block.define("gain", Type::Float, own);
                block.set(gains.at(i), own.min(f32::MAX.into()));
                block.set(greatest, gains.at(i).max(greatest));
            });
            each_sensor(block, &|block, i| {
                let blame = state.field("blame").at(columns.entry(i));
                block.set(blame, blame + surprise * (gains.at(i) / greatest));
            });
        },
    );
}

fn include_triangle(
    block: &mut Block,
    channel: &Channel,
    regime: Expr,
    features: Expr,
    sums: Sums,
) {
    let start = block.define("start", Type::Index, channel.start_of(regime));
    block.range("count", 1..channel.features() + 1, |block, count| {
        let residual =
            block.define("residual", Type::Float, channel.residual(start, count, features));
        block.each("i", count, |block, i| {
            let slope = channel.weights.entry(start + 1.into() + i);
            let slope = block.define("slope", Type::Float, slope);
            sums.include(block, i, residual, slope);
        });
        block.set(start, start + (count + 1.into()));
    });
}

fn include_pair(
    block: &mut Block,
    channel: &Channel,
    (pair, starts): (Expr, [Expr; 2]),
    features: Expr,
    sums: Sums,
) {
    block.comment("A pair flow's layers count as straight near this row.");
    let z = channel.pair_residuals(block, starts, features);
    let mut in_bits = |name, x: f32, y: f32| {
        let nudged = Vector2::new(z.x + x.into(), z.y + y.into());
        channel.through_pair(block, name, pair, nudged).0.map(|part| part * ROOT_BITS.into())
    };
    let images =
        [in_bits("base", 0.0, 0.0), in_bits("right", NUDGE, 0.0), in_bits("above", 0.0, NUDGE)];
    let mut define = |name: String, value| block.define(&name, Type::Float, value);
    let axes = [(0, "x"), (1, "y")].map(|(axis, letter)| {
        let residual = define(format!("residual_{letter}"), images[0][axis]);
        let slopes = [(1, "x"), (2, "y")].map(|(image, by)| {
            define(format!("d{letter}_by_d{by}"), (images[image][axis] - residual) / NUDGE.into())
        });
        (letter, residual, slopes)
    });
    block.each("i", channel.features(), |block, i| {
        let [first, second] = starts.map(|start| channel.weights.entry(start + 1.into() + i));
        let first = block.define("weight_x", Type::Float, first);
        let second = block.define("weight_y", Type::Float, second);
        for (letter, residual, [by_x, by_y]) in axes {
            let slope =
                block.define(&format!("slope_{letter}"), Type::Float, by_x * first + by_y * second);
            sums.include(block, i, residual, slope);
        }
    });
}

pub fn write_culprit(program: &mut Program, sensors: usize) {
    let (doc, parameters) =
        ("The sensor with the most blame, if any has some.", [("state", Type::View("state"))]);
    program.function(("culprit", doc), &parameters, Type::IndexOrNone, |block, arguments| {
        let culprit = block.define("culprit", Type::IndexOrNone, Expr::new(Op::NoIndex, &[]));
        let most = block.define("most", Type::Float, 0.0);
        block.each("i", sensors, |block, i| {
            let blame = arguments[0].field("blame").at(i);
            block.when(most.below(blame), |block| {
                block.set(culprit, i);
                block.set(most, blame);
            });
        });
        block.answer(culprit);
    });
}
