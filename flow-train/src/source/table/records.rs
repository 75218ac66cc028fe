//! Splits text into records of fields, and knows each record's line.

use std::io::{self, Read};

use csv::ByteRecord;

use super::number::Cell;
use super::{MAX_RECORD, TableError};

/// How a file separates its fields and its lines.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// Lines end with a bare carriage return.
    pub returns_only: bool,
}

pub(super) struct Records<R> {
    reader: csv::Reader<Source<io::Chain<R, &'static [u8]>>>,
    spaced: ByteRecord,
    pub fields: ByteRecord,
    /// The line on which `fields` ends, counted from 1.
    pub line: u64,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, dialect: Dialect) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .terminator(csv::Terminator::Any(b'\n'))
            .buffer_capacity(1 << 16)
            .from_reader(Source { text: text.chain(&b"\n"[..]), dialect, unclaimed: 0 });
        Self { reader, spaced: ByteRecord::new(), fields: ByteRecord::new(), line: 0 }
    }

    pub fn dialect(&self) -> Dialect {
        self.reader.get_ref().dialect
    }

    /// Moves to the next record that is not empty, if there is one.
    pub fn advance(&mut self) -> Result<bool, TableError> {
        loop {
            let is_spaced = self.dialect().separator == b' ';
            let record = if is_spaced { &mut self.spaced } else { &mut self.fields };
            let found = self.reader.read_byte_record(record).map_err(io::Error::from)?;
            if std::mem::take(&mut self.reader.get_mut().unclaimed) > MAX_RECORD {
                return Err(TableError::LongRecord { line: self.line + 1 });
            }
            if !found {
                return Ok(false);
            }
            if is_spaced {
                self.fields.clear();
                self.fields
                    .extend(self.spaced.iter().filter(|field| !field.trim_ascii().is_empty()));
            }
            let previous = std::mem::replace(&mut self.line, self.reader.position().line() - 1);
            if self.line > previous + 1 && self.has_swallowed_rows() {
                return Err(TableError::OpenQuote { line: previous + 1 });
            }
            if self.fields.iter().any(|field| !field.trim_ascii().is_empty()) {
                return Ok(true);
            }
        }
    }

    /// Whether a quoted field holds a later line that is itself a row of numbers.
    fn has_swallowed_rows(&self) -> bool {
        let separator = self.dialect().separator;
        let mut lines = self.fields.iter().flat_map(|field| field.split(|&b| b == b'\n').skip(1));
        lines.any(|line| {
            line.split(|&b| b == separator).filter_map(|part| Cell::read(part).value()).count() >= 2
        })
    }
}

/// The text as the CSV reader should see it. It ends early if one record grows past the limit.
struct Source<R> {
    text: R,
    dialect: Dialect,
    /// Bytes read since the last record ended.
    unclaimed: usize,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unclaimed > MAX_RECORD {
            return Ok(0);
        }
        let count = self.text.read(buffer)?;
        self.unclaimed += count;
        let Dialect { separator, returns_only } = self.dialect;
        for (applies, old, new) in [(separator == b' ', b'\t', b' '), (returns_only, b'\r', b'\n')]
        {
            if applies {
                buffer[..count]
                    .iter_mut()
                    .filter(|byte| **byte == old)
                    .for_each(|byte| *byte = new);
            }
        }
        Ok(count)
    }
}

/// Whether a record that starts with this field is a comment.
pub(super) fn is_comment(first: &[u8]) -> bool {
    let first = first.trim_ascii_start();
    // Spreadsheets write #DIV/0!, #NAME? and #N/A in place of a value.
    let is_value = || {
        matches!(first, [b'#', b'A'..=b'Z', .., b'!' | b'?']) && !first.contains(&b' ')
            || Cell::read(first) == Cell::Missing
    };
    matches!(first, [b'#' | b'%', ..] | [b'/', b'/', ..]) && !is_value()
}
