//! Runs a program, on any kind of number.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8};

use super::doubles::{DOUBLES, Doubles};
use super::program::{Node, Program};
use crate::simd::{Math, at_level};

/// The vectors that go through each operation together, to spread the cost of choosing it.
const ABREAST: usize = 8;

/// Runs a program on up to `width` points at a time.
struct Machine<'a, T> {
    program: &'a Program,
    /// Each node's value at each point.
    slots: Vec<T>,
    width: usize,
}

impl<'a, T: Math> Machine<'a, T> {
    #[inline(always)]
    fn new(program: &'a Program, like: T, width: usize) -> Self {
        let mut slots = Vec::with_capacity(program.nodes.len() * width);
        for node in &program.nodes {
            slots.resize(slots.len() + width, like.precise(node.constant().unwrap_or(0.0)));
        }
        Self { program, slots, width }
    }

    /// `input(k, index)` is an input of point `k`.
    #[inline(always)]
    fn run(&mut self, count: usize, input: impl Fn(usize, usize) -> T) -> &[T] {
        let width = self.width;
        for (slot, node) in self.program.nodes.iter().enumerate() {
            let (earlier, later) = self.slots.split_at_mut(slot * width);
            let results = &mut later[..count];
            match *node {
                Node::Apply(op, a, b) => {
                    op.apply(&earlier[a * width..], &earlier[b * width..], results)
                }
                Node::Input(index) => {
                    for (k, result) in results.iter_mut().enumerate() {
                        *result = input(k, index);
                    }
                }
                Node::Constant(_) => {}
            }
        }
        &self.slots[self.program.result * width..][..count]
    }
}

impl Program {
    /// The result at each of `points`, on SIMD lanes. Any inputs after x and y are in `others`.
    pub(super) fn evaluate(&self, points: &[[f64; 2]], others: &[[f64; 4]]) -> Vec<f64> {
        let vectors = points.len().div_ceil(DOUBLES);
        let mut values = vec![[0.0; DOUBLES]; vectors];
        at_level!(Level::new(), simd => {
            let zero = Doubles(f64x8::splat(simd, 0.0));
            let mut machine = Machine::new(self, zero, vectors.min(ABREAST));
            for (chunk, values) in values.chunks_mut(ABREAST).enumerate() {
                let results = machine.run(values.len(), #[inline(always)] |k, index| {
                    let first = (chunk * ABREAST + k) * DOUBLES;
                    let column = match index {
                        0 | 1 => column(&points[first..], index),
                        _ => column(&others[first..], index - 2),
                    };
                    Doubles(f64x8::from_slice(simd, &column))
                });
                for (result, values) in results.iter().zip(values) {
                    result.0.store_slice(values);
                }
            }
        });
        let mut values = values.into_flattened();
        values.truncate(points.len());
        values
    }

    /// The result in each of `count` rows, whose inputs are `input(row, index)`. The functions are
    /// the standard library's, so that `10^x == 100` holds where it should.
    pub(super) fn evaluate_exactly(
        &self,
        count: usize,
        input: impl Fn(usize, usize) -> f64,
    ) -> Vec<f64> {
        const ROWS: usize = ABREAST * DOUBLES;
        let mut machine = Machine::new(self, 0.0, count.min(ROWS));
        let mut values = Vec::with_capacity(count);
        for first in (0..count).step_by(ROWS) {
            values
                .extend(machine.run((count - first).min(ROWS), |k, index| input(first + k, index)));
        }
        values
    }
}

/// One number from each of the first rows. The last row stands in for any that are lacking.
#[inline(always)]
pub(super) fn column<const N: usize>(rows: &[[f64; N]], index: usize) -> [f64; DOUBLES] {
    let mut column = [0.0; DOUBLES];
    match rows.first_chunk::<DOUBLES>() {
        Some(rows) => (0..DOUBLES).for_each(|k| column[k] = rows[k][index]),
        None => (0..DOUBLES).for_each(|k| column[k] = rows[k.min(rows.len() - 1)][index]),
    }
    column
}
