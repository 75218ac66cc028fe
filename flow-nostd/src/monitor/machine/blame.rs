//! Which column is behind a surprising row: the one that fits worst, given all the others.

use nalgebra::Vector2;

use super::channel::{Channel, Pair, Residuals, affine};
use super::features::Track;
use super::formulas::{NUDGE, gain, include_residual};
use crate::float::mixture::ROOT_BITS;

/// Shares `surprise` among the `tracks` of the sensors. The feature with the greatest [`gain`]
/// under `regime` gets all of it, and each other one less in proportion.
#[inline(always)]
pub fn share_out(
    channel: &Channel,
    (features, regime): (&[f32], u8),
    surprise: f32,
    sums: &mut [[f32; 2]],
    tracks: &mut [Track],
) {
    let Some(sums) = sums.get_mut(..features.len()) else { return };
    include_rows(channel.residuals_of(regime), features, sums);
    for pair in channel.pairs_of(regime) {
        include_pair(&pair, features, sums);
    }
    add_to_tracks(sums, channel.sources, surprise, tracks);
}

/// Starts each feature's sums with the Gaussian's residuals.
#[inline(never)]
fn include_rows(mut rows: Residuals, features: &[f32], sums: &mut [[f32; 2]]) {
    sums.fill([0.0; 2]);
    while let Some(row @ [_, slopes @ ..]) = rows.next_row() {
        let residual = affine(row, 0.0, features);
        for (sum, slope) in sums.iter_mut().zip(slopes) {
            *sum = include_residual(*sum, residual, f32::from_le_bytes(*slope));
        }
    }
}

/// Gives each feature's column a share of `surprise`, by its gain.
#[inline(never)]
fn add_to_tracks(sums: &mut [[f32; 2]], sources: &[u8], surprise: f32, tracks: &mut [Track]) {
    let mut greatest = f32::MIN_POSITIVE;
    for (sum, &slot) in sums.iter_mut().zip(sources) {
        sum[0] = gain(*sum).min(f32::MAX);
        if usize::from(slot / 2) < tracks.len() && sum[0] > greatest {
            greatest = sum[0];
        }
    }
    for (&[gain, _], &slot) in sums.iter().zip(sources) {
        if let Some(track) = tracks.get_mut(usize::from(slot / 2)) {
            track.blame += surprise * (gain / greatest);
        }
    }
}

/// Adds a pair flow's two residuals, as if its layers were straight near this row.
#[inline(never)]
fn include_pair(pair: &Pair, features: &[f32], sums: &mut [[f32; 2]]) {
    let to_base = |z: Vector2<f32>| to_base_in_bits(pair, z);
    let z = pair.residuals(0.0, features);
    let base = to_base(z);
    let along_first = (to_base(Vector2::new(z.x + NUDGE, z.y)) - base) / NUDGE;
    let along_second = (to_base(Vector2::new(z.x, z.y + NUDGE)) - base) / NUDGE;
    let weights = pair.rows[0].iter().zip(pair.rows[1]).skip(1);
    for (sum, (&first, &second)) in sums.iter_mut().zip(weights) {
        let slope =
            along_first * f32::from_le_bytes(first) + along_second * f32::from_le_bytes(second);
        *sum = include_residual(include_residual(*sum, base.x, slope.x), base.y, slope.y);
    }
}

/// The base point, scaled like a triangle's residuals so that its square is in bits.
#[inline(never)]
fn to_base_in_bits(pair: &Pair, z: Vector2<f32>) -> Vector2<f32> {
    pair.to_base(z).0 * ROOT_BITS
}

/// The column with the most blame.
#[inline]
pub fn culprit(tracks: &[Track]) -> Option<usize> {
    let (mut culprit, mut most) = (None, 0.0);
    for (column, track) in tracks.iter().enumerate() {
        if track.blame > most {
            (culprit, most) = (Some(column), track.blame);
        }
    }
    culprit
}
