//! What a formula's own parts say of where its mass may hide.

use super::Formula;
use super::program::{Builder, Node, Op, Program, Slot};
use crate::order;

impl Program {
    /// Whether one part can show through another, as a narrow term of a sum does. If none can,
    /// every feature bends the energy round it, and values alone give it away.
    pub fn can_hide(&self) -> bool {
        self.nodes.iter().any(|&node| match node {
            Node::Apply(Op::Div, _, divisor) => self.nodes[divisor].constant().is_none(),
            Node::Apply(Op::Pow, _, power) => self.nodes[power].constant().is_none_or(|n| n < 0.0),
            Node::Apply(op, ..) => {
                matches!(
                    op,
                    Op::Exp | Op::Share | Op::LogAddExp | Op::Min | Op::Max | Op::Tanh | Op::Within
                )
            }
            _ => false,
        })
    }

    /// Formulas that are lowest where some part of this one stands out: at the peak of each
    /// exponential, the bottom of each divisor and branch, and the heart of each region.
    pub fn clues(&self) -> Vec<Formula> {
        let mut parts: Vec<(Slot, f64)> = Vec::new();
        for &node in &self.nodes {
            let Node::Apply(op, a, b) = node else { continue };
            match op {
                Op::Exp | Op::Share => parts.push((a, -1.0)),
                Op::LogAddExp | Op::Max => parts.extend([(a, -1.0), (b, -1.0)]),
                Op::Min => parts.extend([(a, 1.0), (b, 1.0)]),
                Op::Tanh => parts.extend([(a, 1.0), (a, -1.0)]),
                Op::Div => parts.push((b, 1.0)),
                Op::Pow if self.nodes[b].constant().is_some_and(|n| n < 0.0) => {
                    parts.push((a, 1.0))
                }
                Op::Within => parts.push((b, -1.0)),
                _ => {}
            }
        }
        parts.retain(|&(slot, _)| matches!(self.nodes[slot], Node::Apply(..)));
        order::sort_by_key(&mut parts, |&(_, sign)| sign);
        order::sort_by_key(&mut parts, |&(slot, _)| slot as f64);
        parts.dedup();
        let (builder, slots) = self.with_margins();
        let clue = |(slot, sign): (Slot, f64)| Formula(builder.finish(slots[slot]).times(sign));
        parts.into_iter().map(clue).collect()
    }

    /// A copy in which each comparison gives the margin by which it holds, which has a slope to
    /// follow. With it comes the new place of each node.
    fn with_margins(&self) -> (Builder, Vec<Slot>) {
        let (mut builder, mut moved) = (Builder::default(), Vec::<Slot>::new());
        for &node in &self.nodes {
            moved.push(match node {
                Node::Input(index) => builder.input(index),
                Node::Constant(bits) => builder.constant(f64::from_bits(bits)),
                Node::Apply(Op::Less, a, b) => builder.binary(Op::Sub, moved[b], moved[a]),
                Node::Apply(op, a, b) => builder.binary(op, moved[a], moved[b]),
            });
        }
        (builder, moved)
    }

    fn times(mut self, factor: f64) -> Self {
        let constant = self.nodes.len();
        self.nodes.extend([
            Node::Constant(factor.to_bits()),
            Node::Apply(Op::Mul, self.result, constant),
        ]);
        Self { result: constant + 1, ..self }
    }
}
