//! The flow on integers.

pub mod elementary;
mod layer;
mod mixture;
mod moving;
pub mod number;
mod units;

use core::f32::consts::LOG2_E;

use bytemuck::Zeroable;
use nalgebra::Vector2;

use self::elementary::{part_doubling, part_halving, to_nats};
use self::layer::{Layer, State};
use self::mixture::{Component, Origin};
use self::number::{is_convertible, point_for, product, square};
use self::units::Units;
use crate::affine::{Affine, Balanced, Triangular};
use crate::base::alias::{self, Column};
use crate::base::rosenblatt::Hump;
use crate::base::{Gaussian, SIGMAS, normal};
use crate::bounds::Curves;
use crate::chain::{Chain, Direction};
use crate::conditional::Family;
use crate::conditional::moving::Moving;
use crate::engine::{Engine, NOWHERE};
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::Contents;
use crate::flow::{GenericFlow, Sample};
use crate::layer::Weights;
use crate::load::loader;
use crate::math::binary::{exponent, from_float, largest, quantise, rank, to_float};

/// A state any coarser would cost the log-density its second decimal.
const COARSEST_STATE: i32 = 15;
/// Log-densities are integers at this point.
const LOG_POINT: i32 = 16;

/// A flow with `N` places, on integers: the choice for a core without an FPU.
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

loader!(FixedFlow, Fixed);

/// The [`Arithmetic`](crate::Arithmetic) of a [`FixedFlow`].
///
/// ```
/// use flow_nostd::{Fixed, FixedFlow, GenericFlow};
/// # let bytes = include_bytes!("../../tests/models/split-ring.bin");
/// let flow: GenericFlow<Fixed, 16> = FixedFlow::from_bytes(bytes)?;
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct Fixed {
    /// The point of each of the state's coordinates. Unless the flow is bare they are the same,
    /// and 26 or less.
    points: [i32; 2],
    /// A state that starts within this cannot overflow on its way through the layers.
    limit: u32,
    /// The affine map's log-determinant.
    log_det: i32,
    /// The sum of the layers' [`growth`](crate::extent::growth).
    growth: u32,
    units: Units,
    /// As [`Extent::bare`].
    bare: bool,
}

impl Fixed {
    pub(crate) const fn plan(&mut self, affine: &Affine, extent: &Extent) -> Result<(), LoadError> {
        let balanced = attempt!(Balanced::new(affine));
        // The data lie within one travel of the base, and a point from there may travel again.
        let travel = extent.travel() * 1.001 + 0.1;
        let reach = if extent.bare { 0.0 } else { largest(extent.reach) };
        let point = point_for(largest([reach, SIGMAS]) + 2.0 * travel);
        let points = match extent.bare {
            true => [point_for(extent.reach[0]), point_for(extent.reach[1])],
            false => [point; 2],
        };
        if point < COARSEST_STATE || !is_convertible(points[0]) || !is_convertible(points[1]) {
            return Err(LoadError::OutOfRange);
        }
        (self.bare, self.points, self.growth) = (extent.bare, points, extent.growth);
        self.limit = (i32::MAX - quantise(travel, point)) as u32;
        self.log_det = quantise(balanced.log_det, LOG_POINT);
        self.units.plan(&affine.offset, &balanced, point)
    }

    const fn layer(&self, weights: &Weights) -> Result<Layer, LoadError> {
        Layer::new(weights, self.points[0])
    }

    pub(crate) const fn moving(
        &self,
        layer: &Moving,
        slopes: &mut [moving::Slope],
    ) -> Result<Layer, LoadError> {
        moving::prepare(layer, slopes, self.points[0])
    }

    const fn component(
        &self,
        gaussian: &Gaussian,
        peak: f32,
        column: Column,
    ) -> Result<Component, LoadError> {
        Component::new(gaussian, peak, column, self.points, self.bare)
    }

    #[inline(always)]
    fn in_range(&self, z: &[i32; 2]) -> bool {
        z[0].unsigned_abs().max(z[1].unsigned_abs()) <= self.limit
    }

    #[inline(always)]
    fn state(&self, z: Vector2<f32>) -> Option<[i32; 2]> {
        Some([from_float(z.x, self.points[0])?, from_float(z.y, self.points[1])?])
    }

    #[inline(always)]
    fn floats(&self, [x, y]: [i32; 2]) -> Vector2<f32> {
        Vector2::new(to_float(x, self.points[0]), to_float(y, self.points[1]))
    }

    /// A point of the base, and which Gaussian it is from.
    #[inline(always)]
    fn base_point(&self, chain: Chain<Layer>, words: [u32; 2]) -> ([i32; 2], Origin) {
        let [x, y] = [normal::draw_fixed(words[0]), normal::draw_fixed(words[1])];
        let drawn =
            chain.mixture().and_then(|all| mixture::draw(all, alias::choice(words), [x, y]));
        let places = normal::POINT - self.points[0];
        drawn.unwrap_or_else(|| ([x >> places, y >> places], Origin::UNKNOWN))
    }

    /// The point at the other end, and the layers' log-determinant.
    #[inline(never)]
    fn walk(&self, chain: Chain<Layer>, towards: Direction, z: [i32; 2]) -> ([i32; 2], i32) {
        let mut state = State::new(z, chain.layout.layers.into(), self.growth);
        chain.walk(towards, usize::MAX, &mut state);
        (state.z, state.log_det())
    }

