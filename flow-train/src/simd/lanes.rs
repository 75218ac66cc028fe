//! Many `f32`s at once, at the SIMD level that the machine has.
//!
//! Code on lanes gets the level's instructions only if it is inlined into [`on_lanes`]. Hence
//! `#[inline(always)]` on every function that takes them, and loops in place of closures.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, PI};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, u32x16};
use flow_nostd::{Real, Vector2};

use super::Math;

/// Points in a [`Lanes`]. A layer is one long dependency chain, so several registers run abreast.
pub(crate) const WIDTH: usize = 32;

/// Adding this rounds to a whole number n, and leaves the exponent field of 2ⁿ in the low bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;

/// Compiles an operation of a few instructions as a function of its own, for the level of `$simd`.
///
/// The optimiser boils it down once, and then inlines the result. Without this, each use would
/// paste in a hundred temporaries, and the kernels would take most of the crate's build. Anything
/// long must not go in here, as the optimiser would leave it as a call.
macro_rules! operation {
    ($simd:expr => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use operation;

/// Runs the body with `$simd` bound to the given level's token, and with that level's instructions.
macro_rules! at_level {
    (@ $simd:ident => $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
    ($level:expr, $simd:ident => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => $crate::simd::at_level!(@ $simd => $body),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => $crate::simd::at_level!(@ $simd => $body),
            // SSE4.2 would add a third to the build, for little over SSE2.
            #[cfg(target_arch = "x86_64")]
            level => {
                let $simd = level.as_sse2().expect("every x86-64 has SSE2");
                $crate::simd::at_level!(@ $simd => $body)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
        }
    };
}
pub(crate) use at_level;

/// Runs the body with `$zero` bound to lanes of zeros at the given level, or at the machine's best.
macro_rules! on_lanes {
    ($zero:ident => $body:expr) => {
        $crate::simd::on_lanes!(fearless_simd::Level::new(), $zero => $body)
    };
    ($level:expr, $zero:ident => $body:expr) => {
        $crate::simd::at_level!($level, simd => {
            let $zero = $crate::simd::Lanes::zero(simd);
            $body
        })
    };
}
pub(crate) use on_lanes;

/// Lanes at rest in memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Block(pub [f32; WIDTH]);

/// [`WIDTH`] numbers in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes<S: Simd>(pub [f32x16<S>; 2]);

/// Evaluates a short expression on each half of the named lanes.
macro_rules! by_halves {
    ($first:ident = $lanes:expr $(, $name:ident = $others:expr)* => $body:expr) => {
        operation!($lanes.simd() => Lanes([
            { let $first = $lanes.0[0]; $(let $name = $others.0[0];)* $body },
            { let $first = $lanes.0[1]; $(let $name = $others.0[1];)* $body },
        ]))
    };
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, 0.0)
    }

    #[inline(always)]
    fn splat(simd: S, value: f32) -> Self {
        operation!(simd => Self([f32x16::splat(simd, value); 2]))
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0[0].simd
    }

    /// The numbers in `block`, at the same level as `self`.
    #[inline(always)]
    pub fn load(self, block: &Block) -> Self {
        let simd = self.simd();
        operation!(simd => {
            let (low, high) = block.0.split_at(WIDTH / 2);
            Self([f32x16::from_slice(simd, low), f32x16::from_slice(simd, high)])
        })
    }

    /// The points whose coordinates are in `blocks`.
    #[inline(always)]
    pub fn load_point(self, [x, y]: &[Block; 2]) -> Vector2<Self> {
        Vector2::new(self.load(x), self.load(y))
    }

    #[inline(always)]
    pub fn block(self) -> Block {
        operation!(self.simd() => {
            let mut block = Block::default();
            let (low, high) = block.0.split_at_mut(WIDTH / 2);
            self.0[0].store_slice(low);
            self.0[1].store_slice(high);
            block
        })
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn ranks(self) -> Self {
        self.load(&Block(std::array::from_fn(|k| k as f32)))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.folded().reduce_sum()
    }

    /// Fewer numbers with the same sum, so that several running totals can stay in registers.
    #[inline(always)]
    pub fn folded(self) -> f32x8<S> {
        operation!(self.simd() => {
            let (low, high) = (self.0[0] + self.0[1]).split();
            low + high
        })
    }

    /// The sine and cosine of `self` whole turns, within 5e-7.
    #[inline(always)]
    pub fn sin_cos_turns(self) -> (Self, Self) {
        let rounder = self.constant(ROUNDER);
        let half = (self - ((self + rounder) - rounder)) * self.constant(PI);
        let square = half * half;
        let sin = half * square.series(const { taylor::<7>(1) });
        let cos = square.series(const { taylor::<7>(0) });
        ((sin + sin) * cos, (cos - sin) * (cos + sin))
    }

    /// The polynomial with these coefficients, constant term first.
    #[inline(always)]
    fn series<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut sum = self.constant(coefficients[N - 1]);
        for k in (0..N - 1).rev() {
            sum = sum.mul_add(self, self.constant(coefficients[k]));
        }
        sum
    }

    /// The whole number n nearest to `self * scale`, and 2ⁿ.
    #[inline(always)]
    fn octave(self, scale: f32) -> (Self, Self) {
        let rounded = self.mul_add(self.constant(scale), self.constant(ROUNDER));
        let power = by_halves!(r = rounded => (r.bitcast::<u32x16<S>>() << 23).bitcast());
        (rounded - self.constant(ROUNDER), power)
    }

    /// For functions too rare to deserve lanes of their own.
    #[inline(always)]
    fn one_by_one(self, other: Self, function: fn(f32, f32) -> f32) -> Self {
        self.load(&pair_by_pair(&self.block(), &other.block(), function))
    }
}

#[inline(never)]
fn pair_by_pair(a: &Block, b: &Block, function: fn(f32, f32) -> f32) -> Block {
    Block(std::array::from_fn(|k| function(a.0[k], b.0[k])))
}

/// (−1)ᵏ/(2k + `first`)!, the series in x² of the cosine (0) and of sin(x)/x (1).
const fn taylor<const N: usize>(first: usize) -> [f32; N] {
    let mut terms = [1.0; N];
    let mut k = 1;
    while k < N {
        terms[k] = -terms[k - 1] / ((2 * k + first) * (2 * k + first - 1)) as f32;
        k += 1;
    }
    terms
}

macro_rules! operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                by_halves!(a = self, b = other => a.$method(b))
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        by_halves!(a = self => -a)
    }
}

