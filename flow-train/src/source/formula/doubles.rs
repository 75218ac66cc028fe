//! Eight `f64`s at once, with elementary functions that are good to the last few bits.
//!
//! As with `simd::Lanes`, everything here must be inlined into `at_level!`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x8, mask64x8, u64x8};
use flow_nostd::Real;

use crate::simd::{Math, at_level, operation};

pub(super) const DOUBLES: usize = 8;

/// Adding this rounds to a whole number, and leaves it in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// ln 2 and π/2 as sums. All but the last part are short, so their whole multiples are exact.
const LN_2_PARTS: [f64; 2] = [short(LN_2), (LN_2 - short(LN_2)) + 2.319_046_813_846_299_6e-17];
const QUARTER_TURN_PARTS: [f64; 3] =
    [short(FRAC_PI_2), FRAC_PI_2 - short(FRAC_PI_2), 6.123_233_995_736_766e-17];
/// The largest angle whose quarter turns are few enough for that.
const MAX_ANGLE: f64 = 1e8;
/// exp is a normal number between these.
const EXP_DOMAIN: [f64; 2] = [-708.0, 709.78];

/// With the last 27 bits cleared.
const fn short(value: f64) -> f64 {
    f64::from_bits(value.to_bits() >> 27 << 27)
}

/// signᵏ/(`first` + k·`stride`)!, for the exponential, the sine and the cosine.
const fn over_factorials<const N: usize>(first: usize, stride: usize, sign: f64) -> [f64; N] {
    let (mut terms, mut n) = ([1.0; N], first);
    let mut k = 1;
    while k < N {
        terms[k] = sign * terms[k - 1];
        while n < first + k * stride {
            n += 1;
            terms[k] /= n as f64;
        }
        k += 1;
    }
    terms
}

/// signᵏ/(2k + 1), the series in x² of atanh(x)/x and of atan(x)/x.
const fn over_odds<const N: usize>(sign: f64) -> [f64; N] {
    let (mut terms, mut k) = ([1.0; N], 0);
    while k < N {
        terms[k] = if k % 2 == 0 { 1.0 } else { sign } / (2 * k + 1) as f64;
        k += 1;
    }
    terms
}

/// Replaces each of `values` with its exponential.
pub(crate) fn exponentiate(values: &mut [f64]) {
    let (vectors, rest) = values.as_chunks_mut::<DOUBLES>();
    at_level!(Level::new(), simd => for vector in vectors {
        Doubles(f64x8::from_slice(simd, vector)).exp().0.store_slice(vector);
    });
    rest.iter_mut().for_each(|value| *value = f64::exp(*value));
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Doubles<S: Simd>(pub f64x8<S>);

impl<S: Simd> Doubles<S> {
    /// The polynomial with these coefficients, constant term first. Its even and odd terms run
    /// abreast.
    #[inline(always)]
    fn series<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let square = self * self;
        let (mut even, mut odd) =
            (self.precise(coefficients[N - 2]), self.precise(coefficients[N - 1]));
        for k in (0..N / 2 - 1).rev() {
            even = even.mul_add(square, self.precise(coefficients[2 * k]));
            odd = odd.mul_add(square, self.precise(coefficients[2 * k + 1]));
        }
        odd.mul_add(self, even)
    }

    /// What is left after the nearest whole multiple of a period, and that multiple in low bits.
    #[inline(always)]
    fn reduce<const N: usize>(self, reciprocal: f64, parts: [f64; N]) -> (Self, u64x8<S>) {
        let rounded = self.mul_add(self.precise(reciprocal), self.precise(ROUNDER));
        let (multiple, mut rest) = (rounded - self.precise(ROUNDER), self);
        for part in parts {
            rest = multiple.mul_add(self.precise(-part), rest);
        }
        (rest, rounded.0.bitcast())
    }

    /// The sine, this many quarter turns further on.
    #[inline(always)]
    fn turned_sine(self, quarters: u64, exact: fn(f64, f64) -> f64) -> Self {
        let (angle, quadrant) = self.reduce(FRAC_2_PI, QUARTER_TURN_PARTS);
        let (square, quadrant) = (angle * angle, quadrant + quarters);
        let sin = angle * square.series(const { over_factorials::<8>(1, 2, -1.0) });
        let cos = square.series(const { over_factorials::<10>(0, 2, -1.0) });
        let size: u64x8<S> = (quadrant & 1).simd_eq(0).select(sin.0, cos.0).bitcast();
        let sine = Self((size ^ ((quadrant & 2) << 62)).bitcast());
        sine.mended(self.0.abs().simd_gt(MAX_ANGLE), [self, self], exact)
    }

    /// With the lanes that `is_rare` marks worked out one by one.
    #[inline(always)]
    fn mended(self, is_rare: mask64x8<S>, inputs: [Self; 2], exact: fn(f64, f64) -> f64) -> Self {
        if is_rare.any_true() { self.one_by_one(is_rare, inputs, exact) } else { self }
    }

    #[cold]
    #[inline(never)]
    fn one_by_one(
        mut self,
        is_rare: mask64x8<S>,
        [a, b]: [Self; 2],
        exact: fn(f64, f64) -> f64,
    ) -> Self {
        for k in (0..DOUBLES).filter(|&k| is_rare.test(k)) {
            self.0[k] = exact(a.0[k], b.0[k]);
        }
        self
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl<S: Simd> $trait for Doubles<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                operation!(self.0.simd => Self(self.0.$method(other.0)))
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Simd> Neg for Doubles<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        operation!(self.0.simd => Self(-self.0))
    }
}

