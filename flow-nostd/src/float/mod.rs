//! The flow in floating point.

mod mixture;
mod units;

use bytemuck::{Pod, Zeroable, zeroed};
use nalgebra::Vector2;

use self::mixture::Component;
use self::units::Units;
use crate::affine::{Affine, Balanced, Triangular};
use crate::base::Gaussian;
use crate::base::alias::{self, Column};
use crate::base::normal::{self, base_log_prob};
use crate::base::rosenblatt::Hump;
use crate::bounds::Curves;
use crate::chain::{Chain, Direction, Traveller};
use crate::conditional::Family;
use crate::conditional::moving::Moving;
use crate::engine::{Engine, Plan};
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::Contents;
use crate::flow::{GenericFlow, Sample};
use crate::layer::{Layer, Weights};
use crate::load::loader;
use crate::math::binary::{all_finite, largest, scale, shift};
use crate::math::real::Real;

/// Past this bias a layer is saturated wherever a draw can go, and the solve would overflow.
const SATURATED: f32 = 1e31;

/// A flow with `N` places, in `f32`: the choice for a core with an FPU.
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

loader!(Flow, Float);

/// The [`Arithmetic`](crate::Arithmetic) of a [`Flow`]. [`GenericFlow`] has an example.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Float {
    units: Units,
    /// The affine map's.
    log_det: f32,
    /// How many determinants can be multiplied before their logarithm must be taken.
    run: usize,
}

impl<const N: usize> Flow<N> {
    /// A flow with no model. Every point scores `f32::MIN` and is an anomaly, and samples are NaN.
    ///
    /// ```
    /// use flow_nostd::{Flow, Vector2};
    /// let flow = Flow::<0>::EMPTY;
    /// assert!(flow.is_anomaly(Vector2::zeros()) && flow.log_prob(Vector2::zeros()) == f32::MIN);
    /// assert!(flow.sample_with(|| 7).point.x.is_nan() && flow.sample_with(|| 7).log_prob == f32::MIN);
    /// ```
    pub const EMPTY: Self = {
        // NaN in the affine map reaches every point and every density.
        let matrix = [[f32::NAN; 2]; 2];
        let units = Units { affine: Affine { matrix, offset: [f32::NAN; 2] }, inverse: matrix };
        let engine = Float { units, log_det: f32::NAN, run: 1 };
        Self { plan: Plan { engine, ..zeroed() }, places: [zeroed(); N] }
    };
}

/// The flow on any kind of number, SIMD lanes included. The base here is the mixture itself, if
/// there is one, and not the standard normal behind it.
#[doc(hidden)]
impl<const N: usize, S: AsRef<[Place]>> GenericFlow<Float, N, S> {
    /// The affine map.
    pub fn affine(&self) -> Affine {
        self.plan.engine.units.affine
    }

    /// The layers, in the order in which they run in closed form.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        self.plan.chain(self.places.as_ref()).layers().iter().map(|place| place.lift(0.0))
    }

    /// The point of the base for standard normal `noise`, in the Gaussian that `word` picks.
    #[inline(always)]
    pub fn base_point(&self, word: u32, noise: Vector2<f32>) -> Vector2<f32> {
        let mixture = self.plan.chain(self.places.as_ref()).mixture();
        let drawn = mixture.and_then(|mixture| mixture::draw(mixture, word >> 8, noise));
        drawn.map_or(noise, |(point, _)| point)
    }

    /// Base to data: the point and its log-density.
    ///
    /// ```
    /// # use flow_nostd::{Flow, Vector2};
    /// # let flow = Flow::<16>::from_bytes(include_bytes!("../../tests/models/split-ring.bin")).unwrap();
    /// let (point, log_prob) = flow.push(Vector2::new(0.5f64, -1.0));
    /// assert!((flow.pull(point).1 - log_prob).abs() < 1e-4);
    /// ```
    #[inline(always)]
    pub fn push<T: Real>(&self, base: Vector2<T>) -> (Vector2<T>, T) {
        let (point, log_prob) = self.plan.engine.push(self.plan.chain(self.places.as_ref()), base);
        match self.plan.layout.bounded {
            true => self.plan.bounds.confine::<Float, T>(point, log_prob),
            false => (point, log_prob),
        }
    }

    /// Data to base: the base point, and the log-density at `point`.
    #[inline(always)]
    pub fn pull<T: Real>(&self, point: Vector2<T>) -> (Vector2<T>, T) {
        let (point, gain) = match self.plan.layout.bounded {
            true => self.plan.bounds.release::<Float, T>(point),
            false => (point, point.x.constant(0.0)),
        };
        let (base, log_prob) = self.plan.engine.pull(self.plan.chain(self.places.as_ref()), point);
        (base, (log_prob + gain).max(gain.constant(f32::MIN)))
    }
}

/// A [`Layer`], at the size of a place.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    w: [f32; 2],
    u: [f32; 2],
    b: f32,
    c: f32,
    spare: [u32; 2],
}

