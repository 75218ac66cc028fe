//! The numbers that a flow can run on.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use nalgebra::Vector2;

/// What a layer needs of a number: a scalar here; SIMD lanes and dual numbers in `flow-train`.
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
}

/// The dot product. Unlike nalgebra's it is always inlined, which lanes depend on.
#[inline(always)]
pub fn dot<T: Real>(a: Vector2<T>, b: Vector2<T>) -> T {
    a.x.mul_add(b.x, a.y * b.y)
}

macro_rules! scalar {
    ($float:ty, $tanh:path, $ln:path) => {
        impl Real for $float {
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

scalar!(f32, libm::tanhf, libm::logf);
scalar!(f64, libm::tanh, libm::log);