    #[inline(always)]
    fn push(&self, chain: Chain<Layer>, base: [i32; 2], origin: Origin) -> Sample {
        let (point, log_det) = if chain.layout.bare {
            (self.floats(base), 0)
        } else {
            let (z, log_det) = self.walk(chain, Direction::BaseToData, base);
            (self.units.readings(z), log_det)
        };
        Sample { point, log_prob: self.density(chain, base, origin, log_det) }
    }

    #[inline(always)]
    fn pull(&self, chain: Chain<Layer>, point: Vector2<f32>) -> Option<([i32; 2], i32)> {
        if chain.layout.bare {
            return Some((self.state(point)?, 0));
        }
        let z = self.units.state(point).filter(|z| self.in_range(z))?;
        Some(self.walk(chain, Direction::DataToBase, z))
    }

    #[inline(always)]
    fn density(&self, chain: Chain<Layer>, base: [i32; 2], origin: Origin, log_det: i32) -> f32 {
        let in_base = match chain.mixture() {
            Some(components) => mixture::log_prob(components, base, origin),
            None => self.normal_log_prob(base),
        };
        let Some(in_base) = in_base else { return f32::MIN };
        to_float(chain.density(in_base - self.log_det, log_det), LOG_POINT)
    }

    #[inline(never)]
    fn normal_log_prob(&self, base: [i32; 2]) -> Option<i32> {
        const LN_TAU: i32 = quantise(normal::LN_TAU, LOG_POINT);
        let ([x, y], point) = ([base[0].unsigned_abs(), base[1].unsigned_abs()], self.points[0]);
        // At point 26 its square is at point 20, and half of that is wanted at 16.
        let half_square = |z: u32| (square(z << (26 - point)) >> 5) as i32;
        ((x | y) >> point < 64).then(|| -half_square(x) - half_square(y) - LN_TAU)
    }
}

impl Engine for Fixed {
    const FLOATS: bool = false;

    type Layer = Layer;
    type Component = Component;
    type Slope = moving::Slope;

    fn load(&mut self, contents: &Contents, places: &mut [Self::Layer]) -> Result<(), LoadError> {
        self.load_flow(contents, places)
    }

    #[inline(always)]
    fn draw(&self, chain: Chain<Layer>, words: [u32; 2]) -> Vector2<f32> {
        let (base, _) = self.base_point(chain, words);
        if chain.layout.bare {
            return self.floats(base);
        }
        let mut point = layer::Point(base);
        chain.walk(Direction::BaseToData, usize::MAX, &mut point);
        self.units.readings(point.0)
    }

    #[inline(always)]
    fn sample(&self, chain: Chain<Layer>, words: [u32; 2]) -> Sample {
        let (base, origin) = self.base_point(chain, words);
        self.push(chain, base, origin)
    }

    #[inline(always)]
    fn log_prob(&self, chain: Chain<Layer>, point: Vector2<f32>) -> f32 {
        let Some((base, log_det)) = self.pull(chain, point) else { return f32::MIN };
        self.density(chain, base, Origin::UNKNOWN, log_det)
    }

    fn to_data(&self, chain: Chain<Layer>, base: Vector2<f32>) -> Sample {
        let base = self.state(base).filter(|z| chain.layout.bare || self.in_range(z));
        base.map_or(NOWHERE, |base| self.push(chain, base, Origin::UNKNOWN))
    }

    fn to_base(&self, chain: Chain<Layer>, point: Vector2<f32>) -> Vector2<f32> {
        self.pull(chain, point).map_or(NOWHERE.point, |(base, _)| self.floats(base))
    }

    fn hump(&self, component: &Component) -> Hump {
        component.hump(self.points)
    }

    fn load_family(
        family: &mut Family<Self>,
        contents: &Contents,
        (places, slopes): (&mut [Self::Layer], &mut [Self::Slope]),
    ) -> Result<(), LoadError> {
        family.include(contents, places, slopes)
    }

    #[inline(always)]
    fn move_layer(&mut self, middle: &Layer, slopes: &[Self::Slope], inputs: &[i32]) -> Layer {
        let (layer, growth) = moving::apply(middle, slopes, inputs);
        self.growth += growth;
        layer
    }

    #[inline(always)]
    fn move_units(&mut self, map: &Triangular) -> Result<(), LoadError> {
        (self.log_det, self.growth) = (quantise(map.log_det, LOG_POINT), 0);
        self.units.plan(&map.offset, &map.balanced(), self.points[0])
    }
}

/// On the bits of the floats, so that a point in no margin costs no soft float at all.
impl Curves<f32> for Fixed {
    #[inline(always)]
    fn exceeds(a: f32, b: f32) -> bool {
        rank(a) > rank(b)
    }

    #[inline(never)]
    fn ln(x: f32) -> f32 {
        let bits = ((exponent(x) - 1) << 24) + (part_doubling(x.to_bits() << 9) >> 6) as i32;
        to_float(to_nats(bits), 24)
    }

    #[inline(never)]
    fn decay(x: f32) -> f32 {
        const HALF_LOG2_E: u32 = (LOG2_E * (1u32 << 31) as f32) as u32;
        let Some(x @ 0..) = from_float(x, 25) else { return 0.0 };
        let bits = product(x as u32, HALF_LOG2_E);
        to_float((part_halving(bits << 8) >> 1) as i32, 30 + (bits >> 24) as i32)
    }
}
