//! An input's own scale: a rising line through knots, from its values to ξ.
//!
//! The knots stay where they are put, and training moves ξ at each. So a draw keeps its *position*
//! among the knots, which runs from −1 to 1 and gives every segment the same length.

use super::conditional::Setting;
use crate::options::Input;
use crate::simd::Math;

/// A segment keeps this share of the whole rise, from which it can still recover.
const MIN_SHARE: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InputMap {
    pub input: Input,
    /// At least two values, which rise. For a log they stop short of the ends of the range.
    pub knots: Vec<f32>,
    /// What each segment adds to ξ.
    rises: Vec<f64>,
    /// ξ at the first knot and at the last, which are those of the straight map.
    ends: [f64; 2],
    /// If not, it is straight, and stays so.
    pub is_learned: bool,
}

impl InputMap {
    /// The map that scales the input's range evenly.
    pub fn straight(input: &Input, knots: Vec<f32>) -> Self {
        let scaled: Vec<f64> = knots.iter().map(|&knot| input.scaled(knot.into())).collect();
        let rises = scaled.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let ends = [scaled[0], scaled[scaled.len() - 1]];
        Self { input: input.clone(), knots, rises, ends, is_learned: false }
    }

    /// A map to be learned, whose segments start by rising in these proportions.
    pub fn learned(input: &Input, knots: Vec<f32>, rises: Vec<f64>) -> Self {
        let mut map = Self { rises, is_learned: true, ..Self::straight(input, knots) };
        map.normalise();
        map
    }

    pub fn segments(&self) -> usize {
        self.rises.len()
    }

    /// The position of `value`, or of the nearer end if it lies beyond the knots.
    pub fn position(&self, value: f64) -> f64 {
        let passed = self.knots.partition_point(|&knot| f64::from(knot) <= value);
        let segment = passed.clamp(1, self.segments()) - 1;
        let [from, to] = [segment, segment + 1].map(|k| f64::from(self.knots[k]));
        let along = segment as f64 + ((value - from) / (to - from)).clamp(0.0, 1.0);
        2.0 * along / self.segments() as f64 - 1.0
    }

    /// The value at `position`.
    pub fn value(&self, position: f64) -> f32 {
        let along = (position.clamp(-1.0, 1.0) + 1.0) / 2.0 * self.segments() as f64;
        let segment = (along as usize).min(self.segments() - 1);
        let [from, to] = [segment, segment + 1].map(|k| f64::from(self.knots[k]));
        (from + (along - segment as f64) * (to - from)).clamp(from, to) as f32
    }

    /// The position of each of `values` in its own map.
    pub fn positions(maps: &[Self], values: &[impl Copy + Into<f64>]) -> Setting {
        std::array::from_fn(|k| maps.get(k).map_or(0.0, |map| map.position(values[k].into())))
    }

    /// The inverse of [`positions`](Self::positions).
    pub fn values(maps: &[Self], positions: &Setting) -> Vec<f32> {
        maps.iter().zip(positions).map(|(map, &position)| map.value(position)).collect()
    }

    /// ξ at each of `positions`.
    pub fn setting(maps: &[Self], positions: &Setting) -> Setting {
        std::array::from_fn(|k| maps.get(k).map_or(0.0, |map| map.scaled(positions[k])))
    }

    /// ξ at `position`.
    #[inline(always)]
    pub fn scaled<T: Math>(&self, position: T) -> T {
        let mut scaled = position.precise(self.ends[0]);
        for (segment, &rise) in self.rises.iter().enumerate() {
            scaled = self.share_passed(segment, position).mul_add(position.precise(rise), scaled);
        }
        scaled
    }

    /// The derivative of ξ, which is `scaled` at `position`, by the logarithm of a segment's rise.
    /// The other segments shrink in proportion, as the ends stay where they are.
    #[inline(always)]
    pub fn derivative<T: Math>(&self, segment: usize, position: T, scaled: T) -> T {
        let [start, end] = self.ends;
        let risen = (scaled - scaled.precise(start)) * scaled.precise((end - start).recip());
        (self.share_passed(segment, position) - risen) * scaled.precise(self.rises[segment])
    }

    #[inline(always)]
    fn share_passed<T: Math>(&self, segment: usize, position: T) -> T {
        let half = self.segments() as f64 / 2.0;
        let along =
            position.mul_add(position.precise(half), position.precise(half - segment as f64));
        along.max(along.constant(0.0)).min(along.constant(1.0))
    }

    /// Adds the next of `changes` to the logarithm of each segment's rise.
    pub fn shift(&mut self, changes: impl Iterator<Item = f64>) {
        self.rises.iter_mut().zip(changes).for_each(|(rise, change)| *rise *= change.exp());
        self.normalise();
    }

    fn normalise(&mut self) {
        let least = MIN_SHARE * self.rises.iter().sum::<f64>();
        self.rises.iter_mut().for_each(|rise| *rise = rise.max(least));
        let scale = (self.ends[1] - self.ends[0]) / self.rises.iter().sum::<f64>();
        self.rises.iter_mut().for_each(|rise| *rise *= scale);
    }

    /// Each value and its ξ, as a model file has them. Past its knots the map goes on as its outermost
    /// segments do, but no more steeply than the straight one.
    pub fn stored_knots(&self) -> Vec<[f32; 2]> {
        let [least, greatest] = self.input.range;
        if !self.is_learned {
            return vec![[least, -1.0], [greatest, 1.0]];
        }
        let last = self.segments();
        let beyond = |segment: usize, distance: f32| {
            let length = f64::from(self.knots[segment + 1]) - f64::from(self.knots[segment]);
            self.rises[segment] / length * f64::from(distance)
        };
        let (mut knots, mut scaled) = (Vec::new(), self.ends[0]);
        if least < self.knots[0] {
            knots.push((least, scaled - beyond(0, self.knots[0] - least)));
        }
        for (&knot, rise) in self.knots.iter().zip(self.rises.iter().chain(&[0.0])) {
            knots.push((knot, scaled));
            scaled += rise;
        }
        if self.knots[last] < greatest {
            knots.push((greatest, scaled + beyond(last - 1, greatest - self.knots[last])));
        }
        // A chip puts the two zeros in order, so the ends are the range's own, and ξ's zero has no sign.
        let last = knots.len() - 1;
        (knots[0].0, knots[last].0) = (least, greatest);
        knots
            .into_iter()
            .map(|(value, scaled)| [value, scaled.clamp(-1.0, 1.0) as f32 + 0.0])
            .collect()
    }
}
