//! A picture as a density: dark is likely, and transparent is empty.

use std::io::{self, BufRead, Seek, SeekFrom};

use image::{DynamicImage, GenericImageView, ImageBuffer, ImageDecoder, ImageError};
use image::{ImageFormat, ImageReader, Luma, Pixel};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::geometry::Bounds;
use crate::source::energy::Energy;
use crate::survey::Patch;

/// Pictures are averaged down to this many pixels a side, which is finer than any flow.
const DETAIL: u32 = 512;
/// One of a picture's 255 steps of darkness, at full opacity.
const SHADE: u16 = 255;
/// Anything darker than this is no paper, even in a dim photograph.
const DARKEST_PAPER: u16 = 115 * SHADE;
/// Paper's grain ends this many times as far above its median as its upper quartile lies: four
/// standard deviations.
const GRAIN: u16 = 6;

type Ink = ImageBuffer<Luma<u16>, Vec<u16>>;

/// Why a picture cannot be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file is not a readable PNG or JPEG.
    #[error("cannot be read as a PNG or JPEG")]
    Unreadable(#[from] image::ImageError),
    /// The JPEG ends before its last pixel.
    #[error("the JPEG is damaged or cut short")]
    CutShort,
    /// The picture, of this width and height, is past [`Picture::MAX_PIXELS`].
    #[error("the picture is {0} by {1} pixels, and the limit is 64 million; scale it down")]
    TooLarge(u32, u32),
    /// The picture is one shade all over.
    #[error("the picture is blank: no part of it is darker than the rest")]
    Blank,
}

/// The darkness of a picture, placed in the plane with its top at the largest y.
#[derive(Clone, Debug)]
pub struct Picture {
    darkness: Ink,
    bounds: Bounds,
    /// The height over the width, as the file has them.
    aspect: f64,
    paper: Option<u16>,
}

impl Picture {
    /// The most pixels that a picture may have.
    pub const MAX_PIXELS: u64 = 64_000_000;

    /// Reads a PNG or JPEG. It is placed with one unit a pixel, and the origin at its bottom left.
    pub fn read(mut file: impl BufRead + Seek) -> Result<Self, PictureError> {
        let start = file.stream_position().map_err(ImageError::from)?;
        let reader = ImageReader::new(&mut file).with_guessed_format().map_err(ImageError::from)?;
        let (format, mut decoder) = (reader.format(), reader.into_decoder()?);
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > Self::MAX_PIXELS {
            return Err(PictureError::TooLarge(width, height));
        }
        let orientation = decoder.orientation()?;
        let ink = ink(DynamicImage::from_decoder(decoder)?);
        if format == Some(ImageFormat::Jpeg) {
            file.seek(SeekFrom::Start(start)).map_err(ImageError::from)?;
            check_whole(&mut file)?;
            file.seek(SeekFrom::Start(start)).map_err(ImageError::from)?;
            if lacks_scans(file).unwrap_or(true) {
                return Err(PictureError::CutShort);
            }
        }
        // A shade or two is what compression does to a blank page.
        if ink.iter().all(|pixel| pixel.abs_diff(ink[(0, 0)][0]) <= 2 * SHADE) {
            return Err(PictureError::Blank);
        }
        let mut full = DynamicImage::ImageLuma16(ink);
        full.apply_orientation(orientation);
        let (width, height) = full.dimensions();
        let mut darkness =
            full.thumbnail_exact(width.min(DETAIL), height.min(DETAIL)).into_luma16();
        let paper = remove_paper(&mut darkness);
        let (width, height) = (f64::from(width), f64::from(height));
        let bounds = Bounds([[0.0, width], [0.0, height]]);
        Ok(Self { darkness, bounds, aspect: height / width, paper })
    }

    /// The darkness, from 0 to 1, of the off-white background that was taken as empty.
    pub fn paper(&self) -> Option<f64> {
        self.paper.map(share)
    }

    /// `view`, widened so that a square plot of it shows the picture in its own proportions.
    pub(crate) fn undistorted(&self, view: Bounds) -> Bounds {
        let [width, height] = self.bounds.0.map(|[from, to]| to - from);
        let units = [width, height / self.aspect];
        let [across, up] = [0, 1].map(|k| (view.0[k][1] - view.0[k][0]) / units[k]);
        Bounds([0, 1].map(|k| {
            let centre = view.0[k][0].midpoint(view.0[k][1]);
            [-0.5, 0.5].map(|side| centre + side * across.max(up) * units[k])
        }))
    }

