//! Random numbers on lanes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};
use flow_nostd::{Real, Vector2};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Block, Lanes, Math, WIDTH};

/// The golden angle, in turns. Its multiples are spread as evenly as any sequence can be.
pub(crate) const GOLDEN_TURN: f64 = 0.618_033_988_749_894_9;

/// Sixteen streams of Blackman and Vigna's xoshiro128++, side by side.
#[derive(Clone, Debug)]
pub(crate) struct Noise([[u32; 16]; 4]);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed).random())
    }

    /// Draws from the standard normal in two dimensions, by Box and Muller's method.
    #[inline(always)]
    pub fn normal<S: Simd>(&mut self, like: Lanes<S>) -> Vector2<Lanes<S>> {
        let simd = like.simd();
        let tail = Lanes([self.uniform(simd), self.uniform(simd)]);
        let radius = (tail.ln() * tail.constant(-2.0)).sqrt();
        let (sin, cos) = Lanes([self.uniform(simd), self.uniform(simd)]).sin_cos_turns();
        Vector2::new(radius * cos, radius * sin)
    }

    /// Uniform above 0 and up to 1.
    #[inline(always)]
    fn uniform<S: Simd>(&mut self, simd: S) -> f32x16<S> {
        let whole = (self.bits(simd) >> 1).cast_signed().to_float::<f32x16<S>>();
        whole.mul_add(1.0 / 2_147_483_648.0, 0.5 / 2_147_483_648.0)
    }

    #[inline(always)]
    fn bits<S: Simd>(&mut self, simd: S) -> u32x16<S> {
        let [a, b, c, d] = self.0;
        let (a, b) = (u32x16::load_array(simd, a), u32x16::load_array(simd, b));
        let (c, d) = (u32x16::load_array(simd, c), u32x16::load_array(simd, d));
        let output = rotate_left(a + d, 7) + a;
        let (c, d) = (c ^ a, d ^ b);
        self.0 = [*(a ^ d), *(b ^ c), *(c ^ (b << 9)), *rotate_left(d, 11)];
        output
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(bits: u32x16<S>, by: u32) -> u32x16<S> {
    (bits << by) | (bits >> (32 - by))
}

/// Points that cover a round distribution evenly, as seeds do a sunflower. Means over them are
/// unbiased, and far less noisy than over independent draws.
#[derive(Clone, Debug)]
pub(crate) struct Spiral {
    count: usize,
    shift: f32,
    twist: f64,
    /// The turn of each lane, from its block's first.
    turns: Block,
}

impl Spiral {
    pub fn new(blocks: usize, rng: &mut impl Rng) -> Self {
        let turns = Block(std::array::from_fn(|k| (k as f64 * GOLDEN_TURN).fract() as f32));
        Self {
            count: blocks * WIDTH,
            shift: rng.random_range(1e-3..1.0),
            twist: rng.random(),
            turns,
        }
    }

    /// For each point of a block: the share of the mass that lies farther out, and its direction.
    #[inline(always)]
    pub fn block<S: Simd>(&self, index: usize, like: Lanes<S>) -> (Lanes<S>, Vector2<Lanes<S>>) {
        let first = index * WIDTH;
        let rank = like.ranks() + like.constant(first as f32 + self.shift);
        let twist = (first as f64 * GOLDEN_TURN + self.twist).fract() as f32;
        let (sin, cos) = (like.load(&self.turns) + like.constant(twist)).sin_cos_turns();
        (rank / like.constant(self.count as f32), Vector2::new(cos, sin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{every_level, on_lanes};

    #[test]
    fn each_lane_is_the_published_generator() {
        for level in every_level() {
            let mut noise = Noise::new(3);
            let seed = noise.0.map(|words| words[5].to_le_bytes());
            let mut scalar = rand_xoshiro::Xoshiro128PlusPlus::from_seed(
                seed.as_flattened().try_into().unwrap(),
            );
            for _ in 0..100 {
                assert_eq!(on_lanes!(level, zero => noise.bits(zero.simd())[5]), scalar.next_u32());
            }
        }
    }
}
