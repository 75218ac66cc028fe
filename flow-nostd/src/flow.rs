//! A whole flow: the base, the layers and the affine map.

use nalgebra::Vector2;
use rand_core::Rng;
use serde::{Deserialize, Serialize};

use crate::affine::Units;
use crate::{Layer, LoadError, Real, base_log_prob, file, normal};

/// Which way a model's layers run. That way is closed-form; the other solves an equation a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Sampling is closed-form.
    BaseToData,
    /// Scoring is closed-form.
    DataToBase,
}

/// A point with its log-density, both in the user's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// The point.
    pub point: Vector2<f32>,
    /// The natural logarithm of the density there.
    pub log_prob: f32,
}

/// A flow with room for `N` layers, in `f32`.
#[derive(Clone, Debug)]
pub struct Flow<const N: usize> {
    direction: Direction,
    units: Units,
    threshold: f32,
    /// How many determinants can be multiplied before their logarithm must be taken.
    run: usize,
    layers: heapless::Vec<Layer, N>,
}

impl<const N: usize> Flow<N> {
    /// Loads a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut layers = heapless::Vec::new();
        let header =
            file::decode(bytes, |layer| layers.push(layer).map_err(|_| LoadError::TooManyLayers))?;
        let units = Units::new(header.affine).ok_or(LoadError::NotInvertible)?;
        let run = safe_run(&layers);
        Ok(Self { direction: header.direction, units, threshold: header.threshold, run, layers })
    }

    /// Draws a point.
    pub fn sample(&self, rng: &mut (impl Rng + ?Sized)) -> Sample {
        self.sample_with(|| rng.next_u32())
    }

    /// Draws a point, from two calls to any source of random bits.
    pub fn sample_with(&self, mut next_u32: impl FnMut() -> u32) -> Sample {
        self.to_data(normal::draw(next_u32(), next_u32()))
    }

    /// The log-density at any point.
    pub fn log_prob(&self, point: Vector2<f32>) -> f32 {
        self.pull(point).1
    }

    /// Whether the log-density at `point` is below the model's threshold, or a reading is NaN.
    pub fn is_anomaly(&self, point: Vector2<f32>) -> bool {
        self.log_prob(point) < self.threshold
    }

    /// Maps a point of the base to the data.
    pub fn to_data(&self, base: Vector2<f32>) -> Sample {
        let (point, log_prob) = self.push(base);
        Sample { point, log_prob }
    }

    /// Maps a point of the data to the base.
    pub fn to_base(&self, point: Vector2<f32>) -> Vector2<f32> {
        self.pull(point).0
    }

    /// Base to data on any kind of number: the point and its log-density.
    #[inline(always)]
    pub fn push<T: Real>(&self, base: Vector2<T>) -> (Vector2<T>, T) {
        let (point, log_det) = self.walk(base, Direction::BaseToData);
        (self.units.to_user(point), self.density(base, log_det))
    }

    /// Data to base on any kind of number: the base point, and the log-density at `point`.
    #[inline(always)]
    pub fn pull<T: Real>(&self, point: Vector2<T>) -> (Vector2<T>, T) {
        let (base, log_det) = self.walk(self.units.to_layers(point), Direction::DataToBase);
        (base, self.density(base, log_det))
    }

    #[inline(always)]
    fn walk<T: Real>(&self, mut z: Vector2<T>, towards: Direction) -> (Vector2<T>, T) {
        let mut log_det = z.x.constant(0.0);
        if towards == self.direction {
            for run in self.layers.chunks(self.run) {
                let mut product = z.x.constant(1.0);
                for layer in run {
                    let (next, det) = layer.lift(z.x).forward(z);
                    (z, product) = (next, product * det);
                }
                log_det = log_det + product.ln();
            }
        } else {
            for run in self.layers.chunks(self.run).rev() {
                let mut product = z.x.constant(1.0);
                for layer in run.iter().rev() {
                    let (next, det) = layer.lift(z.x).inverse(z);
                    (z, product) = (next, product * det);
                }
                log_det = log_det + product.ln();
            }
        }
        (z, log_det)
    }

    /// The log-density of the data, never NaN: overflow and NaN readings get `f32::MIN`.
    #[inline(always)]
    fn density<T: Real>(&self, base: Vector2<T>, log_det: T) -> T {
        let inner = base_log_prob(base) - log_det.constant(self.units.log_det);
        let log_prob = match self.direction {
            Direction::BaseToData => inner - log_det,
            Direction::DataToBase => inner + log_det,
        };
        log_prob.max(log_prob.constant(f32::MIN))
    }
}

/// The longest run of layers whose determinants, each between 1 and 1 + c, keep a normal product.
fn safe_run(layers: &[Layer]) -> usize {
    let is_safe = |run: &[Layer]| {
        let slopes = || run.iter().map(|layer| 1.0 + layer.c);
        slopes().filter(|&k| k > 1.0).product::<f32>() < 1e37
            && slopes().filter(|&k| k < 1.0).product::<f32>() > 1e-37
    };
    let mut run = layers.len().max(1);
    while run > 1 && !layers.chunks(run).all(is_safe) {
        run = run.div_ceil(2);
    }
    run
}