impl<S: Simd> PartialEq for Lanes<S> {
    fn eq(&self, other: &Self) -> bool {
        self.block().0 == other.block().0
    }
}

impl<S: Simd> Real for Lanes<S> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.simd(), value)
    }

    /// Within 2e-7. With a = n·ln2/2 + r, the addition formula joins tanh r to (2ⁿ − 1)/(2ⁿ + 1).
    #[inline(always)]
    fn tanh(self) -> Self {
        let one = self.constant(1.0);
        let a = by_halves!(a = self => a.min(10.0).max(-10.0));
        let (n, power) = a.octave(2.0 * LOG2_E);
        let r = n.mul_add(self.constant(-LN_2 / 2.0), a);
        let small = r * (r * r).series([1.0, -0.333_315, 0.131_15]);
        let (below, above) = (power - one, power + one);
        above.mul_add(small, below) / below.mul_add(small, above)
    }

    /// Within 3e-7 of the larger of the result and 1.
    #[inline(always)]
    fn ln(self) -> Self {
        let power = by_halves!(x = self => {
            let bits = x.bitcast::<u32x16<S>>() + (1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
            (bits & 0x7f80_0000).bitcast()
        });
        let exponent = by_halves!(p = power => {
            ((p.bitcast::<u32x16<S>>() >> 23) | 12_582_912f32.to_bits()).bitcast::<f32x16<S>>() - ROUNDER
        });
        // The mantissa m is x over its power of two, and ln m = 2·atanh((m − 1)/(m + 1)).
        let ratio = (self - power) / (self + power);
        let series = (ratio * ratio).series([2.0, 2.0 / 3.0, 0.399_78, 0.298_7]);
        exponent.mul_add(self.constant(LN_2), ratio * series)
    }

    #[inline(always)]
    fn exp_neg(self) -> Self {
        (-self).exp()
    }

    #[inline(always)]
    fn abs(self) -> Self {
        by_halves!(a = self => a.abs())
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        by_halves!(a = self, b = bound, yes = then, no = otherwise => a.simd_lt(b).select(yes, no))
    }

    #[inline(always)]
    fn any_above(self, bound: Self) -> bool {
        operation!(self.simd() => {
            (self.0[0].simd_gt(bound.0[0]) | self.0[1].simd_gt(bound.0[1])).any_true()
        })
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        by_halves!(a = self, b = factor, c = addend => a.mul_add(b, c))
    }
}

