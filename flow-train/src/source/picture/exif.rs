//! Which way up a camera was held, from a picture's Exif data.

/// The Exif tag that holds the orientation.
const TAG: u16 = 0x112;

/// What turns the stored pixels upright: first the flips, and then the transposition.
#[derive(Clone, Copy)]
pub(super) struct Orientation {
    /// Whether columns, and whether rows, are counted from the other end.
    flips: [bool; 2],
    transposes: bool,
}

impl Orientation {
    /// A picture with no valid orientation is upright already.
    pub fn of(exif: Option<&[u8]>) -> Self {
        let value = exif.and_then(tag_value).unwrap_or(1);
        let flips = [matches!(value, 2 | 3 | 7 | 8), matches!(value, 3 | 4 | 6 | 7)];
        Self { flips, transposes: matches!(value, 5..=8) }
    }

    /// The upright width and height of a picture that is stored with these.
    pub fn size(self, [width, height]: [usize; 2]) -> [usize; 2] {
        if self.transposes { [height, width] } else { [width, height] }
    }

    /// The upright column and row of a pixel, in a picture that is stored at this `size`.
    pub fn place(self, pixel: [usize; 2], size: [usize; 2]) -> [usize; 2] {
        self.size([0, 1].map(|k| if self.flips[k] { size[k] - 1 - pixel[k] } else { pixel[k] }))
    }
}

/// Exif is TIFF: a byte order, 42, and the offset of a directory. That has a count, and then
/// entries of twelve bytes: a tag, a type, a count and a value.
fn tag_value(exif: &[u8]) -> Option<u16> {
    let (short, long): (fn(_) -> _, fn(_) -> _) = match exif.first_chunk()? {
        b"II*\0" => (u16::from_le_bytes, u32::from_le_bytes),
        b"MM\0*" => (u16::from_be_bytes, u32::from_be_bytes),
        _ => return None,
    };
    let offset = long(*exif[4..].first_chunk()?);
    let (&count, entries) = exif.get(offset as usize..)?.split_first_chunk()?;
    let mut entries = entries.as_chunks::<12>().0.iter().take(short(count).into());
    let entry = entries.find(|entry| short([entry[0], entry[1]]) == TAG)?;
    Some(short([entry[8], entry[9]]))
}
