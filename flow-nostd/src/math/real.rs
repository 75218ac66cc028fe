//! The numbers that a flow can run on.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use nalgebra::Vector2;

use super::{binary, elementary};

/// What a layer needs of a number: a scalar here; SIMD lanes and dual numbers in `flow-train`.
///
/// For `f32`, `tanh` is within 6e-7 of the truth and `ln` within 2e-7·(1 + |ln x|). `f64` uses libm.
///
/// ```
/// use flow_nostd::Real;
///
/// fn sigmoid<T: Real>(x: T) -> T {
///     let half = x.constant(0.5);
///     (x * half).tanh().mul_add(half, half)
/// }
/// assert!((f64::from(sigmoid(1.0f32)) - sigmoid(1.0f64)).abs() < 1e-6);
/// ```
pub trait Real:
    Copy
    + Debug
    + PartialEq
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Whether the type holds more digits than the `f32`s of a model do.
    const WIDER_THAN_F32: bool = false;

    /// Whether it is one number, and not lanes.
    const SCALAR: bool = false;

    /// The solve ends on a step whose square, weighted by the equation's bend, is below this.
    const SOLVE_TOLERANCE: f32 = if Self::WIDER_THAN_F32 { 1e-11 } else { 6e-5 };

    /// `value` as a number of the same kind as `self`. Lanes can only be made from other lanes.
    fn constant(self, value: f32) -> Self;

    /// The hyperbolic tangent.
    fn tanh(self) -> Self;

    /// The natural logarithm of a positive, normal number.
    fn ln(self) -> Self;

    /// The magnitude.
    fn abs(self) -> Self;

    /// `then` where `self < bound`, else `otherwise`.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// Whether `self > bound` in any lane.
    fn any_above(self, bound: Self) -> bool;

    /// `self * factor + addend`. Only lanes fuse it, so scalars give the same bits on every core.
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    /// e⁻ˣ for x ≥ 0, from 0 to 1.
    #[inline(always)]
    fn decay(self) -> Self {
        let (one, t) = (self.constant(1.0), (self * self.constant(0.5)).tanh());
        ((one - t) / (one + t)).max(self.constant(0.0))
    }

    /// 2⁻ˣ for x from 0 to 100.
    #[inline(always)]
    fn halvings(self) -> Self {
        (self * self.constant(core::f32::consts::LN_2)).decay()
    }

    /// The smaller of the two, or `other` if `self` is not a number.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }

    /// The larger of the two, or `other` if `self` is not a number.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }

    /// The dot product, for when its two terms may cancel and time is no object.
    #[inline(always)]
    fn careful_dot(a: Vector2<Self>, b: Vector2<Self>) -> Self {
        dot(a, b)
    }
}

/// The dot product. Unlike nalgebra's it is always inlined, which lanes depend on.
///
/// ```
/// use flow_nostd::{Vector2, dot};
/// assert_eq!(dot(Vector2::new(1.0f32, 2.0), Vector2::new(3.0, 4.0)), 11.0);
/// ```
#[inline(always)]
pub fn dot<T: Real>(a: Vector2<T>, b: Vector2<T>) -> T {
    a.x.mul_add(b.x, a.y * b.y)
}

/// Does `work` in a function of its own, so that a chip has one copy of it. Lanes must stay inline.
#[inline(always)]
pub fn shared<T: Real, R>(work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    if T::SCALAR { call(work) } else { work() }
}

macro_rules! scalar {
    ($float:ty, $tanh:path, $ln:path, $($more:item)*) => {
        impl Real for $float {
            const SCALAR: bool = true;

            $($more)*

            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                value.into()
            }

            #[inline(always)]
            fn tanh(self) -> Self {
                $tanh(self)
            }

            #[inline(always)]
            fn ln(self) -> Self {
                $ln(self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
                if self < bound { then } else { otherwise }
            }

            #[inline(always)]
            fn any_above(self, bound: Self) -> bool {
                self > bound
            }
        }
    };
}

scalar! {
    f32, elementary::tanh, elementary::ln,
    #[inline(always)]
    fn decay(self) -> f32 {
        elementary::decay(self)
    }

    #[inline(always)]
    fn halvings(self) -> f32 {
        elementary::halvings(self)
    }

    fn careful_dot(a: Vector2<f32>, b: Vector2<f32>) -> f32 {
        binary::careful_dot(a.into(), b.into())
    }
}

scalar! {
    f64, libm::tanh, libm::log,
    const WIDER_THAN_F32: bool = true;

    fn decay(self) -> f64 {
        libm::exp(-self)
    }
}
