//! From a picture's pixels to a small upright grid of ink, with no paper behind it.

use super::decode::Pixels;
use crate::order;

/// Pictures are averaged down to this many pixels a side, which is finer than any flow.
const DETAIL: usize = 512;
/// A channel at its fullest.
const FULL: u32 = u16::MAX as u32;
/// Ink is darkness times opacity, and this is the most.
const BLACK: u32 = FULL * FULL;
/// The shares of red, green and blue in sRGB's luminance, in ten-thousandths.
const LUMINANCE: [u32; 3] = [2126, 7152, 722];
/// Anything darker than this is no paper, even in a dim photograph.
const DARKEST_PAPER: u32 = BLACK / 255 * 115;
/// Paper's grain ends this many times as far above its median as its upper quartile lies: four
/// standard deviations.
const GRAIN: u32 = 6;

#[derive(Clone, Debug)]
pub(super) struct Darkness {
    /// The columns and rows.
    pub size: [usize; 2],
    /// Row by row, from the top.
    pub ink: Vec<u32>,
    /// Two of the file's shades, which is what compression does to a blank page.
    noise: u32,
}

impl Darkness {
    /// Gives `None` for a blank picture.
    pub fn of(pixels: &Pixels) -> Option<Self> {
        let ([width, height], stride) = (pixels.size, pixels.channels * pixels.depth);
        let (first, noise) = (ink(pixels.bytes.get(..stride)?, pixels.depth), 2 * shade(pixels));
        let stored = pixels.size.map(|side| side.min(DETAIL));
        let size = pixels.orientation.size(stored);
        let (mut averages, mut is_blank) = (vec![0; size[0] * size[1]], true);
        for row in 0..stored[1] {
            let rows = row * height / stored[1]..(row + 1) * height / stored[1];
            for column in 0..stored[0] {
                let [left, right] = [column, column + 1].map(|edge| edge * width / stored[0]);
                let mut sum = 0;
                for y in rows.clone() {
                    let run = &pixels.bytes[y * width * stride..][left * stride..right * stride];
                    for ink in run.chunks_exact(stride).map(|pixel| ink(pixel, pixels.depth)) {
                        is_blank &= ink.abs_diff(first) <= noise;
                        sum += u64::from(ink);
                    }
                }
                let [x, y] = pixels.orientation.place([column, row], stored);
                averages[y * size[0] + x] = (sum / (rows.len() * (right - left)) as u64) as u32;
            }
        }
        (!is_blank).then_some(Self { size, ink: averages, noise })
    }

    pub fn at(&self, column: usize, row: usize) -> Option<u32> {
        let [columns, rows] = self.size;
        (column < columns && row < rows).then(|| self.ink[row * columns + column])
    }

    /// Makes the background empty, if it is paper: light, nearly even, and apart from the ink. A
    /// ramp or the skirt of a blob is none, as it shades into the rest. Returns the paper's darkness.
    pub fn remove_paper(&mut self) -> Option<u32> {
        let all = || self.ink.iter().copied();
        let halfway = all().min()?.midpoint(all().max()?);
        let mut light: Vec<f64> = all().filter(|&ink| ink <= halfway).map(f64::from).collect();
        let count = light.len();
        let [paper, quartile] = [2, 3].map(|k| order::select(&mut light, k * count / 4) as u32);
        if quartile == 0 || paper > DARKEST_PAPER {
            return None;
        }
        let grain = (quartile - paper).saturating_mul(GRAIN).max(self.noise);
        let cut = paper.checked_add(grain).filter(|&cut| cut < halfway)?;
        let between = |from: u32, to: u32| all().filter(|&ink| from < ink && ink <= to).count();
        // A light shape on a ground that is plainly empty is part of the picture.
        let empty = all().filter(|&ink| ink == 0).count();
        if paper > grain && 10 * empty > self.ink.len() {
            return None;
        }
        let is_even = quartile == paper;
        if !is_even && 4 * between(cut, cut.saturating_add(grain)) > between(quartile, cut) {
            return None;
        }
        self.ink.iter_mut().for_each(|ink| *ink = if *ink > cut { *ink - paper } else { 0 });
        Some(paper)
    }
}

/// From 0 for white to 1 for black.
pub(super) fn share(ink: u32) -> f64 {
    f64::from(ink) / f64::from(BLACK)
}

/// The ink of one step of grey. A picture of 8 bits that was saved with 16 has each byte twice.
fn shade(pixels: &Pixels) -> u32 {
    let has_16_bits =
        pixels.depth == 2 && pixels.bytes.as_chunks().0.iter().any(|[high, low]| high != low);
    if has_16_bits { BLACK / FULL } else { BLACK / 255 }
}

#[inline]
fn ink(pixel: &[u8], depth: usize) -> u32 {
    // A single byte serves as both the high and the low one, which takes 255 to 65,535.
    let channel =
        |k: usize| u32::from(u16::from_be_bytes([pixel[k * depth], pixel[(k + 1) * depth - 1]]));
    let luminance = || (0..3).map(|k| LUMINANCE[k] * channel(k)).sum::<u32>() / 10_000;
    let (light, opacity) = match pixel.len() / depth {
        1 => (channel(0), FULL),
        2 => (channel(0), channel(1)),
        3 => (luminance(), FULL),
        _ => (luminance(), channel(3)),
    };
    (FULL - light) * opacity
}
