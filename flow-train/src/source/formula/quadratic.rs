//! The parts of a formula that are quadratics in x and y.
//!
//! Plain intervals forget that the terms of x² − 2xy + y² move together. A quadratic's range is
//! known far more closely from its value, slope and bend at the centre of a box.

use super::program::{Node, Op, Program};
use crate::simd::Math;

/// The coefficients of 1, x, y, x², xy and y².
#[derive(Clone, Copy)]
pub(super) struct Quadratic([f64; 6]);

impl Quadratic {
    /// For each node, its quadratic, if it is one and plain intervals would overstate its range.
    pub fn of_loose_nodes(program: &Program) -> Vec<Option<Self>> {
        let (mut all, mut loose) = (Vec::<Option<Self>>::new(), Vec::new());
        for &node in &program.nodes {
            let (quadratic, is_loose) = match node {
                Node::Constant(bits) => (Some(Self::term(0, f64::from_bits(bits))), false),
                Node::Input(axis) => (Some(Self::term(1 + axis, 1.0)), false),
                Node::Apply(op, a, b) => all[a].zip(all[b]).map_or((None, false), |(p, q)| {
                    (p.apply(op, q), a != b && (0..2).any(|axis| p.reads(axis) && q.reads(axis)))
                }),
            };
            all.push(quadratic);
            loose.push(quadratic.filter(|_| is_loose));
        }
        loose
    }

    fn term(index: usize, coefficient: f64) -> Self {
        let mut coefficients = [0.0; 6];
        coefficients[index] = coefficient;
        Self(coefficients)
    }

    fn reads(self, axis: usize) -> bool {
        self.0[1 + axis] != 0.0 || self.0[3 + 2 * axis] != 0.0 || self.0[4] != 0.0
    }

    fn degree(self) -> usize {
        [0, 1, 1, 2, 2, 2][self.0.iter().rposition(|&coefficient| coefficient != 0.0).unwrap_or(0)]
    }

    /// Each coefficient times `a`, plus the other's times `b`.
    fn blend(mut self, a: f64, other: Self, b: f64) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = a * *own + b * other);
        self
    }

    fn apply(self, op: Op, other: Self) -> Option<Self> {
        let (Self(p), Self(q)) = (self, other);
        Some(match op {
            Op::Add => self.blend(1.0, other, 1.0),
            Op::Sub => self.blend(1.0, other, -1.0),
            Op::Neg => self.blend(-1.0, other, 0.0),
            Op::Mul if self.degree() + other.degree() <= 2 => {
                let cross =
                    [-p[0] * q[0], 0.0, 0.0, p[1] * q[1], p[1] * q[2] + p[2] * q[1], p[2] * q[2]];
                self.blend(q[0], other, p[0]).blend(1.0, Self(cross), 1.0)
            }
            _ => return None,
        })
    }

    /// The least and the most that it can be in a box.
    #[inline(always)]
    pub fn range<T: Math>(self, [x0, x1]: [T; 2], [y0, y1]: [T; 2]) -> [T; 2] {
        let (Self([one, a, b, aa, ab, bb]), half) = (self, x0.precise(0.5));
        let (x, y, dx, dy) =
            ((x0 + x1) * half, (y0 + y1) * half, (x1 - x0) * half, (y1 - y0) * half);
        let terms = [
            x.precise(one),
            x * x.precise(a),
            y * x.precise(b),
            x * x * x.precise(aa),
            x * y * x.precise(ab),
            y * y * x.precise(bb),
        ];
        let slope_x = x.precise(a) + x * x.precise(2.0 * aa) + y * x.precise(ab);
        let slope_y = x.precise(b) + y * x.precise(2.0 * bb) + x * x.precise(ab);
        let mut swing = slope_x.abs() * dx + slope_y.abs() * dy + x.precise(ab.abs()) * dx * dy;
        let mut value = x.precise(0.0);
        for term in terms {
            // Multiplied out, the terms may cancel, and leave only their rounding.
            (value, swing) = (value + term, swing + term.abs() * x.precise(1e-14));
        }
        let (dx, dy) = (dx * dx, dy * dy);
        [
            value - swing + dx * x.precise(aa.min(0.0)) + dy * x.precise(bb.min(0.0)),
            value + swing + dx * x.precise(aa.max(0.0)) + dy * x.precise(bb.max(0.0)),
        ]
    }
}
