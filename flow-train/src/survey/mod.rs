//! Finds out where a target's mass is, before any training.
//!
//! In two dimensions quadrature is cheap. It gives log Z, so that the loss is a true KL divergence;
//! standard units, so that the trainer need not care where the target lies; and draws from the
//! target, which show any mass that a flow misses.

mod cell;
mod cubature;
mod modes;
mod nelder_mead;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::TrainError;
use crate::geometry::{Bounds, Frame};
use crate::source::energy::Landscape;

/// No target reaches this far from the origin: a model's numbers could not hold it.
const HORIZON: f64 = 1e30;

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
}

impl Survey {
    pub fn of(landscape: Landscape) -> Result<Self, TrainError> {
        let modes = modes::find(landscape)?;
        let integral = cubature::integrate(landscape, &modes)?;
        Self::from_patches(landscape, integral.log_z, &integral.patches, integral.frame, 1 << 13)
    }

    /// `frame` carries the patches to the landscape's coordinates.
    pub fn from_patches(
        landscape: Landscape,
        log_z: f64,
        patches: &[Patch],
        frame: Frame,
        count: usize,
    ) -> Result<Self, TrainError> {
        let mut draws: Vec<_> = spread(patches, count).map(|point| frame.apply(point)).collect();
        draws.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
        let energies = landscape.evaluate(&draws);
        let (draws, energies): (Vec<_>, Vec<_>) =
            draws.into_iter().zip(energies).filter(|(_, energy)| energy.is_finite()).unzip();
        if draws.len() < count / 2 {
            return Err(TrainError::TooIntricate);
        }
        Ok(Self { log_z, draws, energies })
    }

    /// The map from standard units to the target's. The tails are left out, as they may be heavy.
    pub fn frame(&self) -> Frame {
        let bulk = Bounds::of_bulk(&self.draws, 0.002);
        Frame::of_gaussian(self.draws.iter().filter(|&&p| bulk.contains(p)).map(|&p| (p, 1.0)))
    }
}

/// `count` points shared among the patches by mass, and spread evenly within each.
fn spread(patches: &[Patch], count: usize) -> impl Iterator<Item = [f64; 2]> {
    let share = patches.iter().map(|patch| patch.mass).sum::<f64>() / count as f64;
    let mut reached = 0.5;
    patches.iter().flat_map(move |patch| {
        let start = reached;
        reached += patch.mass / share;
        let (end, [[x0, x1], [y0, y1]]) = (reached, patch.area.0);
        (start as usize + 1..=end as usize).map(move |k| {
            let across = (k as f64 - start) / (end - start);
            let up = (k as f64 * crate::simd::GOLDEN_TURN).fract();
            [x0 + across * (x1 - x0), y0 + up * (y1 - y0)]
        })
    })
}