impl<S: Simd> Math for Lanes<S> {
    #[inline(always)]
    fn precise(self, value: f64) -> Self {
        self.constant(value as f32)
    }

    /// Zero below −60: subnormal products would slow every later operation down.
    #[inline(always)]
    fn exp(self) -> Self {
        let x = by_halves!(x = self => x.min(88.0).max(-60.0));
        let (n, power) = x.octave(LOG2_E);
        let r = n.mul_add(self.constant(-LN_2), x);
        let series = r.series([1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
        self.if_below(self.constant(-60.0), self.constant(0.0), power * series)
    }

    #[inline(always)]
    fn log(self) -> Self {
        let zero = self.constant(0.0);
        let edge = self.if_below(zero, self.constant(f32::NAN), self.constant(f32::NEG_INFINITY));
        zero.if_below(self, self.ln(), edge)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        by_halves!(x = self => x.sqrt())
    }

    #[inline(always)]
    fn sin(self) -> Self {
        (self * self.constant(0.5 / PI)).sin_cos_turns().0
    }

    #[inline(always)]
    fn cos(self) -> Self {
        (self * self.constant(0.5 / PI)).sin_cos_turns().1
    }

    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        self.one_by_one(x, f32::atan2)
    }

    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        self.one_by_one(exponent, f32::powf)
    }
}

/// Every SIMD level that this machine can run.
#[cfg(test)]
pub(crate) fn every_level() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_avx2().map(Level::Avx2));
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    macro_rules! assert_sweep {
        ($x:ident in $from:expr, $to:expr; $lanes:expr, $exact:expr, $bound:expr) => {
            for level in every_level() {
                for k in 0..2000 {
                    let at = |j| $from + ($to - $from) * (k * WIDTH + j) as f32 / 64_000.0;
                    let inputs = Block(std::array::from_fn(at));
                    let got = on_lanes!(level, zero => { let $x = zero.load(&inputs); $lanes.block() });
                    for (input, got) in inputs.0.into_iter().zip(got.0) {
                        let $x = f64::from(input);
                        let error = (f64::from(got) - $exact).abs() / f64::max($exact.abs(), 1.0);
                        assert!(error < $bound, "{} at {input}: {error}", stringify!($lanes));
                    }
                }
            }
        };
    }

    #[test]
    fn elementary_functions_keep_their_stated_errors() {
        use std::f64::consts::TAU;
        assert_sweep!(x in -30.0, 30.0; x.tanh(), x.tanh(), 2e-7);
        assert_sweep!(x in 1e-6, 4.0; x.ln(), x.ln(), 3e-7);
        assert_sweep!(x in 1.0, 1e30; x.ln(), x.ln(), 3e-7);
        assert_sweep!(x in -90.0, 20.0; x.exp(), x.exp(), 2e-6);
        assert_sweep!(x in -3.0, 3.0; x.sin_cos_turns().0, (TAU * x).sin(), 5e-7);
        assert_sweep!(x in -3.0, 3.0; x.sin_cos_turns().1, (TAU * x).cos(), 5e-7);
    }
}
