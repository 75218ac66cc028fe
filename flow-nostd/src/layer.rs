//! The planar layer f(z) = z + u·tanh(w·z + b), forward and inverse.

use nalgebra::Vector2;

use crate::math::real::Real;

/// One planar layer, f(z) = z + u·tanh(w·z + b). It is invertible while `c > -1`.
///
/// The example uses each of its methods.
///
/// ```
/// use flow_nostd::{Layer, Vector2};
///
/// let layer = Layer::new(Vector2::new(2.0f32, 0.0), Vector2::new(1.5, -1.0), 0.5).lift(0.0f64);
/// let z = Vector2::new(0.25, 1.0);
/// let (image, det) = layer.forward(z);
/// assert!((image - layer.displace(z, layer.activation(z).tanh())).norm() < 1e-12);
///
/// let (back, same_det) = layer.inverse(image);
/// assert!((back - z).norm() < 1e-12 && (same_det - det).abs() < 1e-12);
/// ```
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
///
/// ```
/// use flow_nostd::Response;
///
/// let (a, c) = (0.5f32, 5.0);
/// let response = Response::new(a, c);
/// assert_eq!(response, Response::from_tanh(response.t, c));
/// let solved = Response::solve(a + c * response.t, c);
/// assert!((solved.t - response.t).abs() < 1e-5);
/// ```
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

    /// The response where tanh a is `t`.
    #[inline(always)]
    pub fn from_tanh(t: T, c: T) -> Self {
        let one = t.constant(1.0);
        let t2 = t * t;
        // Both terms are positive, so nothing cancels as c nears -1.
        let det = (one + c).mul_add(one - t2, t2);
        Self { t, det }
    }

    /// The response at the a that solves a + c·tanh a = y.
    #[inline(always)]
    pub fn solve(y: T, c: T) -> Self {
        let mut solver = Solver::new(y, c);
        for _ in 0..Solver::<T>::MAX_STEPS {
            if solver.step(y, c) {
                break;
            }
        }
        Self::from_tanh(solver.t, c)
    }
}

/// Halley's method for a + c·tanh a = y.
#[derive(Clone, Copy, Debug)]
pub struct Solver<T> {
    /// The next guess.
    pub a: T,
    /// The best tanh a so far.
    pub t: T,
}

impl<T: Real> Solver<T> {
    /// The flattest layer that a file may hold needs about half as many.
    pub const MAX_STEPS: usize = 24;

    /// Starts from the solution for tanh a = clamp(a, -1, 1), whence the steps cannot cycle.
    #[inline(always)]
    pub fn new(y: T, c: T) -> Self {
        let one = y.constant(1.0);
        let central = y / (one + c);
        let t = ((central + one).abs() - (central - one).abs()) * y.constant(0.5);
        Self { a: y - c * t, t }
    }

    /// Takes a step, and tells whether it was the last.
    #[inline(always)]
    pub fn step(&mut self, y: T, c: T) -> bool {
        let (one, t) = (y.constant(1.0), self.a.tanh());
        let slope = one - t * t;
        let det = c.mul_add(slope, one);
        let newton = c.mul_add(t, self.a - y) / det;
        // How far from linear the equation is over the step, which errs by about curvature·step².
        let curvature = newton * (c * slope) / det;
        let step = newton / curvature.mul_add(t, one);
        if (curvature * step).abs().any_above(y.constant(T::SOLVE_TOLERANCE)) {
            *self = Self { a: self.a - step, t };
            return false;
        }
        self.t = t - slope * step * t.mul_add(step, one);
        true
    }
}

impl<T: Real> Layer<T> {
    /// The layer with these parameters.
    #[inline(always)]
    pub fn new(w: Vector2<T>, u: Vector2<T>, b: T) -> Self {
        Self { w, u, b, c: T::careful_dot(w, u) }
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
        let w = Vector2::new(like.constant(self.w.x), like.constant(self.w.y));
        let u = Vector2::new(like.constant(self.u.x), like.constant(self.u.y));
        let c = if T::WIDER_THAN_F32 { T::careful_dot(w, u) } else { like.constant(self.c) };
        Layer { w, u, b: like.constant(self.b), c }
    }
}

/// The layer that changes nothing.
impl Default for Layer {
    fn default() -> Self {
        Self::new(Vector2::zeros(), Vector2::zeros(), 0.0)
    }
}
