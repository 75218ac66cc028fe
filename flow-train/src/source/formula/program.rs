//! A formula as a flat list of operations, and the machine that runs it.

use std::collections::HashMap;

use crate::simd::Math;

/// A place in the list.
pub(super) type Slot = usize;
pub(super) const X: Slot = 0;
pub(super) const Y: Slot = 1;

/// Declares the operations, each with its meaning on any kind of number.
macro_rules! operations {
    (|$a:ident, $b:ident| $($name:ident => $meaning:expr,)*) => {
        /// An operation on two numbers. Those of one number ignore the second.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Op { $($name),* }

        impl Op {
            #[inline(always)]
            fn apply<T: Math>(self, first: &[T], second: &[T], results: &mut [T]) {
                let rows = results.iter_mut().zip(first).zip(second);
                match self {
                    $(Self::$name => for ((result, &$a), &$b) in rows {
                        let _ = $b;
                        *result = $meaning;
                    })*
                }
            }
        }
    };
}

operations! { |a, b|
    Add => a + b,
    Sub => a - b,
    Mul => a * b,
    Div => a / b,
    Pow => a.pow(b),
    Atan2 => a.atan2(b),
    // The mean in a tie keeps an undefined operand undefined.
    Min => a.if_below(b, a, b.if_below(a, b, (a + b) * a.constant(0.5))),
    Max => a.if_below(b, b, b.if_below(a, a, (a + b) * a.constant(0.5))),
    // A cheaper maximum, for operands whose NaN shows elsewhere.
    Top => a.max(b),
    LogAddExp => a.log_add_exp(b),
    Neg => -a,
    Abs => a.abs(),
    Sqrt => a.sqrt(),
    Exp => a.exp(),
    Log => a.log(),
    Sin => a.sin(),
    Cos => a.cos(),
    Tanh => a.tanh(),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    Input,
    /// The bits of an `f64`.
    Constant(u64),
    Apply(Op, Slot, Slot),
}

/// Builds a [`Program`]. It folds constants, and computes a repeated part only once.
#[derive(Debug)]
pub(super) struct Builder {
    nodes: Vec<Node>,
    known: HashMap<Node, Slot>,
}

impl Builder {
    pub fn new() -> Self {
        Self { nodes: vec![Node::Input; 2], known: HashMap::new() }
    }

    pub fn constant(&mut self, value: f64) -> Slot {
        self.intern(Node::Constant(value.to_bits()))
    }

    pub fn value_of(&self, slot: Slot) -> Option<f64> {
        self.nodes[slot].constant()
    }

    pub fn unary(&mut self, op: Op, a: Slot) -> Slot {
        self.binary(op, a, a)
    }

    pub fn binary(&mut self, op: Op, a: Slot, b: Slot) -> Slot {
        match (op, self.value_of(a), self.value_of(b)) {
            (_, Some(a), Some(b)) => {
                let mut folded = [0.0];
                op.apply(&[a], &[b], &mut folded);
                self.constant(folded[0])
            }
            (Op::Add, Some(0.0), _) | (Op::Mul, Some(1.0), _) => b,
            (Op::Add | Op::Sub, _, Some(0.0)) | (Op::Mul | Op::Div | Op::Pow, _, Some(1.0)) => a,
            (Op::Div, _, Some(divisor)) if divisor.recip().is_normal() => {
                let factor = self.constant(divisor.recip());
                self.binary(Op::Mul, a, factor)
            }
            (Op::Pow, _, Some(0.5)) => self.unary(Op::Sqrt, a),
            (Op::Pow, _, Some(n @ 2.0..=64.0)) if n.fract() == 0.0 => self.whole_power(a, n as u32),
            _ => self.intern(Node::Apply(op, a, b)),
        }
    }

    fn whole_power(&mut self, base: Slot, n: u32) -> Slot {
        if n == 1 {
            return base;
        }
        let (a, b) = (self.whole_power(base, n / 2), self.whole_power(base, n - n / 2));
        self.binary(Op::Mul, a, b)
    }

    fn intern(&mut self, node: Node) -> Slot {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// The program that computes `result` and nothing else.
    pub fn finish(self, result: Slot) -> Program {
        let mut needed = vec![false; self.nodes.len()];
        (needed[X], needed[Y], needed[result]) = (true, true, true);
        for (slot, node) in self.nodes.iter().enumerate().rev() {
            if let (true, &Node::Apply(_, a, b)) = (needed[slot], node) {
                (needed[a], needed[b]) = (true, true);
            }
        }
        let mut moved = vec![0; self.nodes.len()];
        let mut nodes = Vec::new();
        for (slot, &node) in self.nodes.iter().enumerate().filter(|&(slot, _)| needed[slot]) {
            moved[slot] = nodes.len();
            nodes.push(match node {
                Node::Apply(op, a, b) => Node::Apply(op, moved[a], moved[b]),
                other => other,
            });
        }
        Program { nodes, result: moved[result] }
    }
}

impl Node {
    fn constant(self) -> Option<f64> {
        match self {
            Self::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

/// Operations in an order in which each follows its operands.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    nodes: Vec<Node>,
    result: Slot,
}

impl Program {
    pub fn constants(&self) -> impl Iterator<Item = f64> {
        self.nodes.iter().filter_map(|node| node.constant())
    }
}

/// Runs a program on up to `N` points at a time.
pub(crate) struct Machine<'a, T, const N: usize> {
    program: &'a Program,
    slots: Vec<[T; N]>,
}

impl<'a, T: Math, const N: usize> Machine<'a, T, N> {
    #[inline(always)]
    pub fn new(program: &'a Program, like: T) -> Self {
        let mut slots = Vec::with_capacity(program.nodes.len());
        for node in &program.nodes {
            slots.push([like.precise(node.constant().unwrap_or(0.0)); N]);
        }
        Self { program, slots }
    }

    #[inline(always)]
    pub fn run(&mut self, points: &[[T; 2]]) -> &[T] {
        for (k, &[x, y]) in points.iter().enumerate() {
            (self.slots[X][k], self.slots[Y][k]) = (x, y);
        }
        for (slot, node) in self.program.nodes.iter().enumerate() {
            if let &Node::Apply(op, a, b) = node {
                let (earlier, later) = self.slots.split_at_mut(slot);
                op.apply(&earlier[a], &earlier[b], &mut later[0][..points.len()]);
            }
        }
        &self.slots[self.program.result][..points.len()]
    }
}
