//! What a formula's operators and functions mean.
//!
//! Far from a mode, exp underflows and log(exp(a) + exp(b)) would be −∞. So a value made of
//! exponentials is also kept as a sum of terms m·eˢ, from which a logarithm can be taken exactly.
//! Both forms are always built; the program keeps only what its result needs.

use std::f64::consts::{LN_2, LN_10};

use super::program::{Builder, Op, Slot};

/// mantissa·exp(exponent).
#[derive(Clone, Copy, Debug)]
struct Term {
    mantissa: Slot,
    exponent: Slot,
}

/// Part of a formula.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub plain: Slot,
    /// The same value as a sum, or nothing if it holds no exponential.
    terms: Vec<Term>,
}

impl From<Slot> for Value {
    fn from(plain: Slot) -> Self {
        Self { plain, terms: Vec::new() }
    }
}

/// A function that a formula can call.
#[derive(Clone, Copy)]
pub(super) enum Function {
    One(fn(&mut Builder, Value) -> Value),
    Two(fn(&mut Builder, Value, Value) -> Value),
    /// Of two or more arguments, taken in pairs from the left.
    Many(fn(&mut Builder, Value, Value) -> Value),
}

pub(super) const FUNCTIONS: &[(&str, Function)] = {
    use Function::{Many, One, Two};
    &[
        ("exp", One(Builder::exp)),
        ("log", One(Builder::log)),
        ("ln", One(Builder::log)),
        ("log2", One(|f, a| f.log_over(a, LN_2))),
        ("log10", One(|f, a| f.log_over(a, LN_10))),
        ("log1p", One(Builder::log1p)),
        ("sqrt", One(Builder::sqrt)),
        ("abs", One(Builder::abs)),
        ("sin", One(|f, a| f.unary(Op::Sin, a.plain).into())),
        ("cos", One(|f, a| f.unary(Op::Cos, a.plain).into())),
        ("tan", One(Builder::tan)),
        ("sinh", One(|f, a| f.hyperbolic(a, Builder::sub))),
        ("cosh", One(|f, a| f.hyperbolic(a, Builder::add))),
        ("tanh", One(|f, a| f.unary(Op::Tanh, a.plain).into())),
        ("atan", One(|f, a| f.with_constant(Op::Atan2, a.plain, 1.0).into())),
        ("atan2", Two(|f, y, x| f.binary(Op::Atan2, y.plain, x.plain).into())),
        ("asin", One(|f, a| f.arc(a, |f, sin, cos| f.binary(Op::Atan2, sin, cos)))),
        ("acos", One(|f, a| f.arc(a, |f, cos, sin| f.binary(Op::Atan2, sin, cos)))),
        ("square", One(|f, a| f.mul(a.clone(), a))),
        ("pow", Two(Builder::pow)),
        ("hypot", Many(Builder::hypot)),
        ("min", Many(|f, a, b| f.extreme(Op::Min, a, b))),
        ("max", Many(|f, a, b| f.extreme(Op::Max, a, b))),
        ("logaddexp", Many(|f, a, b| f.binary(Op::LogAddExp, a.plain, b.plain).into())),
        ("softplus", One(|f, a| f.with_constant(Op::LogAddExp, a.plain, 0.0).into())),
        ("sigmoid", One(Builder::sigmoid)),
    ]
};

/// What NumPy and its kin call some of the functions.
pub(super) const SYNONYMS: &[(&str, &str)] = &[
    ("arctan", "atan"),
    ("arctan2", "atan2"),
    ("arcsin", "asin"),
    ("arccos", "acos"),
    ("power", "pow"),
    ("absolute", "abs"),
    ("fabs", "abs"),
    ("minimum", "min"),
    ("maximum", "max"),
    ("expit", "sigmoid"),
];

