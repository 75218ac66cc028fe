//! How much of a feature's variance is slow, and what a monitor does about it.
//!
//! The measure is the *slow share*: the part of the variance that lies between the means of eight
//! successive stretches. It is near 0 for noise, and about 0.85 for a random walk.

use super::description::Role;
use super::moments::{Lower, add_scaled, dot, entry, precision, variance_along};
use super::regime::ROUNDING;
use super::table::Table;

const STRETCHES: usize = 8;
/// Past this share, a log holds under ten independent values of the feature. That is too few to
/// tell it from a random walk, so its range says little of the range to come.
const DRIFTING: f64 = 0.5;
/// Past this share, a step can hide in the feature's own range.
const SLOW: f64 = 0.2;
/// So it can if the variance of the feature's changes is under this share of its own.
const SMOOTH: f64 = 0.1;
/// A feature's variance is doubled where the odds of slow against fast are this, and grows as
/// their cube.
const DOUBLING_ODDS: f64 = 0.25;
/// The most that a deviation is multiplied by.
const LOOSEST: f64 = 40.0;

/// What a deviation is multiplied by, to allow for where a feature may go after the log.
pub(super) fn looseness(share: f64) -> f64 {
    let odds = share / (1.0 - share).max(f64::MIN_POSITIVE);
    (1.0 + (odds / DOUBLING_ODDS).powi(3)).sqrt().min(LOOSEST)
}

/// The means of the successive stretches of some rows, less the mean of them all.
pub(super) struct Course {
    means: Vec<Vec<f64>>,
    rows: usize,
}

impl Course {
    pub fn of(table: &Table, rows: &[usize]) -> Self {
        let mean = |k: usize| {
            let own = &rows[k * rows.len() / STRETCHES..(k + 1) * rows.len() / STRETCHES];
            let mut sums = vec![0.0; table.width()];
            for &row in own {
                sums.iter_mut().zip(table.row(row)).for_each(|(sum, x)| *sum += f64::from(x));
            }
            sums.into_iter().map(|sum| sum / own.len() as f64).collect()
        };
        let stretches = if rows.len() > STRETCHES { STRETCHES } else { 0 };
        let mut means: Vec<Vec<f64>> = (0..stretches).map(mean).collect();
        for feature in 0..table.width() {
            let whole = means.iter().map(|mean| mean[feature]).sum::<f64>() / STRETCHES as f64;
            means.iter_mut().for_each(|mean| mean[feature] -= whole);
        }
        Self { means, rows: rows.len() }
    }

    /// The slow share of the residual with these `weights`, whose variance is 1.
    pub fn share(&self, weights: &[f64]) -> f64 {
        let squares: f64 = self.means.iter().map(|mean| dot(weights, mean).powi(2)).sum();
        beyond_chance(squares / STRETCHES as f64, self.rows as f64)
    }

    /// The covariance of the stretches' means.
    pub fn covariance(&self, width: usize) -> Lower {
        let product =
            |i, j| self.means.iter().map(|mean: &Vec<f64>| mean[i] * mean[j]).sum::<f64>();
        (0..width).map(|i| (0..=i).map(|j| product(i, j) / STRETCHES as f64).collect()).collect()
    }
}

/// A share, less what so many rows of noise would show.
fn beyond_chance(share: f64, rows: f64) -> f64 {
    (share - (STRETCHES - 1) as f64 / rows).clamp(0.0, 1.0)
}

/// Covariances of the features within the log's states.
pub(super) struct Spreads {
    pub whole: Lower,
    /// Of the means of stretches.
    pub slow: Lower,
    pub changes: Lower,
    pub rows_a_state: f64,
}

impl Spreads {
    /// Adds a state that holds a `share` of the rows.
    pub fn include(&mut self, covariance: &Lower, course: &Course, share: f64) {
        add_scaled(&mut self.whole, covariance, share);
        add_scaled(&mut self.slow, &course.covariance(covariance.len()), share);
    }

    /// Adds the least variance that each feature may have.
    pub fn add_floors(&mut self, floors: impl Iterator<Item = f64>) {
        for (k, floor) in floors.enumerate() {
            let floor = floor + ROUNDING * self.whole[k][k];
            self.whole[k][k] += floor;
            self.changes[k][k] += floor;
        }
    }

