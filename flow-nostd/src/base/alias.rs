//! Walker's alias method, which picks one of any number of Gaussians in the same few steps.
//!
//! Each Gaussian has a column, and all columns are equally likely. A column gives its own Gaussian
//! below its cut, and one other above.

use bytemuck::{Pod, Zeroable};

/// A full column is 1 at this point.
pub const POINT: i32 = 22;
const FULL: u32 = 1 << POINT;

/// The memory of one place in a flow, which serves as scratch while the columns are worked out.
pub type Scratch = [u32; 8];

/// The cut in the top [`POINT`] bits, and the other Gaussian's index in the low byte.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Column(u32);

impl Column {
    /// The scratch of the Gaussian at `index`, whose weight is `height` over the mean weight.
    pub const fn start(scratch: &mut Scratch, index: usize, height: u32) {
        (scratch[0], scratch[1]) = (height, index as u32);
    }

    /// Tops up every short column from a tall one.
    pub const fn level(columns: &mut [Scratch]) {
        let (mut next, mut tall) = (0, 0);
        while next < columns.len() {
            let mut short = next;
            while short <= next && short < columns.len() && tall < columns.len() {
                let (lack, height) = (FULL.saturating_sub(columns[short][0]), columns[tall][0]);
                if lack == 0 {
                    break;
                } else if height <= FULL {
                    tall += 1;
                } else {
                    (columns[short][1], columns[tall][0]) = (tall as u32, height - lack);
                    // If that has left it short, and its turn has passed, it is topped up now.
                    short = tall;
                }
            }
            next += 1;
        }
    }

    /// The column that [`level`](Self::level) has left in `scratch`.
    pub const fn finish(scratch: &Scratch) -> Self {
        Self((scratch[0] << (32 - POINT)) | scratch[1])
    }
}

/// 24 random bits, made of those bits of a sample's two words that matter least to its draws.
#[inline(always)]
pub fn choice([first, second]: [u32; 2]) -> u32 {
    ((first << 20) ^ (second << 8)) >> 8
}

/// The component that 24 random bits pick, with its index, or `None` if there are none.
#[inline(always)]
pub fn pick<C>(
    components: &[C],
    column: impl Fn(&C) -> Column,
    choice: u32,
) -> Option<(usize, &C)> {
    let scaled = choice * components.len() as u32;
    let own = (scaled >> 24) as usize;
    let Column(cut) = column(components.get(own)?);
    let index = if scaled << 8 < cut { own } else { usize::from(cut as u8) };
    Some((index, components.get(index)?))
}
