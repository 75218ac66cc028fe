//! Forward-mode dual numbers, over scalars or lanes.

use std::ops::{Add, Div, Mul, Neg, Sub};

use flow_nostd::{Real, Vector2};

use crate::simd::Math;

/// A value with its derivatives along `N` directions.
///
/// `None` is a derivative known to be zero. The compiler may not drop a product with 0.0, but it
/// does see through these, so a dual costs only the derivatives that it really has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dual<T, const N: usize> {
    pub value: T,
    pub tangents: [Option<T>; N],
}

/// Runs the body for each of `N` directions. On lanes the compiler would not unroll a loop, and then
/// it could not see which tangents there are.
macro_rules! each_direction {
    ($k:ident => $body:block) => {
        const { assert!(N <= 5) };
        each_direction!($k => $body, 0 1 2 3 4)
    };
    ($k:ident => $body:block, $($index:literal)*) => {
        $(if const { $index < N } { let $k = $index % N; $body })*
    };
}

impl<T: Real, const N: usize> Dual<T, N> {
    #[inline(always)]
    pub fn fixed(value: T) -> Self {
        Self { value, tangents: [None; N] }
    }

    /// The variable that direction `index` moves.
    #[inline(always)]
    pub fn variable(value: T, index: usize) -> Self {
        let mut dual = Self::fixed(value);
        dual.tangents[index] = Some(value.constant(1.0));
        dual
    }

    #[inline(always)]
    pub fn derivative(&self, index: usize) -> T {
        self.tangents[index].unwrap_or(self.value.constant(0.0))
    }

    /// tanh, where its value `t` is already known.
    #[inline(always)]
    pub fn tanh_being(self, t: T) -> Self {
        self.chain(t, t.constant(1.0) - t * t)
    }

    /// exp, where its value is already known.
    #[inline(always)]
    pub fn exp_being(self, exp: T) -> Self {
        self.chain(exp, exp)
    }

    /// The chain rule for f(self), given f and f′.
    #[inline(always)]
    fn chain(self, value: T, slope: T) -> Self {
        self.chain2(Self::fixed(value), value, [slope, slope])
    }

    /// The chain rule for f(self, other), given f and its two partial derivatives.
    #[inline(always)]
    pub fn chain2(self, other: Self, value: T, [by_self, by_other]: [T; 2]) -> Self {
        let mut result = Self::fixed(value);
        each_direction!(k => {
            result.tangents[k] = match (self.tangents[k], other.tangents[k]) {
                (Some(a), Some(b)) => Some(a.mul_add(by_self, b * by_other)),
                (Some(a), None) => Some(a * by_self),
                (None, Some(b)) => Some(b * by_other),
                (None, None) => None,
            };
        });
        result
    }
}

macro_rules! operator {
    ($trait:ident::$method:ident, |$a:ident, $b:ident| $value:expr, $partials:expr) => {
        impl<T: Real, const N: usize> $trait for Dual<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.value, other.value);
                self.chain2(other, $value, $partials)
            }
        }
    };
}
operator!(Add::add, |a, b| a + b, [a.constant(1.0), a.constant(1.0)]);
operator!(Sub::sub, |a, b| a - b, [a.constant(1.0), a.constant(-1.0)]);
operator!(Mul::mul, |a, b| a * b, [b, a]);
operator!(Div::div, |a, b| a / b, [a.constant(1.0) / b, -(a / b) / b]);

impl<T: Real, const N: usize> Neg for Dual<T, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.chain(-self.value, self.value.constant(-1.0))
    }
}

impl<T: Real, const N: usize> Real for Dual<T, N> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::fixed(self.value.constant(value))
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        self.tanh_being(self.value.tanh())
    }

    #[inline(always)]
    fn ln(self) -> Self {
        self.chain(self.value.ln(), self.value.constant(1.0) / self.value)
    }

    #[inline(always)]
    fn exp_neg(self) -> Self {
        let value = self.value.exp_neg();
        self.chain(value, -value)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.if_below(self.constant(0.0), -self, self)
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        let mut result = Self::fixed(self.value.if_below(bound.value, then.value, otherwise.value));
        for k in 0..N {
            if then.tangents[k].is_some() || otherwise.tangents[k].is_some() {
                let (yes, no) = (then.derivative(k), otherwise.derivative(k));
                result.tangents[k] = Some(self.value.if_below(bound.value, yes, no));
            }
        }
        result
    }

    #[inline(always)]
    fn any_above(self, bound: Self) -> bool {
        self.value.any_above(bound.value)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        let value = self.value.mul_add(factor.value, addend.value);
        Self { value, ..self * factor + addend }
    }
}

impl<T: Math, const N: usize> Math for Dual<T, N> {
    #[inline(always)]
    fn precise(self, value: f64) -> Self {
        Self::fixed(self.value.precise(value))
    }

    #[inline(always)]
    fn exp(self) -> Self {
        self.exp_being(self.value.exp())
    }

    #[inline(always)]
    fn log(self) -> Self {
        Self { value: self.value.log(), ..self.ln() }
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(root, root.constant(0.5) / root)
    }

    #[inline(always)]
    fn sin(self) -> Self {
        self.chain(self.value.sin(), self.value.cos())
    }

    #[inline(always)]
    fn cos(self) -> Self {
        self.chain(self.value.cos(), -self.value.sin())
    }

    #[inline(always)]
    fn atan2(self, other: Self) -> Self {
        let (y, x) = (self.value, other.value);
        let square = x.mul_add(x, y * y);
        self.chain2(other, y.atan2(x), [x / square, -y / square])
    }

    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        let (x, n) = (self.value, exponent.value);
        let power = x.pow(n);
        // Both quotients are 0/0 at x = 0, where a power above 1 is flat.
        let (zero, one) = (x.constant(0.0), x.constant(1.0));
        let by_base = zero.if_below(x.abs(), n * power / x, one.if_below(n, zero, n * power / x));
        self.chain2(exponent, power, [by_base, zero.if_below(x.abs(), power * x.log(), zero)])
    }
}

/// `point`, with a direction for each of its coordinates.
#[inline(always)]
pub(crate) fn variable_point<T: Real>(point: Vector2<T>) -> Vector2<Dual<T, 2>> {
    Vector2::new(Dual::variable(point.x, 0), Dual::variable(point.y, 1))
}

/// `point`, which no direction moves.
#[inline(always)]
pub(crate) fn fixed_point<T: Real, const N: usize>(point: Vector2<T>) -> Vector2<Dual<T, N>> {
    Vector2::new(Dual::fixed(point.x), Dual::fixed(point.y))
}
