//! Numbers as people write them: either decimal mark, thousands marks, units, flags, and words for
//! "missing".

use super::text::decoded;

const MISSING: &[&str] = &[
    "", "-", "--", "---", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none",
    "nil", "missing",
];
/// What marks a number as estimated or suspect, or ends a record.
const FLAGS: [char; 4] = ['*', '#', '!', ';'];
/// The most bytes in a unit.
const LONGEST_UNIT: usize = 10;

/// What a cell holds, as far as the cell alone can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    /// With the decimal mark that its spelling proves, if any.
    Number {
        value: f64,
        decimal: Option<char>,
    },
    /// Such as 1,234: `value` if `mark` is the decimal mark, else a thousand times that.
    Ambiguous {
        value: f64,
        mark: char,
    },
    Missing,
    Text,
}

impl Cell {
    /// A number may have this `unit`, and no other.
    pub fn read(bytes: &[u8], unit: Option<&[u8]>) -> Self {
        // Only three decimals could be thousands.
        if let Some(value) = parse_plain(bytes, None).filter(|value| value.is_finite())
            && !matches!(bytes, [.., b'.', _, _, _])
        {
            return Self::Number { value, decimal: bytes.contains(&b'.').then_some('.') };
        }
        let text = decoded(bytes);
        let text = text.trim().trim_matches(['"', '\u{feff}']);
        if MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        let text = text.trim_end_matches(FLAGS);
        let text =
            unit.and_then(|unit| text.strip_suffix(&*decoded(unit))).unwrap_or(text).trim_end();
        // Spreadsheets and ledgers also write a negative number as (5) or 5-.
        let negated = (text.strip_prefix(['-', '−']))
            .or_else(|| text.strip_prefix('(')?.strip_suffix(')'))
            .or_else(|| text.strip_suffix('-'));
        let (sign, digits) = match negated {
            Some(digits) => (-1.0, digits),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        match [('.', ','), (',', '.')].map(|(decimal, grouping)| parse(digits, decimal, grouping)) {
            [Some(value), _] | [_, Some(value)] if !value.is_finite() => Self::Missing,
            [Some(a), Some(b)] if a < b => Self::Ambiguous { value: sign * a, mark: '.' },
            [Some(a), Some(b)] if a > b => Self::Ambiguous { value: sign * b, mark: ',' },
            [Some(value), Some(_)] => Self::Number { value: sign * value, decimal: None },
            [Some(value), None] => Self::Number { value: sign * value, decimal: Some('.') },
            [None, Some(value)] => Self::Number { value: sign * value, decimal: Some(',') },
            [None, None] => Self::Text,
        }
    }

    /// A number may have any unit.
    pub fn read_any(bytes: &[u8]) -> Self {
        Self::read(bytes, unit_of(bytes))
    }

    pub fn is_number(self) -> bool {
        self.value().is_some()
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Number { value, .. } | Self::Ambiguous { value, .. } => Some(value),
            Self::Missing | Self::Text => None,
        }
    }
}

/// The short word at the end of a cell, right after its number: `°C` or `m/s2`, but not hex digits.
pub(super) fn unit_of(cell: &[u8]) -> Option<&[u8]> {
    let cell = &cell[..=cell.iter().rposition(|&byte| !FLAGS.contains(&byte.into()))?];
    let power = usize::from(matches!(cell, [.., b'm' | b's' | b'^', b'2' | b'3']));
    let digit = cell[..cell.len() - power].iter().rposition(u8::is_ascii_digit)?;
    let unit = cell[digit + 1..].trim_ascii_start();
    let is_word = matches!(unit, [b'A'..=b'Z' | b'a'..=b'w' | b'%' | b'*' | 0x80.., ..]);
    (is_word && unit.len() <= LONGEST_UNIT).then_some(unit)
}

/// The value of an unsigned number with these marks, if it is well formed with them.
fn parse(digits: &str, decimal: char, grouping: char) -> Option<f64> {
    if digits.starts_with(['-', '+']) || digits.ends_with(',') {
        return None;
    }
    let (whole, fraction) =
        digits.split_once(decimal).map_or((digits, None), |(w, f)| (w, Some(f)));
    let marks = [grouping, ' ', '\'', '’', '\u{a0}', '\u{202f}'];
    let mut plain = String::with_capacity(digits.len());
    for (k, group) in whole.split(marks).enumerate() {
        let leads = k == 0 && (1..=3).contains(&group.len()) && !group.starts_with('0');
        let are_digits = group.bytes().all(|byte| byte.is_ascii_digit());
        (group == whole || are_digits && (leads || k > 0 && group.len() == 3)).then_some(())?;
        plain += group;
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    fast_float2::parse(plain).ok()
}

/// The usual case, quickly: a bare number whose decimal mark is the column's.
#[inline]
pub(super) fn parse_plain(bytes: &[u8], decimal: Option<char>) -> Option<f64> {
    parse_short(bytes, decimal.unwrap_or('.') as u8).or_else(|| parse_long(bytes, decimal))
}

/// A few digits and a power of ten are both exact, so that their quotient is rounded rightly.
#[inline]
fn parse_short(bytes: &[u8], mark: u8) -> Option<f64> {
    const POWERS: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
    let is_negative = *bytes.first()? == b'-';
    let digits = &bytes[usize::from(is_negative)..];
    digits.last().filter(|last| last.is_ascii_digit() && digits.len() <= POWERS.len())?;
    let (mut whole, mut decimals) = (0i64, 0);
    for (k, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = whole.wrapping_mul(10).wrapping_add((byte & 0xf).into()),
            _ if byte == mark && decimals == 0 => decimals = digits.len() - 1 - k,
            _ => return None,
        }
    }
    Some(whole as f64 / POWERS[decimals] * if is_negative { -1.0 } else { 1.0 })
}

fn parse_long(bytes: &[u8], decimal: Option<char>) -> Option<f64> {
    if decimal != Some(',') {
        return fast_float2::parse(bytes).ok();
    }
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..bytes.len())?;
    for (new, &old) in swapped.iter_mut().zip(bytes) {
        *new = match old {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Whether the text is what loggers write for a failed reading.
pub(super) fn is_failure(text: &[u8]) -> bool {
    let word = text.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    let failures = ["err", "error", "fail", "failed", "ovf", "timeout", "invalid"];
    matches!(text, b"MM" | [b'#', ..])
        || failures.iter().any(|failure| word.eq_ignore_ascii_case(failure.as_bytes()))
}
