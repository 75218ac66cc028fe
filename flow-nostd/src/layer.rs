//! The planar layer f(z) = z + u·tanh(w·z + b), forward and inverse.

use nalgebra::Vector2;

use crate::real::{Real, dot};

/// A bound on the solve. The flattest layer that a file may hold needs about half as many.
const MAX_ITERATIONS: usize = 24;

/// One planar layer. It is invertible while `c > -1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer<T = f32> {
    /// The normal of the line along which the layer bends the plane.
    pub w: Vector2<T>,
    /// The displacement far from that line (û: any constraint is already applied).
    pub u: Vector2<T>,
    /// The line's offset.
    pub b: T,
    /// w·u.
    pub c: T,
}

/// All that is not linear in a layer. It depends on the activation a and on c alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response<T> {
    /// tanh a.
    pub t: T,
    /// The Jacobian determinant, 1 + c(1 − t²).
    pub det: T,
}

impl<T: Real> Response<T> {
    /// The response at activation `a` of a layer whose w·u is `c`.
    #[inline(always)]
    pub fn new(a: T, c: T) -> Self {
        Self::from_tanh(a.tanh(), c)
    }

    /// The response where tanh a is known to be `t`.
    #[inline(always)]
    pub fn from_tanh(t: T, c: T) -> Self {
        let one = t.constant(1.0);
        let t2 = t * t;
        // Both terms are positive, so nothing cancels as c nears -1.
        let det = (one + c).mul_add(one - t2, t2);
        Self { t, det }
    }

    /// The response at the a that solves a + c·tanh a = y, by Halley's method.
    #[inline(always)]
    pub fn solve(y: T, c: T) -> Self {
        let (zero, one) = (y.constant(0.0), y.constant(1.0));
        // tanh is odd, and is 1 long before this bound.
        let goal = y.abs().min(c.abs() + y.constant(10.0));
        // Of the two asymptotes, start on the one from which the steps cannot cycle.
        let (central, outer) = (goal / (one + c), goal - c);
        let mut a = c.if_below(zero, central.min(outer), central.max(outer));
        let tolerance = y.constant(1e-4) * (one + c).min(one);
        let mut t = zero;
        for _ in 0..MAX_ITERATIONS {
            let at = Self::new(a, c);
            let slope = one - at.t * at.t;
            let excess = c.mul_add(at.t, a - goal);
            let step = excess * at.det / at.det.mul_add(at.det, excess * c * at.t * slope);
            a = a - step;
            t = at.t - slope * step * at.t.mul_add(step, one);
            if !(step * step).any_above(tolerance) {
                break;
            }
        }
        Self::from_tanh(y.if_below(zero, -t, t), c)
    }
}

impl<T: Real> Layer<T> {
    /// The layer with these parameters.
    #[inline(always)]
    pub fn new(w: Vector2<T>, u: Vector2<T>, b: T) -> Self {
        Self { w, u, b, c: dot(w, u) }
    }

    /// w·z + b.
    #[inline(always)]
    pub fn activation(&self, z: Vector2<T>) -> T {
        self.w.x.mul_add(z.x, self.w.y.mul_add(z.y, self.b))
    }

    /// z + u·t.
    #[inline(always)]
    pub fn displace(&self, z: Vector2<T>, t: T) -> Vector2<T> {
        Vector2::new(self.u.x.mul_add(t, z.x), self.u.y.mul_add(t, z.y))
    }

    /// f(z), and the Jacobian determinant of f at z.
    #[inline(always)]
    pub fn forward(&self, z: Vector2<T>) -> (Vector2<T>, T) {
        let Response { t, det } = Response::new(self.activation(z), self.c);
        (self.displace(z, t), det)
    }

    /// The z that f maps to `image`, and the Jacobian determinant of f (not of its inverse) at z.
    #[inline(always)]
    pub fn inverse(&self, image: Vector2<T>) -> (Vector2<T>, T) {
        let Response { t, det } = Response::solve(self.activation(image), self.c);
        (self.displace(image, -t), det)
    }
}

impl Layer {
    /// This layer in numbers of the same kind as `like`.
    #[inline(always)]
    pub fn lift<T: Real>(&self, like: T) -> Layer<T> {
        Layer {
            w: Vector2::new(like.constant(self.w.x), like.constant(self.w.y)),
            u: Vector2::new(like.constant(self.u.x), like.constant(self.u.y)),
            b: like.constant(self.b),
            c: like.constant(self.c),
        }
    }
}
