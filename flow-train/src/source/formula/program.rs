//! A formula as a flat list of operations.

use std::collections::HashMap;

use crate::simd::Math;

/// A place in the list.
pub(super) type Slot = usize;

/// Declares the operations, each with its meaning on any kind of number.
macro_rules! operations {
    (|$a:ident, $b:ident| $($name:ident => $meaning:expr,)*) => {
        /// An operation on two numbers. Those of one number ignore the second.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Op { $($name),* }

        impl Op {
            #[inline(always)]
            pub fn of<T: Math>(self, $a: T, $b: T) -> T {
                match self { $(Self::$name => $meaning,)* }
            }

            /// Does `work` in a copy of its own for each operation, where [`of`](Self::of) has no choice
            /// left to make.
            #[inline(always)]
            pub fn choose(self, work: impl FnOnce(Self)) {
                match self { $(Self::$name => work(Self::$name),)* }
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
    // exp(a − b), where a is known not to exceed b.
    Share => (a - b).exp(),
    LogAddExp => a.log_add_exp(b),
    // A truth is 1, a falsehood −1, and 0 where an operand is undefined. So `and` is the minimum,
    // `or` the maximum and `not` the negative, which is Kleene's logic.
    Less => {
        let (yes, no) = (a.constant(1.0), a.constant(-1.0));
        a.if_below(b, yes, b.if_below(a, no, (a - b).if_below(yes, no, a.constant(0.0))))
    },
    // The first operand where the second is true, and infinite elsewhere.
    Within => b.constant(0.0).if_below(b, a, a.constant(f32::INFINITY)),
    Neg => -a,
    Abs => a.abs(),
    Sqrt => a.sqrt(),
    Exp => a.exp(),
    Log => a.log(),
    Sin => a.sin(),
    Cos => a.cos(),
    Tanh => a.tanh(),
}

impl Op {
    /// [`of`](Self::of) on rows, with the choice made once.
    #[inline(always)]
    pub fn apply<T: Math>(self, first: &[T], second: &[T], results: &mut [T]) {
        self.choose(
            #[inline(always)]
            |op| {
                for ((result, &a), &b) in results.iter_mut().zip(first).zip(second) {
                    *result = op.of(a, b);
                }
            },
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Input(usize),
    /// The bits of an `f64`.
    Constant(u64),
    Apply(Op, Slot, Slot),
}

/// Builds a [`Program`]. It folds constants, and computes a repeated part only once.
#[derive(Debug, Default)]
pub(super) struct Builder {
    nodes: Vec<Node>,
    known: HashMap<Node, Slot>,
}

impl Builder {
    pub fn input(&mut self, index: usize) -> Slot {
        self.intern(Node::Input(index))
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
            (_, Some(a), Some(b)) => self.constant(op.of(a, b)),
            (Op::Add, Some(0.0), _) | (Op::Mul, Some(1.0), _) => b,
            (Op::Add | Op::Sub, _, Some(0.0)) | (Op::Mul | Op::Div | Op::Pow, _, Some(1.0)) => a,
            (Op::Pow, _, Some(0.5)) => self.unary(Op::Sqrt, a),
            (Op::Pow, _, Some(n @ 2.0..=64.0)) if n.fract() == 0.0 => self.whole_power(a, n as u32),
            (Op::Pow, _, Some(n @ -64.0..=-1.0)) if n.fract() == 0.0 => {
                let (one, power) = (self.constant(1.0), self.whole_power(a, -n as u32));
                self.binary(Op::Div, one, power)
            }
            _ => self.intern(Node::Apply(op, a, b)),
        }
    }

    /// Copies `program` in, reading these slots for its inputs. Returns its result.
    ///
    /// A division by a constant becomes a product, which is quicker and may differ in the last bit.
    pub fn inline(&mut self, program: &Program, inputs: &[Slot]) -> Slot {
        let mut moved: Vec<Slot> = Vec::with_capacity(program.nodes.len());
        for &node in &program.nodes {
            moved.push(match node {
                Node::Input(index) => inputs[index],
                Node::Constant(_) => self.intern(node),
                Node::Apply(op, a, b) => match self.value_of(moved[b]).map(f64::recip) {
                    Some(factor) if op == Op::Div && factor.is_normal() => {
                        self.with_constant(Op::Mul, moved[a], factor)
                    }
                    _ => self.binary(op, moved[a], moved[b]),
                },
            });
        }
        moved[program.result]
    }

    pub fn with_constant(&mut self, op: Op, a: Slot, constant: f64) -> Slot {
        let b = self.constant(constant);
        self.binary(op, a, b)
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
    pub fn finish(&self, result: Slot) -> Program {
        let mut needed = vec![false; self.nodes.len()];
        needed[result] = true;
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
    pub fn constant(self) -> Option<f64> {
        match self {
            Self::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

/// Operations in an order in which each follows its operands.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(super) nodes: Vec<Node>,
    pub(super) result: Slot,
}

impl Program {
    pub fn constants(&self) -> impl Iterator<Item = f64> {
        self.nodes.iter().filter_map(|node| node.constant())
    }

    pub(super) fn reads(&self, input: usize) -> bool {
        self.nodes.contains(&Node::Input(input))
    }
}