impl Place {
    #[inline(always)]
    fn lift<T: Real>(&self, like: T) -> Layer<T> {
        let Self { w, u, b, c, .. } = *self;
        Layer { w: Vector2::new(w[0], w[1]), u: Vector2::new(u[0], u[1]), b, c }.lift(like)
    }
}

impl Float {
    pub(crate) const fn plan(&mut self, affine: &Affine, extent: &Extent) -> Result<(), LoadError> {
        let balanced = attempt!(Balanced::new(affine));
        // No draw may overflow, in the layers or in the user's units.
        let farthest = 2.0 * largest(extent.reach) + 4.0 * extent.travel();
        let ([x, y], offset) = (balanced.powers, largest(affine.offset));
        let reach = [scale(farthest, x) + offset, scale(farthest, y) + offset];
        if !all_finite(&[farthest * extent.steepest * 1e8, reach[0], reach[1]]) {
            return Err(LoadError::OutOfRange);
        }
        self.units = attempt!(Units::new(affine, &balanced));
        (self.log_det, self.run) = (balanced.log_det, extent.safe_run());
        Ok(())
    }

    const fn layer(&self, weights: &Weights) -> Result<Place, LoadError> {
        let b = weights.b.clamp(-SATURATED, SATURATED);
        Ok(Place { w: weights.w, u: weights.u, b, c: weights.c(), spare: [0; 2] })
    }

    pub(crate) const fn moving(
        &self,
        layer: &Moving,
        slopes: &mut [[f32; 4]],
    ) -> Result<Place, LoadError> {
        let (Some((own, _)), ..SATURATED) =
            (layer.slopes.split_at_checked(slopes.len()), layer.envelope.b)
        else {
            return Err(LoadError::OutOfRange);
        };
        slopes.copy_from_slice(own);
        let [x, y, b, c] = layer.middle;
        Ok(Place { w: layer.envelope.w, u: [x, y], b, c, spare: [0; 2] })
    }

    const fn component(
        &self,
        gaussian: &Gaussian,
        peak: f32,
        column: Column,
    ) -> Result<Component, LoadError> {
        // A draw that is rounded to `f32` must still be near enough to its Gaussian to be scored.
        let ([x, y], [first, second]) = (gaussian.mean, gaussian.sigma);
        let tall = y.abs() + gaussian.shear.abs() * (x.abs() + first);
        if all_finite(&[x / first * 1e16, tall / second * 1e16]) {
            Ok(Component::new(gaussian, peak, column))
        } else {
            Err(LoadError::OutOfRange)
        }
    }

    /// A point of the mixture, as [`mixture::draw`] gives it.
    #[inline(always)]
    fn mixed(
        mixture: &[Component],
        words: [u32; 2],
        draws: Vector2<f32>,
    ) -> Option<(Vector2<f32>, f32)> {
        mixture::draw(mixture, alias::choice(words), draws)
    }

    #[inline(always)]
    fn walk<T: Real>(&self, chain: Chain<Place>, towards: Direction, z: Vector2<T>) -> State<T> {
        let mut state = State::new(z);
        chain.walk(towards, self.run, &mut state);
        state
    }

    #[inline(always)]
    fn push<T: Real>(&self, chain: Chain<Place>, base: Vector2<T>) -> (Vector2<T>, T) {
        let in_base = Self::in_base(chain, base);
        if chain.layout.bare { (base, in_base) } else { self.carry(chain, base, in_base) }
    }

    /// Takes a point of the base, and its log-density there, to the data.
    #[inline(always)]
    fn carry<T: Real>(&self, chain: Chain<Place>, base: Vector2<T>, in_base: T) -> (Vector2<T>, T) {
        let State { z, log_det, .. } = self.walk(chain, Direction::BaseToData, base);
        (self.units.to_user(z), self.density(chain, in_base, log_det))
    }

    #[inline(always)]
    fn pull<T: Real>(&self, chain: Chain<Place>, point: Vector2<T>) -> (Vector2<T>, T) {
        if chain.layout.bare {
            return (point, Self::in_base(chain, point));
        }
        let start = self.units.to_layers(point);
        let State { z, log_det, .. } = self.walk(chain, Direction::DataToBase, start);
        (z, self.density(chain, Self::in_base(chain, z), log_det))
    }

    /// The base's log-density.
    #[inline(always)]
    fn in_base<T: Real>(chain: Chain<Place>, z: Vector2<T>) -> T {
        match chain.mixture() {
            Some(mixture) => mixture::log_prob(mixture, z, None),
            None => base_log_prob(z),
        }
    }

    /// The log-density of the data, never NaN: overflow and NaN readings get `f32::MIN`.
    #[inline(always)]
    fn density<T: Real>(&self, chain: Chain<Place>, in_base: T, log_det: T) -> T {
        let in_units = in_base - log_det.constant(self.log_det);
        chain.density(in_units, log_det).max(log_det.constant(f32::MIN))
    }
}

