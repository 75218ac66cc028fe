//! The flow in floating point.

mod units;

use nalgebra::Vector2;

use self::units::Units;
use crate::affine::{Affine, Balanced};
use crate::base;
use crate::base::base_log_prob;
use crate::chain::{Chain, Direction, Traveller};
use crate::error::LoadError;
use crate::extent::Extent;
use crate::flow::{Engine, GenericFlow, NOWHERE, Sample, const_constructor};
use crate::layer::{Layer, Weights};
use crate::math::binary::{all_finite, largest, scale, shift};
use crate::math::real::Real;

/// A flow with room for `N` layers, in `f32`: the choice for a core with an FPU.
///
/// [`GenericFlow`] lists the methods.
///
/// ```
/// use flow_nostd::{Flow, Vector2};
///
/// let flow = Flow::<16>::from_bytes(include_bytes!("../../tests/models/split-ring.bin"))?;
/// assert!(flow.is_anomaly(Vector2::new(5.0, 5.0)));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type Flow<const N: usize> = GenericFlow<Float, N>;

const_constructor!(Flow, Float);

/// The [`Arithmetic`](crate::Arithmetic) of a [`Flow`]. [`GenericFlow`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    units: Units,
    /// The affine map's.
    log_det: f32,
    /// How many determinants can be multiplied before their logarithm must be taken.
    run: usize,
}

impl<const N: usize> Flow<N> {
    /// Base to data on any kind of number, SIMD lanes included: the point and its log-density.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../../tests/models/split-ring.bin")).unwrap();
    /// let (point, log_prob) = flow.push(Vector2::new(0.5f64, -1.0));
    /// assert!((flow.pull(point).1 - log_prob).abs() < 1e-4);
    /// ```
    #[doc(hidden)]
    #[inline(always)]
    pub fn push<T: Real>(&self, base: Vector2<T>) -> (Vector2<T>, T) {
        self.engine.push(self.chain(), base)
    }

    /// Data to base on any kind of number: the base point, and the log-density at `point`.
    /// [`push`](Self::push) has an example.
    #[doc(hidden)]
    #[inline(always)]
    pub fn pull<T: Real>(&self, point: Vector2<T>) -> (Vector2<T>, T) {
        self.engine.pull(self.chain(), point)
    }
}

impl Float {
    const fn new(affine: &Affine, extent: &Extent) -> Result<Self, LoadError> {
        let balanced = match Balanced::new(affine) {
            Ok(balanced) => balanced,
            Err(error) => return Err(error),
        };
        // No draw may overflow, in the layers or in the user's units.
        let farthest = 4.0 * (8.0 + extent.travel());
        let ([x, y], offset) = (balanced.powers, largest(affine.offset));
        let reach = [scale(farthest, x) + offset, scale(farthest, y) + offset];
        if !all_finite(&[farthest * extent.steepest * 1e8, reach[0], reach[1]]) {
            return Err(LoadError::OutOfRange);
        }
        match Units::new(affine, &balanced) {
            Ok(units) => Ok(Self { units, log_det: balanced.log_det, run: extent.safe_run() }),
            Err(error) => Err(error),
        }
    }

    const fn layer(&self, weights: &Weights) -> Result<Layer, LoadError> {
        // Past this a layer is saturated wherever a draw can go, and the solve would overflow.
        Ok(Weights { b: weights.b.clamp(-1e31, 1e31), ..*weights }.layer())
    }

    #[inline(always)]
    fn push<T: Real>(&self, chain: Chain<Layer>, base: Vector2<T>) -> (Vector2<T>, T) {
        let mut state = State::new(base);
        chain.walk(Direction::BaseToData, self.run, &mut state);
        (self.units.to_user(state.z), self.density(chain, base, state.log_det))
    }

    #[inline(always)]
    fn pull<T: Real>(&self, chain: Chain<Layer>, point: Vector2<T>) -> (Vector2<T>, T) {
        let mut state = State::new(self.units.to_layers(point));
        chain.walk(Direction::DataToBase, self.run, &mut state);
        (state.z, self.density(chain, state.z, state.log_det))
    }

    /// The log-density of the data, never NaN: overflow and NaN readings get `f32::MIN`.
    #[inline(always)]
    fn density<T: Real>(&self, chain: Chain<Layer>, base: Vector2<T>, log_det: T) -> T {
        let in_units = base_log_prob(base) - log_det.constant(self.log_det);
        chain.density(in_units, log_det).max(log_det.constant(f32::MIN))
    }
}

impl Engine for Float {
    type Layer = Layer;

    #[inline(never)]
    fn plan(affine: &Affine, extent: &Extent) -> Result<Self, LoadError> {
        Self::new(affine, extent)
    }

    fn prepare(&self, weights: &Weights) -> Result<Layer, LoadError> {
        self.layer(weights)
    }

    fn sample(&self, chain: Chain<Layer>, [x, y]: [i32; 2]) -> Sample {
        const UNIT: f32 = shift(1.0, -base::POINT);
        let (point, log_prob) = self.push(chain, Vector2::new(x as f32 * UNIT, y as f32 * UNIT));
        Sample { point, log_prob }
    }

    fn to_data(&self, chain: Chain<Layer>, base: Vector2<f32>) -> Sample {
        let (point, log_prob) = self.push(chain, base);
        if all_finite(&[point.x, point.y]) { Sample { point, log_prob } } else { NOWHERE }
    }

    fn to_base(&self, chain: Chain<Layer>, point: Vector2<f32>) -> Vector2<f32> {
        let (base, _) = self.pull(chain, point);
        if all_finite(&[base.x, base.y]) { base } else { NOWHERE.point }
    }

    fn log_prob(&self, chain: Chain<Layer>, point: Vector2<f32>) -> f32 {
        self.pull(chain, point).1
    }
}

/// A point between two layers. One logarithm serves a whole run of determinants.
struct State<T> {
    z: Vector2<T>,
    product: T,
    log_det: T,
}

impl<T: Real> State<T> {
    #[inline(always)]
    fn new(z: Vector2<T>) -> Self {
        Self { z, product: z.x.constant(1.0), log_det: z.x.constant(0.0) }
    }

    #[inline(always)]
    fn advance(&mut self, (z, det): (Vector2<T>, T)) {
        (self.z, self.product) = (z, self.product * det);
    }
}

impl<T: Real> Traveller<Layer> for State<T> {
    #[inline(always)]
    fn forward(&mut self, layer: &Layer) {
        self.advance(layer.lift(self.z.x).forward(self.z));
    }

    #[inline(always)]
    fn inverse(&mut self, layer: &Layer) {
        self.advance(layer.lift(self.z.x).inverse(self.z));
    }

    #[inline(always)]
    fn settle(&mut self) {
        self.log_det = self.log_det + self.product.ln();
        self.product = self.product.constant(1.0);
    }
}