    /// The same picture, stretched to fill `bounds`.
    pub fn placed(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// The box that it fills.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The width and height of a pixel.
    fn grain(&self) -> [f64; 2] {
        let [[x0, x1], [y0, y1]] = self.bounds.0;
        [
            (x1 - x0) / f64::from(self.darkness.width()),
            (y1 - y0) / f64::from(self.darkness.height()),
        ]
    }

    /// Each pixel, with the integral of exp(−energy) over it.
    pub(crate) fn patches(&self) -> Vec<Patch> {
        let ([[left, _], [_, top]], [dx, dy]) = (self.bounds.0, self.grain());
        let patch = |(column, row, Luma([ink])): (u32, u32, &Luma<u16>)| {
            let (x, y) = (left + dx * f64::from(column), top - dy * f64::from(row));
            Patch { area: Bounds([[x, x + dx], [y - dy, y]]), mass: share(*ink) * dx * dy }
        };
        self.darkness.enumerate_pixels().map(patch).collect()
    }
}

/// `image` fills in what a JPEG lacks with grey, and has no switch for that. Its decoder has.
fn check_whole(file: impl BufRead + Seek) -> Result<(), PictureError> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Stray bytes among the headers are common, and cost no pixels.
    let mut decoder = JpegDecoder::new_with_options(file, options.set_strict_mode(false));
    decoder.decode_headers().map_err(|_| PictureError::CutShort)?;
    decoder.set_options(options.set_strict_mode(true));
    decoder.decode().map(drop).map_err(|_| PictureError::CutShort)
}

/// Whether a progressive JPEG ends before every coefficient has its last bit. The decoder takes an
/// end marker at its word, even in the middle of the first scan.
fn lacks_scans(mut file: impl BufRead) -> io::Result<bool> {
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

/// Makes the background empty, if it is paper: light, nearly even, and apart from the ink. A ramp
/// or the skirt of a blob is none, as it shades into the rest. Returns the paper's darkness.
fn remove_paper(darkness: &mut Ink) -> Option<u16> {
    let (lightest, darkest) = (*darkness.iter().min()?, *darkness.iter().max()?);
    let halfway = lightest.midpoint(darkest);
    let mut light: Vec<u16> = darkness.iter().copied().filter(|&ink| ink <= halfway).collect();
    let count = light.len();
    let [paper, quartile] = [2, 3].map(|k| *light.select_nth_unstable(k * count / 4).1);
    if quartile == 0 || paper > DARKEST_PAPER {
        return None;
    }
    let grain = (quartile - paper).saturating_mul(GRAIN).max(2 * SHADE);
    let cut = paper.checked_add(grain).filter(|&cut| cut < halfway)?;
    let between =
        |from: u16, to: u16| darkness.iter().filter(|&&ink| from < ink && ink <= to).count();
    // A light shape on a ground that is plainly empty is part of the picture.
    let empty = darkness.iter().filter(|&&ink| ink == 0).count();
    if paper > grain && 10 * empty > darkness.len() {
        return None;
    }
    let is_even = quartile == paper;
    if !is_even && 4 * between(cut, cut.saturating_add(grain)) > between(quartile, cut) {
        return None;
    }
    darkness.iter_mut().for_each(|ink| *ink = if *ink > cut { *ink - paper } else { 0 });
    Some(paper)
}

/// Darkness times opacity, each out of 255.
fn ink(picture: DynamicImage) -> Ink {
    Ink::from_fn(picture.width(), picture.height(), |x, y| {
        let [light, opacity] = picture.get_pixel(x, y).to_luma_alpha().0.map(u16::from);
        Luma([(255 - light) * opacity])
    })
}

/// From 0 for white to 1 for black.
fn share(ink: u16) -> f64 {
    f64::from(ink) / (255.0 * 255.0)
}

impl Energy for Picture {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let ([[left, _], [_, top]], [dx, dy]) = (self.bounds.0, self.grain());
        let energy = |&[x, y]: &[f64; 2]| {
            let pixel =
                self.darkness.get_pixel_checked(((x - left) / dx) as u32, ((top - y) / dy) as u32);
            pixel
                .filter(|_| self.bounds.contains([x, y]))
                .map_or(f64::INFINITY, |pixel| -share(pixel[0]).ln())
        };
        points.iter().map(energy).collect()
    }
}
