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

    /// The solve ends on a step whose square, weighted by the equation's curvature, is below this.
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
    fn exp_neg(self) -> Self {
        let (one, t) = (self.constant(1.0), (self * self.constant(0.5)).tanh());
        ((one - t) / (one + t)).max(self.constant(0.0))
    }

    /// 2⁻ˣ for x from 0 to 100.
    #[inline(always)]
    fn exp2_neg(self) -> Self {
        (self * self.constant(core::f32::consts::LN_2)).exp_neg()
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

/// These numbers as ones of the same kind as `like`.
#[inline(always)]
pub fn lift<T: Real, const N: usize>(numbers: [f32; N], like: T) -> [T; N] {
    let mut lifted = [like; N];
    for i in 0..N {
        lifted[i] = like.constant(numbers[i]);
    }
    lifted
}

/// Does `$work` in a function of its own, so that a chip has one copy of it. Lanes must stay inline.
macro_rules! outlined {
    ($real:ty, $work:expr) => {
        if <$real>::SCALAR { $crate::math::real::call(move || $work) } else { $work }
    };
}
pub(crate) use outlined;

#[inline(never)]
pub fn call<R>(work: impl FnOnce() -> R) -> R {
    work()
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
    fn exp_neg(self) -> f32 {
        elementary::exp_neg(self)
    }

    #[inline(always)]
    fn exp2_neg(self) -> f32 {
        elementary::exp2_neg(self)
    }

    fn careful_dot(a: Vector2<f32>, b: Vector2<f32>) -> f32 {
        binary::careful_dot(a.into(), b.into())
    }
}

scalar! {
    f64, libm::tanh, libm::log,
    const WIDER_THAN_F32: bool = true;

    fn exp_neg(self) -> f64 {
        libm::exp(-self)
    }
}
