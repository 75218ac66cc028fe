//! Splits a line of a delimited table into fields.

use std::ops::Range;

use super::column::commonest;
use super::shape::likely_rows;
use super::{Cell, Line, Result, TableError};

/// The bytes that are scanned at a time.
const BLOCK: usize = 32;
/// A quoted field may run over so many lines.
const MOST_QUOTED_LINES: u64 = 200;
/// The separator that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// The text of each cell in a row.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    pub bytes: Vec<u8>,
    pub spans: Vec<Range<usize>>,
}

impl Fields {
    /// Takes the fields of `text`, and tells whether its quotes are closed. The fields keep them.
    pub fn split(&mut self, text: &[u8], separator: u8) -> bool {
        let Self { bytes, spans } = self;
        let (mut start, mut is_quoted) = (0, false);
        let tab = if separator == SPACES { b'\t' } else { separator };
        spans.clear();
        text.clone_into(bytes);
        bytes.extend([0; BLOCK - 1]);
        // Fields are too short for a search, and too uneven for a branch at each byte.
        for (k, block) in bytes.as_chunks::<BLOCK>().0.iter().enumerate() {
            let mut found = 0u32;
            for (bit, &byte) in block.iter().enumerate() {
                found |= u32::from((byte == separator) | (byte == tab) | (byte == b'"')) << bit;
            }
            while found != 0 {
                let at = k * BLOCK + found.trailing_zeros() as usize;
                found &= found - 1;
                if text[at] == b'"' {
                    // It opens a field, or doubles the quote before it. Elsewhere it means inches.
                    let is_first = text[start..at].trim_ascii_end().is_empty();
                    is_quoted = !is_quoted && (is_first || [text[start], text[at - 1]] == *b"\"\"");
                } else if !is_quoted {
                    spans.push(std::mem::replace(&mut start, at + 1)..at);
                }
            }
        }
        spans.push(start..text.len());
        if separator == SPACES {
            spans.retain(|span| !text[span.clone()].trim_ascii().is_empty());
        }
        !is_quoted
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// A field with the blanks and quotes round it, or nothing past the last.
    pub fn raw(&self, field: usize) -> &[u8] {
        self.spans.get(field).map_or(&[], |span| &self.bytes[span.clone()])
    }

    #[inline]
    pub fn get(&self, field: usize) -> &[u8] {
        match self.raw(field).trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            text => text,
        }
    }

    pub fn set(&mut self, field: usize, text: &[u8]) {
        self.spans[field] = self.bytes.len()..self.bytes.len() + text.len();
        self.bytes.extend_from_slice(text);
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|field| self.get(field))
    }

    pub fn joined(&self) -> Vec<u8> {
        self.iter().collect::<Vec<_>>().join(&b' ')
    }

    pub fn are_alike(&self) -> bool {
        self.iter().all(|field| field == self.get(0))
    }

    pub fn are_empty(&self) -> bool {
        self.iter().all(<[u8]>::is_empty)
    }

    /// `#7` is an id, and `#DIV/0!` is a spreadsheet's failed value.
    pub fn is_comment(&self) -> bool {
        match self.get(0) {
            [b'#', id @ ..] if id.iter().all(u8::is_ascii_alphanumeric) => {
                !id.iter().any(u8::is_ascii_digit)
            }
            first @ [b'#', b'A'..=b'Z', .., b'!' | b'?' | b'A'] => first.contains(&b' '),
            first => matches!(first, [b'#' | b'%', ..] | [b'/', b'/', ..]),
        }
    }
}

/// Commas come last, since they are also inside numbers.
const SEPARATORS: [u8; 4] = *b"\t;|,";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Dialect {
    pub separator: u8,
    /// Whether the fields stand behind a prefix, or in brackets.
    pub is_wrapped: bool,
}

