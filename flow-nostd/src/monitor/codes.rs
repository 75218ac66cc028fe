//! The values that mean "no reading".

use crate::math::binary::rank;

/// Each column's error codes, as the file has them: a postcard list of lists of `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Codes<'a>(pub &'a [u8]);

impl Codes<'_> {
    pub const NONE: Self = Self(&[]);

    /// The first column that `is_read`, and whose value is not finite or is one of its codes.
    #[inline]
    pub fn first_missing(
        mut self,
        readings: &[f32],
        is_read: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        // The number of lists is not needed: a column past the last one finds no codes.
        self.take_count();
        for (column, &value) in readings.iter().enumerate() {
            if (self.next_list_has(value) || !value.is_finite()) && is_read(column) {
                return Some(column);
            }
        }
        None
    }

    #[inline]
    fn next_list_has(&mut self, value: f32) -> bool {
        let mut has = false;
        for _ in 0..if self.0.is_empty() { 0 } else { self.take_count() } {
            let Some((code, rest)) = self.0.split_first_chunk() else { break };
            has |= rank(nearest_f32(u64::from_le_bytes(*code))) == rank(value);
            self.0 = rest;
        }
        has
    }

    /// The length of a list, or 0 at the end.
    #[inline]
    fn take_count(&mut self) -> u32 {
        let (count, rest) = postcard::take_from_bytes(self.0).unwrap_or((0, &[]));
        self.0 = rest;
        count
    }
}

/// `f64::from_bits(bits) as f32` for a finite number, without the `f64` routine that a cast needs.
#[inline]
fn nearest_f32(bits: u64) -> f32 {
    /// An `f64`'s exponent has a bias of 1,023, and an `f32`'s of 127.
    const EXTRA_BIAS: i32 = 1023 - 127;
    let (sign, exponent) = ((bits >> 63) as u32, (bits >> 52) as i32 % 2048 - EXTRA_BIAS);
    // The top 31 bits of the mantissa. The last also stands for all that follow, to break ties.
    let mantissa = 1 << 30 | (bits << 12 >> 34) as u32 | u32::from(bits << 42 != 0);
    // A normal number keeps 24 of them, and a subnormal one fewer.
    let dropped = 7 + (1 - exponent).max(0) as u32;
    let rounded = match dropped {
        32.. => 0,
        _ => (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped) % 2) >> dropped,
    };
    // The mantissa's leading one makes up the exponent's field.
    let magnitude = ((exponent.clamp(1, 255) as u32 - 1) << 23) + rounded;
    f32::from_bits(sign << 31 | magnitude.min(f32::INFINITY.to_bits()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_rounds_as_a_cast_does() {
        let floats = (0..f32::MAX.to_bits()).step_by(40_009).chain(0..9).map(f32::from_bits);
        let ties = floats.map(|low| f64::from(low).midpoint(low.next_up().into()));
        let others = [0.0, 1e-300, 65535.0, 9999.9, 4294967295.0, f32::MAX.into(), 1e39, 1e300];
        for code in ties.chain(others).flat_map(|x| [x, -x, x.next_up(), x.next_down()]) {
            assert_eq!(nearest_f32(code.to_bits()).to_bits(), (code as f32).to_bits(), "{code}");
        }
    }
}
