//! What a kind of number must do to run a flow. `float` and `fixed` are the two that do.

use core::fmt::Debug;

use bytemuck::Pod;
use nalgebra::Vector2;

use crate::affine::Triangular;
use crate::base::Component;
use crate::chain::{Chain, Place, Slope};
use crate::error::LoadError;
use crate::margins::MarginMath;

/// A point with its log-density, both in the user's units.
///
/// ```
/// # use flow_nostd::{Flow, Sample, Vector2};
/// # let flow = Flow::<16>::from_bytes(include_bytes!("../tests/models/split-ring.bin")).unwrap();
/// let Sample { point, log_prob } = flow.to_data(Vector2::new(0.5, -1.0));
/// assert!((flow.log_prob(point) - log_prob).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// The point.
    pub point: Vector2<f32>,
    /// The natural logarithm of the density there.
    pub log_prob: f32,
}

impl Sample {
    /// For a point that the numbers cannot hold. Cores differ in the NaNs that they compute.
    pub(crate) const NAN: Self =
        Self { point: Vector2::new(f32::NAN, f32::NAN), log_prob: f32::MIN };
}

#[cfg(feature = "defmt")]
impl defmt::Format for Sample {
    fn format(&self, f: defmt::Formatter) {
        let Self { point, log_prob } = self;
        defmt::write!(f, "Sample {{ point: [{}, {}], log_prob: {} }}", point.x, point.y, log_prob);
    }
}

/// The numbers that a flow computes with: [`Float`](crate::Float) or [`Fixed`](crate::Fixed).
///
/// Use it as a bound, to write code once for both. It cannot be implemented outside this crate.
///
/// ```
/// use flow_nostd::{Arithmetic, GenericFlow, Vector2};
///
/// fn odd_readings<A: Arithmetic>(flow: &GenericFlow<A, 16>, log: &[Vector2<f32>]) -> usize {
///     log.iter().filter(|&&reading| flow.is_anomaly(reading)).count()
/// }
/// ```
pub trait Arithmetic: Engine {}

impl<A: Engine> Arithmetic for A {}

/// The operations of a flow without its margins. A value of the type holds the affine map.
pub trait Engine: Pod + Debug + MarginMath<f32> {
    /// Whether it is meant for a core with an FPU, which also has a long multiplication.
    const FLOATS: bool;

    fn draw(&self, chain: Chain, words: [u32; 2]) -> Vector2<f32>;
    fn sample(&self, chain: Chain, words: [u32; 2]) -> Sample;
    fn log_prob(&self, chain: Chain, point: Vector2<f32>) -> f32;
    /// From a point of the base, be it a mixture or not.
    fn to_data(&self, chain: Chain, base: Vector2<f32>) -> Sample;
    /// To a point of the base, be it a mixture or not.
    fn to_base(&self, chain: Chain, point: Vector2<f32>) -> Vector2<f32>;
    /// The Gaussian that a place holds.
    fn component(&self, place: &Place) -> Component;

    /// Whether one Gaussian of a mixture that is the whole model is seen to put `point` above the
    /// threshold. A sum is at least its largest term, so the point is then no anomaly.
    fn is_surely_normal(&self, mixture: &[Place], point: Vector2<f32>) -> bool;

    /// Replaces the affine map, and starts on the layers that go with the new one.
    fn set_affine(&mut self, map: &Triangular) -> Result<(), LoadError>;
    /// The next of those layers, for `inputs` from −1 to 1 in Q31.
    fn layer_at(&mut self, middle: &Place, slopes: &[Slope], inputs: &[i32]) -> Place;
    /// The Gaussian with 2ᵇⁱᵗˢ times the weight, for `bits` in Q16, and without its bucket.
    fn reweighted(gaussian: &Place, bits: i32) -> Place;

    /// A draw from a mixture, if that takes so few steps that the cost of a call would show.
    #[inline(always)]
    fn draw_mixture(_mixture: &[Place], _words: [u32; 2]) -> Option<Vector2<f32>> {
        None
    }

    /// The same with its log-density.
    #[inline(always)]
    fn sample_mixture(_mixture: &[Place], _words: [u32; 2]) -> Option<Sample> {
        None
    }
}
