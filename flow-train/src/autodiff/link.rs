//! One link in the chain rule: a layer's local derivatives, from dual numbers.
//!
//! A layer depends on its input and parameters through a = w·z + b and c = w·u alone, so two
//! tangents give every local derivative, and 2×2 products join the layers.
//!
//! Both recipes differentiate ℓ + g(f(z)), where ℓ is the layer's log-determinant and g a
//! log-density on its output side. The gradient of such a log-density is called a slope here.

use flow_nostd::{Layer, Real, Response, Vector2, dot};

use crate::autodiff::Dual;

/// The derivatives with respect to a layer's wx, wy, ux, uy, b and c, each taken as free.
pub(crate) type Partials<T> = [T; 6];

/// What a layer did at a point. The derivatives can wait: nothing in the next layer needs them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trace<T> {
    input: Vector2<T>,
    t: T,
}

impl<T: Real> Trace<T> {
    /// Room for a trace. To push them onto a list instead would spill every register.
    #[inline(always)]
    pub fn blank(zero: T) -> Self {
        Self { input: Vector2::new(zero, zero), t: zero }
    }

    /// Runs the layer on `z`, which it moves.
    #[inline(always)]
    pub fn record(&mut self, layer: &Layer<T>, z: &mut Vector2<T>) {
        self.input = *z;
        self.t = layer.activation(*z).tanh();
        *z = layer.displace(self.input, self.t);
    }

    /// The layer's derivatives at the point. Its log-determinant is ln(det + `guard`), if given.
    #[inline(always)]
    pub fn link(&self, layer: Layer<T>, guard: Option<f32>) -> Link<T> {
        let a = Dual::<T, 2>::variable(layer.activation(self.input), 0);
        let Response { t, mut det } =
            Response::from_tanh(a.tanh_being(self.t), Dual::variable(layer.c, 1));
        if let Some(guard) = guard {
            det = det + det.constant(guard);
        }
        let log_det = det.ln();
        Link {
            layer,
            trace: *self,
            det: det.value,
            t_by_a: t.derivative(0),
            log_det_by_a: log_det.derivative(0),
            log_det_by_c: log_det.derivative(1),
        }
    }
}

/// A layer's local derivatives at a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link<T> {
    layer: Layer<T>,
    trace: Trace<T>,
    pub det: T,
    t_by_a: T,
    log_det_by_a: T,
    log_det_by_c: T,
}

impl<T: Real> Link<T> {
    /// Carries `slope` from the output side to the input side.
    #[inline(always)]
    pub fn backward(&self, slope: &mut Vector2<T>) -> Partials<T> {
        let by_a = self.by_activation(*slope);
        let partials = self.partials(by_a, *slope);
        *slope = along(self.layer.w, by_a, *slope);
        partials
    }

    /// Carries `slope` from the input side to the output side: the inverse of `backward`.
    #[inline(always)]
    pub fn forward(&self, slope: &mut Vector2<T>) -> Partials<T> {
        let by_a = self.by_activation(*slope) / self.det;
        *slope = along(self.layer.w, -by_a, *slope);
        self.partials(by_a, *slope)
    }

    #[inline(always)]
    fn by_activation(&self, slope: Vector2<T>) -> T {
        self.t_by_a.mul_add(dot(self.layer.u, slope), self.log_det_by_a)
    }

    #[inline(always)]
    fn partials(&self, by_a: T, output_slope: Vector2<T>) -> Partials<T> {
        let (Trace { input: z, t }, s) = (self.trace, output_slope);
        [by_a * z.x, by_a * z.y, t * s.x, t * s.y, by_a, self.log_det_by_c]
    }
}

/// start + distance·direction.
#[inline(always)]
fn along<T: Real>(direction: Vector2<T>, distance: T, start: Vector2<T>) -> Vector2<T> {
    Vector2::new(direction.x.mul_add(distance, start.x), direction.y.mul_add(distance, start.y))
}
