//! Runs a program with its derivatives along two directions.
//!
//! Duals give each operation's own two partial derivatives. Whole duals are not kept between
//! operations: there the compiler could not see which tangents they have, and would copy them all.

use super::program::{Node, Program};
use crate::autodiff::Dual;
use crate::simd::Math;

pub(crate) struct Tangents<'a, T> {
    program: &'a Program,
    /// Each node's value, and then its two derivatives.
    slots: Vec<[T; 3]>,
}

impl<'a, T: Math> Tangents<'a, T> {
    #[inline(always)]
    pub fn new(program: &'a Program, zero: T) -> Self {
        let mut slots = Vec::with_capacity(program.nodes.len());
        for node in &program.nodes {
            slots.push([zero.precise(node.constant().unwrap_or(0.0)), zero, zero]);
        }
        Self { program, slots }
    }

    #[inline(always)]
    pub fn run(&mut self, point: &[Dual<T, 2>; 2]) -> Dual<T, 2> {
        let (nodes, zero) = (&self.program.nodes, point[0].value.constant(0.0));
        for (slot, node) in nodes.iter().enumerate() {
            match *node {
                Node::Apply(op, a, b) => {
                    let [first, second] = [
                        Dual::<T, 2>::variable(self.slots[a][0], 0),
                        Dual::variable(self.slots[b][0], 1),
                    ];
                    let local = op.of(first, second);
                    let (mut along_x, mut along_y) = (zero, zero);
                    // A constant is passed over: the derivative by it may be undefined, as a power's is.
                    if nodes[a].constant().is_none() {
                        along_x = local.derivative(0) * self.slots[a][1];
                        along_y = local.derivative(0) * self.slots[a][2];
                    }
                    if let (None, Some(by_second)) = (nodes[b].constant(), local.tangents[1]) {
                        along_x = by_second.mul_add(self.slots[b][1], along_x);
                        along_y = by_second.mul_add(self.slots[b][2], along_y);
                    }
                    self.slots[slot] = [local.value, along_x, along_y];
                }
                Node::Input(axis) => {
                    self.slots[slot] =
                        [point[axis].value, point[axis].derivative(0), point[axis].derivative(1)];
                }
                Node::Constant(_) => {}
            }
        }
        let [value, along_x, along_y] = self.slots[self.program.result];
        Dual { value, tangents: [Some(along_x), Some(along_y)] }
    }
}
