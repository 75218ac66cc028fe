//! Bounds that hold: in a margin inside each edge, the rest of the line is pressed up against it.

use nalgebra::Vector2;

use crate::error::LoadError;
use crate::math::real::Real;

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
#[derive(Clone, Copy, Debug)]
pub struct Bounds([[Side; 2]; 2]);

/// A high edge and its margin.
#[derive(Clone, Copy, Debug)]
struct Side {
    edge: f32,
    width: f32,
    /// Where the margin starts.
    inner: f32,
}

impl Bounds {
    /// From each axis's low edge, high edge, and their margins' widths.
    pub const fn new([x, y]: [[f32; 4]; 2]) -> Result<Self, LoadError> {
        match (Self::axis(x), Self::axis(y)) {
            (Some(x), Some(y)) => Ok(Self([x, y])),
            _ => Err(LoadError::NotInvertible),
        }
    }

    #[inline(never)]
    const fn axis([low, high, low_width, high_width]: [f32; 4]) -> Option<[Side; 2]> {
        match (Side::new(-low, low_width), Side::new(high, high_width)) {
            (Some(low), Some(high)) if -low.inner <= high.inner => Some([low, high]),
            _ => None,
        }
    }

    /// The model's point for the flow's, and its log-density for the flow's.
    #[inline(always)]
    pub fn confine<C: Curves<T>, T: Real>(&self, v: Vector2<T>, mut log: T) -> (Vector2<T>, T) {
        let mut point = [v.x, v.y];
        for (v, [low, high]) in point.iter_mut().zip(&self.0) {
            *v = high.confine::<C, T>(-low.confine::<C, T>(-*v, &mut log), &mut log);
        }
        (Vector2::new(point[0], point[1]), log)
    }

    /// The flow's point for the model's, and what the log-density gains. Outside, the point is NaN.
    #[inline(always)]
    pub fn release<C: Curves<T>, T: Real>(&self, x: Vector2<T>) -> (Vector2<T>, T) {
        let (mut point, mut gain) = ([x.x, x.y], x.x.constant(0.0));
        for (x, [low, high]) in point.iter_mut().zip(&self.0) {
            *x = high.release::<C, T>(-low.release::<C, T>(-*x, &mut gain), &mut gain);
        }
        (Vector2::new(point[0], point[1]), gain)
    }
}

impl Side {
    const fn new(edge: f32, width: f32) -> Option<Self> {
        if edge.to_bits() == f32::MAX.to_bits() {
            Some(Self { edge, width: 1.0, inner: edge })
        } else if width.is_normal() && width.is_sign_positive() {
            Some(Self { edge, width, inner: edge - width })
        } else {
            None
        }
    }

    #[inline(always)]
    fn confine<C: Curves<T>, T: Real>(&self, v: T, log_prob: &mut T) -> T {
        let inner = v.constant(self.inner);
        if !C::exceeds(v, inner) {
            return v;
        }
        let (width, zero) = (v.constant(self.width), v.constant(0.0));
        let depth = C::if_exceeds(v, inner, (v - inner) / width, zero);
        // However far out the flow's point is, the log-density must stay finite.
        let depth = C::if_exceeds(depth, v.constant(1e30), v.constant(1e30), depth);
        *log_prob = *log_prob + depth;
        // What is taken from the edge is from 0 to the width, so rounding cannot leave the margin.
        C::if_exceeds(v, inner, v.constant(self.edge) - width * C::decay(depth), v)
    }

    #[inline(always)]
    fn release<C: Curves<T>, T: Real>(&self, x: T, gain: &mut T) -> T {
        let inner = x.constant(self.inner);
        if !C::exceeds(x, inner) {
            return x;
        }
        let (edge, width, zero) = (x.constant(self.edge), x.constant(self.width), x.constant(0.0));
        let (left, least) = ((edge - x) / width, x.constant(f32::MIN_POSITIVE));
        let depth = -C::ln(C::if_exceeds(left, least, left, least));
        let depth = C::if_exceeds(edge, x, depth, x.constant(DEPTH_OF_EDGE));
        *gain = *gain + C::if_exceeds(x, inner, depth, zero);
        let v = C::if_exceeds(x, inner, depth.mul_add(width, inner), x);
        C::if_exceeds(x, edge, x.constant(f32::NAN), v)
    }
}
