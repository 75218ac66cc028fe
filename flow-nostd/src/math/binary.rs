//! Work on the bits of an `f32`: exact, `const`, and cheap without an FPU.

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// The least e for which |value| < 2ᵉ. Zero gives −126, and what is not finite 129.
pub const fn exponent(value: f32) -> i32 {
    (value.abs().to_bits() >> FRACTION_BITS) as i32 - 126
}

/// value·2ᵖᵒʷᵉʳ, where both it and `value` are normal numbers.
pub const fn shift(value: f32, power: i32) -> f32 {
    f32::from_bits(value.to_bits().wrapping_add_signed(power << FRACTION_BITS))
}

/// value·2ᵖᵒʷᵉʳ for any value, and a power within ±252.
#[inline(never)]
pub const fn scale(value: f32, power: i32) -> f32 {
    match (exponent(value), exponent(value) + power) {
        (-125..=128, -125..=128) => shift(value, power),
        _ if value.abs().to_bits() == 0 => value,
        _ => value * shift(1.0, power / 2) * shift(1.0, power - power / 2),
    }
}

/// value·2ᵖᵒⁱⁿᵗ as an integer, or `None` if it does not fit or is not finite.
#[inline(always)]
pub const fn from_float(value: f32, point: i32) -> Option<i32> {
    let mantissa = (value.to_bits() << 8) | (1 << 31);
    let magnitude = match 32 - exponent(value) - point {
        ..=0 => return None,
        places @ 1..32 => (mantissa >> places) as i32,
        32.. => 0,
    };
    Some(if value.is_sign_negative() { -magnitude } else { magnitude })
}

/// `value`, which is known to fit, at `point`.
#[inline(never)]
pub const fn quantise(value: f32, point: i32) -> i32 {
    match from_float(value, point) {
        Some(number) => number,
        None => 0,
    }
}

/// a·b, nearly exact even where the two products cancel, as they do when u is long and almost
/// perpendicular to w.
pub const fn careful_dot(a: [f32; 2], b: [f32; 2]) -> f32 {
    let (x, x_rest) = split_product(a[0], b[0]);
    let (y, y_rest) = split_product(a[1], b[1]);
    (x + y) + (x_rest + y_rest)
}

/// a·b as the exact product of their leading 12 bits, and the rest.
const fn split_product(a: f32, b: f32) -> (f32, f32) {
    const LEADING: u32 = !0xfff;
    let a_high = f32::from_bits(a.to_bits() & LEADING);
    let b_high = f32::from_bits(b.to_bits() & LEADING);
    (a_high * b_high, a_high * (b - b_high) + (a - a_high) * b)
}

/// An integer that is ordered as the floats are, with NaN beyond the infinities.
#[inline(always)]
pub const fn rank(value: f32) -> i32 {
    let (magnitude, sign) = (value.abs().to_bits() as i32, value.to_bits() as i32 >> 31);
    (magnitude ^ sign) - sign
}

/// The larger magnitude of the two.
pub const fn largest([a, b]: [f32; 2]) -> f32 {
    // Magnitudes are ordered as their bits are.
    if a.abs().to_bits() > b.abs().to_bits() { a.abs() } else { b.abs() }
}

/// Whether none of the numbers is infinite or NaN.
pub const fn all_finite(mut numbers: &[f32]) -> bool {
    while let [first, rest @ ..] = numbers {
        if !first.is_finite() {
            return false;
        }
        numbers = rest;
    }
    true
}
