//! Numbers as people write them: either decimal mark, thousands marks, and words for "missing".

const MISSING: &[&str] = &[
    "", "-", "--", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil",
    "missing",
];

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
    pub fn read(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim().trim_matches(['"', '\u{feff}']);
        if MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        if text.contains([':', '/', ';', '\t']) {
            return Self::Text;
        }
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

/// The value of an unsigned number with these marks, if it is well formed with them.
fn parse(digits: &str, decimal: char, grouping: char) -> Option<f64> {
    if digits.starts_with(['-', '+']) || digits.ends_with(',') {
        return None;
    }
    let (whole, fraction) =
        digits.split_once(decimal).map_or((digits, None), |(w, f)| (w, Some(f)));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let are_digits = groups.iter().all(|group| group.bytes().all(|b| b.is_ascii_digit()));
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        (are_digits && leads && rest.iter().all(|group| group.len() == 3)).then_some(())?;
    }
    let point = if fraction.is_some() { "." } else { "" };
    [&groups.concat(), point, fraction.unwrap_or_default()].concat().parse().ok()
}

/// The usual case, quickly: a bare number whose decimal mark is the column's.
pub(super) fn parse_plain(bytes: &[u8], decimal: Option<char>) -> Option<f64> {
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

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Number { value, decimal: None } } else { Self::Missing }
    }
}
