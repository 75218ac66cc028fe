//! Interval arithmetic: how low a formula can be anywhere in a box.
//!
//! An interval holds every value that a part of the formula takes where it is defined, up to
//! rounding. If it is defined nowhere in the box, both ends are NaN.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};
use flow_nostd::Real;

use super::doubles::{DOUBLES, Doubles};
use super::machine::column;
use super::program::{Node, Op, Program};
use super::quadratic::Quadratic;
use crate::geometry::Bounds;
use crate::simd::{Math, at_level};

/// Stands in for infinity. No sum or product of two such numbers is undefined.
const HUGE: f64 = 1e150;

/// The low end and the high end.
type Interval<T> = [T; 2];

impl Program {
    /// For each of `boxes`, a value that the result is nowhere below.
    pub fn lower_bounds(&self, boxes: &[Bounds]) -> Vec<f64> {
        if boxes.is_empty() {
            return Vec::new();
        }
        let edges: Vec<[f64; 4]> =
            boxes.iter().map(|&Bounds([x, y])| [x[0], x[1], y[0], y[1]]).collect();
        let mut bounds = Vec::with_capacity(boxes.len() + DOUBLES);
        let quadratics = Quadratic::of_loose_nodes(self);
        at_level!(Level::new(), simd => {
            let zero = Doubles(f64x8::splat(simd, 0.0));
            let (mut slots, mut sides) = (vec![[zero; 2]; self.nodes.len()], [[zero; 2]; 2]);
            for edges in edges.chunks(DOUBLES) {
                for (k, edge) in sides.as_flattened_mut().iter_mut().enumerate() {
                    *edge = Doubles(f64x8::from_slice(simd, &column(edges, k)));
                }
                for (slot, &node) in self.nodes.iter().enumerate() {
                    let [mut low, mut high] = match node {
                        Node::Input(axis) => sides[axis],
                        Node::Constant(bits) => [zero.precise(f64::from_bits(bits)); 2],
                        Node::Apply(op, a, b) => image(op, slots[a], slots[b], a == b),
                    };
                    if let Some(quadratic) = quadratics[slot] {
                        let [least, most] = quadratic.range(sides[0], sides[1]);
                        (low, high) = (least.max(low), most.min(high));
                    }
                    slots[slot] = finite([low, high]);
                }
                bounds.extend_from_slice(&slots[self.result][0].0.as_slice()[..edges.len()]);
            }
        });
        bounds.into_iter().map(|low| if low.is_nan() { f64::INFINITY } else { low }).collect()
    }
}

#[inline(always)]
fn finite<T: Math>([low, high]: Interval<T>) -> Interval<T> {
    let huge = low.precise(HUGE);
    [huge.min((-huge).max(low)), huge.min((-huge).max(high))]
}

/// An interval that holds `op` of any numbers in `a` and `b`, which may be one and the same number.
#[inline(always)]
fn image<T: Math>(op: Op, a: Interval<T>, b: Interval<T>, is_same: bool) -> Interval<T> {
    let (zero, one, huge) = (a[0].precise(0.0), a[0].precise(1.0), a[0].precise(HUGE));
    // The operands at which the result is extreme: two pairs if it is monotonic, else all four.
    let flip = |[low, high]: Interval<T>| [high, low];
    let (first, second, corners) = match op {
        // Most of any formula, so worth a short cut.
        Op::Add => return [a[0] + b[0], a[1] + b[1]],
        Op::Sub => return [a[0] - b[1], a[1] - b[0]],
        Op::Min | Op::Max | Op::Top | Op::LogAddExp | Op::Exp | Op::Tanh => (a, b, 2),
        Op::Share | Op::Within => (a, flip(b), 2),
        Op::Neg | Op::Less => (flip(a), b, 2),
        Op::Abs => return sizes(a),
        Op::Mul if is_same => (sizes(a), sizes(a), 2),
        Op::Sqrt | Op::Log => ([a[1].min(zero.max(a[0])), a[1]], b, 2),
        Op::Pow => (sizes(a), b, 4),
        Op::Mul | Op::Div | Op::Atan2 => (a, b, 4),
        Op::Sin | Op::Cos => (a, b, 2),
    };
    let mut values = [zero; 4];
    let second = [second[0], second[1], second[1], second[0]];
    op.apply(&[first[0], first[1], first[0], first[1]], &second, &mut values[..corners]);
    let [p, q, r, s] = values;
    let hull = [p.min(q).min(r.min(s)), p.max(q).max(r.max(s))];
    match op {
        Op::Mul if !is_same => hull,
        Op::Share => [one.min(p), one.min(q)],
        Op::Div => if_spans_zero(b, [-huge, huge], hull),
        // The angle jumps across the negative x axis.
        Op::Atan2 => {
            let cut = if_spans_zero(a, [zero.precise(-PI), zero.precise(PI)], hull);
            [zero.if_below(b[0], hull[0], cut[0]), zero.if_below(b[0], hull[1], cut[1])]
        }
        // A negative base gives either sign, or nothing.
        Op::Pow => [a[0].if_below(zero, -hull[1], hull[0]), hull[1]],
        Op::Sin | Op::Cos => {
            let crest = if op == Op::Sin { FRAC_PI_2 } else { 0.0 };
            [if_passes(a, crest + PI, -one, p.min(q)), if_passes(a, crest, one, p.max(q))]
        }
        _ => [p, q],
    }
}

