//! Work on the bits of an `f32`: exact, `const`, and cheap without an FPU.

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
/// What an `f32` adds to its exponent to store it.
const BIAS: i32 = 127;

/// The least e for which |value| < 2ᵉ. Zero gives −126, and what is not finite 129.
pub const fn exponent(value: f32) -> i32 {
    (value.abs().to_bits() >> FRACTION_BITS) as i32 - (BIAS - 1)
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

/// `value` in Q`q`, or `None` if it does not fit or is not finite.
#[inline(always)]
pub const fn from_float(value: f32, q: i32) -> Option<i32> {
    let mantissa = (value.to_bits() << 8) | (1 << 31);
    let magnitude = match 32 - exponent(value) - q {
        ..=0 => return None,
        places @ 1..32 => (mantissa >> places) as i32,
        32.. => 0,
    };
    Some(if value.is_sign_negative() { -magnitude } else { magnitude })
}

/// `value`, which is known to fit, in Q`q`.
#[inline(never)]
pub const fn quantise(value: f32, q: i32) -> i32 {
    match from_float(value, q) {
        Some(number) => number,
        None => 0,
    }
}

/// What `number` in Q`q` stands for, to the nearest `f32`. It takes half the steps of a cast.
#[inline(never)]
pub const fn to_float(number: i32, q: i32) -> f32 {
    if number == 0 {
        return 0.0;
    }
    // The exponent's field is one short, which the mantissa's leading one makes up.
    let (mut mantissa, mut field) = (number.unsigned_abs(), BIAS + 30 - q);
    while mantissa >> 28 == 0 {
        (mantissa, field) = (mantissa << 4, field - 4);
    }
    while mantissa >> 31 == 0 {
        (mantissa, field) = (mantissa << 1, field - 1);
    }
    // A tie goes to the even neighbour.
    let kept = mantissa >> 8;
    let rounded = kept + ((mantissa << 24) | (kept & 1) > 1 << 31) as u32;
    f32::from_bits(((field as u32) << 23).wrapping_add(rounded) | (number as u32 >> 31 << 31))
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
#[inline(never)]
pub const fn largest([a, b]: [f32; 2]) -> f32 {
    // Magnitudes are ordered as their bits are.
    if a.abs().to_bits() > b.abs().to_bits() { a.abs() } else { b.abs() }
}

/// Whether `value` is above 0, and normal.
pub const fn is_positive(value: f32) -> bool {
    value.to_bits() >= f32::MIN_POSITIVE.to_bits() && value.to_bits() <= f32::MAX.to_bits()
}

/// Whether none of the numbers is infinite or NaN.
#[inline(never)]
pub const fn all_finite(mut numbers: &[f32]) -> bool {
    while let [first, rest @ ..] = numbers {
        if !first.is_finite() {
            return false;
        }
        numbers = rest;
    }
    true
}
