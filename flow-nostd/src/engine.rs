//! What an arithmetic must do, and how a flow's operations are put together from that.

use core::fmt::Debug;

use bytemuck::{Pod, must_cast_slice};
use nalgebra::Vector2;

use crate::affine::{Affine, Balanced};
use crate::base::{Gaussian, rosenblatt};
use crate::bounds::{Bounds, Curves};
use crate::chain::{Chain, Direction};
use crate::conditional::Family;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::file::Contents;
use crate::flow::Sample;
use crate::math::binary::all_finite;

/// The image of a point that the numbers cannot hold. Cores differ in the NaNs that they compute,
/// so this one is spelled out.
pub const NOWHERE: Sample = Sample { point: Vector2::new(f32::NAN, f32::NAN), log_prob: f32::MIN };

/// The half of a flow that depends on its numbers. Its points lie between the base and the bounds.
pub trait Engine: Copy + Debug + Curves<f32> {
    /// One place of a flow: a layer that is ready to run, or the memory of a `Component`.
    type Layer: Pod + Debug + Default;
    /// A Gaussian of the base, ready to draw from and to score.
    type Component: Pod;
    /// How a layer follows one input.
    type Slope: Pod + Debug + Default;

    fn plan(affine: &Affine, extent: &Extent) -> Result<Self, LoadError>;
    fn fill(&self, places: &mut [Self::Layer], contents: &Contents) -> Result<(), LoadError>;

    fn draw(&self, chain: Parts<Self>, words: [u32; 2]) -> Vector2<f32>;
    fn sample(&self, chain: Parts<Self>, words: [u32; 2]) -> Sample;
    fn log_prob(&self, chain: Parts<Self>, point: Vector2<f32>) -> f32;
    /// From a point of the base, be it a mixture or not.
    fn to_data(&self, chain: Parts<Self>, base: Vector2<f32>) -> Sample;
    /// To a point of the base, be it a mixture or not.
    fn to_base(&self, chain: Parts<Self>, point: Vector2<f32>) -> Vector2<f32>;
    fn gaussian(&self, component: &Self::Component) -> Gaussian;

    fn family(
        contents: &Contents,
        places: &mut [Self::Layer],
        slopes: &mut [Self::Slope],
    ) -> Result<Family<Self>, LoadError>;
    /// Turns a family's layers into those for `inputs`, which are from −1 to 1 at point 31.
    fn move_layers(&mut self, layers: &mut [Self::Layer], slopes: &[Self::Slope], inputs: &[i32]);
    fn move_units(&mut self, affine: &Affine, balanced: &Balanced) -> Result<(), LoadError>;
}

/// The layers and the base of a flow in this arithmetic.
pub type Parts<'a, A> = Chain<'a, <A as Engine>::Layer, <A as Engine>::Component>;

/// All of a flow but its places. It takes those as a slice, so it is compiled once whatever
/// capacities a program uses.
#[derive(Clone, Debug)]
#[repr(C)] // A Cortex-M0 reaches the first bytes of a struct most cheaply.
pub struct Plan<A> {
    pub direction: Direction,
    pub persistence: u16,
    /// The layers come first, and then the base's components.
    pub depth: u16,
    pub places: u16,
    pub threshold: f32,
    pub engine: A,
    pub bounds: Option<Bounds>,
}

impl<A: Engine> Plan<A> {
    #[inline(always)]
    pub const fn new(engine: A, contents: &Contents) -> Result<Self, LoadError> {
        let Contents { header, persistence, mut bounds, .. } = *contents;
        let bounds = match (bounds.take(), bounds.take()) {
            (Some(x), Some(y)) => Some(attempt!(Bounds::new([x, y]))),
            _ => None,
        };
        let (depth, places) = (contents.depth() as u16, contents.places() as u16);
        let (direction, threshold) = (header.direction, above_least(header.threshold));
        Ok(Self { direction, persistence, depth, places, threshold, engine, bounds })
    }

    #[inline(always)]
    pub fn chain<'a>(&self, places: &'a [A::Layer]) -> Parts<'a, A> {
        let (layers, base) = places.split_at(places.len().min(self.depth.into()));
        Chain { direction: self.direction, layers, base: must_cast_slice(base) }
    }

    pub fn draw(&self, places: &[A::Layer], words: [u32; 2]) -> Vector2<f32> {
        let point = self.engine.draw(self.chain(places), words);
        self.confined(Sample { point, log_prob: 0.0 }).point
    }

    pub fn sample(&self, places: &[A::Layer], words: [u32; 2]) -> Sample {
        self.confined(self.engine.sample(self.chain(places), words))
    }

    pub fn log_prob(&self, places: &[A::Layer], point: Vector2<f32>) -> f32 {
        let Some(bounds) = &self.bounds else { return self.unbounded_log_prob(places, point) };
        let (point, gain) = release::<A>(bounds, point);
        let log_prob = self.unbounded_log_prob(places, point);
        // Most points are in no margin, and a sum is dear without an FPU.
        if gain.to_bits() == 0 || log_prob == f32::MIN { log_prob } else { log_prob + gain }
    }

    #[inline(never)]
    fn unbounded_log_prob(&self, places: &[A::Layer], point: Vector2<f32>) -> f32 {
        self.engine.log_prob(self.chain(places), point)
    }

    pub fn to_data(&self, places: &[A::Layer], noise: Vector2<f32>) -> Sample {
        let chain = self.chain(places);
        let base = self.out_of_normal(chain.base, noise);
        let sample = self.engine.to_data(chain, base);
        if all_finite(&[sample.point.x, sample.point.y]) { self.confined(sample) } else { NOWHERE }
    }

    pub fn to_base(&self, places: &[A::Layer], point: Vector2<f32>) -> Vector2<f32> {
        let chain = self.chain(places);
        let point = self.bounds.as_ref().map_or(point, |bounds| release::<A>(bounds, point).0);
        let (components, mut z) = (chain.base, self.engine.to_base(chain, point));
        if !components.is_empty() && all_finite(&[z.x, z.y]) {
            z = rosenblatt::transport(&self.mixture(components), &rosenblatt::standard, z);
        }
        if all_finite(&[z.x, z.y]) { z } else { NOWHERE.point }
    }

    /// The point of the base for standard normal `noise`.
    #[inline(always)]
    fn out_of_normal(&self, components: &[A::Component], noise: Vector2<f32>) -> Vector2<f32> {
        if components.is_empty() || !all_finite(&[noise.x, noise.y]) {
            return noise;
        }
        rosenblatt::transport(&rosenblatt::standard, &self.mixture(components), noise)
    }

    fn mixture(&self, components: &[A::Component]) -> impl Fn(usize) -> Option<Gaussian> {
        |index| components.get(index).map(|component| self.engine.gaussian(component))
    }

    #[inline(always)]
    fn confined(&self, sample: Sample) -> Sample {
        self.bounds.as_ref().map_or(sample, |bounds| confine::<A>(bounds, sample))
    }
}

#[inline(never)]
fn confine<A: Engine>(bounds: &Bounds, sample: Sample) -> Sample {
    let (point, log_prob) = bounds.confine::<A, f32>(sample.point, sample.log_prob);
    Sample { point, log_prob }
}

#[inline(never)]
fn release<A: Engine>(bounds: &Bounds, point: Vector2<f32>) -> (Vector2<f32>, f32) {
    bounds.release::<A, f32>(point)
}

/// What cannot be scored gets `f32::MIN`, and must be an anomaly at any threshold.
pub const fn above_least(threshold: f32) -> f32 {
    if threshold.to_bits() == f32::MIN.to_bits() { f32::MIN.next_up() } else { threshold }
}
