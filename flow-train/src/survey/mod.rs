//! Finds out where a target's mass is, before any training.
//!
//! In two dimensions quadrature is cheap. It gives log Z, so that the loss is a true KL divergence;
//! standard units, so that the trainer need not care where the target lies; and draws from the
//! target, which show any mass that a flow misses.

mod cell;
mod chart;
mod cubature;
mod edges;
mod mesh;
mod modes;
mod nelder_mead;
mod tail;

pub(crate) use edges::with_edges;
use mesh::{Mesh, Stop};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
pub(crate) use tail::Tail;

use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::simd::GOLDEN_TURN;
use crate::source::energy::Landscape;

/// No target reaches this far from the origin: a model's numbers could not hold it.
const MAX_COORDINATE: f64 = 1e30;

/// How closely to survey.
#[derive(Clone, Copy, Debug)]
struct Effort {
    /// The first box is cut into this many cells a side.
    tiles: u32,
    /// A cell is split while its error may be above this share of the whole mass.
    tolerance: f64,
    /// The box grows while its outer half holds more than this share.
    spill: f64,
    draws: usize,
    has_tail: bool,
}

impl Effort {
    const FULL: Self =
        Self { tiles: 16, tolerance: 4e-6, spill: 1e-7, draws: 1 << 13, has_tail: true };
    const COARSE: Self =
        Self { tiles: 8, tolerance: 1e-4, spill: 1e-5, draws: 1 << 10, has_tail: false };
}

/// A box of nearly even density.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub area: Bounds,
    pub mass: f64,
}

/// What is known of a target.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub log_z: f64,
    /// Draws from the target, in random order.
    pub draws: Vec<[f64; 2]>,
    /// The energy at each draw.
    pub energies: Vec<f64>,
    pub tail: Tail,
}

impl Survey {
    pub fn of(landscape: Landscape) -> Result<Self, TrainError> {
        Self::with(landscape, Effort::FULL)
    }

    /// A quicker survey, for one setting among many: 1,024 draws, and log Z within 0.001, or
    /// 0.01 by hard edges and heavy tails.
    pub fn coarse(landscape: Landscape) -> Result<Self, TrainError> {
        Self::with(landscape, Effort::COARSE)
    }

    fn with(landscape: Landscape, effort: Effort) -> Result<Self, TrainError> {
        let mesh = cubature::integrate(landscape, &modes::find(landscape)?, effort)?;
        Self::from_mesh(landscape, &mesh, effort)
    }

    /// A survey that also looks closely at `places`, where an earlier one may have missed mass.
    pub fn refined_at(landscape: Landscape, places: &[[f64; 2]]) -> Result<Self, TrainError> {
        let mut mesh = cubature::integrate(landscape, &modes::find(landscape)?, Effort::FULL)?;
        let lows = places.iter().copied().zip(landscape.evaluate(places)).collect();
        mesh.refine_at(lows, cubature::MAX_CELLS).map_err(|stop| match stop {
            Stop::OutOfCells => TrainError::TooFine(mesh.least_resolved()),
            Stop::Refused(error) => error,
        })?;
        Self::from_mesh(landscape, &mesh, Effort::FULL)
    }

    /// The survey of a target that is even within each of `patches`.
    pub fn from_patches(
        landscape: Landscape,
        patches: &[Patch],
        count: usize,
    ) -> Result<Self, TrainError> {
        let log_z = patches.iter().map(|patch| patch.mass).sum::<f64>().ln();
        Self::from_draws(landscape, log_z, spread(patches, count).0)
    }

    fn from_mesh(landscape: Landscape, mesh: &Mesh, effort: Effort) -> Result<Self, TrainError> {
        let mut survey = Self::from_draws(landscape, mesh.log_z(), mesh.draws())?;
        if effort.has_tail {
            let (places, areas) = mesh.wide_draws();
            survey.tail = Tail::new(landscape, survey.log_z, &survey.energies, &places, &areas);
        }
        Ok(survey)
    }

    fn from_draws(
        landscape: Landscape,
        log_z: f64,
        mut draws: Vec<[f64; 2]>,
    ) -> Result<Self, TrainError> {
        let count = draws.len();
        draws.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        let mut energies = landscape.evaluate(&draws);
        let mut are_finite = energies.iter().map(|energy| energy.is_finite());
        draws.retain(|_| are_finite.next() == Some(true));
        energies.retain(|energy| energy.is_finite());
        if draws.len() <= count / 2 {
            return Err(TrainError::TooIntricate);
        }
        Ok(Self { log_z, draws, energies, tail: Tail::NONE })
    }
}

/// `count` points shared among the patches by mass, and spread evenly within each. With them comes
/// the area that each stands for.
fn spread(patches: &[Patch], count: usize) -> (Vec<[f64; 2]>, Vec<f64>) {
    let density = count as f64 / patches.iter().map(|patch| patch.mass).sum::<f64>();
    let (mut points, mut reached, mut up) = (Vec::with_capacity(count), 0.5, 0.0);
    let mut areas = Vec::with_capacity(count);
    for &Patch { area: Bounds([[x0, x1], [y0, y1]]), mass } in patches {
        let start = reached;
        reached += mass * density;
        for k in points.len() + 1..=reached as usize {
            let across = (k as f64 - start) / (reached - start);
            up += if up < 1.0 - GOLDEN_TURN { GOLDEN_TURN } else { GOLDEN_TURN - 1.0 };
            points.push([x0 + across * (x1 - x0), y0 + up * (y1 - y0)]);
            areas.push((x1 - x0) * (y1 - y0) / (mass * density));
        }
    }
    (points, areas)
}
