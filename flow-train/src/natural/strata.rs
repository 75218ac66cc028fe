//! Orders points so that any run of them is spread like the whole.
//!
//! A batch cut from such an order has far less noise in its gradient than a random one.

use crate::simd::{Block, GOLDEN_TURN, WIDTH};

/// At least a block of points, to be taken in turn.
pub(super) struct Strata(Vec<[Block; 2]>);

impl Strata {
    /// `points` should be in random order, and in units that are alike along both axes.
    pub fn new(mut points: Vec<[f64; 2]>) -> Self {
        points.truncate(points.len() / WIDTH * WIDTH);
        let leaf = points.len().div_ceil(4096);
        gather_neighbours(&mut points, leaf);
        // Any run of multiples of the golden angle is spread evenly round the circle.
        let turn = (GOLDEN_TURN * 2f64.powi(32)) as u32;
        let mut places: Vec<usize> = (0..points.len()).collect();
        places.sort_unstable_by_key(|&place| (place as u32).wrapping_mul(turn));
        let mut blocks = vec![[Block::default(); 2]; points.len() / WIDTH];
        for (place, point) in places.into_iter().zip(points) {
            for (block, coordinate) in blocks[place / WIDTH].iter_mut().zip(point) {
                block.0[place % WIDTH] = coordinate as f32;
            }
        }
        Self(blocks)
    }

    /// Fills `blocks` with the points that follow `cursor`.
    pub fn next(&self, cursor: &mut usize, blocks: &mut [[Block; 2]]) {
        for block in blocks {
            *block = self.0[*cursor];
            *cursor = (*cursor + 1) % self.0.len();
        }
    }
}

/// Puts points in the order of a k-d tree with leaves of at most `leaf` points.
fn gather_neighbours(points: &mut [[f64; 2]], leaf: usize) {
    if points.len() <= leaf {
        return;
    }
    let [width, height] = [0, 1].map(|axis| {
        let values = || points.iter().map(|point| point[axis]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    });
    let (axis, middle) = (usize::from(height > width), points.len() / 2);
    points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
    let (low, high) = points.split_at_mut(middle);
    gather_neighbours(low, leaf);
    gather_neighbours(high, leaf);
}
