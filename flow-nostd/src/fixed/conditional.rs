//! A layer that follows the inputs, on integers.

use bytemuck::{Pod, Zeroable, must_cast, must_cast_ref};

use super::layer::{FixedLayer, Scales};
use super::number::{Factor, signed_product};
use crate::chain::{Place, Slope};
use crate::envelope::ConditionalLayer;
use crate::error::{LoadError, attempt};
use crate::extent::growth;
use crate::math::binary::{largest, quantise};

/// What a family keeps in a layer's place: the layer at the middle of the inputs' range, with
/// scales that suit all of it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Middle {
    w: [Factor; 2],
    /// u₁, u₂ and b as a [`FixedLayer`] has them, and c in Q`c_q`.
    numbers: [i32; 4],
    /// The least that c can be, which rounding must not pass.
    least_c: i32,
    gain: u16,
    c_q: u8,
    /// How many more bits twice c has than an activation.
    c_excess: u8,
}

pub const fn prepare(
    layer: &ConditionalLayer,
    mut slopes: &mut [Slope],
    state_q: i32,
) -> Result<Place, LoadError> {
    const fn at([x, y, b, c]: [f32; 4], [u_q, b_q, c_q]: [i32; 3]) -> [i32; 4] {
        [quantise(x, u_q), quantise(y, u_q), quantise(b, b_q), quantise(c, c_q)]
    }
    let ConditionalLayer { middle, envelope, .. } = *layer;
    let saturated = Scales::saturated(envelope.w, largest(envelope.c), state_q);
    let most_growth = growth(envelope.c[1]);
    let scales = attempt!(Scales::new(envelope.w, saturated + envelope.b, most_growth, state_q));
    let c_q = 30 - most_growth as i32;
    let (qs, mut rest) = ([state_q + 1, scales.q, c_q], layer.slopes.as_slice());
    while let ([slope, later @ ..], [numbers, others @ ..]) = (slopes, rest) {
        (*slope, slopes, rest) = (must_cast(at(*numbers, qs)), later, others);
    }
    Ok(must_cast(Middle {
        w: scales.w,
        numbers: at(middle, qs),
        least_c: quantise(envelope.c[0], c_q),
        gain: scales.gain,
        c_q: c_q as u8,
        c_excess: (c_q + 1 - scales.q) as u8,
    }))
}

/// The layer that [`prepare`] made, at these inputs, and its [`growth`].
#[inline(always)]
pub fn apply(middle: &Place, slopes: &[Slope], inputs: &[i32]) -> (FixedLayer, u32) {
    let middle: &Middle = must_cast_ref(middle);
    let moved = |i: usize| {
        let terms =
            slopes.iter().zip(inputs).map(|(slope, &input)| signed_product(input, slope[i] as i32));
        middle.numbers[i] + (terms.sum::<i32>() << 1)
    };
    let (Middle { w, least_c, gain, c_q, c_excess, .. }, c) = (*middle, moved(3));
    let (c, c_q) = (c.max(least_c), u32::from(c_q));
    let (mut whole, mut growth) = (c.wrapping_shr(c_q) + 1, 0);
    while whole > 0 {
        (whole, growth) = (whole >> 1, growth + 1);
    }
    let c = [(c << 1).wrapping_shr(c_excess.into()), c.wrapping_shl(31 - growth - c_q)];
    (FixedLayer::assemble(w, [moved(0), moved(1)], moved(2), c, gain, growth), growth)
}
