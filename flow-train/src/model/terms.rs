//! What each Gaussian of a mixture adds to the density at the mixture's own points. That decides a
//! chip's work, and the order in which a verdict should try them.

use std::f32::consts::TAU;

use flow_nostd::Gaussian;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::parts::Parts;

/// Enough to know a share of the points to about a percent.
pub(super) const POINTS: usize = 1024;

/// The logarithm of a Gaussian's weighted density at a point.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// The most that it can be, going by x alone.
    pub by_x: f32,
    pub whole: f32,
}

/// A point that was drawn from the mixture.
pub(super) struct Point {
    /// The Gaussian that it came from.
    pub own: usize,
    pub terms: Vec<Term>,
}

/// [`POINTS`] of them, or none if there is no mixture.
pub(super) fn points(gaussians: &[Gaussian]) -> Vec<Point> {
    let Ok(picker) = WeightedIndex::new(gaussians.iter().map(|g| g.weight)) else {
        return Vec::new();
    };
    let log_total = (TAU * picker.total_weight()).ln();
    let peak = |g: &Gaussian| g.weight.ln() - g.sigma[0].ln() - g.sigma[1].ln() - log_total;
    let peaks: Vec<_> = gaussians.iter().map(peak).collect();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let point = |_| {
        let own = rng.sample(&picker);
        let [p, q] = [(); 2].map(|()| rng.sample::<f32, _>(StandardNormal));
        let Gaussian { mean, sigma, shear, .. } = gaussians[own];
        let (x, y) = (mean[0] + sigma[0] * p, mean[1] + shear * sigma[0] * p + sigma[1] * q);
        let term = |(Gaussian { mean, sigma, shear, .. }, peak): (&Gaussian, &f32)| {
            let (dx, dy) = (x - mean[0], y - mean[1]);
            let by_x = peak - 0.5 * (dx / sigma[0]).powi(2);
            Term { by_x, whole: by_x - 0.5 * ((dy - shear * dx) / sigma[1]).powi(2) }
        };
        Point { own, terms: gaussians.iter().zip(&peaks).map(term).collect() }
    };
    (0..POINTS).map(point).collect()
}

impl Parts {
    /// Whether a chip's `is_anomaly` stops at the first Gaussian that is above the threshold.
    pub fn stops_early(&self) -> bool {
        let is_alone = self.layers.is_empty() && self.conditioning.inputs.is_empty();
        is_alone && !self.gaussians.is_empty() && self.margins.is_none()
    }

    /// Orders the Gaussians so that each settles the most verdicts that those before it have not.
    pub fn ordered_for_verdicts(mut self) -> Self {
        // A provisional model has no threshold yet.
        if !self.stops_early() || self.threshold == f32::MIN {
            return self;
        }
        let (mut unsettled, threshold) = (points(&self.gaussians), self.threshold);
        let (mut left, mut order) = (Vec::from_iter(0..self.gaussians.len()), Vec::new());
        let settles = |point: &Point, k: usize| point.terms[k].whole > threshold;
        loop {
            let gain = |&k: &usize| unsettled.iter().filter(|point| settles(point, k)).count();
            let Some(best) = left.iter().copied().max_by_key(gain) else { break };
            unsettled.retain(|point| !settles(point, best));
            left.retain(|&k| k != best);
            order.push(self.gaussians[best]);
        }
        self.gaussians = order;
        self
    }
}
