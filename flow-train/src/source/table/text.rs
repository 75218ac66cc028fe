//! A file's text, a piece at a time.

use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// The most bytes asked for at once.
const PIECE: usize = 1 << 16;
/// What stands for a run of the NUL bytes that a reset leaves: a blank that separates nothing.
pub(super) const GAP: u8 = 0x0c;
/// Longer names are cut to this many characters.
const MAX_NAME: usize = 80;

pub(super) struct Text<R> {
    source: Option<DecodeReaderBytes<R, Vec<u8>>>,
    /// What has been read and not yet dropped.
    pub bytes: Vec<u8>,
    pub has_ended: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self { source: Some(source), bytes: Vec::new(), has_ended: false }
    }

    pub fn whole(text: String) -> Self {
        Self { source: None, bytes: text.into_bytes(), has_ended: true }
    }

    /// Adds whatever the source has ready, and waits only if that is nothing.
    pub fn extend(&mut self) -> io::Result<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        let old = self.bytes.len();
        self.bytes.resize(old + PIECE, 0);
        let count = source.read(&mut self.bytes[old..]);
        self.bytes.truncate(old + count.as_ref().map_or(0, |&count| count));
        match count {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            count => self.has_ended = count? == 0,
        }
        if memchr::memchr2(0, GAP, &self.bytes[old..]).is_some() {
            self.bytes[old..].iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = GAP);
            self.bytes.dedup_by(|a, b| [*a, *b] == [GAP; 2]);
        }
        Ok(())
    }

    /// The bytes up to the end of the last whole line.
    pub fn whole_lines(&self) -> &[u8] {
        let last = self.bytes.iter().rposition(|byte| b"\r\n".contains(byte));
        if self.has_ended { &self.bytes } else { &self.bytes[..last.map_or(0, |last| last + 1)] }
    }
}

/// A field as text. Spreadsheets on Windows write Windows-1252.
pub(super) fn decoded(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| encoding_rs::WINDOWS_1252.decode(bytes).0, Into::into)
}

/// A field as a name.
pub(super) fn name_of(bytes: &[u8]) -> String {
    decoded(bytes).trim().trim_matches(['"', '\u{feff}']).trim().chars().take(MAX_NAME).collect()
}
