//! The planar layer f(z) = z + u·tanh(w·z + b), forward and inverse.

use nalgebra::Vector2;

use crate::math::binary::careful_dot;
use crate::math::real::Real;

/// A bound on the solve. The flattest layer that a file may hold needs about half as many.
const MAX_ITERATIONS: usize = 24;

/// A layer as a file or an exported model stores it.
///
/// ```
/// let weights = flow_nostd::Weights { w: [1.0, 2.0], u: [0.5, 0.25], b: 0.0 };
/// assert_eq!(weights.layer().c, 1.0);
/// assert_eq!(weights.layer().weights(), weights);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Weights {
    /// As [`Layer::w`].
    pub w: [f32; 2],
    /// As [`Layer::u`].
    pub u: [f32; 2],
    /// As [`Layer::b`].
    pub b: f32,
}

impl Weights {
    pub(crate) const NUMBERS: usize = 5;
    pub(crate) const IDENTITY: Self = Self { w: [0.0; 2], u: [0.0; 2], b: 0.0 };

    /// The layer with these numbers, in a file's order.
    pub(crate) const fn new([wx, wy, ux, uy, b]: [f32; Self::NUMBERS]) -> Self {
        Self { w: [wx, wy], u: [ux, uy], b }
    }

    pub(crate) const fn to_le_bytes(self) -> [[u8; 4]; Self::NUMBERS] {
        let Self { w: [wx, wy], u: [ux, uy], b } = self;
        [wx.to_le_bytes(), wy.to_le_bytes(), ux.to_le_bytes(), uy.to_le_bytes(), b.to_le_bytes()]
    }

    pub(crate) const fn c(&self) -> f32 {
        careful_dot(self.w, self.u)
    }

    /// The layer with these weights. The [type](Self) has an example.
    pub const fn layer(&self) -> Layer {
        let Self { w, u, b } = *self;
        Layer { w: Vector2::new(w[0], w[1]), u: Vector2::new(u[0], u[1]), b, c: self.c() }
    }
}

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

    /// The response at the a that solves a + c·tanh a = y, by Halley's method.
    #[inline(always)]
    pub fn solve(y: T, c: T) -> Self {
        let one = y.constant(1.0);
        // Start from the solution for tanh a = clamp(a, -1, 1), whence the steps cannot cycle.
        let central = y / (one + c);
        let mut t = ((central + one).abs() - (central - one).abs()) * y.constant(0.5);
        let mut a = y - c * t;
        for _ in 0..MAX_ITERATIONS {
            t = a.tanh();
            let slope = one - t * t;
            let det = c.mul_add(slope, one);
            let newton = c.mul_add(t, a - y) / det;
            // How far from linear the equation is over the step, which errs by about bend·step².
            let bend = newton * (c * slope) / det;
            let step = newton / bend.mul_add(t, one);
            if !(bend * step).abs().any_above(y.constant(T::SOLVE_TOLERANCE)) {
                t = t - slope * step * t.mul_add(step, one);
                break;
            }
            a = a - step;
        }
        Self::from_tanh(t, c)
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
    #[doc(hidden)]
    #[inline(always)]
    pub fn lift<T: Real>(&self, like: T) -> Layer<T> {
        let w = Vector2::new(like.constant(self.w.x), like.constant(self.w.y));
        let u = Vector2::new(like.constant(self.u.x), like.constant(self.u.y));
        let c = if T::WIDER_THAN_F32 { T::careful_dot(w, u) } else { like.constant(self.c) };
        Layer { w, u, b: like.constant(self.b), c }
    }

    /// What a file stores of this layer. [`Weights`] has an example.
    pub fn weights(&self) -> Weights {
        Weights { w: self.w.into(), u: self.u.into(), b: self.b }
    }
}

/// The layer that changes nothing.
impl Default for Layer {
    fn default() -> Self {
        Weights::IDENTITY.layer()
    }
}
