//! The planar layer on integers.

use bytemuck::{Pod, Zeroable, must_cast_ref};

use super::elementary::{ln, solve, tanh};
use super::number::{Factor, finest_q, product, square};
use crate::chain::{Place, Visitor};
use crate::error::{LoadError, attempt};
use crate::extent::growth;
use crate::file::Weights;
use crate::math::binary::{largest, quantise, shift};

/// An activation's fraction bits lie between these. Any coarser would cost the log-density its second
/// decimal.
const COARSEST: i32 = 11;
const FINEST: i32 = 26;
/// The determinant has enough bits while 1 + c is below 2 to this power.
const MOST_GROWTH: u32 = 15;
/// Twice the activation at which the table of tanh ends.
const SATURATED_ACTIVATION: f32 = 16.0;

/// A layer with scales of its own, chosen so that no state can overflow it.
///
/// It fills a [`Place`] exactly.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FixedLayer {
    /// Takes a state to an activation.
    w: [Factor; 2],
    /// Takes t, in Q31, to a state.
    u: [Factor; 2],
    /// In the activation's format.
    b: i32,
    /// In the activation's format.
    c: Factor,
    /// Takes an activation to the finest format. On a Cortex-M0 that is cheaper than a shift.
    gain: u16,
    /// The top half of c in the determinant's format, which has 31 − [`growth`] fraction bits.
    short_c: i16,
    /// 1 + c in the determinant's format.
    peak: u32,
}

/// The scale of a layer's activation.
pub struct Scales {
    pub q: i32,
    /// As a [`FixedLayer`] has them.
    pub w: [Factor; 2],
    pub gain: u16,
}

impl Scales {
    /// Beyond this bias a layer is saturated everywhere, in both directions.
    pub const fn saturated(w: [f32; 2], c: f32, state_q: i32) -> f32 {
        (w[0].abs() + w[1].abs()) * shift(1.0, 31 - state_q) + c.abs() + SATURATED_ACTIVATION
    }

    /// For activations up to `bound`, and a determinant with this [`growth`].
    pub const fn new(
        w: [f32; 2],
        bound: f32,
        growth: u32,
        state_q: i32,
    ) -> Result<Self, LoadError> {
        // The second bound is the one that keeps w itself within 32 bits.
        let q = finest_q(largest([bound, largest(w) * shift(1.0, 32 - state_q)]));
        if q < COARSEST || growth > MOST_GROWTH {
            return Err(LoadError::OutOfRange);
        }
        let w_q = q + 32 - state_q;
        let w = [Factor::at(w[0], w_q), Factor::at(w[1], w_q)];
        Ok(Self { q, w, gain: 1 << (FINEST - q) })
    }
}

impl FixedLayer {
    pub const fn new(weights: &Weights, state_q: i32) -> Result<Self, LoadError> {
        let Weights { w, u, b, c } = *weights;
        let (saturated, growth) = (Scales::saturated(w, c, state_q), growth(c));
        let b = if b.abs().to_bits() < saturated.to_bits() { b } else { saturated.copysign(b) };
        let Scales { q, w, gain } = attempt!(Scales::new(w, saturated + b.abs(), growth, state_q));
        let u = [quantise(u[0], state_q + 1), quantise(u[1], state_q + 1)];
        let c = [quantise(c, q), quantise(c, 31 - growth as i32)];
        Ok(Self::assemble(w, u, quantise(b, q), c, gain, growth))
    }

    /// c comes in the activation's format, and then in the determinant's.
    #[inline(always)]
    pub const fn assemble(
        w: [Factor; 2],
        u: [i32; 2],
        b: i32,
        [c, long_c]: [i32; 2],
        gain: u16,
        growth: u32,
    ) -> Self {
        let short_c = (long_c.saturating_add(0x8000) >> 16) as i16;
        // Either way round, the rounding of c must not fall on the determinant's small end.
        let rise = if short_c > 0 { (short_c as i32) << 16 } else { long_c };
        let peak = (1u32 << 31).wrapping_shr(growth).wrapping_add_signed(rise);
        let u = [Factor::new(u[0]), Factor::new(u[1])];
        Self { w, u, b, c: Factor::new(c), gain, short_c, peak }
    }

