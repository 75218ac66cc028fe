//! Bounds on what a model's base and layers can do, from which each arithmetic chooses its scales.

use crate::arithmetic::Engine;
use crate::base::{Gaussian, SIGMAS, spread};
use crate::envelope::Envelope;
use crate::error::{LoadError, attempt};
use crate::file::{Floats, Weights};
use crate::math::binary::{all_finite, exponent, largest, rank};

/// How many bits a layer's determinant can add to a product.
#[inline(never)]
pub const fn growth(c: f32) -> u32 {
    match exponent(1.0 + c) {
        power @ 0.. => power as u32,
        _ => 0,
    }
}

/// A summary of a model.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// How far along each axis the base's points lie, out to [`SIGMAS`].
    pub reach: [f32; 2],
    /// Σ|u| along each axis.
    travel: [f32; 2],
    /// The largest component of any w. Only floats need this, and the last two.
    pub steepest: f32,
    /// How many bits the product of all determinants can grow by.
    pub growth: u32,
    /// How many it can shrink by.
    shrinkage: u32,
    /// The most that one layer adds to either.
    widest: u32,
}

impl Extent {
    /// That of the standard normal.
    pub const EMPTY: Self = Self {
        reach: [SIGMAS; 2],
        travel: [0.0; 2],
        steepest: 0.0,
        growth: 0,
        shrinkage: 0,
        widest: 1,
    };

    /// Takes in layers that stay as they are, if they are valid ones.
    #[inline(never)]
    pub const fn include_layers<A: Engine>(&mut self, mut layers: Floats) -> Result<(), LoadError> {
        while let Some(numbers) = layers.take() {
            attempt!(self.include::<A>(&Envelope::of(&Weights::new(numbers))));
        }
        Ok(())
    }

    /// Takes in a model's base, if it is a valid one.
    #[inline(never)]
    pub const fn include_base(&mut self, mut base: Floats) -> Result<(), LoadError> {
        if !base.0.is_empty() {
            self.reach = [0.0; 2];
        }
        let total_weight = Gaussian::total_weight(base);
        while let Some(numbers) = base.take() {
            let gaussian = Gaussian::new(numbers);
            attempt!(gaussian.check());
            let (spread, mut axis) = (spread(gaussian.sigma, gaussian.shear), 0);
            while axis < 2 {
                let reach = gaussian.mean[axis].abs() + SIGMAS * spread[axis];
                self.reach[axis] = largest([self.reach[axis], reach]);
                axis += 1;
            }
        }
        let fits = all_finite(&[total_weight, largest(self.reach)]);
        if fits { Ok(()) } else { Err(LoadError::OutOfRange) }
    }

    /// Takes in one more layer, if it is a valid one.
    pub const fn include<A: Engine>(&mut self, layer: &Envelope) -> Result<(), LoadError> {
        let Envelope { w, u, b, c: [least, greatest] } = *layer;
        if !all_finite(&[u[0], u[1], b, least, greatest]) {
            return Err(LoadError::NotFinite);
        }
        if rank(least) <= rank(-1.0) {
            return Err(LoadError::NotInvertible);
        }
        self.travel = [self.travel[0] + u[0], self.travel[1] + u[1]];
        // A layer's determinant lies between 1 and 1 + c.
        let growth = growth(greatest);
        self.growth += growth;
        if !A::FLOATS {
            return Ok(());
        }
        self.steepest = largest([self.steepest, largest(w)]);
        let shrinkage = match exponent(1.0 + least) {
            power @ ..=0 => (1 - power) as u32,
            _ => 0,
        };
        self.shrinkage += shrinkage;
        if growth + shrinkage > self.widest {
            self.widest = growth + shrinkage;
        }
        Ok(())
    }

    /// The farthest that the layers can move a point along either axis.
    pub const fn travel(&self) -> f32 {
        largest(self.travel)
    }

    /// How many determinants can be multiplied with the product sure to be a normal `f32`.
    pub const fn safe_run(&self) -> u32 {
        /// An `f32` is normal from 2⁻¹²⁶ to 2¹²⁸, and one bit is left for rounding.
        const BITS: u32 = 125;
        match BITS.checked_div(self.widest) {
            _ if self.growth <= BITS && self.shrinkage <= BITS => u32::MAX,
            Some(run @ 1..) => run,
            _ => 1,
        }
    }
}
