//! From a PNG or JPEG file to its pixels.

use std::error::Error;
use std::io::{self, BufRead, Cursor, Read};

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::exif::Orientation;
use super::{Picture, PictureError};

/// The bytes of the largest pixel: four channels of 16 bits.
const LARGEST_PIXEL: usize = 8;

/// A picture as its file stores it.
pub(super) struct Pixels {
    /// The width and height.
    pub size: [usize; 2],
    /// Grey, or red, green and blue. Then opacity, if the number is even.
    pub channels: usize,
    /// The bytes of a channel, 1 or 2, with the high byte first.
    pub depth: usize,
    /// Row by row, from the top.
    pub bytes: Vec<u8>,
    pub orientation: Orientation,
}

pub(super) fn read(file: &mut dyn Read) -> Result<Pixels, PictureError> {
    // The start is checked first, so that a large file of another kind is refused at once.
    let mut start = [0; 3];
    file.read_exact(&mut start).map_err(unreadable)?;
    let decode = match &start {
        b"\x89PN" => decode_png,
        b"\xff\xd8\xff" => decode_jpeg,
        _ => return Err(unreadable("it starts as neither does")),
    };
    let mut whole = start.to_vec();
    file.read_to_end(&mut whole).map_err(unreadable)?;
    decode(&whole)
}

fn unreadable(cause: impl Into<Box<dyn Error + Send + Sync>>) -> PictureError {
    PictureError::Unreadable(cause.into())
}

fn checked_size(width: u32, height: u32) -> Result<[usize; 2], PictureError> {
    if u64::from(width) * u64::from(height) > Picture::MAX_PIXELS {
        return Err(PictureError::TooLarge(width, height));
    }
    Ok([width as usize, height as usize])
}

fn decode_png(file: &[u8]) -> Result<Pixels, PictureError> {
    let limits = png::Limits { bytes: LARGEST_PIXEL * Picture::MAX_PIXELS as usize };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    let header = decoder.read_header_info().map_err(unreadable)?;
    let size = checked_size(header.width, header.height)?;
    let mut reader = decoder.read_info().map_err(unreadable)?;
    let (colour, bits) = reader.output_color_type();
    let (channels, depth) = (colour.samples(), bits as usize / 8);
    let mut bytes = vec![0; size[0] * size[1] * channels * depth];
    reader.next_frame(&mut bytes).map_err(unreadable)?;
    let orientation = Orientation::of(reader.info().exif_metadata.as_deref());
    Ok(Pixels { size, channels, depth, bytes, orientation })
}

fn decode_jpeg(file: &[u8]) -> Result<Pixels, PictureError> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Stray bytes among the headers are common, and cost no pixels.
    let lenient = options.set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), lenient);
    decoder.decode_headers().map_err(unreadable)?;
    let header = decoder.info().ok_or(PictureError::CutShort)?;
    let size = checked_size(header.width.into(), header.height.into())?;
    let colour = if header.components == 1 { ColorSpace::Luma } else { ColorSpace::RGB };
    // Unless it is strict, the decoder fills in missing pixels with grey.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colour));
    let bytes = decoder.decode().map_err(|_| PictureError::CutShort)?;
    if lacks_scans(file).unwrap_or(true) {
        return Err(PictureError::CutShort);
    }
    let orientation = Orientation::of(decoder.exif().map(Vec::as_slice));
    Ok(Pixels { size, channels: colour.num_components(), depth: 1, bytes, orientation })
}

/// Whether a progressive JPEG ends before every coefficient has its last bit. The decoder takes an
/// end marker at its word, even in the middle of the first scan.
fn lacks_scans(mut file: &[u8]) -> io::Result<bool> {
    const PROGRESSIVE_FRAME: u8 = 0xc2;
    const END: u8 = 0xd9;
    const SCAN: u8 = 0xda;
    let mut owed = 0;
    while file.skip_until(0xff)? > 0 {
        let marker = match file.fill_buf()?.first() {
            None | Some(&END) => break,
            Some(&marker @ (0xc0..=0xcf | SCAN..=0xfe)) => marker,
            // The others have no segment.
            Some(_) => continue,
        };
        let mut head = [0; 3];
        file.read_exact(&mut head)?;
        let length = u16::from_be_bytes([head[1], head[2]]).saturating_sub(2);
        let mut segment = vec![0; length.into()];
        file.read_exact(&mut segment)?;
        match (marker, &segment[..]) {
            (PROGRESSIVE_FRAME, &[_, _, _, _, _, channels, ..]) => owed = 64 * i64::from(channels),
            (SCAN, &[channels, .., first, last, bits]) if bits & 0xf == 0 => {
                owed -= i64::from(channels) * (i64::from(last) + 1 - i64::from(first));
            }
            _ => {}
        }
    }
    Ok(owed > 0)
}
