//! What an arithmetic must do, and how a flow's operations are put together from that.

use core::fmt::Debug;

use bytemuck::{Pod, Zeroable, must_cast_slice};
use nalgebra::Vector2;

use crate::affine::Triangular;
use crate::base::rosenblatt::{self, Hump};
use crate::bounds::{Bounds, Curves};
use crate::chain::{Chain, Layout};
use crate::conditional::Family;
use crate::error::LoadError;
use crate::file::Contents;
use crate::flow::Sample;

/// The image of a point that the numbers cannot hold. Cores differ in the NaNs that they compute,
/// so this one is spelled out.
pub const NOWHERE: Sample = Sample { point: Vector2::new(f32::NAN, f32::NAN), log_prob: f32::MIN };

/// The half of a flow that depends on its numbers. Its points lie between the base and the bounds.
pub trait Engine: Copy + Debug + Zeroable + Curves<f32> {
    /// Whether it is meant for a core with an FPU, which also has a long multiplication.
    const FLOATS: bool;

    /// One place of a flow: a layer that is ready to run, or the memory of a `Component`.
    type Layer: Pod + Debug + Default;
    /// A Gaussian of the base, ready to draw from and to score.
    type Component: Pod;
    /// How a layer follows one input.
    type Slope: Pod + Debug + Default;

    fn load(&mut self, contents: &Contents, places: &mut [Self::Layer]) -> Result<(), LoadError>;

    /// A draw from a mixture that is the whole model, if that takes so few steps that a call would
    /// show.
    #[inline(always)]
    fn draw_alone(_mixture: &[Self::Component], _words: [u32; 2]) -> Option<Vector2<f32>> {
        None
    }

    /// The same with its log-density.
    #[inline(always)]
    fn sample_alone(_mixture: &[Self::Component], _words: [u32; 2]) -> Option<Sample> {
        None
    }

    fn draw(&self, chain: Chain<Self::Layer>, words: [u32; 2]) -> Vector2<f32>;
    fn sample(&self, chain: Chain<Self::Layer>, words: [u32; 2]) -> Sample;
    fn log_prob(&self, chain: Chain<Self::Layer>, point: Vector2<f32>) -> f32;
    /// From a point of the base, be it a mixture or not.
    fn to_data(&self, chain: Chain<Self::Layer>, base: Vector2<f32>) -> Sample;
    /// To a point of the base, be it a mixture or not.
    fn to_base(&self, chain: Chain<Self::Layer>, point: Vector2<f32>) -> Vector2<f32>;
    fn hump(&self, component: &Self::Component) -> Hump;

    fn load_family(
        family: &mut Family<Self>,
        contents: &Contents,
        room: (&mut [Self::Layer], &mut [Self::Slope]),
    ) -> Result<(), LoadError>;
    /// Starts on the flow of its family that has this affine map.
    fn move_units(&mut self, map: &Triangular) -> Result<(), LoadError>;
    /// That flow's next layer, for `inputs`, which are from −1 to 1 at point 31.
    fn move_layer(
        &mut self,
        middle: &Self::Layer,
        slopes: &[Self::Slope],
        inputs: &[i32],
    ) -> Self::Layer;
}

/// All of a flow but its places. It takes those as a slice, so it is compiled once whatever
/// capacities a program uses.
#[derive(Clone, Debug, Zeroable)]
#[repr(C)] // A Cortex-M0 reaches the first bytes of a struct most cheaply.
pub struct Plan<A> {
    pub layout: Layout,
    pub persistence: u16,
    pub threshold: f32,
    pub engine: A,
    pub bounds: Bounds,
}

impl<A: Engine> Plan<A> {
    /// Loads a model with no inputs. It works in place, to spare the stack.
    #[inline(never)]
    pub fn load(&mut self, bytes: &[u8], places: &mut [A::Layer]) -> Result<(), LoadError> {
        let contents = &mut Contents::empty();
        contents.parse(bytes)?;
        self.engine.load(contents, places)?;
        self.describe(contents)
    }

