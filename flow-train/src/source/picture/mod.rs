//! A picture as a density: dark is likely, and transparent is empty.

mod darkness;
mod decode;
mod exif;

use std::error::Error;
use std::io::Read;

use darkness::{Darkness, share};

use crate::geometry::Bounds;
use crate::source::energy::Energy;
use crate::survey::Patch;

/// Why a picture cannot be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file is not a readable PNG or JPEG.
    #[error("cannot be read as a PNG or JPEG")]
    Unreadable(#[source] Box<dyn Error + Send + Sync>),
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
    darkness: Darkness,
    bounds: Bounds,
    /// The height over the width, as the file has them.
    aspect: f64,
    paper: Option<u32>,
}

impl Picture {
    /// The most pixels that a picture may have.
    pub const MAX_PIXELS: u64 = 64_000_000;

    /// Reads a PNG or JPEG. It is placed with one unit a pixel, and the origin at its bottom left.
    pub fn read(mut file: impl Read) -> Result<Self, PictureError> {
        Self::of(&decode::read(&mut file)?)
    }

    fn of(pixels: &decode::Pixels) -> Result<Self, PictureError> {
        let mut darkness = Darkness::of(pixels).ok_or(PictureError::Blank)?;
        let paper = darkness.remove_paper();
        let [width, height] = pixels.orientation.size(pixels.size).map(|side| side as f64);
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
        let [columns, rows] = self.darkness.size;
        [(x1 - x0) / columns as f64, (y1 - y0) / rows as f64]
    }

    /// Each pixel, with the integral of exp(−energy) over it.
    pub(crate) fn patches(&self) -> Vec<Patch> {
        let ([[left, _], [_, top]], [dx, dy]) = (self.bounds.0, self.grain());
        let columns = self.darkness.size[0];
        let patch = |(k, &ink): (usize, &u32)| {
            let (x, y) = (left + dx * (k % columns) as f64, top - dy * (k / columns) as f64);
            Patch { area: Bounds([[x, x + dx], [y - dy, y]]), mass: share(ink) * dx * dy }
        };
        self.darkness.ink.iter().enumerate().map(patch).collect()
    }
}

impl Energy for Picture {
    fn evaluate(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let ([[left, _], [_, top]], [dx, dy]) = (self.bounds.0, self.grain());
        let energy = |&[x, y]: &[f64; 2]| {
            let ink = self.darkness.at(((x - left) / dx) as usize, ((top - y) / dy) as usize);
            ink.filter(|_| self.bounds.contains([x, y]))
                .map_or(f64::INFINITY, |ink| -share(ink).ln())
        };
        points.iter().map(energy).collect()
    }
}
