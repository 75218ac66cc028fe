//! Adding layers where they would help most, and removing the one that helps least.
//!
//! A layer's effect is its stretch and its slide. With both at zero it does nothing, so it can be
//! added or removed freely, and the metric tells what changing them is worth.

use std::f64::consts::PI;

use nalgebra::{Matrix2, Vector2};
use rand::RngExt;

use super::Network;
use super::cholesky::Cholesky;
use super::network::{ANGLE, Bend, PLACE, SHARPNESS, STRETCH, layer};
use super::optimiser::{Optimiser, Stage, largest};
use crate::simd::WIDTH;

/// The batch that layers are ranked on.
const BATCH: usize = 1024;
const CANDIDATES: usize = 48;
/// How many more candidates than needed get a close look.
const RUNNERS_UP: usize = 12;

/// A layer, and the number of old layers that would come before it.
type Newcomer = (usize, Bend);

impl Optimiser<'_> {
    /// Inserts `count` layers that do nothing yet: of many candidates, those that promise most.
    pub fn grow(&mut self, network: &mut Network, count: usize, heat: f64) {
        self.batch.resize(BATCH);
        self.objective.draw(&network.compile(), &mut self.rng, &mut self.batch);
        let mut candidates: Vec<Newcomer> =
            (0..CANDIDATES + count).map(|_| self.candidate(network)).collect();
        candidates.sort_by_key(|&(depth, _)| depth);

        let (crowded, places) = network.with(&candidates);
        let (_, gradient) = self.probe(&crowded, &places, heat);
        let ridge = Matrix2::identity() * (self.objective.needs().prior + 3e-3);
        let promise = |k: usize| {
            let mut metric = self.batch.metric(5 * k + STRETCH..5 * k + STRETCH + 2);
            let metric = Matrix2::from_fn(|i, j| f64::from(*metric.at(i.max(j), i.min(j))));
            squared_length(effect(&gradient, k), metric + ridge)
        };
        let shortlist = best(&candidates, (0..candidates.len()).map(promise), count + RUNNERS_UP);

        // Much of that promise the old layers could keep themselves. Rank by what is left.
        let (crowded, places) = network.with(&shortlist);
        let active = self.window(&crowded, &places);
        let worths = self.worths(&crowded, &active, heat, places.len());
        *network = network.with(&best(&shortlist, worths.into_iter(), count)).0;
    }

    /// Fades out, over `stage`, a layer that the others can make up for, and removes it.
    pub fn prune(&mut self, network: &mut Network, stage: Stage) {
        self.batch.resize(BATCH);
        let active = self.window(network, &[]);
        let worths = self.worths(network, &active, stage.heats[0], active.len());
        // The worths are rough, so near ties go either way.
        let blurred =
            worths.into_iter().map(|worth| worth * (1.5 * self.rng.random::<f64>()).exp());
        if let Some((_, weakest)) = blurred.zip(active).min_by(|a, b| a.0.total_cmp(&b.0)) {
            self.descend(network, stage, Some(weakest));
            network.bends.remove(weakest);
        }
    }

    /// A layer that does nothing, at any depth and angle, whose line passes through a batch point.
    fn candidate(&mut self, network: &Network) -> Newcomer {
        let depth = self.rng.random_range(0..=network.bends.len());
        let at = self.rng.random_range(0..self.batch.len());
        let input = Vector2::from(
            self.batch.inputs[at / WIDTH].map(|block| f64::from(block.0[at % WIDTH])),
        );
        let point = network.bends[..depth].iter().fold(input, |z, &bend| layer(bend).forward(z).0);
        let mut bend = [0.0; 5];
        bend[ANGLE] = self.rng.random_range(0.0..PI);
        bend[PLACE] = point.x * bend[ANGLE].cos() + point.y * bend[ANGLE].sin();
        bend[SHARPNESS] = self.rng.random_range(0.0..2.9);
        (depth, bend)
    }

    /// For the first `count` active layers: twice the rise in a quadratic model of the loss, from
    /// its bottom, if that layer had to do nothing and the rest adapted.
    fn worths(&mut self, network: &Network, active: &[usize], heat: f64, count: usize) -> Vec<f64> {
        let (loss, gradient) = self.probe(network, active, heat);
        let Some(factor) = self.factor(network, active, loss) else { return vec![0.0; count] };
        let descent = factor.solve(&gradient);
        let worth = |k: usize| {
            let at_bottom = effect(&network.bends[active[k]], 0) - effect(&descent, k);
            squared_length(at_bottom, Freedom::of(&factor, k).own)
        };
        (0..count).map(worth).collect()
    }
}

/// Amends a step so that the first active layer, `bend`, loses an even share of its effect over the
/// `steps` that are left, and the other parameters make up for it.
pub(super) fn fade(change: &mut [f64], factor: &Cholesky, bend: &Bend, steps: usize) {
    let wanted = -effect(bend, 0) / steps as f64;
    let Freedom { columns: [by_stretch, by_slide], own } = Freedom::of(factor, 0);
    let force = own.try_inverse().unwrap_or_default() * (wanted - effect(change, 0));
    let amends: Vec<f64> =
        by_stretch.iter().zip(by_slide).map(|(a, b)| a * force.x + b * force.y).collect();
    let shrink = (0.5 / largest(&amends)).min(1.0);
    change.iter_mut().zip(amends).for_each(|(value, amend)| *value += shrink * amend);
    change[STRETCH..][..2].copy_from_slice(wanted.as_slice());
}

/// How the parameters give way to a push on one layer's effect: two columns of the inverse metric.
struct Freedom {
    columns: [Vec<f64>; 2],
    /// The rows for that effect itself.
    own: Matrix2<f64>,
}

impl Freedom {
    fn of(factor: &Cholesky, k: usize) -> Self {
        let columns = [0, 1].map(|offset| factor.inverse_column(5 * k + STRETCH + offset));
        Self {
            own: Matrix2::from_columns(&[effect(&columns[0], k), effect(&columns[1], k)]),
            columns,
        }
    }
}

/// The entries for the effect of the `k`th active layer.
fn effect(values: &[f64], k: usize) -> Vector2<f64> {
    Vector2::from_row_slice(&values[5 * k + STRETCH..][..2])
}

/// vᵀ·matrix⁻¹·v, or zero if that is not a number.
fn squared_length(v: Vector2<f64>, matrix: Matrix2<f64>) -> f64 {
    matrix.try_inverse().map_or(0.0, |inverse| v.dot(&(inverse * v)).max(0.0))
}

/// The `count` candidates with the highest marks, still in order.
fn best(candidates: &[Newcomer], marks: impl Iterator<Item = f64>, count: usize) -> Vec<Newcomer> {
    let mut ranked: Vec<(usize, f64)> = marks.enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked.sort_by_key(|&(k, _)| k);
    ranked.into_iter().map(|(k, _)| candidates[k]).collect()
}

impl Network {
    /// This network with more layers, given in order of depth, and the places where they end up.
    fn with(&self, newcomers: &[Newcomer]) -> (Self, Vec<usize>) {
        let (mut network, mut places) = (self.clone(), Vec::new());
        for (earlier, &(depth, bend)) in newcomers.iter().enumerate() {
            network.bends.insert(depth + earlier, bend);
            places.push(depth + earlier);
        }
        (network, places)
    }
}