impl Builder {
    pub fn add(&mut self, a: Value, b: Value) -> Value {
        let plain = self.binary(Op::Add, a.plain, b.plain);
        self.sum(plain, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        let plain = self.binary(Op::Sub, a.plain, b.plain);
        let b = self.neg(b);
        self.sum(plain, a, b)
    }

    pub fn neg(&mut self, mut a: Value) -> Value {
        a.plain = self.unary(Op::Neg, a.plain);
        for term in &mut a.terms {
            term.mantissa = self.unary(Op::Neg, term.mantissa);
        }
        a
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.product(Op::Mul, Op::Add, a, b)
    }

    pub fn div(&mut self, a: Value, b: Value) -> Value {
        self.product(Op::Div, Op::Sub, a, b)
    }

    pub fn pow(&mut self, base: Value, power: Value) -> Value {
        let plain = self.binary(Op::Pow, base.plain, power.plain);
        let term = if let Some(constant) = self.value_of(base.plain).filter(|&base| base > 0.0) {
            let exponent = self.with_constant(Op::Mul, power.plain, constant.ln());
            Term { mantissa: self.constant(1.0), exponent }
        } else if base.terms.is_empty() {
            return plain.into();
        } else {
            let base = self.collapse(base);
            let mantissa = self.binary(Op::Pow, base.mantissa, power.plain);
            Term { mantissa, exponent: self.binary(Op::Mul, base.exponent, power.plain) }
        };
        self.single(plain, term)
    }

    pub fn less(&mut self, a: Slot, b: Slot) -> Slot {
        self.binary(Op::Less, a, b)
    }

    pub fn at_most(&mut self, a: Slot, b: Slot) -> Slot {
        let above = self.less(b, a);
        self.unary(Op::Neg, above)
    }

    pub fn unequal(&mut self, a: Slot, b: Slot) -> Slot {
        let (below, above) = (self.less(a, b), self.less(b, a));
        self.binary(Op::Max, below, above)
    }

    pub fn equal(&mut self, a: Slot, b: Slot) -> Slot {
        let unequal = self.unequal(a, b);
        self.unary(Op::Neg, unequal)
    }

    fn exp(&mut self, a: Value) -> Value {
        let (plain, mantissa) = (self.unary(Op::Exp, a.plain), self.constant(1.0));
        self.single(plain, Term { mantissa, exponent: a.plain })
    }

    fn log(&mut self, a: Value) -> Value {
        let Term { mantissa, exponent } = self.collapse(a);
        let log = self.unary(Op::Log, mantissa);
        self.binary(Op::Add, log, exponent).into()
    }

    fn log_over(&mut self, a: Value, log_base: f64) -> Value {
        let log = self.log(a);
        self.with_constant(Op::Div, log.plain, log_base).into()
    }

    fn log1p(&mut self, a: Value) -> Value {
        let one = self.constant(1.0);
        let sum = self.add(one.into(), a);
        self.log(sum)
    }

    fn sqrt(&mut self, a: Value) -> Value {
        let half = self.constant(0.5);
        self.pow(a, half.into())
    }

    fn abs(&mut self, a: Value) -> Value {
        let (plain, term) = (self.unary(Op::Abs, a.plain), self.collapse(a));
        let mantissa = self.unary(Op::Abs, term.mantissa);
        self.single(plain, Term { mantissa, ..term })
    }

    fn tan(&mut self, a: Value) -> Value {
        let (sin, cos) = (self.unary(Op::Sin, a.plain), self.unary(Op::Cos, a.plain));
        self.binary(Op::Div, sin, cos).into()
    }

    /// The `angle` of a point on the unit circle, given one coordinate and then the other.
    fn arc(&mut self, a: Value, angle: fn(&mut Self, Slot, Slot) -> Slot) -> Value {
        let (one, square) = (self.constant(1.0), self.binary(Op::Mul, a.plain, a.plain));
        let rest = self.binary(Op::Sub, one, square);
        let other = self.unary(Op::Sqrt, rest);
        angle(self, a.plain, other).into()
    }

    fn hyperbolic(&mut self, a: Value, join: fn(&mut Self, Value, Value) -> Value) -> Value {
        let (opposite, half) = (self.neg(a.clone()), self.constant(0.5));
        let (rising, falling) = (self.exp(a), self.exp(opposite));
        let twice = join(self, rising, falling);
        self.mul(twice, half.into())
    }

    fn hypot(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = (self.mul(a.clone(), a), self.mul(b.clone(), b));
        let sum = self.add(a, b);
        self.sqrt(sum)
    }

    fn sigmoid(&mut self, a: Value) -> Value {
        let opposite = self.neg(a);
        let softplus = self.with_constant(Op::LogAddExp, opposite.plain, 0.0);
        let log = self.neg(softplus.into());
        self.exp(log)
    }

    fn extreme(&mut self, op: Op, a: Value, b: Value) -> Value {
        let plain = self.binary(op, a.plain, b.plain);
        // A plain operand may be zero, which has no exponent to compare.
        if a.terms.is_empty() || b.terms.is_empty() {
            return plain.into();
        }
        let (a, b) = (self.collapse(a), self.collapse(b));
        let exponent = self.binary(op, a.exponent, b.exponent);
        let [a, b] = [a, b].map(|term| {
            let gap = self.binary(Op::Sub, term.exponent, exponent);
            let factor = self.unary(Op::Exp, gap);
            self.binary(Op::Mul, term.mantissa, factor)
        });
        let mantissa = self.binary(op, a, b);
        self.single(plain, Term { mantissa, exponent })
    }

    fn sum(&mut self, plain: Slot, a: Value, b: Value) -> Value {
        if a.terms.is_empty() && b.terms.is_empty() {
            return plain.into();
        }
        let mut terms = self.terms(a);
        terms.extend(self.terms(b));
        Value { plain, terms }
    }

    fn product(&mut self, on_mantissas: Op, on_exponents: Op, a: Value, b: Value) -> Value {
        let plain = self.binary(on_mantissas, a.plain, b.plain);
        let (a, b) = (self.collapse(a), self.collapse(b));
        let mantissa = self.binary(on_mantissas, a.mantissa, b.mantissa);
        let exponent = self.binary(on_exponents, a.exponent, b.exponent);
        self.single(plain, Term { mantissa, exponent })
    }

    fn single(&self, plain: Slot, term: Term) -> Value {
        let is_plain = self.value_of(term.exponent) == Some(0.0);
        Value { plain, terms: if is_plain { Vec::new() } else { vec![term] } }
    }

    fn terms(&mut self, a: Value) -> Vec<Term> {
        match (a.terms.is_empty(), self.value_of(a.plain)) {
            (false, _) => a.terms,
            // Zero has no exponent, and must not lend one to a sum.
            (true, Some(0.0)) => Vec::new(),
            (true, _) => vec![Term { mantissa: a.plain, exponent: self.constant(0.0) }],
        }
    }

    /// The value as one term, whose exponent is the largest of the sum's.
    fn collapse(&mut self, a: Value) -> Term {
        let (first, rest) = match a.terms[..] {
            [] => return Term { mantissa: a.plain, exponent: self.constant(0.0) },
            [only] => return only,
            [first, ref rest @ ..] => (first, rest),
        };
        let exponent =
            rest.iter().fold(first.exponent, |top, term| self.binary(Op::Top, top, term.exponent));
        let mantissa = rest.iter().fold(self.rescale(first, exponent), |sum, &term| {
            let part = self.rescale(term, exponent);
            self.binary(Op::Add, sum, part)
        });
        Term { mantissa, exponent }
    }

    /// The mantissa that `term` has at an exponent that is no lower than its own.
    fn rescale(&mut self, term: Term, exponent: Slot) -> Slot {
        let factor = self.binary(Op::Share, term.exponent, exponent);
        self.binary(Op::Mul, term.mantissa, factor)
    }
}
