//! A layer whose u and b follow the inputs.

use crate::extent::Envelope;
use crate::file::{Floats, MAX_INPUTS};
use crate::layer::Weights;
use crate::math::binary::careful_dot;

/// A layer all over the inputs' range.
pub struct Moving {
    /// u₁, u₂, b and c at the middle.
    pub middle: [f32; 4],
    /// What a unit of each input adds to them.
    pub slopes: [[f32; 4]; MAX_INPUTS],
    pub envelope: Envelope,
}

/// The layers of a file with inputs.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub inputs: usize,
    pub weights: Floats<'a>,
    pub slopes: Floats<'a>,
}

impl Layers<'_> {
    #[inline(never)]
    pub const fn take(&mut self) -> Option<Moving> {
        let Some(numbers) = self.weights.take() else { return None };
        let weights = Weights::new(numbers);
        let (Weights { w, u, b }, mut envelope) = (weights, Envelope::of(&weights));
        let middle = [u[0], u[1], b, envelope.c[0]];
        let (mut slopes, mut i) = ([[0.0; 4]; MAX_INPUTS], 0);
        while i < self.inputs && i < MAX_INPUTS {
            let Some([x, y, b]) = self.slopes.take() else { return None };
            let c = careful_dot(w, [x, y]);
            slopes[i] = [x, y, b, c];
            // Each is affine in the inputs, so it is least and greatest at corners of their range.
            envelope.u = [envelope.u[0] + x.abs(), envelope.u[1] + y.abs()];
            envelope.b += b.abs();
            envelope.c = [envelope.c[0] - c.abs(), envelope.c[1] + c.abs()];
            i += 1;
        }
        Some(Moving { middle, slopes, envelope })
    }
}
