//! Orders draws so that any run of them is spread like the whole.
//!
//! A batch cut from such an order has far less noise in its gradient than a random one.

use std::ops::Range;

use super::scores::{Batch, BlockInputs};
use crate::geometry::{MAX_INPUTS, Setting};
use crate::simd::{Block, GOLDEN_TURN, WIDTH, threads};

/// Finer strata than this would outnumber the points of any batch.
const MOST_LEAVES: usize = 4096;
/// Fewer keys than this are in order before another thread would wake.
const LEAST_SHARED: usize = 2048;

/// A point of a target, in standard units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Draw {
    pub point: [f64; 2],
    /// The position of each in its map, from −1 to 1.
    pub inputs: Setting,
    /// The objective's own number for those inputs.
    pub setting: usize,
}

/// At least a block of draws, to be taken in turn.
pub(crate) struct Strata {
    points: Vec<[Block; 2]>,
    /// Empty if there are no inputs.
    given: Vec<BlockInputs>,
}

impl Strata {
    /// `draws` should be in random order.
    pub(super) fn new(draws: &[Draw], inputs: usize) -> Self {
        let count = draws.len() / WIDTH * WIDTH;
        let key = |(index, draw): (u32, &Draw)| {
            let ([x, y], [a, b, c, d]) = (draw.point, draw.inputs.map(|input| 2.0 * input));
            ([x, y, a, b, c, d].map(|at| at as f32), index)
        };
        let mut keys: Vec<Key> = (0..).zip(&draws[..count]).map(key).collect();
        gather_neighbours(&mut keys, 2 + inputs, count.div_ceil(MOST_LEAVES));
        // Any run of multiples of the golden angle is spread evenly round the circle.
        let turn = (GOLDEN_TURN * 2f64.powi(32)) as u32;
        let mut places: Vec<u32> = (0..count as u32).collect();
        places.sort_unstable_by_key(|place| place.wrapping_mul(turn));
        let mut ordered = vec![&draws[0]; count];
        places
            .into_iter()
            .zip(keys)
            .for_each(|(place, key)| ordered[place as usize] = &draws[key.1 as usize]);
        Self::in_order(&ordered, inputs)
    }

    /// The draws as they come, with zeros to fill the last block.
    pub(super) fn in_order(draws: &[&Draw], inputs: usize) -> Self {
        fn column(draws: &[&Draw], value: impl Fn(&Draw) -> f64) -> Block {
            Block(std::array::from_fn(|lane| draws.get(lane).copied().map_or(0.0, &value) as f32))
        }
        let point = |draws: &[&Draw]| [0, 1].map(|axis| column(draws, |draw| draw.point[axis]));
        let given = |draws: &[&Draw]| BlockInputs {
            inputs: std::array::from_fn(|k| column(draws, |draw| draw.inputs[k])),
            setting: column(draws, |draw| draw.setting as f64),
        };
        let blocks = || draws.chunks(WIDTH);
        Self {
            points: blocks().map(point).collect(),
            given: blocks().filter(|_| inputs > 0).map(given).collect(),
        }
    }

    /// Each draw's inputs and point, in their order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Setting, [f64; 2])> {
        (0..self.given.len() * WIDTH).map(|k| {
            let lane = |block: Block| f64::from(block.0[k % WIDTH]);
            (self.given[k / WIDTH].inputs.map(lane), self.points[k / WIDTH].map(lane))
        })
    }

    /// Fills the data's side of these blocks, and their inputs, with the next draws.
    pub(super) fn next(&self, batch: &mut Batch, blocks: Range<usize>) {
        for block in blocks {
            batch.data[block] = self.points[batch.cursor];
            if let Some(&given) = self.given.get(batch.cursor) {
                batch.given[block] = given;
            }
            batch.cursor = (batch.cursor + 1) % self.points.len();
        }
    }
}

/// A draw's coordinates and inputs in like units, and its index.
type Key = ([f32; 2 + MAX_INPUTS], u32);

/// Puts keys in the order of a k-d tree over their first `axes`, with leaves of at most `leaf`.
fn gather_neighbours(keys: &mut [Key], axes: usize, leaf: usize) {
    if keys.len() <= leaf {
        return;
    }
    let extent = |axis: usize| {
        let values = keys.iter().step_by(keys.len().div_ceil(64)).map(|key| key.0[axis]);
        let (low, high) =
            values.fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at), high.max(at)));
        (high - low, axis)
    };
    let axis =
        (0..axes).map(extent).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |widest| widest.1);
    let middle = keys.len() / 2;
    keys.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = keys.split_at_mut(middle);
    let gather = |half: &mut [Key]| gather_neighbours(half, axes, leaf);
    threads::share(
        [low, high].into_iter(),
        if middle < LEAST_SHARED { usize::MAX } else { 2 },
        gather,
    );
}
