//! The library's formulas for layers and mixtures, each traced into the body of a loop.

use std::f32::consts::LOG2_E;

use flow_nostd::formulas::{FloatComponent, LogSum, Solver};
use flow_nostd::{Layer, Real, Response, Vector2};

use crate::model::export::code::{Block, Expr, Program, Statement, Table, Type};

/// The columns of a table of layers.
pub const LAYER: [&str; 6] = ["w_x", "w_y", "u_x", "u_y", "b", "c"];

/// A term must clear the threshold by this many bits to end a sum, so that rounding cannot matter.
const CLEARANCE_BITS: f32 = 0.01;

pub fn numbers(Layer { w, u, b, c }: &Layer) -> [f32; 6] {
    [w.x, w.y, u.x, u.y, *b, *c]
}

pub fn layer(row: &[Expr]) -> Layer<Expr> {
    let [w_x, w_y, u_x, u_y, b, c] = array(row);
    Layer { w: Vector2::new(w_x, w_y), u: Vector2::new(u_x, u_y), b, c }
}

/// The first `N` of a row's numbers, or of a function's arguments.
pub fn array<const N: usize>(values: &[Expr]) -> [Expr; N] {
    std::array::from_fn(|index| values[index])
}

pub fn set_point(z: Vector2<Expr>, to: Vector2<Expr>) -> Vec<Statement> {
    vec![Statement::Assign(z.x, to.x), Statement::Assign(z.y, to.y)]
}

/// Applies the layer to `z` or undoes it, and multiplies `product` by its determinant.
pub fn cross_layer(
    block: &mut Block,
    layer: &Layer<Expr>,
    is_forward: bool,
    z: Vector2<Expr>,
    product: Expr,
) {
    block.trace(&["t", "t_squared"], || {
        let (image, det) = if is_forward {
            layer.forward(z)
        } else {
            let t = Expr::call("solve", &[layer.activation(z), layer.c]);
            (layer.displace(z, -t), Response::from_tanh(t, layer.c).det)
        };
        [set_point(z, image), vec![Statement::Assign(product, product * det)]].concat()
    });
}

pub fn write_solve(program: &mut Program) {
    let doc = "tanh a, for the a that solves a + c tanh a = target, by Halley's method.";
    let parameters = [("target", Type::Float), ("c", Type::Float)];
    program.function(("solve", doc), &parameters, Type::Float, |block, arguments| {
        let [target, c] = array(arguments);
        block.trace(&["central", "clamped"], || {
            let Solver { a, t } = Solver::new(target, c);
            vec![Statement::float("a", a), Statement::float("latest", t)]
        });
        let before = Solver { a: Expr::local("a"), t: Expr::local("latest") };
        block.each("i", Solver::<Expr>::MAX_STEPS, |block, _| {
            block.trace(&["t", "slope", "c_slope", "det", "newton", "curvature", "step"], || {
                let mut after = before;
                match after.step(target, c) {
                    true => vec![Statement::Return(after.t)],
                    false => vec![
                        Statement::Assign(before.a, after.a),
                        Statement::Assign(before.t, after.t),
                    ],
                }
            });
        });
        block.answer(before.t);
    });
}

/// Reads the Gaussian at `index`.
pub fn gaussian(
    block: &mut Block,
    table: &Table,
    index: Expr,
    log_weights: Option<Expr>,
) -> FloatComponent<Expr> {
    let mut numbers: [Expr; 6] = array(&block.row(table, index));
    if let (Some(log_weights), [.., peak]) = (log_weights, &mut numbers) {
        *peak = *peak + log_weights.at(index);
    }
    FloatComponent::new(numbers)
}

/// Where the weights move, the table leaves them out, and the function takes their logarithms last.
pub fn write_mixture(program: &mut Program, gaussians: &Table, moves_weights: bool) {
    let doc = "The mixture's log-density. `known` is a term that will come, in bits, or else the \
               lowest float. If one term alone is above `enough`, the answer is the highest float.";
    let mut parameters = Vec::from(["x", "y", "known", "enough"].map(|name| (name, Type::Float)));
    parameters.extend(moves_weights.then_some(("log_weights", Type::Floats(gaussians.len()))));
    program.function(("mixture", doc), &parameters, Type::Float, |block, arguments| {
        let [x, y, known, enough] = array(arguments);
        let bar =
            block.define("bar", Type::Float, enough.mul_add(LOG2_E.into(), CLEARANCE_BITS.into()));
        block.comment(
            "The sum is kept over its largest term, and leaves out those below the cut-off.",
        );
        let terms = Sum::define(block, ["largest", "cut_off", "total"], known);
        block.each("i", gaussians.len(), |block, i| {
            let gaussian = gaussian(block, gaussians, i, arguments.get(4).copied());
            block.trace(&["dx", "p", "q"], || {
                vec![Statement::float("term", gaussian.log2_density(Vector2::new(x, y)))]
            });
            let term = Expr::local("term");
            block.trace(&["lag"], || match term.any_above(terms.0.floor) && term.any_above(bar) {
                true => vec![Statement::Return(f32::MAX.into())],
                false => terms.add(term),
            });
        });
        block.answer(terms.ln());
    });
}

/// A [`LogSum`] in variables.
#[derive(Clone, Copy)]
pub struct Sum(pub LogSum<Expr>);

impl Sum {
    pub fn define(block: &mut Block, names: [&str; 3], known: Expr) -> Self {
        let LogSum { best, floor, sum } = LogSum::new(known);
        let mut define = |index: usize, value| block.define(names[index], Type::Float, value);
        Self(LogSum { best: define(0, best), floor: define(1, floor), sum: define(2, sum) })
    }

    /// The step that takes in a term. The one value that it uses twice is the term's lag.
    pub fn add(self, term: Expr) -> Vec<Statement> {
        let (before, mut after) = (self.0, self.0);
        after.add(term);
        let changes =
            [(before.sum, after.sum), (before.floor, after.floor), (before.best, after.best)];
        changes.map(|(place, value)| Statement::Assign(place, value)).into()
    }

    /// The natural logarithm of the sum, or `f32::MIN` if it is empty.
    pub fn ln(self) -> Expr {
        Expr::from(0.0).if_below(self.0.sum, self.0.ln(), f32::MIN.into())
    }
}
