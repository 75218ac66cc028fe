//! The elementary functions that formulas and constraints need beyond a layer's.

use flow_nostd::Real;

/// A [`Real`] with the remaining elementary functions.
pub(crate) trait Math: Real {
    /// Like [`Real::constant`], without rounding to `f32` first.
    fn precise(self, value: f64) -> Self;
    fn exp(self) -> Self;
    /// The natural logarithm of any number: −∞ at zero, NaN below.
    fn log(self) -> Self;
    fn sqrt(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn atan2(self, x: Self) -> Self;
    fn pow(self, exponent: Self) -> Self;

    /// ln(eᵃ + eᵇ), which neither overflows nor underflows.
    #[inline(always)]
    fn log_add_exp(self, other: Self) -> Self {
        let (high, low) = (self.if_below(other, other, self), self.if_below(other, self, other));
        high + (self.constant(1.0) + (low - high).exp()).log()
    }
}

macro_rules! from_std {
    ($($name:ident($($argument:ident)?) = $std:ident;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)?) -> Self {
            f64::$std(self $(, $argument)?)
        }
    )*};
}

impl Math for f64 {
    #[inline(always)]
    fn precise(self, value: f64) -> Self {
        value
    }

    from_std! {
        exp() = exp;
        log() = ln;
        sqrt() = sqrt;
        sin() = sin;
        cos() = cos;
        atan2(x) = atan2;
        pow(exponent) = powf;
    }
}
