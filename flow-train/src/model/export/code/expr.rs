//! A number that writes down what is done to it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Neg, Not, Sub};

use flow_nostd::Real;

use super::trace;

/// An expression of the exported program. It is a [`Real`], so the library's formulas run on it.
///
/// Equal expressions are the same `Expr`, which is how a value that is used twice gets noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expr(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of an `f32`.
    Float(u32),
    Integer(isize),
    Bool(bool),
    /// What a verdict holds when it has no number, or no index.
    NoFloat,
    NoIndex,
    Local(String),
    /// A parameter that refers to a record of the caller's.
    Pointer(&'static str),
    Constant(&'static str),
    /// A reference to the operand, which is a local record.
    Reference,
    Field(&'static str),
    /// The element of the first operand at the second.
    Element,
    /// The elements of the first operand, from the second on.
    Tail,
    /// The number at the operand in a table of one column.
    Entry(String),
    /// The operand, rounded to `f32` in a language that computes with more digits.
    Single,
    Negate,
    Not,
    Infix(Infix),
    /// The second operand if the first holds, and otherwise the third.
    Select,
    /// A function of the program, or of the language's prelude.
    Call(String),
    /// The results of a function that has several.
    Tuple,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Infix {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Below,
    AtMost,
    Equal,
    And,
    Or,
}

/// A `Real` is `Copy` and has no lifetime, so its node has to live outside it.
#[derive(Default)]
struct Arena {
    nodes: Vec<Node>,
    known: HashMap<Node, Expr>,
}

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::default();
}

/// Frees every expression that this thread has made.
pub fn forget_all() {
    ARENA.take();
}

impl Expr {
    pub fn new(op: Op, operands: &[Self]) -> Self {
        let node = Node { op, operands: operands.to_vec() };
        ARENA.with_borrow_mut(|Arena { nodes, known }| {
            *known.entry(node).or_insert_with_key(|node| {
                nodes.push(node.clone());
                Self(nodes.len() - 1)
            })
        })
    }

    pub fn node(self) -> Node {
        ARENA.with_borrow(|arena| arena.nodes[self.0].clone())
    }

    pub fn local(name: &str) -> Self {
        Self::new(Op::Local(name.into()), &[])
    }

    pub fn call(function: &str, arguments: &[Self]) -> Self {
        Self::new(Op::Call(function.into()), arguments)
    }

    pub fn field(self, name: &'static str) -> Self {
        Self::new(Op::Field(name), &[self])
    }

    pub fn at(self, index: impl Into<Self>) -> Self {
        Self::new(Op::Element, &[self, index.into()])
    }

    pub fn tail(self, first: usize) -> Self {
        Self::new(Op::Tail, &[self, first.into()])
    }

    pub fn reference(self) -> Self {
        Self::new(Op::Reference, &[self])
    }

    /// A reading, or a number that readings are compared with, as a chip would hold it.
    pub fn single(self) -> Self {
        if self.is(0) { self } else { Self::new(Op::Single, &[self]) }
    }

    pub fn below(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.node().op == Op::Negate || other.node().op == Op::Negate {
            return (-other).infix(Infix::Below, -self);
        }
        self.infix(Infix::Below, other)
    }

    pub fn at_most(self, other: impl Into<Self>) -> Self {
        self.infix(Infix::AtMost, other.into())
    }

    pub fn equals(self, other: impl Into<Self>) -> Self {
        self.infix(Infix::Equal, other.into())
    }

    pub fn and(self, other: Self) -> Self {
        self.infix(Infix::And, other)
    }

    pub fn or(self, other: Self) -> Self {
        self.infix(Infix::Or, other)
    }

    pub fn modulo(self, divisor: usize) -> Self {
        self.infix(Infix::Remainder, divisor.into())
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match trace::known(self) {
            Some(true) => then,
            Some(false) => otherwise,
            None => Self::new(Op::Select, &[self, then, otherwise]),
        }
    }

    /// Whether `part` occurs in this expression.
    pub fn mentions(self, part: Self) -> bool {
        self == part || self.node().operands.iter().any(|operand| operand.mentions(part))
    }

    /// Its value, if it is a plain number.
    pub fn float(self) -> Option<f32> {
        if let Op::Float(bits) = self.node().op { Some(f32::from_bits(bits)) } else { None }
    }

    fn is(self, number: u8) -> bool {
        self.float() == Some(number.into()) || self.node().op == Op::Integer(number.into())
    }

    /// The expression that this one is the negative of, if it is written with a minus sign.
    fn unsigned(self) -> Option<Self> {
        let Node { op, operands } = self.node();
        match op {
            Op::Negate => Some(operands[0]),
            Op::Single => operands[0].unsigned().map(Self::single),
            _ => self.float().filter(|&value| value < 0.0).map(|value| Self::from(-value)),
        }
    }

    fn infix(self, infix: Infix, other: Self) -> Self {
        Self::new(Op::Infix(infix), &[self, other])
    }

    /// `self infix other`, or its value if both are plain numbers.
    fn arithmetic(self, infix: Infix, other: Self, compute: fn(f32, f32) -> f32) -> Self {
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => compute(a, b).into(),
            _ => match (infix, self.node().op, other.node().op) {
                (Infix::Add, Op::Integer(a), Op::Integer(b)) => Self::new(Op::Integer(a + b), &[]),
                (Infix::Subtract, Op::Integer(a), Op::Integer(b)) => {
                    Self::new(Op::Integer(a - b), &[])
                }
                _ => self.infix(infix, other),
            },
        }
    }
}

impl From<f32> for Expr {
    fn from(value: f32) -> Self {
        Self::new(Op::Float(value.to_bits()), &[])
    }
}

impl From<usize> for Expr {
    fn from(value: usize) -> Self {
        Self::new(Op::Integer(value as isize), &[])
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Self {
        Self::new(Op::Bool(value), &[])
    }
}

// The operators drop zeros and ones, and move minus signs outwards. That changes no finite result.

impl Add for Expr {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.unsigned(), other.unsigned()) {
            _ if self.is(0) => other,
            _ if other.is(0) => self,
            (_, Some(other)) => self - other,
            (Some(own), None) => other - own,
            (None, None) => self.arithmetic(Infix::Add, other, f32::add),
        }
    }
}

