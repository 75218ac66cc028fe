//! Bounds that hold: in a margin inside each edge, the rest of the line is squashed up against it.

use bytemuck::Zeroable;
use nalgebra::Vector2;

use crate::error::LoadError;
use crate::file::Floats;
use crate::math::binary::{is_positive, rank};
use crate::math::real::{Real, lift, outlined};

/// A point exactly on an edge scores as one this many widths into the margin.
const DEPTH_OF_EDGE: f32 = 3.0;
/// However far out the flow's point is, the log-density must stay finite.
const GREATEST_DEPTH: f32 = 1e30;

/// What the margins need beyond sums and products, as an arithmetic does it fastest.
pub trait MarginMath<T> {
    /// Whether `a > b` in any lane. Either answer will do for NaN.
    fn exceeds(a: T, b: T) -> bool;
    /// `then` where `a > b`, else `otherwise`.
    fn if_exceeds(a: T, b: T, then: T, otherwise: T) -> T;
    /// As [`Real::ln`].
    fn ln(x: T) -> T;
    /// As [`Real::exp_neg`].
    fn exp_neg(x: T) -> T;
}

/// The box that a model keeps to: for each axis, the mirror image of its low side, and its high one.
///
/// The methods' `M` is [`Float`](crate::Float), except in a `FixedFlow`.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Margins<T = f32>(pub [[Margin<T>; 2]; 2]);

/// The margin below a high edge.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Margin<T = f32> {
    /// The largest `f32`, if the side is open.
    pub edge: T,
    /// It is positive.
    pub width: T,
    /// Where the margin starts: the edge less the width.
    pub inner: T,
}

impl Margins {
    /// Takes each axis's low edge, high edge, and their margins' widths.
    #[inline(never)]
    pub(crate) const fn load(&mut self, mut numbers: Floats) -> Result<(), LoadError> {
        let [x, y] = &mut self.0;
        let valid = Self::load_axis(x, &mut numbers) && Self::load_axis(y, &mut numbers);
        if valid { Ok(()) } else { Err(LoadError::NotInvertible) }
    }

    #[inline(never)]
    const fn load_axis([low, high]: &mut [Margin; 2], numbers: &mut Floats) -> bool {
        let Some([from, to, below, above]) = numbers.take() else { return false };
        let valid = low.set(-from, below) && high.set(to, above);
        valid && -rank(low.inner) <= rank(high.inner)
    }

    /// These margins in numbers of the same kind as `like`.
    #[inline(always)]
    pub fn lift<T: Real>(&self, like: T) -> Margins<T> {
        let [[left, right], [bottom, top]] = &self.0;
        Margins([[left.lift(like), right.lift(like)], [bottom.lift(like), top.lift(like)]])
    }
}

impl<T: Real> Margins<T> {
    /// The model's point for the flow's, and its log-density for the flow's.
    #[inline(always)]
    pub fn confine<M: MarginMath<T>>(&self, v: Vector2<T>, mut log_prob: T) -> (Vector2<T>, T) {
        let mut point = [v.x, v.y];
        for (v, [low, high]) in point.iter_mut().zip(&self.0) {
            let (own, log_prob) = (*v, &mut log_prob);
            *v = outlined!(T, high.confine::<M>(-low.confine::<M>(-own, log_prob), log_prob));
        }
        (Vector2::new(point[0], point[1]), log_prob)
    }

    /// The flow's point for the model's, and what the log-density gains. Outside, the point is NaN.
    #[inline(always)]
    pub fn release<M: MarginMath<T>>(&self, x: Vector2<T>) -> (Vector2<T>, T) {
        let (mut point, mut gain) = ([x.x, x.y], x.x.constant(0.0));
        for (x, [low, high]) in point.iter_mut().zip(&self.0) {
            let (own, gain) = (*x, &mut gain);
            *x = outlined!(T, high.release::<M>(-low.release::<M>(-own, gain), gain));
        }
        (Vector2::new(point[0], point[1]), gain)
    }
}

impl Margin {
    /// Returns whether the margin is valid.
    #[inline(never)]
    const fn set(&mut self, edge: f32, width: f32) -> bool {
        let open = edge.to_bits() == f32::MAX.to_bits();
        let width = if open { 1.0 } else { width };
        *self = Self { edge, width, inner: edge - width };
        is_positive(width)
    }

    #[inline(always)]
    fn lift<T: Real>(&self, like: T) -> Margin<T> {
        let [edge, width, inner] = lift([self.edge, self.width, self.inner], like);
        Margin { edge, width, inner }
    }
}

impl<T: Real> Margin<T> {
    /// As [`Margins::confine`], for one coordinate.
    #[inline(always)]
    pub fn confine<M: MarginMath<T>>(&self, v: T, log_prob: &mut T) -> T {
        if !M::exceeds(v, self.inner) {
            return v;
        }
        outlined!(T, {
            let depth = self.in_margin(v, (v - self.inner) / self.width, v.constant(0.0));
            let greatest = v.constant(GREATEST_DEPTH);
            let depth = M::if_exceeds(depth, greatest, greatest, depth);
            *log_prob = *log_prob + depth;
            // What is taken from the edge is from 0 to the width, so rounding cannot leave the margin.
            self.in_margin(v, self.edge - self.width * M::exp_neg(depth), v)
        })
    }

    /// As [`Margins::release`], for one coordinate.
    #[inline(always)]
    pub fn release<M: MarginMath<T>>(&self, x: T, gain: &mut T) -> T {
        if !M::exceeds(x, self.inner) {
            return x;
        }
        outlined!(T, {
            let (left, least) = ((self.edge - x) / self.width, x.constant(f32::MIN_POSITIVE));
            let depth = -M::ln(M::if_exceeds(left, least, left, least));
            let depth = M::if_exceeds(self.edge, x, depth, x.constant(DEPTH_OF_EDGE));
            *gain = *gain + self.in_margin(x, depth, x.constant(0.0));
            let v = self.in_margin(x, depth.mul_add(self.width, self.inner), x);
            M::if_exceeds(x, self.edge, x.constant(f32::NAN), v)
        })
    }

    /// `then` in the lanes that are in the margin. A scalar comes here only if it is.
    #[inline(always)]
    fn in_margin(&self, v: T, then: T, otherwise: T) -> T {
        if T::SCALAR { then } else { self.inner.if_below(v, then, otherwise) }
    }
}
