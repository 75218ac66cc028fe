//! Adding a layer where it would help most, and removing the one that helps least.

use std::f64::consts::PI;

use nalgebra::{Matrix2, Vector2};
use rand::RngExt;

use super::metric::Factor;
use super::network::{ANGLE, Bend, PLACE, SHARPNESS, STRETCH, layer};
use super::optimiser::Optimiser;
use super::{Network, Objective, knob};
use crate::number::WIDTH;

impl Optimiser {
    /// Inserts `count` layers that do nothing yet: of many candidates, those that promise most.
    pub fn grow(
        &mut self,
        objective: &dyn Objective,
        network: &mut Network,
        count: usize,
        heat: f64,
    ) {
        self.batch.resize(super::search::batch("gbatch", 1024.0));
        objective.draw(&network.compile(), &mut self.rng, &mut self.batch);
        let mut candidates: Vec<(usize, Bend)> = (0..(knob("cands", 64.0) as usize).max(2 * count))
            .map(|_| self.candidate(network))
            .collect();
        candidates.sort_by_key(|&(depth, _)| depth);

        let mut crowded = network.clone();
        let places = crowded.insert(&candidates);
        let (_, gradient) = self.probe(objective, &crowded, &places, heat);
        let promise = |k: usize| {
            let row = 5 * k + STRETCH;
            let mut metric = self.batch.metric(row..row + 2);
            let metric = Matrix2::from_fn(|i, j| f64::from(*metric.at(i.max(j), i.min(j))));
            let ridge = Matrix2::identity() * (objective.prior() + knob("gridge", 1e-3));
            squared_length(effect(&gradient, k), metric + ridge)
        };
        let shortlist = best(
            &candidates,
            (0..candidates.len()).map(promise),
            count + knob("short", 8.0) as usize,
        );

        // Much of that promise the other layers could keep themselves. Rank by what is left.
        let mut crowded = network.clone();
        let places = crowded.insert(&shortlist);
        let mut active = self.window(&crowded);
        active.retain(|k| !places.contains(k));
        let first = active.len();
        active.extend(&places);
        let chosen = match self.optimum(objective, &crowded, &active, heat) {
            Some(optimum) => {
                best(&shortlist, (first..active.len()).map(|k| optimum.worth(k)), count)
            }
            None => shortlist[..count].to_vec(),
        };
        network.insert(&chosen);
    }

    /// Removes the layer that the others can best make up for, and has them start to.
    pub fn prune(&mut self, objective: &dyn Objective, network: &mut Network) {
        self.batch.resize(super::search::batch("gbatch", 1024.0));
        let active = self.window(network);
        let mut weakest = 0;
        if let Some(optimum) = self.optimum(objective, network, &active, 0.0) {
            let noise = knob("pnoise", 1.0);
            let worths = (0..active.len())
                .map(|k| optimum.worth(k) * (noise * self.rng.random::<f64>()).exp());
            weakest = worths.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(k, _)| k);
            let (columns, freedom) = optimum.freedom(weakest);
            if let Some(stiffness) = freedom.try_inverse() {
                let force =
                    stiffness * effect(&network.parameters(&active), weakest) * -knob("amend", 1.0);
                let mut amends: Vec<f64> = columns[0]
                    .iter()
                    .zip(&columns[1])
                    .map(|(a, b)| a * force.x + b * force.y)
                    .collect();
                amends[5 * weakest..][..5].fill(0.0);
                let shrink = (knob("amax", 0.5)
                    / amends.iter().fold(0.0, |top, a| a.abs().max(top)))
                .min(1.0);
                amends.iter_mut().for_each(|a| *a *= shrink);
                network.shift(&active, &amends);
            }
        }
        network.bends.remove(active[weakest]);
    }

    /// A layer that does nothing, at any depth and angle, whose line passes through a batch point.
    fn candidate(&mut self, network: &Network) -> (usize, Bend) {
        let depth = self.rng.random_range(0..=network.bends.len());
        let at = self.rng.random_range(0..self.batch.len());
        let input = Vector2::from(
            self.batch.inputs[at / WIDTH].map(|block| f64::from(block.0[at % WIDTH])),
        );
        let point = network.bends[..depth].iter().fold(input, |z, &bend| layer(bend).forward(z).0);
        let mut bend = [0.0; 5];
        bend[ANGLE] = self.rng.random_range(0.0..PI);
        bend[PLACE] = point.x * bend[ANGLE].cos() + point.y * bend[ANGLE].sin();
        bend[SHARPNESS] = self.rng.random_range(knob("smin", -0.4)..knob("smax", 2.5));
        (depth, bend)
    }

    fn optimum(
        &mut self,
        objective: &dyn Objective,
        network: &Network,
        active: &[usize],
        heat: f64,
    ) -> Option<Optimum> {
        let (loss, gradient) = self.probe(objective, network, active, heat);
        let factor = self.factor(objective, network, active, loss)?;
        let mut parameters = network.parameters(active);
        parameters.iter_mut().zip(factor.solve(&gradient)).for_each(|(value, step)| *value -= step);
        Some(Optimum { parameters, factor })
    }
}

/// The bottom of a quadratic model of the loss.
struct Optimum {
    parameters: Vec<f64>,
    factor: Factor,
}

impl Optimum {
    /// The inverse metric's columns for the effect of the `k`th active layer, and their own block.
    fn freedom(&self, k: usize) -> ([Vec<f64>; 2], Matrix2<f64>) {
        let columns = [0, 1].map(|offset| {
            let mut unit = vec![0.0; self.parameters.len()];
            unit[5 * k + STRETCH + offset] = 1.0;
            self.factor.solve(&unit)
        });
        let block = Matrix2::from_columns(&[effect(&columns[0], k), effect(&columns[1], k)]);
        (columns, block)
    }

    /// Twice the rise in loss if the `k`th active layer had to do nothing, and the rest adapted.
    fn worth(&self, k: usize) -> f64 {
        squared_length(effect(&self.parameters, k), self.freedom(k).1)
    }
}

/// The entries for the stretch and the slide of the `k`th active layer.
fn effect(values: &[f64], k: usize) -> Vector2<f64> {
    Vector2::from_row_slice(&values[5 * k + STRETCH..][..2])
}

/// vᵀ·matrix⁻¹·v, or zero if that is not a number.
fn squared_length(v: Vector2<f64>, matrix: Matrix2<f64>) -> f64 {
    matrix.try_inverse().map_or(0.0, |inverse| v.dot(&(inverse * v)).max(0.0))
}

/// The `count` candidates with the highest marks, still in order.
fn best(
    candidates: &[(usize, Bend)],
    marks: impl Iterator<Item = f64>,
    count: usize,
) -> Vec<(usize, Bend)> {
    let mut ranked: Vec<(usize, f64)> = marks.enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked.sort_by_key(|&(k, _)| k);
    ranked.into_iter().map(|(k, _)| candidates[k]).collect()
}

impl Network {
    /// Inserts layers, given in order of depth, and returns where they end up.
    fn insert(&mut self, newcomers: &[(usize, Bend)]) -> Vec<usize> {
        let place = |(earlier, &(depth, bend)): (usize, &(usize, Bend))| {
            self.bends.insert(depth + earlier, bend);
            depth + earlier
        };
        newcomers.iter().enumerate().map(place).collect()
    }
}