    fn share(&self, k: usize) -> f64 {
        beyond_chance(self.slow[k][k] / self.whole[k][k], self.rows_a_state)
    }

    /// The features that are slow given all the others, and more so than `alone`, from the slowest.
    fn drifting_apart(&self, inputs: usize, alone: &[f64]) -> Vec<usize> {
        let mut precision = precision(&self.whole);
        let (mut rest, mut apart): (Vec<usize>, _) = ((inputs..alone.len()).collect(), Vec::new());
        loop {
            // A row of the precision holds the weights of a feature's residual from all the others.
            let share = |(k, weights): (usize, &Vec<f64>)| {
                beyond_chance(variance_along(&self.slow, weights) / weights[k], self.rows_a_state)
            };
            let shares: Vec<f64> = precision.iter().enumerate().map(share).collect();
            let slow: Vec<usize> =
                rest.iter().copied().filter(|&k| shares[k] > alone[k].max(SLOW)).collect();
            let Some(slowest) = least(&slow, |k| -shares[k]) else { return apart };
            apart.push(slowest);
            rest.retain(|&k| k != slowest);
            // What is left is the precision of the others without it.
            let pivot = precision[slowest].clone();
            for row in &mut precision {
                let ratio = row[slowest] / pivot[slowest];
                row.iter_mut().zip(&pivot).for_each(|(entry, other)| *entry -= ratio * other);
            }
        }
    }

    /// Replaces each of the `rest` by its residual from a regression on `pivot`.
    fn regress_on(&mut self, pivot: usize, rest: &[usize]) {
        let slope = |&k: &usize| entry(&self.whole, k, pivot) / self.whole[pivot][pivot];
        let slopes: Vec<f64> = rest.iter().map(slope).collect();
        for matrix in [&mut self.whole, &mut self.slow, &mut self.changes] {
            let shared: Vec<f64> = rest.iter().map(|&k| entry(matrix, k, pivot)).collect();
            let own = matrix[pivot][pivot];
            for (a, &i) in rest.iter().enumerate() {
                for (b, &j) in rest[..=a].iter().enumerate() {
                    matrix[i][j] +=
                        slopes[a] * (slopes[b] * own - shared[b]) - slopes[b] * shared[a];
                }
            }
        }
    }
}

/// A feature in its place in a channel.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub feature: usize,
    /// The slow share of its residual from the features before it.
    pub share: f64,
    pub role: Role,
}

/// Orders the features so that few residuals drift. The first `inputs` stay in front.
///
/// A sensor that follows the others, but for a drift of its own, comes last. Of the rest the
/// steadiest goes next. Once all that are left drift, the one that drifts most by itself goes next:
/// it may be the cause, as the weather is, and the others steady given it.
pub(super) fn place(mut spreads: Spreads, inputs: usize) -> Vec<Placed> {
    let mut rest: Vec<usize> = (0..spreads.whole.len()).collect();
    let alone: Vec<f64> = rest.iter().map(|&k| spreads.share(k)).collect();
    let mut last = spreads.drifting_apart(inputs, &alone);
    let mut placed = Vec::new();
    while let Some(&first) = rest.first() {
        let others: Vec<usize> = rest.iter().copied().filter(|k| !last.contains(k)).collect();
        let feature = match least(&others, |k| spreads.share(k)) {
            _ if first < inputs => first,
            Some(steadiest) if spreads.share(steadiest) <= DRIFTING => steadiest,
            _ => least(&others, |k| -alone[k]).or_else(|| last.pop()).unwrap_or(first),
        };
        let share = spreads.share(feature);
        let is_smooth =
            spreads.changes[feature][feature] < SMOOTH * spreads.whole[feature][feature];
        let role = match share {
            _ if feature < inputs => Role::Input,
            _ if share > DRIFTING => Role::Drifting,
            _ if share > SLOW || is_smooth => Role::Slow,
            _ => Role::Steady,
        };
        placed.push(Placed { feature, share, role });
        rest.retain(|&k| k != feature);
        spreads.regress_on(feature, &rest);
    }
    placed
}

fn least(features: &[usize], key: impl Fn(usize) -> f64) -> Option<usize> {
    features.iter().copied().reduce(|best, k| if key(k) < key(best) { k } else { best })
}
