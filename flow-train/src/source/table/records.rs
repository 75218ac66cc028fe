//! Splits text into records of fields, and knows each record's line.

use std::ops::Range;

use csv_core::ReadRecordResult;
use memchr::{memchr_iter, memchr3};

use super::error::TableError;
use super::number::Cell;
use super::pairs;

/// The most bytes in a record.
const MAX_RECORD: usize = 1 << 20;

/// The bytes and the fields that there is room for from the start.
const ROOM: usize = 4096;

/// How a file separates its fields.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Dialect {
    /// By this byte.
    Separated(u8),
    /// By any run of spaces and tabs.
    Spaced,
    /// Each value follows its name. The fields are the values of these names, and then whatever
    /// comes before the first.
    Named(Vec<String>),
    /// Not at all.
    Lines,
}

/// The fields of one record.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// A field with the blanks round it, or nothing past the last.
    pub fn raw(&self, field: usize) -> &[u8] {
        self.spans.get(field).map_or(&[], |span| &self.bytes[span.clone()])
    }

    pub fn get(&self, field: usize) -> &[u8] {
        self.raw(field).trim_ascii()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.len()).map(|field| self.get(field))
    }

    /// A copy without the parser's spare room.
    pub fn trimmed(&self) -> Self {
        let end = self.spans.iter().map(|span| span.end).max().unwrap_or(0);
        Self { bytes: self.bytes[..end].to_vec(), spans: self.spans.clone() }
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

/// A parser that is handed its text, so that the caller decides when to wait for more.
pub(super) struct Records {
    parser: csv_core::Reader,
    pub dialect: Dialect,
    ends: Vec<usize>,
    /// The bytes and the ends of the record so far.
    filled: (usize, usize),
    /// Whether the parser has been handed only part of a record.
    is_inside: bool,
    /// The bytes of text taken since the record before, even if that was blank.
    pub taken: usize,
    separator: u8,
    pub fields: Fields,
    /// The line on which `fields` ends, counted from 1.
    pub line: u64,
    /// The line on which it starts, which is earlier if a quoted field holds a line break.
    pub first_line: u64,
    lines_before: u64,
}

impl Records {
    pub fn new(dialect: Dialect, lines_before: u64) -> Self {
        let (separator, quoting) = match dialect {
            Dialect::Separated(separator) => (separator, true),
            Dialect::Spaced => (b' ', true),
            // The text has no NUL left in it.
            Dialect::Named(_) | Dialect::Lines => (0, false),
        };
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).quoting(quoting).build();
        let fields = Fields { bytes: vec![0; ROOM], spans: Vec::new() };
        let (ends, filled) = (vec![0; ROOM], (0, 0));
        let is_inside = false;
        Self {
            parser,
            dialect,
            ends,
            filled,
            is_inside,
            taken: 0,
            separator,
            fields,
            line: lines_before,
            first_line: lines_before,
            lines_before,
        }
    }

    /// Takes the next record that is not blank from the front of `text`, if all of it is there.
    pub fn advance(&mut self, text: &mut &[u8], is_last: bool) -> Result<bool, TableError> {
        while is_last || !text.is_empty() {
            if !self.is_inside {
                self.taken = 0;
            }
            if let Some(ends_line) = self.split_plain(text) {
                if self.complete(ends_line)? {
                    return Ok(true);
                }
                continue;
            }
            let (bytes, ends) = self.filled;
            let (result, read, new_bytes, new_ends) = self.parser.read_record(
                text,
                &mut self.fields.bytes[bytes..],
                &mut self.ends[ends..],
            );
            let ends_line = text[..read].last() == Some(&b'\n');
            self.pass(text, read);
            self.is_inside = result != ReadRecordResult::Record;
            self.filled = (bytes + new_bytes, ends + new_ends);
            if self.filled.0 + self.filled.1 > MAX_RECORD {
                return Err(TableError::LongRecord { line: self.line + 1 });
            }
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.fields.bytes.resize(2 * self.filled.0, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.filled.1, 0),
                ReadRecordResult::End => break,
                ReadRecordResult::Record => {
                    let (_, count) = std::mem::take(&mut self.filled);
                    set_spans(&mut self.fields.spans, &self.ends[..count], 0);
                    if self.complete(ends_line)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Takes a whole line without quotes, faster than the parser would. Tells whether a line feed
    /// ended it.
    fn split_plain(&mut self, text: &mut &[u8]) -> Option<bool> {
        let breaks = text.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let (before, rest) = text.split_at(breaks);
        let end = memchr3(b'\n', b'\r', b'"', rest).filter(|&end| rest[end] != b'"');
        let end = end.filter(|&end| !self.is_inside && end < ROOM)?;
        let Fields { bytes, spans } = &mut self.fields;
        bytes[..end].copy_from_slice(&rest[..end]);
        // Fields are too short for a search, and too uneven for a branch.
        let mut count = 0;
        for (at, &byte) in rest[..end].iter().enumerate() {
            self.ends[count] = at;
            count += usize::from(byte == self.separator);
        }
        self.ends[count] = end;
        set_spans(spans, &self.ends[..=count], 1);
        let ends_line = rest[end] == b'\n';
        let feeds = before.iter().filter(|&&byte| byte == b'\n').count() + usize::from(ends_line);
        self.parser.set_line(self.parser.line() + feeds as u64);
        self.pass(text, breaks + end + 1);
        Some(ends_line)
    }

    fn pass(&mut self, text: &mut &[u8], count: usize) {
        (*text, self.taken) = (&text[count..], self.taken + count);
    }

    /// Finishes the record that was split, and tells whether it holds anything.
    fn complete(&mut self, ends_line: bool) -> Result<bool, TableError> {
        let Fields { bytes, spans } = &mut self.fields;
        let (length, count) = (spans.last().map_or(0, |last| last.end), spans.len());

        // The parser does not count the lines that end in a bare carriage return.
        let previous = self.line;
        let counted = self.lines_before + self.parser.line() - u64::from(ends_line);
        self.line = counted.max(previous + 1);
        self.first_line = previous + 1;
        if self.line > self.first_line {
            if has_swallowed_rows(&bytes[..length], &self.dialect) {
                return Err(TableError::OpenQuote { line: self.first_line });
            }
            let breaks = memchr_iter(b'\n', &bytes[..length]).count() as u64;
            self.first_line = self.first_line.max(self.line.saturating_sub(breaks));
        }
        let is_blank = bytes[..length].trim_ascii().is_empty();
        match &self.dialect {
            Dialect::Separated(_) => {
                // A serial monitor puts `12:00:00.000 -> ` before each line.
                if let [_, _, b':', _, _, b':', _, _, b'.', _, _, _, b' ', b'-', b'>', ..] =
                    bytes[spans[0].clone()]
                {
                    spans[0].start += "12:00:00.000 ->".len();
                }
                return Ok(count > 1 || !is_blank);
            }
            Dialect::Spaced => split_at_tabs(bytes, spans),
            Dialect::Named(names) => pairs::arrange(&bytes[..length], names, spans),
            Dialect::Lines => {}
        }
        Ok(!is_blank)
    }
}

/// Sets `spans` to the fields with these `ends`, which have `gap` bytes between them.
fn set_spans(spans: &mut Vec<Range<usize>>, ends: &[usize], gap: usize) {
    let mut start = 0;
    spans.clear();
    spans.extend(ends.iter().map(|&end| std::mem::replace(&mut start, end + gap)..end));
}

/// Finishes what the parser did at spaces, and drops the empty fields.
fn split_at_tabs(bytes: &[u8], spans: &mut Vec<Range<usize>>) {
    if spans.iter().any(|span| bytes[span.clone()].contains(&b'\t')) {
        for span in std::mem::take(spans) {
            let tabs = span.clone().filter(|&at| bytes[at] == b'\t').chain([span.end]);
            let mut start = span.start;
            spans.extend(tabs.map(|tab| std::mem::replace(&mut start, tab + 1)..tab));
        }
    }
    spans.retain(|span| !bytes[span.clone()].trim_ascii().is_empty());
}

/// Whether a quoted field holds a later line that is itself a row of numbers.
fn has_swallowed_rows(record: &[u8], dialect: &Dialect) -> bool {
    let separator = if let Dialect::Separated(separator) = *dialect { separator } else { b' ' };
    record.split(|&byte| byte == b'\n').skip(1).any(|line| {
        line.split(|&byte| byte == separator).filter(|part| Cell::read(part).is_number()).count()
            >= 2
    })
}
