//! Points scattered beyond the rows. Without them the density would drop like a cliff past the
//! outermost row, and the next such row would score absurdly low.
//!
//! Each is scattered as the rows nearest to it are, so that none lands between two states.

use flow_nostd::Vector2;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::order;

/// The strays weigh as much as this many rows, but no more than this share of few.
const WEIGHT: f64 = 8.0;
const MOST_SHARE: f64 = 0.1;
/// Neighbours are sought among so many rows.
const SAMPLE: usize = 1 << 10;
/// A row's neighbours are one in so many of those, and at least this many, to show a shape.
const NEIGHBOURHOODS: usize = 50;
const LEAST_NEIGHBOURS: usize = 5;
/// Strays go up to this many times as far as the neighbours: about two deviations of a Gaussian.
const REACH: f64 = 8.0;

#[derive(Default)]
pub(super) struct Strays {
    sample: Vec<Vector2<f64>>,
    /// The unit of distance along each axis. It is small along one on which the states lie apart.
    unit: Vector2<f64>,
}

impl Strays {
    /// `points` are in random order.
    pub fn among(points: &[[f64; 2]]) -> Self {
        let points = &points[..points.len().min(SAMPLE)];
        let parts = NEIGHBOURHOODS.min(points.len() / LEAST_NEIGHBOURS);
        let unit = [0, 1].map(|axis| typical_width(points, axis, parts)).into();
        Self { sample: points.iter().map(|&point| point.into()).collect(), unit }
    }

    /// The share of the points that are strays, in a fit to so many rows.
    pub fn share(rows: usize) -> f64 {
        (WEIGHT / rows as f64).min(MOST_SHARE)
    }

    /// A random step from `start`, with the shape of the steps to its neighbours but longer.
    pub fn step(&self, start: Vector2<f64>, rng: &mut impl Rng) -> Vector2<f64> {
        let count = LEAST_NEIGHBOURS.max(self.sample.len() / NEIGHBOURHOODS);
        let distance =
            |other: &Vector2<f64>| (other - start).component_div(&self.unit).norm_squared();
        let mut distances: Vec<f64> = self.sample.iter().map(distance).collect();
        let too_far = order::select(&mut distances, count);
        let mut sum = Vector2::zeros();
        for neighbour in self.sample.iter().filter(|other| distance(other) < too_far) {
            sum += (neighbour - start) * rng.sample::<f64, _>(StandardNormal);
        }
        sum * REACH.powf(rng.random()) / (count as f64).sqrt()
    }
}

/// The width along an `axis` that typically holds one of so many equal `parts` of the points.
pub(super) fn typical_width(points: &[[f64; 2]], axis: usize, parts: usize) -> f64 {
    let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
    order::sort(&mut values);
    let highs = &values[values.len() / parts..];
    let mut widths: Vec<f64> = values.iter().zip(highs).map(|(low, high)| high - low).collect();
    // The widest third has the gaps between clusters, and the rest more than just a spike.
    order::select(&mut widths, highs.len() * 2 / 3)
}