impl<S: Simd> PartialEq for Doubles<S> {
    fn eq(&self, other: &Self) -> bool {
        self.0.simd_eq(other.0).all_true()
    }
}

impl<S: Simd> Real for Doubles<S> {
    const WIDER_THAN_F32: bool = true;

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        self.precise(value.into())
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        let (one, size) = (self.precise(1.0), self.abs());
        let decay = (size * self.precise(-2.0)).exp();
        // Near zero, 1 − decay would cancel.
        let sinh = size * (size * size).series(const { over_factorials::<6>(1, 2, 1.0) });
        let small = sinh / sinh.mul_add(sinh, one).sqrt();
        Self(
            size.if_below(self.precise(0.2), small, (one - decay) / (one + decay))
                .0
                .copysign(self.0),
        )
    }

    #[inline(always)]
    fn ln(self) -> Self {
        let bits: u64x8<S> = self.0.bitcast();
        let field = (bits + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
        let mantissa = Self((bits - (field << 52) + 1f64.to_bits()).bitcast());
        let exponent = Self((field | ROUNDER.to_bits()).bitcast()) - self.precise(ROUNDER + 1023.0);
        // ln m = 2·atanh((m − 1)/(m + 1)).
        let ratio = (mantissa - self.precise(1.0)) / (mantissa + self.precise(1.0));
        let series = (ratio * ratio).series(const { over_odds::<10>(1.0) });
        exponent.mul_add(self.precise(LN_2), (ratio + ratio) * series)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        operation!(self.0.simd => Self(self.0.abs()))
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        operation!(self.0.simd => Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0)))
    }

    #[inline(always)]
    fn any_above(self, bound: Self) -> bool {
        operation!(self.0.simd => self.0.simd_gt(bound.0).any_true())
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        operation!(self.0.simd => Self(self.0.mul_add(factor.0, addend.0)))
    }
}

impl<S: Simd> Math for Doubles<S> {
    #[inline(always)]
    fn precise(self, value: f64) -> Self {
        let simd = self.0.simd;
        operation!(simd => Self(f64x8::splat(simd, value)))
    }

    /// Zero where it would be subnormal, which would slow every later operation down.
    #[inline(always)]
    fn exp(self) -> Self {
        let (rest, octave) = self.reduce(LOG2_E, LN_2_PARTS);
        // Half the power of two, so that the top octave does not overflow.
        let half = Self(((octave + 1022) << 52).bitcast());
        let series = rest.series(const { over_factorials::<14>(0, 1, 1.0) });
        let exp =
            self.if_below(self.precise(EXP_DOMAIN[0]), self.precise(0.0), (series + series) * half);
        self.precise(EXP_DOMAIN[1]).if_below(self, self.precise(f64::INFINITY), exp)
    }

    #[inline(always)]
    fn log(self) -> Self {
        let is_usual = self.0.simd_ge(f64::MIN_POSITIVE) & self.0.simd_le(f64::MAX);
        let log = Self(is_usual.select(self.ln().0, self.precise(f64::NAN).0));
        log.mended(!is_usual & self.0.simd_ge(0.0), [self, self], |x, _| x.ln())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        operation!(self.0.simd => Self(self.0.sqrt()))
    }

    #[inline(always)]
    fn sin(self) -> Self {
        self.turned_sine(0, |x, _| x.sin())
    }

    #[inline(always)]
    fn cos(self) -> Self {
        self.turned_sine(1, |x, _| x.cos())
    }

    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        let (up, across, zero) = (self.abs(), x.abs(), self.precise(0.0));
        let (low, high) = (up.if_below(across, up, across), up.if_below(across, across, up));
        // Past π/8, measure from the diagonal.
        let eighth = high * self.precise(SQRT_2 - 1.0);
        let slope = low.if_below(eighth, low, low - high) / low.if_below(eighth, high, low + high);
        let start = low.if_below(eighth, zero, self.precise(FRAC_PI_4));
        let angle = slope.mul_add((slope * slope).series(const { over_odds::<20>(-1.0) }), start);
        let angle = up.if_below(across, angle, self.precise(FRAC_PI_2) - angle);
        let angle = x.if_below(zero, self.precise(PI) - angle, angle).0.copysign(self.0);
        Self(angle).mended(angle.is_nan(), [self, x], f64::atan2)
    }

    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        let power = (exponent * self.log()).exp();
        power.mended(power.0.is_nan(), [self, exponent], f64::powf)
    }
}
