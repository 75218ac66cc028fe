//! Bounds that hold: in a margin inside each edge, the rest of the line is pressed up against it.

use bytemuck::Zeroable;
use nalgebra::Vector2;

use crate::error::LoadError;
use crate::file::Floats;
use crate::math::binary::{is_positive, rank};
use crate::math::real::{Real, shared};

/// A point exactly on an edge scores as one this many widths into the margin.
const DEPTH_OF_EDGE: f32 = 3.0;

/// What the margins need beyond sums and products, as an arithmetic does it fastest.
pub trait Curves<T> {
    /// Whether `a > b` in any lane. Either answer will do for NaN.
    fn exceeds(a: T, b: T) -> bool;
    /// As [`Real::ln`].
    fn ln(x: T) -> T;
    /// As [`Real::decay`].
    fn decay(x: T) -> T;

    /// `then` where `a > b`, else `otherwise`.
    #[inline(always)]
    fn if_exceeds(a: T, b: T, then: T, otherwise: T) -> T {
        if Self::exceeds(a, b) { then } else { otherwise }
    }
}

/// The box that a model keeps to: for each axis, the mirror image of its low side, and its high one.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Bounds([[Side; 2]; 2]);

/// A high edge and its margin.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Side {
    edge: f32,
    width: f32,
    /// Where the margin starts.
    inner: f32,
}

impl Bounds {
    /// Takes each axis's low edge, high edge, and their margins' widths.
    pub const fn set(&mut self, mut numbers: Floats) -> Result<(), LoadError> {
        let [x, y] = &mut self.0;
        let valid = Self::set_axis(x, &mut numbers) && Self::set_axis(y, &mut numbers);
        if valid { Ok(()) } else { Err(LoadError::NotInvertible) }
    }

    #[inline(never)]
    const fn set_axis([low, high]: &mut [Side; 2], numbers: &mut Floats) -> bool {
        let Some([from, to, below, above]) = numbers.take() else { return false };
        let valid = low.set(-from, below) && high.set(to, above);
        valid && -rank(low.inner) <= rank(high.inner)
    }

    /// The model's point for the flow's, and its log-density for the flow's.
    #[inline(always)]
    pub fn confine<C: Curves<T>, T: Real>(&self, v: Vector2<T>, mut log: T) -> (Vector2<T>, T) {
        let mut point = [v.x, v.y];
        for (v, [low, high]) in point.iter_mut().zip(&self.0) {
            let (own, log) = (*v, &mut log);
            *v = shared::<T, _>(
                #[inline(always)]
                move || high.confine::<C, T>(-low.confine::<C, T>(-own, log), log),
            );
        }
        (Vector2::new(point[0], point[1]), log)
    }

    /// The flow's point for the model's, and what the log-density gains. Outside, the point is NaN.
    #[inline(always)]
    pub fn release<C: Curves<T>, T: Real>(&self, x: Vector2<T>) -> (Vector2<T>, T) {
        let (mut point, mut gain) = ([x.x, x.y], x.x.constant(0.0));
        for (x, [low, high]) in point.iter_mut().zip(&self.0) {
            let (own, gain) = (*x, &mut gain);
            *x = shared::<T, _>(
                #[inline(always)]
                move || high.release::<C, T>(-low.release::<C, T>(-own, gain), gain),
            );
        }
        (Vector2::new(point[0], point[1]), gain)
    }
}

impl Side {
    /// Returns whether the side is valid.
    #[inline(never)]
    const fn set(&mut self, edge: f32, width: f32) -> bool {
        let open = edge.to_bits() == f32::MAX.to_bits();
        let width = if open { 1.0 } else { width };
        *self = Self { edge, width, inner: edge - width };
        is_positive(width)
    }

    #[inline(always)]
    fn confine<C: Curves<T>, T: Real>(&self, v: T, log_prob: &mut T) -> T {
        if !C::exceeds(v, v.constant(self.inner)) {
            return v;
        }
        shared::<T, _>(
            #[inline(always)]
            move || self.press::<C, T>(v, log_prob),
        )
    }

    #[inline(always)]
    fn press<C: Curves<T>, T: Real>(&self, v: T, log_prob: &mut T) -> T {
        let (inner, width) = (v.constant(self.inner), v.constant(self.width));
        let depth = self.in_margin(v, (v - inner) / width, v.constant(0.0));
        // However far out the flow's point is, the log-density must stay finite.
        let depth = C::if_exceeds(depth, v.constant(1e30), v.constant(1e30), depth);
        *log_prob = *log_prob + depth;
        // What is taken from the edge is from 0 to the width, so rounding cannot leave the margin.
        self.in_margin(v, v.constant(self.edge) - width * C::decay(depth), v)
    }

    #[inline(always)]
    fn release<C: Curves<T>, T: Real>(&self, x: T, gain: &mut T) -> T {
        if !C::exceeds(x, x.constant(self.inner)) {
            return x;
        }
        shared::<T, _>(
            #[inline(always)]
            move || self.stretch::<C, T>(x, gain),
        )
    }

    #[inline(always)]
    fn stretch<C: Curves<T>, T: Real>(&self, x: T, gain: &mut T) -> T {
        let (edge, width) = (x.constant(self.edge), x.constant(self.width));
        let (left, least) = ((edge - x) / width, x.constant(f32::MIN_POSITIVE));
        let depth = -C::ln(C::if_exceeds(left, least, left, least));
        let depth = C::if_exceeds(edge, x, depth, x.constant(DEPTH_OF_EDGE));
        *gain = *gain + self.in_margin(x, depth, x.constant(0.0));
        let v = self.in_margin(x, depth.mul_add(width, x.constant(self.inner)), x);
        C::if_exceeds(x, edge, x.constant(f32::NAN), v)
    }

    /// `then` in the lanes that are in the margin. A scalar comes here only if it is.
    #[inline(always)]
    fn in_margin<T: Real>(&self, v: T, then: T, otherwise: T) -> T {
        if T::SCALAR { then } else { v.constant(self.inner).if_below(v, then, otherwise) }
    }
}
