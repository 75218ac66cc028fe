//! Bounds on what a model's layers can do, from which each arithmetic chooses its scales.

use crate::error::LoadError;
use crate::layer::Weights;
use crate::math::binary::{all_finite, exponent, largest};

/// How many bits a layer's determinant can add to a product.
pub const fn growth(c: f32) -> u32 {
    match exponent(1.0 + c) {
        power @ 0.. => power as u32,
        _ => 0,
    }
}

/// A summary of the layers seen so far.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Σ|u| along each axis.
    travel: [f32; 2],
    /// The largest component of any w.
    pub steepest: f32,
    /// How many bits the product of all determinants can grow by.
    pub growth: u32,
    /// How many it can shrink by.
    shrinkage: u32,
    /// The most that one layer adds to either.
    widest: u32,
}

impl Extent {
    pub const EMPTY: Self =
        Self { travel: [0.0; 2], steepest: 0.0, growth: 0, shrinkage: 0, widest: 1 };

    /// Takes in one more layer, if it is a valid one.
    pub const fn include(&mut self, layer: &Weights) -> Result<(), LoadError> {
        let Weights { w, u, b } = *layer;
        let c = layer.c();
        if !all_finite(&[w[0], w[1], u[0], u[1], b, c]) {
            return Err(LoadError::NotFinite);
        }
        if c <= -1.0 {
            return Err(LoadError::NotInvertible);
        }
        self.travel = [self.travel[0] + u[0].abs(), self.travel[1] + u[1].abs()];
        self.steepest = largest([self.steepest, largest(w)]);

        // A layer's determinant lies between 1 and 1 + c.
        let growth = growth(c);
        let shrinkage = if growth == 0 { (1 - exponent(1.0 + c)) as u32 } else { 0 };
        self.growth += growth;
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
    pub const fn safe_run(&self) -> usize {
        const BITS: u32 = 125;
        match BITS.checked_div(self.widest) {
            _ if self.growth <= BITS && self.shrinkage <= BITS => usize::MAX,
            Some(run @ 1..) => run as usize,
            _ => 1,
        }
    }
}