    /// The activation's magnitude, and its sign as 0 or −1.
    #[inline(always)]
    fn activation(&self, [x, y]: [i32; 2]) -> (u32, i32) {
        let a = self.w[0].times(x) + self.w[1].times(y) + self.b;
        ((a ^ (a >> 31)) as u32, a >> 31)
    }

    /// The magnitude of t at `z`, and the sign of the move that applies the layer, as 0 or −1.
    #[inline(always)]
    fn forward(&self, z: [i32; 2]) -> (u32, i32) {
        let ((a, sign), gain) = (self.activation(z), u32::from(self.gain));
        // a·gain may overflow, so its top bits say whether a is below 8.
        let below_eight = ((a >> 14) * gain) >> (FINEST + 3 - 14) == 0;
        (tanh(if below_eight { a * gain } else { u32::MAX }), sign)
    }

    /// The same for the move that undoes it.
    #[inline(always)]
    fn inverse(&self, z: [i32; 2]) -> (u32, i32) {
        let (y, sign) = self.activation(z);
        (solve(y as i32, self.c, FINEST as u32 - self.gain.trailing_zeros()), !sign)
    }

    /// z + u·t.
    #[inline(always)]
    fn displace(&self, [x, y]: [i32; 2], (magnitude, sign): (u32, i32)) -> [i32; 2] {
        let t = (magnitude >> 1) as i32 ^ sign;
        [x + self.u[0].times(t), y + self.u[1].times(t)]
    }

    /// 1 + c − c·t².
    #[inline(always)]
    fn det(&self, t: u32) -> u32 {
        let (c, t2) = (i32::from(self.short_c), square(t));
        self.peak.wrapping_sub((c * (t2 >> 16) as i32 + ((c * (t2 & 0xffff) as i32) >> 16)) as u32)
    }
}

/// A point between two layers, with the product of the determinants as mantissa·2ᵖᵒʷᵉʳ.
pub struct FixedWalk {
    pub z: [i32; 2],
    mantissa: u32,
    power: i32,
}

impl FixedWalk {
    /// The state before `count` layers with this `growth` in all. The formats of their
    /// determinants are allowed for here, once.
    #[inline(always)]
    pub fn new(z: [i32; 2], count: usize, growth: u32) -> Self {
        Self { z, mantissa: 1 << 31, power: count as i32 + growth as i32 - 31 }
    }

    /// The logarithm of the determinants' product, in Q16.
    #[inline(always)]
    pub fn log_det(&self) -> i32 {
        ln(self.mantissa, self.power << 16)
    }

    /// Moves by u·t and takes in the determinant.
    #[inline(always)]
    fn advance(&mut self, layer: &FixedLayer, (magnitude, sign): (u32, i32)) {
        self.z = layer.displace(self.z, (magnitude, sign));
        self.mantissa = product(self.mantissa, layer.det(magnitude)) + 1;
        // The mantissa is not zero, so this runs seven times at most.
        while self.mantissa >> 28 == 0 {
            self.mantissa <<= 4;
            self.power -= 4;
        }
    }
}

impl Visitor for FixedWalk {
    #[inline(always)]
    fn forward(&mut self, place: &Place) {
        let layer: &FixedLayer = must_cast_ref(place);
        self.advance(layer, layer.forward(self.z));
    }

    #[inline(always)]
    fn inverse(&mut self, place: &Place) {
        let layer: &FixedLayer = must_cast_ref(place);
        self.advance(layer, layer.inverse(self.z));
    }
}

/// A point between two layers, whose density is not wanted.
impl Visitor for [i32; 2] {
    #[inline(always)]
    fn forward(&mut self, place: &Place) {
        let layer: &FixedLayer = must_cast_ref(place);
        *self = layer.displace(*self, layer.forward(*self));
    }

    #[inline(always)]
    fn inverse(&mut self, place: &Place) {
        let layer: &FixedLayer = must_cast_ref(place);
        *self = layer.displace(*self, layer.inverse(*self));
    }
}
