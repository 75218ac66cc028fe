//! A file's text, a line at a time.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::error::TableError;

/// The most bytes asked for at once.
const PIECE: usize = 1 << 16;
/// The most bytes in a line.
pub(super) const MAX_LINE: usize = 1 << 20;
/// Longer names are cut to this many characters.
const MAX_NAME: usize = 80;
/// What stands for a run of the NUL bytes that a reset leaves: a blank that separates nothing.
const GAP: u8 = 0x0c;
/// It starts a terminal's colour, such as `ESC[0;32m`.
const ESCAPE: u8 = 0x1b;
/// The most digits and semicolons in one.
const LONGEST_COLOUR: usize = 40;

/// A line that is not blank, and its number from 1.
pub(super) type Line<'a> = (u64, &'a [u8]);

/// A place in the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub at: usize,
    /// The lines before it.
    pub line: u64,
    is_after_return: bool,
}

impl Cursor {
    /// Moves past the next line that is not blank, if all of it is there.
    #[inline]
    pub fn next_line<'a>(&mut self, text: &'a [u8], has_ended: bool) -> Option<Line<'a>> {
        loop {
            let rest = text.get(self.at..).filter(|rest| !rest.is_empty())?;
            let end = memchr::memchr2(b'\n', b'\r', rest).or(has_ended.then_some(rest.len()))?;
            self.line += u64::from(!(self.is_after_return && rest[0] == b'\n'));
            self.at += rest.len().min(end + 1);
            self.is_after_return = rest.get(end) == Some(&b'\r');
            if !rest[..end].trim_ascii_start().is_empty() {
                return Some((self.line, &rest[..end]));
            }
        }
    }
}

pub(super) struct Text<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    /// What has been read and not yet dropped, without colours.
    pub bytes: Vec<u8>,
    pub has_ended: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self { source, bytes: Vec::new(), has_ended: false }
    }

    /// Adds whatever the source has ready, and waits only if that is nothing.
    pub fn extend(&mut self) -> io::Result<()> {
        let old = self.bytes.len();
        self.bytes.resize(old + PIECE, 0);
        let count = self.source.read(&mut self.bytes[old..]);
        self.bytes.truncate(old + count.as_ref().map_or(0, |&count| count));
        match count {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            count => self.has_ended = count? == 0,
        }
        clean(&mut self.bytes, old);
        Ok(())
    }
}

/// Takes out the colours and the NUL bytes that came in from `new` on.
fn clean(text: &mut Vec<u8>, new: usize) {
    // The last piece may have ended inside a colour.
    if memchr::memchr3(0, GAP, ESCAPE, &text[new.saturating_sub(LONGEST_COLOUR + 2)..]).is_none() {
        return;
    }
    for byte in text.split_off(new) {
        if byte.is_ascii_alphabetic() {
            let codes = text.iter().rev().take_while(|&&b| b.is_ascii_digit() || b == b';');
            let before = &text[..text.len() - codes.take(LONGEST_COLOUR).count()];
            if let Some(before) = before.strip_suffix(&[ESCAPE, b'[']) {
                text.truncate(before.len());
                continue;
            }
        }
        if !matches!(byte, 0 | GAP) {
            text.push(byte);
        } else if text.last() != Some(&GAP) {
            text.push(GAP);
        }
    }
}

/// Refuses a file that starts as a known kind of binary file does.
pub(super) fn check_format(head: &[u8]) -> Result<(), TableError> {
    let (kind, remedy) = match head {
        [0x1f, 0x8b, ..] => ("a gzip file", "unpack it with gunzip, or pipe it in from zcat"),
        [b'P', b'K', 3, 4, ..] => ("an xlsx workbook or a zip file", "save it as CSV, or unzip it"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an xls workbook", "save the sheet as CSV"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => ("a Parquet file", "save it as CSV"),
        _ => return Ok(()),
    };
    Err(TableError::OtherFormat { kind, remedy })
}

/// Whether there are more control characters than a reset or a noisy line would leave. One in nine
/// random bytes is one.
pub(super) fn is_binary(head: &[u8], lines: usize) -> bool {
    let controls = head.iter().filter(|b| b.is_ascii_control() && !b"\t\r\n".contains(b)).count();
    controls > head.len() / 16 && controls > 2 * lines
}

/// A field as text. Spreadsheets on Windows write Windows-1252.
pub(super) fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| encoding_rs::WINDOWS_1252.decode(bytes).0, Into::into)
}

/// A field as a name.
pub(super) fn name_of(bytes: &[u8]) -> String {
    let text = decoded(bytes);
    let name = text.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\u{feff}');
    name[..name.char_indices().nth(MAX_NAME).map_or(name.len(), |(end, _)| end)].into()
}
