//! A flow's operations, put together from its arithmetic's and its margins'.

use bytemuck::Zeroable;
use nalgebra::Vector2;

use crate::arithmetic::{Engine, Sample};
use crate::base::{Component, rosenblatt};
use crate::chain::{Chain, Layout, Place};
use crate::margins::Margins;

/// All of a flow but its places. It takes those as a slice, so it is compiled once whatever
/// capacities a program uses.
#[derive(Clone, Debug, Zeroable)]
#[repr(C)] // A Cortex-M0 reaches the first bytes of a struct most cheaply.
pub struct Plan<A> {
    pub layout: Layout,
    pub persistence: u16,
    pub threshold: f32,
    pub engine: A,
    pub margins: Margins,
}

impl<A: Engine> Plan<A> {
    #[inline(always)]
    pub fn chain<'a>(&'a self, places: &'a [Place]) -> Chain<'a> {
        Chain { layout: &self.layout, places }
    }

    /// The mixture, if it is the whole model.
    #[inline(always)]
    fn shortcut<'a>(&self, places: &'a [Place]) -> Option<&'a [Place]> {
        places.get(..self.layout.shortcut.into()).filter(|mixture| !mixture.is_empty())
    }

    #[inline(always)]
    pub fn draw(&self, places: &[Place], words: [u32; 2]) -> Vector2<f32> {
        let point = self.shortcut(places).and_then(|mixture| A::draw_mixture(mixture, words));
        point.unwrap_or_else(|| self.draw_any(places, words[0], words[1]))
    }

    #[inline(never)]
    fn draw_any(&self, places: &[Place], first: u32, second: u32) -> Vector2<f32> {
        let point = self.engine.draw(self.chain(places), [first, second]);
        self.confined(Sample { point, log_prob: 0.0 }).point
    }

    #[inline(always)]
    pub fn sample(&self, places: &[Place], words: [u32; 2]) -> Sample {
        let sample = self.shortcut(places).and_then(|mixture| A::sample_mixture(mixture, words));
        sample.unwrap_or_else(|| self.sample_any(places, words[0], words[1]))
    }

    #[inline(never)]
    fn sample_any(&self, places: &[Place], first: u32, second: u32) -> Sample {
        self.confined(self.engine.sample(self.chain(places), [first, second]))
    }

    #[inline(always)]
    pub fn log_prob(&self, places: &[Place], point: Vector2<f32>) -> f32 {
        match self.layout.bounded {
            true => self.bounded_log_prob(places, point.x, point.y),
            false => self.unbounded_log_prob(places, point.x, point.y),
        }
    }

    #[inline(never)]
    fn bounded_log_prob(&self, places: &[Place], x: f32, y: f32) -> f32 {
        let (point, gain) = self.margins.release::<A>(Vector2::new(x, y));
        let log_prob = self.unbounded_log_prob(places, point.x, point.y);
        // Most points are in no margin, and a sum is dear without an FPU. No gain moves `f32::MIN`.
        if gain.to_bits() == 0 { log_prob } else { log_prob + gain }
    }

    #[inline(never)]
    fn unbounded_log_prob(&self, places: &[Place], x: f32, y: f32) -> f32 {
        self.engine.log_prob(self.chain(places), Vector2::new(x, y))
    }

    #[inline(always)]
    pub fn is_anomaly(&self, places: &[Place], point: Vector2<f32>) -> bool {
        if let Some(mixture) = self.shortcut(places)
            && self.engine.is_surely_normal(mixture, point)
        {
            return false;
        }
        A::exceeds(self.threshold, self.log_prob(places, point))
    }

    pub fn to_data(&self, places: &[Place], mut z: Vector2<f32>) -> Sample {
        let chain = self.chain(places);
        if let Some(mixture) = chain.mixture().filter(|_| is_finite(z)) {
            z = rosenblatt::transport(&rosenblatt::standard, &self.components(mixture), z);
        }
        let sample = self.engine.to_data(chain, z);
        if is_finite(sample.point) { self.confined(sample) } else { Sample::NAN }
    }

    pub fn to_base(&self, places: &[Place], point: Vector2<f32>) -> Vector2<f32> {
        let chain = self.chain(places);
        let point = if self.layout.bounded { self.margins.release::<A>(point).0 } else { point };
        let mut z = self.engine.to_base(chain, point);
        if let Some(mixture) = chain.mixture().filter(|_| is_finite(z)) {
            z = rosenblatt::transport(&self.components(mixture), &rosenblatt::standard, z);
        }
        if is_finite(z) { z } else { Sample::NAN.point }
    }

    fn components(&self, mixture: &[Place]) -> impl Fn(usize) -> Option<Component> {
        |index| mixture.get(index).map(|place| self.engine.component(place))
    }

    #[inline(always)]
    fn confined(&self, sample: Sample) -> Sample {
        let Sample { point, log_prob } = sample;
        if self.layout.bounded { self.confine(point.x, point.y, log_prob) } else { sample }
    }

    #[inline(never)]
    fn confine(&self, x: f32, y: f32, log_prob: f32) -> Sample {
        let (point, log_prob) = self.margins.confine::<A>(Vector2::new(x, y), log_prob);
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
