//! What the values of one column show: wild readings, and rounding or levels.

use crate::order;

/// Readings are cut off from the rest where the distance from the middle jumps by this factor.
/// Even a Cauchy tail does that before its last k readings only once in 3ᵏ times.
const JUMP: f64 = 3.0;
/// Readings are far if they lie this many ranges beyond the middle 98 %.
const FAR: f64 = 4.0;
/// So many readings close together are a state, however far away.
const STATE: usize = 5;
/// They are close if their middle half spans less than this share of their distance. Glitches that
/// fall anywhere span about all of it.
const CLOSE: f64 = 0.4;
/// A column with more different values than this has no levels. Each takes one of a model's places.
const MOST_LEVELS: usize = 12;
/// A level is as wide as this share of the least gap between two.
const LEVEL_WIDTH: f64 = 0.02;
/// Values are evenly spaced if the usual gap is under this many least ones. Printing rounds them too.
const EVEN: f64 = 1.2;
/// A value is rare if the commonest occurs this many times as often, as at two deviations of noise.
const RARE: usize = 4;
/// A Gaussian's deviation, over the median width that holds an eighth of it.
const EIGHTHS_A_DEVIATION: f64 = 2.5;

/// The different values of a column from the least, and how often each occurs.
pub(crate) struct Values(Vec<(f64, usize)>);

impl Values {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        order::sort(&mut values);
        Self(values.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect())
    }

    pub fn counts(&self) -> &[(f64, usize)] {
        &self.0
    }

    pub fn ranked(&self, rank: usize) -> f64 {
        ranked(&self.0, rank)
    }

    pub fn is_constant(&self) -> bool {
        self.0.len() < 2
    }

    fn count(&self) -> usize {
        self.0.iter().map(|&(_, count)| count).sum()
    }

    fn commonest(&self) -> usize {
        self.0.iter().map(|&(_, count)| count).max().unwrap_or(0)
    }

    pub fn commonest_share(&self) -> f64 {
        self.commonest() as f64 / self.count() as f64
    }

    fn gaps(&self) -> impl Iterator<Item = f64> {
        self.0.windows(2).map(|pair| pair[1].0 - pair[0].0)
    }

    pub fn least_gap(&self) -> f64 {
        self.gaps().fold(f64::MAX, f64::min)
    }

    /// The median gap between two different values.
    pub fn usual_gap(&self) -> f64 {
        median(self.gaps().collect()).unwrap_or(0.0)
    }

    /// The stretches in which readings are wild: far from the rest, cut off from them by a gap, and
    /// too few or too scattered to be a state.
    pub fn wild(&self) -> Vec<[f64; 2]> {
        let count = self.count();
        if count < STATE {
            return Vec::new();
        }
        let few = (count / 100).max(2);
        let [low, middle, high] = [few, count / 2, count - 1 - few].map(|rank| self.ranked(rank));
        let distance = |value: f64| (value - middle).abs();
        let is_far = |value: f64| (low - value).max(value - high) > FAR * (high - low);
        let is_joined = |a: &(f64, usize), b: &(f64, usize)| {
            let [near, far] = if a.0 < middle { [b.0, a.0] } else { [a.0, b.0] };
            !is_far(far) || distance(far) < JUMP * distance(near)
        };
        let is_wild = |group: &&[(f64, usize)]| {
            let count: usize = group.iter().map(|&(_, count)| count).sum();
            let [lower, centre, upper] = [1, 2, 3].map(|k| ranked(group, k * count / 4));
            let is_state = count >= STATE && upper - lower < CLOSE * distance(centre);
            // If the bulk is one value, the rest is all that there is to fit.
            high > low && group.iter().all(|&(value, _)| is_far(value)) && !is_state
        };
        let groups = self.0.chunk_by(is_joined).filter(is_wild);
        groups.map(|group| [group[0].0, group[group.len() - 1].0]).collect()
    }

    /// What the readings were rounded to or, if they are a few separate levels, a width for those.
    pub fn step(&self) -> f64 {
        let usual_gap = self.usual_gap();
        let (levels, least_gap) = (self.0.len(), self.least_gap());
        // Rounded noise takes evenly spaced values: many, or a few of which the outer ones are rare.
        let tails_off =
            levels > 3 && [0, levels - 1].iter().all(|&k| RARE * self.0[k].1 < self.commonest());
        let is_rounded = usual_gap < EVEN * least_gap && (levels > MOST_LEVELS / 2 || tails_off);
        let are_levels = levels <= MOST_LEVELS && self.count() >= STATE * levels && !is_rounded;
        if are_levels { LEVEL_WIDTH * least_gap } else { usual_gap }
    }

    /// About the standard deviation within a cluster, however far apart the clusters are.
    pub fn local_spread(&self) -> f64 {
        let eighths = self.0.iter().zip(&self.0[self.0.len().div_ceil(8)..]);
        EIGHTHS_A_DEVIATION
            * median(eighths.map(|(low, high)| high.0 - low.0).collect()).unwrap_or(0.0)
    }
}

/// The value that has `rank` readings before it.
fn ranked(values: &[(f64, usize)], rank: usize) -> f64 {
    let mut passed = 0;
    let reaches = |(_, count): &&(f64, usize)| {
        passed += count;
        passed > rank
    };
    values.iter().find(reaches).map_or(f64::NAN, |&(value, _)| value)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(order::select(&mut values, middle))
}
