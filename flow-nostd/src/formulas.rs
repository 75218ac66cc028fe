//! The flow's formulas on any [`Real`], and the numbers of a loaded [`Flow`](crate::Flow).
//!
//! Firmware needs none of this. `flow-train` runs it on SIMD lanes and on dual numbers, and it
//! changes whenever `flow-train` needs it to.

use nalgebra::Vector2;

pub use crate::base::NEGLIGIBLE_BITS;
pub use crate::base::normal::{FLOAT_CELLS, draw_fixed, draw_float};
pub use crate::conditional::inputs::for_each_term;
pub use crate::file::term_count;
pub use crate::float::{AffineMap, FloatComponent, LogSum};
pub use crate::layer::Solver;
pub use crate::margins::{Margin, Margins};
pub use crate::math::binary::to_float;
pub use crate::monitor::machine::parts as machine;
use crate::{Float, GenericFlow, Layer, Place, Real, float};

/// The base here is the mixture itself, if there is one, and not the standard normal behind it.
impl<const N: usize, S: AsRef<[Place]>> GenericFlow<Float, N, S> {
    /// The affine map, and what goes with it.
    pub fn units(&self) -> &Float {
        &self.plan.engine
    }

    /// The layers, in the order in which they run in closed form.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        self.plan.chain(self.places.as_ref()).layers().iter().map(float::layer)
    }

    /// For each Gaussian of a mixture, the bits of a [`FloatComponent`]'s numbers. The last word is
    /// its bucket of the alias table: the cut in the top 22 bits, and the alias in the low byte.
    pub fn mixture(&self) -> Option<&[Place]> {
        self.plan.chain(self.places.as_ref()).mixture()
    }

    /// For each Gaussian of a mixture, the logarithm of its weighted density at its mean.
    pub fn log_peaks(&self) -> impl Iterator<Item = f32> {
        self.mixture().into_iter().flatten().map(|place| float::mixture::component(place).log_peak)
    }

    /// The margins, if the model has bounds.
    pub fn margins(&self) -> Option<&Margins> {
        self.plan.layout.bounded.then_some(&self.plan.margins)
    }

    /// The point of the base for standard normal `noise`, in the Gaussian that `word` picks.
    #[inline(always)]
    pub fn base_point(&self, word: u32, noise: Vector2<f32>) -> Vector2<f32> {
        let drawn = self.mixture().and_then(|all| float::mixture::draw(all, word >> 8, noise));
        drawn.map_or(noise, |(point, _)| point)
    }

    /// Base to data: the point and its log-density.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
    /// let (point, log_prob) = flow.push(Vector2::new(0.5f64, -1.0));
    /// assert!((flow.pull(point).1 - log_prob).abs() < 1e-4);
    /// ```
    #[inline(always)]
    pub fn push<T: Real>(&self, base: Vector2<T>) -> (Vector2<T>, T) {
        let (point, log_prob) = self.plan.engine.push(self.plan.chain(self.places.as_ref()), base);
        match self.margins() {
            Some(margins) => margins.lift(log_prob).confine::<Float>(point, log_prob),
            None => (point, log_prob),
        }
    }

    /// Data to base: the base point, and the log-density at `point`.
    #[inline(always)]
    pub fn pull<T: Real>(&self, point: Vector2<T>) -> (Vector2<T>, T) {
        let (point, gain) = match self.margins() {
            Some(margins) => margins.lift(point.x).release::<Float>(point),
            None => (point, point.x.constant(0.0)),
        };
        let (base, log_prob) = self.plan.engine.pull(self.plan.chain(self.places.as_ref()), point);
        (base, (log_prob + gain).max(gain.constant(f32::MIN)))
    }
}
