//! The flow on integers.

mod elementary;
mod layer;
mod number;
mod units;

use nalgebra::Vector2;

use self::layer::{Layer, State};
use self::number::{from_float, point_for, quantise, square, to_float};
use self::units::Units;
use crate::affine::{Affine, Balanced};
use crate::base;
use crate::chain::{Chain, Direction};
use crate::error::LoadError;
use crate::extent::Extent;
use crate::flow::{Engine, GenericFlow, NOWHERE, Sample, const_constructor};
use crate::layer::Weights;

/// Every point that maps to within this many sigma of the base's centre is in range.
const SIGMAS: f32 = 16.0;
/// A state any coarser would cost the log-density its second decimal.
const COARSEST_STATE: i32 = 15;
/// Log-densities are integers at this point.
const LOG_POINT: i32 = 16;

/// A flow with room for `N` layers, on integers: the choice for a core without an FPU.
///
/// It takes the same file as [`Flow`](crate::Flow), and `f32`s in and out; [`GenericFlow`] lists
/// the methods. It chooses its scales as it loads, so that nothing can overflow. Its range covers
/// 16 sigma of the base or more, and points outside score `f32::MIN`. A model that would leave it
/// too few bits is refused with [`LoadError::OutOfRange`].
///
/// ```
/// use flow_nostd::{FixedFlow, Flow, Vector2};
///
/// let bytes = include_bytes!("../../tests/models/split-ring.bin");
/// let (fixed, float) = (FixedFlow::<16>::from_bytes(bytes)?, Flow::<16>::from_bytes(bytes)?);
/// let point = Vector2::new(2.0, 0.5);
/// assert!((fixed.log_prob(point) - float.log_prob(point)).abs() < 0.01);
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub type FixedFlow<const N: usize> = GenericFlow<Fixed, N>;

const_constructor!(FixedFlow, Fixed);

/// The [`Arithmetic`](crate::Arithmetic) of a [`FixedFlow`].
///
/// ```
/// use flow_nostd::{Fixed, FixedFlow, GenericFlow};
/// # let bytes = include_bytes!("../../tests/models/split-ring.bin");
/// let flow: GenericFlow<Fixed, 16> = FixedFlow::from_bytes(bytes)?;
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fixed {
    /// The state's point: 26 or less.
    point: i32,
    /// A state that starts within this cannot overflow on its way through the layers.
    limit: u32,
    /// ln 2π plus the affine map's log-determinant.
    log_norm: i32,
    /// The sum of the layers' [`growth`](crate::extent::growth).
    growth: u32,
    units: Units,
}

impl Fixed {
    const fn new(affine: &Affine, extent: &Extent) -> Result<Self, LoadError> {
        let balanced = match Balanced::new(affine) {
            Ok(balanced) => balanced,
            Err(error) => return Err(error),
        };
        // The data lie within one travel of the base, and a point from there may travel again.
        let travel = extent.travel() * 1.001 + 0.1;
        let point = point_for(SIGMAS + 2.0 * travel);
        if point < COARSEST_STATE {
            return Err(LoadError::OutOfRange);
        }
        let limit = (i32::MAX - quantise(travel, point)) as u32;
        let log_norm = quantise(base::LN_TAU + balanced.log_det, LOG_POINT);
        match Units::new(affine, &balanced, point) {
            Ok(units) => Ok(Self { point, limit, log_norm, growth: extent.growth, units }),
            Err(error) => Err(error),
        }
    }

    const fn layer(&self, weights: &Weights) -> Result<Layer, LoadError> {
        Layer::new(weights, self.point)
    }

    #[inline(always)]
    fn in_range(&self, z: &[i32; 2]) -> bool {
        z[0].unsigned_abs().max(z[1].unsigned_abs()) <= self.limit
    }

    /// The point at the other end, and the layers' log-determinant.
    #[inline(never)]
    fn walk(&self, chain: &Chain<Layer>, towards: Direction, z: [i32; 2]) -> ([i32; 2], i32) {
        let mut state = State::new(z, chain.layers.len(), self.growth);
        chain.walk(towards, usize::MAX, &mut state);
        (state.z, state.log_det())
    }

    #[inline(always)]
    fn push(&self, chain: Chain<Layer>, base: [i32; 2]) -> Sample {
        let (z, log_det) = self.walk(&chain, Direction::BaseToData, base);
        Sample { point: self.units.to_user(z), log_prob: self.density(&chain, base, log_det) }
    }

    #[inline(always)]
    fn pull(&self, chain: &Chain<Layer>, point: Vector2<f32>) -> Option<([i32; 2], i32)> {
        let z = self.units.to_layers(point).filter(|z| self.in_range(z))?;
        Some(self.walk(chain, Direction::DataToBase, z))
    }

    #[inline(always)]
    fn density(&self, chain: &Chain<Layer>, base: [i32; 2], log_det: i32) -> f32 {
        let [x, y] = [base[0].unsigned_abs(), base[1].unsigned_abs()];
        if (x | y) >> self.point >= 64 {
            return f32::MIN;
        }
        // At point 26 its square is at point 20, and half of that is wanted at 16.
        let half_square = |z: u32| (square(z << (26 - self.point)) >> 5) as i32;
        let in_units = -half_square(x) - half_square(y) - self.log_norm;
        to_float(chain.density(in_units, log_det), LOG_POINT)
    }
}

impl Engine for Fixed {
    type Layer = Layer;

    #[inline(never)]
    fn plan(affine: &Affine, extent: &Extent) -> Result<Self, LoadError> {
        Self::new(affine, extent)
    }

    fn prepare(&self, weights: &Weights) -> Result<Layer, LoadError> {
        self.layer(weights)
    }

    fn sample(&self, chain: Chain<Layer>, [x, y]: [i32; 2]) -> Sample {
        let places = base::POINT - self.point;
        self.push(chain, [x >> places, y >> places])
    }

    fn to_data(&self, chain: Chain<Layer>, base: Vector2<f32>) -> Sample {
        match (from_float(base.x, self.point), from_float(base.y, self.point)) {
            (Some(x), Some(y)) if self.in_range(&[x, y]) => self.push(chain, [x, y]),
            _ => NOWHERE,
        }
    }

    fn to_base(&self, chain: Chain<Layer>, point: Vector2<f32>) -> Vector2<f32> {
        let Some(([x, y], _)) = self.pull(&chain, point) else { return NOWHERE.point };
        Vector2::new(to_float(x, self.point), to_float(y, self.point))
    }

    fn log_prob(&self, chain: Chain<Layer>, point: Vector2<f32>) -> f32 {
        let Some((base, log_det)) = self.pull(&chain, point) else { return f32::MIN };
        self.density(&chain, base, log_det)
    }
}
