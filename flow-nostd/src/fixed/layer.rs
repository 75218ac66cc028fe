//! The planar layer on integers.

use super::elementary::{ln, solve, tanh};
use super::number::{Factor, point_for, product, quantise, square};
use crate::binary::{largest, shift};
use crate::chain::Traveller;
use crate::{LoadError, Weights};

/// Activations any coarser would cost the log-density its second decimal.
const COARSEST_ACTIVATION: i32 = 10;
/// So would a determinant, which for this point means a c of 65,000.
const COARSEST_DETERMINANT: i32 = 15;

/// A layer with scales of its own, chosen so that no state can overflow it.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// Takes a state to an activation.
    w: [Factor; 2],
    /// At the state's point.
    u: [Factor; 2],
    /// At the activation's point.
    b: i32,
    /// At the determinant's point.
    c: Factor,
    activation_point: u8,
    det_point: u8,
}

impl Layer {
    pub const BLANK: Self = {
        let zero = Factor::new(0);
        Self { w: [zero; 2], u: [zero; 2], b: 0, c: zero, activation_point: 27, det_point: 30 }
    };

    pub const fn new(weights: &Weights, state_point: i32) -> Result<Self, LoadError> {
        let (Weights { w, u, b }, c) = (*weights, weights.c());
        let range = shift(1.0, 31 - state_point);
        // Beyond this bias the layer is saturated everywhere, in both directions.
        let saturated = (w[0].abs() + w[1].abs()) * range + c.abs() + 9.0;
        let b = if b.abs() < saturated { b } else { saturated.copysign(b) };
        // The second bound is the one that keeps w itself within 32 bits.
        let point = point_for(largest([saturated + b.abs(), 2.0 * largest(w) * range]));
        let det_point = point_for(largest([1.0, 1.0 + c]));
        if point < COARSEST_ACTIVATION || det_point < COARSEST_DETERMINANT {
            return Err(LoadError::OutOfRange);
        }
        let w_point = point + 32 - state_point;
        Ok(Self {
            w: [Factor::new(quantise(w[0], w_point)), Factor::new(quantise(w[1], w_point))],
            u: [Factor::new(quantise(u[0], state_point)), Factor::new(quantise(u[1], state_point))],
            b: quantise(b, point) + 2,
            c: Factor::new(quantise(c, det_point)),
            activation_point: point as u8,
            det_point: det_point as u8,
        })
    }

    #[inline(always)]
    fn activation(&self, [x, y]: [i32; 2]) -> i32 {
        self.w[0].times(x) + self.w[1].times(y) + self.b
    }
}

/// A point between two layers, with the product of the determinants as mantissa·2ᵖᵒʷᵉʳ.
pub struct State {
    pub z: [i32; 2],
    mantissa: u32,
    power: i32,
}

impl State {
    #[inline(always)]
    pub fn new(z: [i32; 2]) -> Self {
        Self { z, mantissa: 1 << 31, power: -31 }
    }

    /// The logarithm of the determinants' product, at point 16.
    #[inline(always)]
    pub fn log_det(&self) -> i32 {
        ln(self.mantissa, self.power)
    }

    /// Moves by u·t, or by −u·t, and takes in the determinant 1 + c(1 − t²).
    #[inline(always)]
    fn advance(&mut self, layer: &Layer, t: u32, backwards: bool) {
        for (z, u) in self.z.iter_mut().zip(layer.u) {
            let step = u.times_fraction(t) + 1;
            *z += if backwards { -step } else { step };
        }
        let det = (1 << layer.det_point) + layer.c.times_fraction(!square(t));
        self.mantissa = product(self.mantissa, det as u32) + 2;
        self.power += 32 - i32::from(layer.det_point);
        // The mantissa is not zero, so this runs seven times at most.
        while self.mantissa >> 28 == 0 {
            self.mantissa <<= 4;
            self.power -= 4;
        }
    }
}

impl Traveller<Layer> for State {
    #[inline(always)]
    fn forward(&mut self, layer: &Layer) {
        let a = layer.activation(self.z);
        self.advance(layer, tanh(a.unsigned_abs(), layer.activation_point.into()), a < 0);
    }

    #[inline(always)]
    fn inverse(&mut self, layer: &Layer) {
        let y = layer.activation(self.z);
        let c = Factor::new(layer.c.get() >> (layer.det_point - layer.activation_point));
        self.advance(layer, solve(y.unsigned_abs(), c, layer.activation_point.into()), y >= 0);
    }
}
