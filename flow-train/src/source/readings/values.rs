//! What the values of one column show: error codes, wild readings, and rounding or levels.

use crate::order;

/// A value's neighbours are this many usual gaps away, if it stands alone.
const ALONE: f64 = 10.0;
/// So many different values make a column continuous.
const CONTINUOUS: usize = 8;
/// Readings are cut off from the rest where the distance from the middle jumps by this factor.
/// Even a Cauchy tail does that before its last k readings only once in 3ᵏ times.
const JUMP: f64 = 3.0;
/// So many readings close together are a state, however far away.
const STATE: usize = 5;
/// A column with more different values than this has no levels. Each takes one of a model's places.
const MOST_LEVELS: usize = 12;
/// A level is as wide as this share of the least gap between two.
const LEVEL_WIDTH: f64 = 0.02;

/// The different values of a column from the least, and how often each occurs.
pub(crate) struct Values(Vec<(f64, usize)>);

impl Values {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        order::sort(&mut values);
        Self(values.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect())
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

    /// The values that repeat exactly, far from all the rest of a continuous column, and are not
    /// zero. A saturated sensor's value is not far, since the rest reach up to it.
    pub fn codes(&self) -> Vec<f64> {
        let Some(usual_gap) = median(self.gaps().collect()) else { return Vec::new() };
        let clearance = |k: usize| {
            let neighbours = [k.wrapping_sub(1), k + 1].map(|other| self.0.get(other));
            let gaps = neighbours.into_iter().flatten().map(|other| (other.0 - self.0[k].0).abs());
            gaps.fold(f64::MAX, f64::min)
        };
        let (suspects, rest): (Vec<usize>, Vec<usize>) = (0..self.0.len()).partition(|&k| {
            self.0[k].1 > 1 && self.0[k].0 != 0.0 && clearance(k) > ALONE * usual_gap
        });
        if rest.len() < 3 {
            return Vec::new();
        }
        let at = |share: f64| self.0[rest[(share * (rest.len() - 1) as f64).round() as usize]].0;
        let [low, lower, upper, high] = [0.01, 0.25, 0.75, 0.99].map(at);
        // A coarse sensor shows few values, and so does a switch. Only a huge gap tells them apart.
        let least = (high - low) * if rest.len() < CONTINUOUS { 100.0 } else { 0.1 };
        let is_code = |&k: &usize| {
            let value = self.0[k].0;
            let nearest_quarter = if value < low { lower - low } else { high - upper };
            !(low..=high).contains(&value) && clearance(k) > least.max(2.0 * nearest_quarter)
        };
        suspects.into_iter().filter(is_code).map(|k| self.0[k].0).collect()
    }

    /// The stretches in which readings are wild: far from the rest, cut off from them by a gap, and
    /// too few or too scattered to be a state.
    pub fn wild(&self) -> Vec<[f64; 2]> {
        let count = self.count();
        if count < STATE {
            return Vec::new();
        }
        let few = (count / 100).max(2);
        let [low, middle, high] =
            [few, count / 2, count - 1 - few].map(|rank| ranked(&self.0, rank));
        let distance = |value: f64| (value - middle).abs();
        let is_far = |value: f64| (low - value).max(value - high) > 4.0 * (high - low);
        let is_joined = |a: &(f64, usize), b: &(f64, usize)| {
            let [near, far] = if a.0 < middle { [b.0, a.0] } else { [a.0, b.0] };
            !is_far(far) || distance(far) < JUMP * distance(near)
        };
        let is_wild = |group: &&[(f64, usize)]| {
            let count: usize = group.iter().map(|&(_, count)| count).sum();
            let [lower, centre, upper] = [1, 2, 3].map(|k| ranked(group, k * count / 4));
            let is_state = count >= STATE && upper - lower < 0.4 * distance(centre);
            // If the bulk is one value, the rest is all that there is to fit.
            high > low && group.iter().all(|&(value, _)| is_far(value)) && !is_state
        };
        let groups = self.0.chunk_by(is_joined).filter(is_wild);
        groups.map(|group| [group[0].0, group[group.len() - 1].0]).collect()
    }

    /// What the readings were rounded to or, if they are a few separate levels, a width for those.
    pub fn step(&self) -> f64 {
        let usual_gap = median(self.gaps().collect()).unwrap_or(0.0);
        let (levels, least_gap) = (self.0.len(), self.least_gap());
        // Rounded noise takes evenly spaced values: many, or a few of which the outer ones are rare.
        let tails_off =
            levels > 3 && [0, levels - 1].iter().all(|&k| 4 * self.0[k].1 < self.commonest());
        let is_rounded = usual_gap < 1.2 * least_gap && (levels > MOST_LEVELS / 2 || tails_off);
        let are_levels = levels <= MOST_LEVELS && self.count() >= STATE * levels && !is_rounded;
        if are_levels { LEVEL_WIDTH * least_gap } else { usual_gap }
    }

    /// About the standard deviation within a cluster, however far apart the clusters are.
    pub fn local_spread(&self) -> f64 {
        let eighths = self.0.iter().zip(&self.0[self.0.len().div_ceil(8)..]);
        2.5 * median(eighths.map(|(low, high)| high.0 - low.0).collect()).unwrap_or(0.0)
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
