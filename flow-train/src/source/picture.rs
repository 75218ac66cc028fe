//! A picture as a density: dark is likely, and transparent is empty.

use std::io::{BufRead, Seek};

use image::{DynamicImage, GenericImageView, ImageBuffer, ImageDecoder, ImageReader, Luma, Pixel};

use crate::geometry::Bounds;
use crate::source::energy::Energy;
use crate::survey::Patch;

/// Pictures are averaged down to this many pixels a side, which is finer than any flow.
const DETAIL: u32 = 512;

type Ink = ImageBuffer<Luma<u16>, Vec<u16>>;

/// Why a picture cannot be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file is not a readable PNG or JPEG.
    #[error("cannot be read as a PNG or JPEG")]
    Unreadable(#[from] image::ImageError),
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
}

impl Picture {
    /// The most pixels that a picture may have.
    pub const MAX_PIXELS: u64 = 64_000_000;

    /// Reads a PNG or JPEG. It is placed with one unit a pixel, and the origin at its bottom left.
    pub fn read(file: impl BufRead + Seek) -> Result<Self, PictureError> {
        let mut decoder = ImageReader::new(file)
            .with_guessed_format()
            .map_err(image::ImageError::from)?
            .into_decoder()?;
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > Self::MAX_PIXELS {
            return Err(PictureError::TooLarge(width, height));
        }
        let orientation = decoder.orientation()?;
        let ink = ink(DynamicImage::from_decoder(decoder)?);
        // A shade or two is what compression does to a blank page.
        if ink.iter().all(|pixel| pixel.abs_diff(ink[(0, 0)][0]) <= 2 * 255) {
            return Err(PictureError::Blank);
        }
        let mut full = DynamicImage::ImageLuma16(ink);
        full.apply_orientation(orientation);
        let (width, height) = full.dimensions();
        let darkness = full.thumbnail_exact(width.min(DETAIL), height.min(DETAIL)).into_luma16();
        Ok(Self { darkness, bounds: Bounds([[0.0, width.into()], [0.0, height.into()]]) })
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
