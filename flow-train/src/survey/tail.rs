//! Weighted points in a target's tail, which its draws are too few to reach.

use crate::order;
use crate::source::energy::Landscape;

/// The tail is this share of the mass, with the highest energies.
const SHARE: f64 = 0.005;
/// A point that stands for less mass than this adds nothing that would show, however it is fitted.
const NEGLIGIBLE: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(crate) struct Tail {
    /// The energy above which it lies.
    pub from: f64,
    pub points: Vec<TailPoint>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TailPoint {
    pub at: [f64; 2],
    pub energy: f64,
    /// The share of the target that it stands for.
    pub mass: f64,
}

impl Tail {
    pub(super) const NONE: Self = Self { from: f64::INFINITY, points: Vec::new() };

    /// `places` cover the target, and each stands for its one of `areas`. `energies` are the draws'.
    pub(super) fn new(
        landscape: Landscape,
        log_z: f64,
        energies: &[f64],
        places: &[[f64; 2]],
        areas: &[f64],
    ) -> Self {
        let from =
            order::select(&mut energies.to_vec(), ((1.0 - SHARE) * energies.len() as f64) as usize);
        let mut points = Vec::new();
        for ((&at, area), energy) in places.iter().zip(areas).zip(landscape.evaluate(places)) {
            if energy > from {
                points.push(TailPoint { at, energy, mass: area * (-energy - log_z).exp() });
            }
        }
        points.retain(|point| point.mass > NEGLIGIBLE);
        Self { from, points }
    }
}