impl Sub for Expr {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match other.unsigned() {
            _ if other.is(0) => self,
            _ if self.is(0) => -other,
            Some(other) => self + other,
            None => self.arithmetic(Infix::Subtract, other, f32::sub),
        }
    }
}

impl Mul for Expr {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self.unsigned(), other.unsigned()) {
            _ if self.is(0) || other.is(1) => self,
            _ if other.is(0) || self.is(1) => other,
            (Some(own), _) => -(own * other),
            (_, Some(other)) => -(self * other),
            (None, None) => self.arithmetic(Infix::Multiply, other, f32::mul),
        }
    }
}

impl Div for Expr {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if other.is(1) { self } else { self.arithmetic(Infix::Divide, other, f32::div) }
    }
}

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        let Node { op, operands } = self.node();
        match op {
            Op::Float(bits) => (0.0 - f32::from_bits(bits)).into(),
            Op::Integer(value) => Self::new(Op::Integer(-value), &[]),
            Op::Negate => operands[0],
            Op::Single if operands[0].float().is_some() => (-operands[0]).single(),
            _ => Self::new(Op::Negate, &[self]),
        }
    }
}

impl Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        let Node { op, operands } = self.node();
        if op == Op::Not { operands[0] } else { Self::new(Op::Not, &[self]) }
    }
}

/// Each language's prelude has the elementary functions, as each other `Real` has its own.
impl Real for Expr {
    const SCALAR: bool = true;

    fn constant(self, value: f32) -> Self {
        value.into()
    }

    fn tanh(self) -> Self {
        Self::call("tanh", &[self])
    }

    fn ln(self) -> Self {
        self.float().map_or_else(|| Self::call("ln", &[self]), |value| value.ln().into())
    }

    fn exp_neg(self) -> Self {
        Self::call("exp_neg", &[self])
    }

    fn exp2_neg(self) -> Self {
        Self::call("exp2_neg", &[self])
    }

    fn abs(self) -> Self {
        Self::call("abs", &[self])
    }

    fn min(self, other: Self) -> Self {
        Self::call("min", &[self, other])
    }

    fn max(self, other: Self) -> Self {
        Self::call("max", &[self, other])
    }

    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.below(bound).select(then, otherwise)
    }

    fn any_above(self, bound: Self) -> bool {
        trace::decide(bound.below(self))
    }
}
