//! A layer over the whole range of a model's inputs.

use crate::file::{Floats, MAX_INPUTS, Weights};
use crate::math::binary::careful_dot;

/// The most that a layer can be, whatever the inputs are.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub w: [f32; 2],
    /// The largest magnitudes.
    pub u: [f32; 2],
    pub b: f32,
    /// The least and the greatest.
    pub c: [f32; 2],
}

impl Envelope {
    /// That of a layer that stays as it is.
    pub const fn of(&Weights { w, u, b, c }: &Weights) -> Self {
        Self { w, u: [u[0].abs(), u[1].abs()], b: b.abs(), c: [c; 2] }
    }
}

/// A layer whose u and b follow the inputs.
pub struct ConditionalLayer {
    /// u₁, u₂, b and c at the middle of their range.
    pub middle: [f32; 4],
    /// What a unit of each input adds to them.
    pub slopes: [[f32; 4]; MAX_INPUTS],
    pub envelope: Envelope,
}

impl ConditionalLayer {
    /// Takes the next one off the front of a file's layers and slopes.
    #[inline(never)]
    pub const fn take(layers: &mut Floats, slopes: &mut Floats, inputs: usize) -> Option<Self> {
        let Some(numbers) = layers.take() else { return None };
        let weights = Weights::new(numbers);
        let (Weights { w, u, b, c }, mut envelope) = (weights, Envelope::of(&weights));
        let (mut own, mut i) = ([[0.0; 4]; MAX_INPUTS], 0);
        while i < inputs && i < MAX_INPUTS {
            let Some([x, y, b]) = slopes.take() else { return None };
            let c = careful_dot(w, [x, y]);
            own[i] = [x, y, b, c];
            // Each is affine in the inputs, so it is least and greatest at corners of their range.
            envelope.u = [envelope.u[0] + x.abs(), envelope.u[1] + y.abs()];
            envelope.b += b.abs();
            envelope.c = [envelope.c[0] - c.abs(), envelope.c[1] + c.abs()];
            i += 1;
        }
        Some(Self { middle: [u[0], u[1], b, c], slopes: own, envelope })
    }
}