    /// Sets all but the engine.
    #[inline(never)]
    pub const fn describe(&mut self, contents: &Contents) -> Result<(), LoadError> {
        let (layers, gaussians) = (contents.depth() as u16, contents.gaussians() as u16);
        let (direction, bare) = (contents.header.direction, contents.is_bare());
        let bounded = !contents.bounds.0.is_empty();
        let alone = if bare && !bounded { gaussians } else { 0 };
        self.layout = Layout { direction, layers, gaussians, bare, bounded, alone };
        self.persistence = contents.persistence;
        self.threshold = above_least(contents.header.threshold);
        if bounded { self.bounds.set(contents.bounds) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn chain<'a>(&'a self, places: &'a [A::Layer]) -> Chain<'a, A::Layer> {
        Chain { layout: &self.layout, places }
    }

    #[inline(always)]
    pub fn draw(&self, places: &[A::Layer], words: [u32; 2]) -> Vector2<f32> {
        let point = self.alone(places).and_then(|mixture| A::draw_alone(mixture, words));
        point.unwrap_or_else(|| self.draw_any(places, words[0], words[1]))
    }

    #[inline(never)]
    fn draw_any(&self, places: &[A::Layer], first: u32, second: u32) -> Vector2<f32> {
        let point = self.engine.draw(self.chain(places), [first, second]);
        self.confined(Sample { point, log_prob: 0.0 }).point
    }

    #[inline(always)]
    pub fn sample(&self, places: &[A::Layer], words: [u32; 2]) -> Sample {
        let sample = self.alone(places).and_then(|mixture| A::sample_alone(mixture, words));
        sample.unwrap_or_else(|| self.sample_any(places, words[0], words[1]))
    }

    /// The mixture, if it is the whole model.
    #[inline(always)]
    fn alone<'a>(&self, places: &'a [A::Layer]) -> Option<&'a [A::Component]> {
        places.get(..self.layout.alone.into()).filter(|all| !all.is_empty()).map(must_cast_slice)
    }

    #[inline(never)]
    fn sample_any(&self, places: &[A::Layer], first: u32, second: u32) -> Sample {
        self.confined(self.engine.sample(self.chain(places), [first, second]))
    }

    #[inline(always)]
    pub fn log_prob(&self, places: &[A::Layer], point: Vector2<f32>) -> f32 {
        match self.layout.bounded {
            true => self.bounded_log_prob(places, point.x, point.y),
            false => self.unbounded_log_prob(places, point.x, point.y),
        }
    }

    #[inline(never)]
    fn bounded_log_prob(&self, places: &[A::Layer], x: f32, y: f32) -> f32 {
        let (point, gain) = self.bounds.release::<A, f32>(Vector2::new(x, y));
        let log_prob = self.unbounded_log_prob(places, point.x, point.y);
        // Most points are in no margin, and a sum is dear without an FPU. No gain moves `f32::MIN`.
        if gain.to_bits() == 0 { log_prob } else { log_prob + gain }
    }

    #[inline(never)]
    fn unbounded_log_prob(&self, places: &[A::Layer], x: f32, y: f32) -> f32 {
        self.engine.log_prob(self.chain(places), Vector2::new(x, y))
    }

    pub fn to_data(&self, places: &[A::Layer], mut z: Vector2<f32>) -> Sample {
        let chain = self.chain(places);
        if let Some(components) = chain.mixture().filter(|_| is_finite(z)) {
            z = rosenblatt::transport(&rosenblatt::standard, &self.mixture(components), z);
        }
        let sample = self.engine.to_data(chain, z);
        if is_finite(sample.point) { self.confined(sample) } else { NOWHERE }
    }

    pub fn to_base(&self, places: &[A::Layer], point: Vector2<f32>) -> Vector2<f32> {
        let chain = self.chain(places);
        let point =
            if self.layout.bounded { self.bounds.release::<A, f32>(point).0 } else { point };
        let mut z = self.engine.to_base(chain, point);
        if let Some(components) = chain.mixture().filter(|_| is_finite(z)) {
            z = rosenblatt::transport(&self.mixture(components), &rosenblatt::standard, z);
        }
        if is_finite(z) { z } else { NOWHERE.point }
    }

    fn mixture(&self, components: &[A::Component]) -> impl Fn(usize) -> Option<Hump> {
        |index| components.get(index).map(|component| self.engine.hump(component))
    }

    #[inline(always)]
    fn confined(&self, sample: Sample) -> Sample {
        let Sample { point, log_prob } = sample;
        if self.layout.bounded { self.confine(point.x, point.y, log_prob) } else { sample }
    }

    #[inline(never)]
    fn confine(&self, x: f32, y: f32, log_prob: f32) -> Sample {
        let (point, log_prob) = self.bounds.confine::<A, f32>(Vector2::new(x, y), log_prob);
        Sample { point, log_prob }
    }
}

#[inline(always)]
fn is_finite(point: Vector2<f32>) -> bool {
    point.x.is_finite() && point.y.is_finite()
}

/// What cannot be scored gets `f32::MIN`, and must be an anomaly at any threshold.
pub const fn above_least(threshold: f32) -> f32 {
    if threshold.to_bits() == f32::MIN.to_bits() { f32::MIN.next_up() } else { threshold }
}