impl Engine for Float {
    const FLOATS: bool = true;

    type Layer = Place;
    type Component = Component;
    type Slope = [f32; 4];

    fn load(&mut self, contents: &Contents, places: &mut [Self::Layer]) -> Result<(), LoadError> {
        self.load_flow(contents, places)
    }

    #[inline(always)]
    fn draw_alone(mixture: &[Component], words: [u32; 2]) -> Option<Vector2<f32>> {
        Some(Self::mixed(mixture, words, draws(words))?.0)
    }

    #[inline(always)]
    fn sample_alone(mixture: &[Component], words: [u32; 2]) -> Option<Sample> {
        let (point, known) = Self::mixed(mixture, words, draws(words))?;
        Some(Sample { point, log_prob: mixture::log_prob(mixture, point, Some(known)) })
    }

    #[inline(always)]
    fn draw(&self, chain: Chain<Place>, words: [u32; 2]) -> Vector2<f32> {
        let draws = draws(words);
        let base = match chain.mixture().and_then(|mixture| Self::mixed(mixture, words, draws)) {
            Some((point, _)) if chain.layout.bare => return point,
            Some((point, _)) => point,
            None => draws,
        };
        self.units.to_user(self.walk(chain, Direction::BaseToData, base).z)
    }

    #[inline(always)]
    fn sample(&self, chain: Chain<Place>, words: [u32; 2]) -> Sample {
        let draws = draws(words);
        let (base, in_base) = if let Some(mixture) = chain.mixture()
            && let Some((point, known)) = Self::mixed(mixture, words, draws)
        {
            let log_prob = mixture::log_prob(mixture, point, Some(known));
            if chain.layout.bare {
                return Sample { point, log_prob };
            }
            (point, log_prob)
        } else {
            (draws, base_log_prob(draws))
        };
        let (point, log_prob) = self.carry(chain, base, in_base);
        Sample { point, log_prob }
    }

    #[inline(always)]
    fn log_prob(&self, chain: Chain<Place>, point: Vector2<f32>) -> f32 {
        self.pull(chain, point).1
    }

    #[inline(always)]
    fn to_data(&self, chain: Chain<Place>, base: Vector2<f32>) -> Sample {
        let (point, log_prob) = self.push(chain, base);
        Sample { point, log_prob }
    }

    fn to_base(&self, chain: Chain<Place>, point: Vector2<f32>) -> Vector2<f32> {
        self.pull(chain, point).0
    }

    fn hump(&self, component: &Component) -> Hump {
        component.hump()
    }

    fn load_family(
        family: &mut Family<Self>,
        contents: &Contents,
        (places, slopes): (&mut [Self::Layer], &mut [Self::Slope]),
    ) -> Result<(), LoadError> {
        family.include(contents, places, slopes)
    }

    #[inline(always)]
    fn move_layer(&mut self, middle: &Place, slopes: &[[f32; 4]], inputs: &[i32]) -> Place {
        let mut layer = *middle;
        for ([x, y, b, c], &input) in slopes.iter().zip(inputs) {
            let input = input as f32 * shift(1.0, -31);
            layer.u = [layer.u[0] + x * input, layer.u[1] + y * input];
            // Rounding keeps order, so c stays within the envelope that was checked.
            (layer.b, layer.c) = (layer.b + b * input, layer.c + c * input);
        }
        layer
    }

    #[inline(always)]
    fn move_units(&mut self, map: &Triangular) -> Result<(), LoadError> {
        self.units = Units { affine: map.affine(), inverse: map.inverse() };
        self.log_det = map.log_det;
        Ok(())
    }
}

/// Two standard normal draws.
#[inline(always)]
fn draws([first, second]: [u32; 2]) -> Vector2<f32> {
    Vector2::new(normal::draw_float(first), normal::draw_float(second))
}

impl<T: Real> Curves<T> for Float {
    #[inline(always)]
    fn exceeds(a: T, b: T) -> bool {
        a.any_above(b)
    }

    #[inline(always)]
    fn ln(x: T) -> T {
        x.ln()
    }

    #[inline(always)]
    fn decay(x: T) -> T {
        x.decay()
    }

    #[inline(always)]
    fn if_exceeds(a: T, b: T, then: T, otherwise: T) -> T {
        b.if_below(a, then, otherwise)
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

impl<T: Real> Traveller<Place> for State<T> {
    #[inline(always)]
    fn forward(&mut self, layer: &Place) {
        self.advance(layer.lift(self.z.x).forward(self.z));
    }

    #[inline(always)]
    fn inverse(&mut self, layer: &Place) {
        self.advance(layer.lift(self.z.x).inverse(self.z));
    }

    #[inline(always)]
    fn settle(&mut self) {
        self.log_det = self.log_det + self.product.ln();
        self.product = self.product.constant(1.0);
    }
}