impl Dialect {
    /// That of most lines that are likely to be rows.
    pub fn usual(lines: &[Line]) -> Option<Self> {
        let mut votes = Vec::new();
        for &(_, line) in lines.iter().filter(|(_, line)| !line.starts_with(b"# ")) {
            let (whole, inner) = (separator_of(line), unwrapped(line));
            let apart = if inner.len() < line.len() { separator_of(inner) } else { whole };
            let is_wrapped = apart.1 > whole.1;
            let ((separator, numbers), text) =
                if is_wrapped { (apart, inner) } else { (whole, line) };
            if numbers > 0 {
                let is_plain = numbers >= 2 && !text.trim_ascii()[0].is_ascii_alphabetic();
                votes.push((Self { separator, is_wrapped }, is_plain));
            }
        }
        commonest(likely_rows(votes, |vote| vote.1).into_iter().map(|(dialect, _)| dialect))
    }
}

/// The first separator that sets a number apart, or else spaces, and how many numbers there are.
fn separator_of(line: &[u8]) -> (u8, usize) {
    let is_number = |part: &&[u8]| Cell::read_any(part.trim_ascii()).is_number();
    let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let has_decimal_commas =
        || words().count() > 1 && words().all(|word| !word.contains(&b',') || is_number(&word));
    for separator in SEPARATORS.into_iter().filter(|separator| line.contains(separator)) {
        let numbers = line.split(|&byte| byte == separator).filter(is_number).count();
        if numbers > 0 && !(separator == b',' && has_decimal_commas()) {
            return (separator, numbers);
        }
    }
    (SPACES, words().filter(is_number).count())
}

/// The line without what a terminal or a logger put before it, or the brackets of a tuple or list.
fn unwrapped(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_end();
    // A stamp in brackets may hold a comma of its own.
    let stamp = line.iter().position(|&byte| byte == b']').filter(|_| line[0] == b'[');
    let from = stamp.filter(|&end| end + 2 < line.len()).unwrap_or(0);
    let first_field = line[from..].split(|byte| SEPARATORS.contains(byte)).next().unwrap_or(&[]);
    let ends_prefix = |&at: &usize| match line[..=at] {
        [.., b']' | b'>'] => at + 1 < from + first_field.len(),
        [.., b':', b' '] => true,
        // After a time of day, a sign starts its zone.
        [b'0'..=b'9', .., b':', _, _, b' ']
        | [b'0'..=b'9', .., b':', _, _, b'.', _, _, _, b' '] => !matches!(
            line[at + 1..],
            [b'+' | b'-', b'0' | b'1', b'0'..=b'9', b'0' | b':', b'0', ..]
        ),
        _ => false,
    };
    let start = (from..from + first_field.len()).rfind(ends_prefix).map_or(0, |at| at + 1);
    match line[start..].strip_suffix(b",").unwrap_or(&line[start..]).trim_ascii_start() {
        [b'(' | b'[' | b'<', inner @ .., b')' | b']' | b'>'] if !inner.contains(&b')') => inner,
        // Python prints a line that it read from a port as `b'1,2\r\n'`.
        [b'b', b'\'', inner @ .., b'\''] => {
            inner.split(|&byte| byte == b'\\').next().unwrap_or(inner)
        }
        _ => &line[start..],
    }
}

pub(super) struct Splitter {
    dialect: Dialect,
    /// The line that opened a quote which is still open, and the text since its start.
    pub open: Option<(u64, Vec<u8>)>,
    pub fields: Fields,
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, open: None, fields: Fields::default() }
    }

    /// Tells whether `fields` is whole. It is not while a quoted field runs on to the next line.
    #[inline]
    pub fn split(&mut self, (line, text): Line) -> Result<bool> {
        let Dialect { separator, is_wrapped } = self.dialect;
        if let Some((first, start)) = self.open.take() {
            let parts = text.split(|&byte| byte == separator);
            let is_row = parts.filter(|part| Cell::read(part, None).is_number()).count() >= 2;
            if is_row || line > first + MOST_QUOTED_LINES {
                return Err(TableError::OpenQuote { line: first });
            }
            let text = [&start, text].join(&b'\n');
            self.open = (!self.fields.split(&text, separator)).then_some((first, text));
        } else {
            let text = if is_wrapped { unwrapped(text) } else { text };
            self.open = (!self.fields.split(text, separator)).then(|| (line, text.into()));
        }
        Ok(self.open.is_none())
    }
}
