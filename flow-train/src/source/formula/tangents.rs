//! Runs a program with its derivatives along two directions.
//!
//! Duals give each operation's own two partial derivatives. Whole duals are not kept between
//! operations: there the compiler could not see which tangents they have, and would copy them all.

use super::program::{Node, Op, Program, Slot};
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
        for (slot, node) in self.program.nodes.iter().enumerate() {
            match *node {
                Node::Apply(op, a, b) => op.choose(
                    #[inline(always)]
                    |op| self.apply(op, [a, b], slot),
                ),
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

    #[inline(always)]
    fn apply(&mut self, op: Op, [a, b]: [Slot; 2], slot: Slot) {
        let (earlier, later) = self.slots.split_at_mut(slot);
        let (first, second, result) = (&earlier[a], &earlier[b], &mut later[0]);
        let local = op.of(Dual::<T, 2>::variable(first[0], 0), Dual::variable(second[0], 1));
        let (by_first, by_second) = (local.derivative(0), local.derivative(1));
        // A constant is passed over: the derivative by it may be undefined, as a power's is.
        let is_constant = |slot: Slot| self.program.nodes[slot].constant().is_some();
        result[0] = local.value;
        if local.tangents[1].is_none() || is_constant(b) {
            (result[1], result[2]) = (by_first * first[1], by_first * first[2]);
        } else if is_constant(a) {
            (result[1], result[2]) = (by_second * second[1], by_second * second[2]);
        } else {
            result[1] = by_second.mul_add(second[1], by_first * first[1]);
            result[2] = by_second.mul_add(second[2], by_first * first[2]);
        }
    }
}
