//! A layer that follows the inputs, on integers.

use bytemuck::{Pod, Zeroable, must_cast, must_cast_ref};

use super::layer::{Layer, Scales};
use super::number::{Factor, signed_product};
use crate::conditional::moving::Moving;
use crate::error::{LoadError, attempt};
use crate::extent::growth;
use crate::math::binary::{largest, quantise};

/// What a unit of one input adds to u₁, u₂, b and c.
pub type Slope = [i32; 4];

/// What a family keeps in a layer's place: the layer at the middle of the inputs' range, with
/// scales that suit all of it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Middle {
    w: [Factor; 2],
    /// u₁, u₂ and b as a [`Layer`] has them, and c at `c_point`.
    numbers: [i32; 4],
    /// The least that c can be, which rounding must not pass.
    least_c: i32,
    gain: u16,
    c_point: u8,
    /// How many more bits twice c has than an activation.
    c_excess: u8,
}

pub const fn prepare(
    layer: &Moving,
    mut slopes: &mut [Slope],
    state_point: i32,
) -> Result<Layer, LoadError> {
    const fn at([x, y, b, c]: [f32; 4], [u_point, b_point, c_point]: [i32; 3]) -> [i32; 4] {
        [quantise(x, u_point), quantise(y, u_point), quantise(b, b_point), quantise(c, c_point)]
    }
    let Moving { middle, envelope, .. } = *layer;
    let saturated = Scales::saturated(envelope.w, largest(envelope.c), state_point);
    let most_growth = growth(envelope.c[1]);
    let scales =
        attempt!(Scales::new(envelope.w, saturated + envelope.b, most_growth, state_point));
    let c_point = 30 - most_growth as i32;
    let (points, mut rest) = ([state_point + 1, scales.point, c_point], layer.slopes.as_slice());
    while let ([slope, later @ ..], [numbers, others @ ..]) = (slopes, rest) {
        (*slope, slopes, rest) = (at(*numbers, points), later, others);
    }
    Ok(must_cast(Middle {
        w: scales.w,
        numbers: at(middle, points),
        least_c: quantise(envelope.c[0], c_point),
        gain: scales.gain,
        c_point: c_point as u8,
        c_excess: (c_point + 1 - scales.point) as u8,
    }))
}

/// The layer that [`prepare`] made, at these inputs, and its [`growth`].
#[inline(always)]
pub fn apply(middle: &Layer, slopes: &[Slope], inputs: &[i32]) -> (Layer, u32) {
    let middle: &Middle = must_cast_ref(middle);
    let moved = |i: usize| {
        let terms =
            slopes.iter().zip(inputs).map(|(slope, &input)| signed_product(input, slope[i]));
        middle.numbers[i] + (terms.sum::<i32>() << 1)
    };
    let (Middle { w, least_c, gain, c_point, c_excess, .. }, c) = (*middle, moved(3));
    let (c, c_point) = (c.max(least_c), u32::from(c_point));
    let (mut whole, mut growth) = (c.wrapping_shr(c_point) + 1, 0);
    while whole > 0 {
        (whole, growth) = (whole >> 1, growth + 1);
    }
    let c = [(c << 1).wrapping_shr(c_excess.into()), c.wrapping_shl(31 - growth - c_point)];
    (Layer::assemble(w, [moved(0), moved(1)], moved(2), c, gain, growth), growth)
}
