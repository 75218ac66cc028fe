//! Walker's alias method, which picks one of any number of Gaussians in the same few steps.
//!
//! Each Gaussian has a bucket, and all buckets are equally likely. A bucket gives its own Gaussian
//! below its cut, and one other, its alias, above.

use super::Gaussian;
use crate::chain::Place;
use crate::file::Floats;
use crate::math::binary::{quantise, to_float};

/// A bucket's height has this many bits of fraction, so that all of 256 fit an `i32`.
pub const HEIGHT_Q: i32 = 22;
const FULL: u32 = 1 << HEIGHT_Q;
/// The word of a place that holds its bucket: the cut in the top bits, the alias in the low byte.
const BUCKET: usize = 7;
/// While the table is built, that word holds the alias alone, and this one the height.
const HEIGHT: usize = 6;

/// Works out the table for the Gaussians of `base`, with their places as scratch.
pub const fn build(places: &mut [Place], mut base: Floats, total_weight: f32) {
    let mut next = 0;
    while let (Some(numbers), true) = (base.take(), next < places.len()) {
        let height =
            Gaussian::new(numbers).weight / total_weight * to_float(places.len() as i32, 0);
        start(&mut places[next], next, quantise(height, HEIGHT_Q) as u32);
        next += 1;
    }
    level(places);
}

/// Makes scratch of the place of the Gaussian at `index`, whose weight is `height` times the mean.
#[inline(always)]
pub const fn start(place: &mut Place, index: usize, height: u32) {
    (place[HEIGHT], place[BUCKET]) = (height, index as u32);
}

/// Tops up every short bucket from a tall one.
#[inline(always)]
pub const fn level(places: &mut [Place]) {
    let (mut next, mut tall) = (0, 0);
    while next < places.len() {
        let mut short = next;
        while short <= next && short < places.len() && tall < places.len() {
            let (lack, height) = (FULL.saturating_sub(places[short][HEIGHT]), places[tall][HEIGHT]);
            if lack == 0 {
                break;
            } else if height <= FULL {
                tall += 1;
            } else {
                (places[short][BUCKET], places[tall][HEIGHT]) = (tall as u32, height - lack);
                // If that has left it short, and its turn has passed, it is topped up now.
                short = tall;
            }
        }
        next += 1;
    }
}

/// Replaces the scratch that [`level`] left in `place` with `gaussian` and its bucket.
pub const fn finish(place: &mut Place, mut gaussian: Place) {
    gaussian[BUCKET] = (place[HEIGHT] << (32 - HEIGHT_Q)) | place[BUCKET];
    *place = gaussian;
}

/// 24 random bits, made of those bits of a sample's two words that matter least to its draws.
#[inline(always)]
pub fn choice([first, second]: [u32; 2]) -> u32 {
    ((first << 20) ^ (second << 8)) >> 8
}

/// The Gaussian that 24 random bits pick, with its index, or `None` if there are none.
#[inline(always)]
pub fn pick(mixture: &[Place], choice: u32) -> Option<(usize, &Place)> {
    let scaled = choice * mixture.len() as u32;
    let own = (scaled >> 24) as usize;
    let bucket = mixture.get(own)?[BUCKET];
    let index = if scaled << 8 < bucket { own } else { usize::from(bucket as u8) };
    Some((index, mixture.get(index)?))
}