/// The interval of the magnitudes.
#[inline(always)]
fn sizes<T: Math>([low, high]: Interval<T>) -> Interval<T> {
    [low.precise(0.0).max(low.max(-high)), high.max(-low)]
}

#[inline(always)]
fn if_spans_zero<T: Math>(
    a: Interval<T>,
    then: Interval<T>,
    otherwise: Interval<T>,
) -> Interval<T> {
    let (gap, tiny) = (sizes(a)[0], a[0].precise(f64::MIN_POSITIVE));
    [gap.if_below(tiny, then[0], otherwise[0]), gap.if_below(tiny, then[1], otherwise[1])]
}

/// `then` where the interval holds `angle`, give or take whole turns.
#[inline(always)]
fn if_passes<T: Math>([low, high]: Interval<T>, angle: f64, then: T, otherwise: T) -> T {
    let (half, rounder) = (low.precise(0.5 / TAU), low.precise(1.5 / f64::EPSILON));
    let turns = (low + high - low.precise(2.0 * angle)) * half;
    let from_nearest = (turns - ((turns + rounder) - rounder)).abs();
    from_nearest.if_below((high - low) * half, then, otherwise)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use crate::geometry::Bounds;
    use crate::source::formula::Formula;

    #[test]
    fn no_point_is_below_its_box_and_a_small_box_is_tight() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let region = "x*y < 1 or not abs(x) > 2".parse().unwrap();
        for text in [
            "x*y - x^2 + y^3",
            "3*x^2 - (x - 2*y + 1)*(x + y) + x",
            "x/y + tanh(x)",
            "sin(2*x) + cos(x*y)",
            "atan2(y, x)",
            "log(x) + sqrt(y + 1)",
            "x^1.5 + abs(y)^x + 2^y",
            "y^-3",
            "min(x, y) * max(x, -y) + logaddexp(x, y)",
            "log(3*exp(-x^2) - y*exp(x*y) + 1)",
        ] {
            for sign in ["+", "-"] {
                let formula: Formula = format!("{sign}({text})").parse().unwrap();
                let formula = formula.within(&region).unwrap();
                let mut loose = 0;
                for size in [4.0, 0.5, 1e-9].repeat(300) {
                    let corner: [f64; 2] = [0, 1].map(|_| rng.random_range(-4.0..4.0));
                    let bound =
                        formula.0.lower_bounds(&[Bounds(corner.map(|at| [at, at + size]))])[0];
                    for _ in 0..20 {
                        let [x, y] = corner.map(|at| at + size * rng.random::<f64>());
                        let value = formula.at(x, y);
                        assert!(
                            !value.is_finite() || value >= bound - 1e-9 * bound.abs(),
                            "{text} at {x}, {y}"
                        );
                        loose += usize::from(
                            size < 0.1
                                && value.is_finite()
                                && value - bound > 1e-4 * value.abs().max(1.0),
                        );
                    }
                }
                assert_eq!(loose, 0, "{sign}{text}");
            }
        }
    }
}
