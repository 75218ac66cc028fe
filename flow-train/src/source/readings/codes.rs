//! Values that repeat exactly, apart from the rest of a column: error codes, and states.

use super::values::Values;
use crate::order;

/// A value's neighbours are this many usual gaps away, if it stands alone.
const ALONE: f64 = 10.0;
/// So many different values make a column continuous.
const CONTINUOUS: usize = 8;
/// A value stands apart from a continuous column by this share of the column's range.
const APART: f64 = 0.1;
/// A coarse sensor shows few values, and so does a switch. Only a gap of so many ranges is no level.
const APART_FROM_LEVELS: f64 = 100.0;
/// Noise never makes an outer value of a column this many times as common as those like it.
const SPIKE: usize = 3;
/// What drivers, converters and data sets commonly write for "no reading".
const SENTINELS: [f64; 11] =
    [-1.0, -9.0, -99.0, -99.9, -127.0, -200.0, -999.0, -999.25, 99.0, 99.9, 999.0];
/// Instruments write 9.9e37 for an overload, and programs the greatest `f32`.
const HUGE: f64 = 9e37;
/// The widths of integers and converters, whose ranges end at a power of two.
const BITS: [i32; 11] = [7, 8, 10, 12, 14, 15, 16, 23, 24, 31, 32];
/// The ends of a 16-bit register, which is often scaled by a power of ten.
const REGISTER_ENDS: [&str; 3] = ["32767", "32768", "65535"];
/// So many nines are a code wherever the decimal point is.
const NINES: usize = 4;

impl Values {
    /// The values that mean "no reading": they look like codes, and the readings do not reach them.
    pub fn codes(&self) -> Vec<f64> {
        let mut codes = self.apart();
        if let Some(negative) = self.lone_negative().filter(|value| !codes.contains(value)) {
            codes.insert(0, negative);
        }
        codes.retain(|&value| looks_like_a_code(value));
        codes
    }

    /// The other values that stand apart. They are states, though a user may know better. Zero is
    /// too usual a state to mention.
    pub fn repeated_states(&self) -> Vec<f64> {
        let mut states = self.apart();
        if states.is_empty() {
            return states;
        }
        // A slow sensor repeats every value, as its rarer ones show.
        let counts = self.counts();
        let mut repeats: Vec<f64> = counts.iter().map(|&(_, count)| count as f64).collect();
        let usual = order::select(&mut repeats, counts.len() / 4) as usize;
        let count_of = |value: f64| counts[counts.partition_point(|own| own.0 < value)].1;
        states.retain(|&value| {
            value != 0.0 && count_of(value) > SPIKE * usual && !looks_like_a_code(value)
        });
        states
    }

    /// The values that repeat exactly, far outside the range of the rest. A saturated sensor's value
    /// is not far, since the rest reach up to it.
    fn apart(&self) -> Vec<f64> {
        let (counts, usual_gap) = (self.counts(), self.usual_gap());
        let (mut alone, mut rest) = (Vec::new(), Vec::new());
        for (k, &(value, count)) in counts.iter().enumerate() {
            let neighbours = [k.wrapping_sub(1), k + 1].map(|other| counts.get(other));
            let is_alone = |other: &(f64, usize)| (other.0 - value).abs() > ALONE * usual_gap;
            if count > 1 && neighbours.into_iter().flatten().all(is_alone) {
                alone.push(value);
            } else {
                rest.push(value);
            }
        }
        if rest.len() < 2 {
            return Vec::new();
        }
        // The range leaves out the outermost hundredth, which may be wild.
        let wild = rest.len() / 100;
        let (low, high) = (rest[wild], rest[rest.len() - 1 - wild]);
        let margin = (high - low) * if rest.len() < CONTINUOUS { APART_FROM_LEVELS } else { APART };
        alone.retain(|&value| {
            let above = rest.partition_point(|&other| other < value);
            let neighbours = [above.wrapping_sub(1), above].map(|k| rest.get(k));
            let is_clear = |other: &f64| (other - value).abs() > margin;
            !(low..=high).contains(&value) && neighbours.into_iter().flatten().all(is_clear)
        });
        alone
    }

    /// The only negative value of a continuous column, if it is more than the tail of the others.
    /// However close they come, they stop at zero.
    fn lone_negative(&self) -> Option<f64> {
        let counts = self.counts();
        let &[(value, count), (next, next_count), ..] = counts else { return None };
        let is_no_tail = count > SPIKE * next_count || next - value > ALONE * self.usual_gap();
        let is_lone = value < 0.0 && next >= 0.0 && counts.len() > CONTINUOUS;
        (is_lone && count > 1 && is_no_tail).then_some(value)
    }
}

fn looks_like_a_code(value: f64) -> bool {
    // A logger's numbers may have been `f32`s on their way here.
    let is = |code: f64| code as f32 == value as f32;
    let is_end = |bits: i32| is(2f64.powi(bits) - 1.0) || is(-(2f64.powi(bits)));
    let has_digits_of_a_code = |text: String| {
        let digits: String =
            text.chars().take_while(|&c| c != 'e').filter(char::is_ascii_digit).collect();
        let are_nines = digits.len() >= NINES && digits.chars().all(|digit| digit == '9');
        are_nines || REGISTER_ENDS.contains(&digits.as_str())
    };
    SENTINELS.into_iter().any(is)
        || BITS.into_iter().any(is_end)
        || has_digits_of_a_code(format!("{value:e}"))
        || has_digits_of_a_code(format!("{:e}", value as f32))
        || value.abs() > HUGE
}
