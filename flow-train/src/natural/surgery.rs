//! Adding a layer where it would help most, and removing the one that helps least.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector, Matrix2, Vector2};
use rand::RngExt;

use super::network::{ANGLE, Bend, PLACE, SHARPNESS, STRETCH, layer};
use super::optimiser::{Optimiser, Quadratic, damped};
use super::{Network, Objective, knob};
use crate::number::WIDTH;

impl Optimiser {
    /// Inserts `count` layers that do nothing yet: of many candidates, those that promise most.
    pub fn grow(&mut self, objective: &dyn Objective, network: &mut Network, count: usize) {
        self.batch.resize(knob("gbatch", 1024.0) as usize);
        objective.draw(&network.compile(), &mut self.rng, &mut self.batch);
        let mut candidates: Vec<(usize, Bend)> = (0..(knob("cands", 64.0) as usize).max(2 * count))
            .map(|_| self.candidate(network))
            .collect();
        candidates.sort_by_key(|&(depth, _)| depth);

        let mut crowded = network.clone();
        let places = crowded.insert(&candidates);
        let (_, gradient) = self.probe(objective, &crowded, &places, 0.0);
        let promise = |k: usize| {
            let row = 5 * k + STRETCH;
            let metric: Matrix2<f64> =
                self.batch.metric(row..row + 2).fixed_view::<2, 2>(0, 0).into();
            let ridge = Matrix2::identity() * (objective.prior() + knob("gridge", 1e-3));
            squared_length(gradient.fixed_rows::<2>(row).into(), metric + ridge)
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
        let chosen = match self.optimum(objective, &crowded, &active) {
            Some(optimum) => {
                best(&shortlist, (first..active.len()).map(|k| optimum.worth(k)), count)
            }
            None => shortlist[..count].to_vec(),
        };
        network.insert(&chosen);
    }

    /// Removes the layer that the others can best make up for, and has them start to.
    pub fn prune(&mut self, objective: &dyn Objective, network: &mut Network) {
        self.batch.resize(knob("gbatch", 1024.0) as usize);
        let active = self.window(network);
        let mut weakest = 0;
        if let Some(optimum) = self.optimum(objective, network, &active) {
            let noise = knob("pnoise", 1.0);
            let worths = (0..active.len())
                .map(|k| optimum.worth(k) * (noise * self.rng.random::<f64>()).exp());
            weakest = worths.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(k, _)| k);
            let row = 5 * weakest + STRETCH;
            let own = Vector2::from_row_slice(&network.bends[active[weakest]][STRETCH..]);
            if let Some(stiffness) = optimum.freedom(weakest).try_inverse() {
                let amends =
                    optimum.covariance.columns(row, 2) * (stiffness * own) * -knob("amend", 1.0);
                network.shift(&active, amends.as_slice());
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
    ) -> Option<Optimum> {
        let Quadratic { gradient, metric, .. } = self.survey(objective, network, active, 0.0);
        let covariance = damped(metric, knob("sdamp", 1e-3))?.inverse();
        let parameters = DVector::from(network.parameters(active)) - &covariance * gradient;
        Some(Optimum { parameters, covariance })
    }
}

/// The bottom of a quadratic model of the loss.
struct Optimum {
    parameters: DVector<f64>,
    /// The inverse of the metric.
    covariance: DMatrix<f64>,
}

impl Optimum {
    /// The covariance of the stretch and slide of the `k`th active layer.
    fn freedom(&self, k: usize) -> Matrix2<f64> {
        self.covariance.fixed_view::<2, 2>(5 * k + STRETCH, 5 * k + STRETCH).into()
    }

    /// Twice the rise in loss if the `k`th active layer had to do nothing, and the rest adapted.
    fn worth(&self, k: usize) -> f64 {
        squared_length(self.parameters.fixed_rows::<2>(5 * k + STRETCH).into(), self.freedom(k))
    }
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
