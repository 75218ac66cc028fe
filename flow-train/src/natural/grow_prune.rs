//! Adding layers where they would help most, and removing the one that helps least.
//!
//! A layer with no effect does nothing, so it can be added or removed freely, and the metric tells
//! what changing its effect is worth: its saliency, as in optimal brain surgery.

use std::f64::consts::PI;

use flow_nostd::{Direction, Vector2};
use rand::RngExt;

use super::cholesky::Cholesky;
use super::layer::TrainableLayer;
use super::network::{Active, Network};
use super::optimiser::{Optimiser, Stage};
use crate::geometry::InputMap;
use crate::order;
use crate::simd::{Block, WIDTH};

/// The batch that layers are ranked on.
const BATCH: usize = 1024;
/// How many more random layers than needed are tried. Twice as many found none better.
const CANDIDATES: usize = 48;
/// How many more candidates than needed get a close look.
const RUNNERS_UP: usize = 12;
/// A candidate's tanh is from one standard unit wide down to an eighteenth of that.
const SHARPEST: f64 = 2.9;
/// Keeps a candidate that few points feel from looking better than it is.
const RIDGE: f64 = 3e-3;
/// Saliencies are rough, so each is multiplied by e to a random power of up to this.
pub(super) const SALIENCY_NOISE: f64 = 1.5;

/// The batch that terms are ranked on. Its own noise must be below the rows'.
const TERM_BATCH: usize = 8192;
/// Noise gives a term's five parameters this much χ² one time in a hundred.
const TERM_COST: f64 = 15.0;
/// On fewer rows than this for each term, χ² no longer tells.
const ROWS_A_TERM: f64 = 10.0;

/// A layer, and the number of old layers that would come before it.
type Insertion = (usize, TrainableLayer);

impl Optimiser<'_> {
    /// Inserts `count` layers that do nothing yet: of many candidates, those that promise most.
    pub fn grow(&mut self, network: &mut Network, count: usize, heat: f64) {
        self.batch.resize(BATCH);
        self.objective.draw(&network.compile(), self.rng, self.batch);
        let mut candidates: Vec<Insertion> =
            (0..CANDIDATES + count).map(|_| self.candidate(network)).collect();
        order::sort_by_key(&mut candidates, |&(depth, _)| depth as f64);

        let (crowded, layers) = network.with(&candidates);
        let (_, gradient) = self.probe(&crowded, &Active { layers, ..Active::default() }, heat);
        let ridge = (self.objective.tuning().prior + RIDGE) as f32;
        let promise = |k: usize| {
            let effect = effect_of(network, k);
            let factor = self.batch.metric(effect.clone()).factorise(ridge);
            factor.map_or(0.0, |factor| {
                dot(&gradient[effect.clone()], &factor.solve(&gradient[effect]))
            })
        };
        let shortlist = best(&candidates, (0..candidates.len()).map(promise), count + RUNNERS_UP);

        // Much of that promise the old parts could keep themselves. Rank by what is left.
        let (crowded, places) = network.with(&shortlist);
        let active = self.window(&crowded, &places);
        let saliencies = self.saliencies(&crowded, &active, heat, places.len());
        *network = network.with(&best(&shortlist, saliencies.into_iter(), count)).0;
    }

    /// Fades out, over `stage`, a layer that the rest can make up for, and removes it.
    pub fn prune(&mut self, network: &mut Network, stage: Stage) {
        self.batch.resize(BATCH);
        let active = self.window(network, &[]);
        let saliencies = self.saliencies(network, &active, stage.heats[0], active.layers.len());
        let blurred = saliencies
            .into_iter()
            .map(|saliency| saliency * (SALIENCY_NOISE * self.rng.random::<f64>()).exp());
        if let Some((_, weakest)) = blurred.zip(active.layers).min_by(|a, b| a.0.total_cmp(&b.0)) {
            self.descend(network, stage, Some(weakest));
            network.layers.remove(weakest);
        }
    }

    /// Drops the terms of the inputs that `rows` rows cannot tell from noise, weakest first.
    pub fn prune_terms(&mut self, network: &mut Network, rows: f64) {
        self.batch.resize(TERM_BATCH);
        while network.terms.len() > 1 {
            // A map could stand in for any term in this test, though in truth it can only rise.
            let active = Active { maps: Vec::new(), ..network.everything() };
            let (loss, gradient) = self.probe(network, &active, 0.0);
            let Some(factor) = self.factor(network, &active, loss) else { return };
            let descent = factor.solve(&gradient);
            let saliency = |k: usize| {
                let values = network.affine.coefficients[network.terms[k]];
                (saliency(values.into(), 5 * k, &descent, &factor), k)
            };
            let weakest = (1..network.terms.len()).map(saliency).min_by(|a, b| a.0.total_cmp(&b.0));
            let has_rows = rows >= ROWS_A_TERM * network.terms.len() as f64;
            let Some((_, k)) = weakest.filter(|&(saliency, _)| {
                saliency * rows < TERM_COST || !has_rows && network.terms.len() > 2
            }) else {
                return;
            };
            network.affine.coefficients[network.terms.remove(k)] = [0.0; 5];
        }
    }

    /// A layer that does nothing, at any depth and angle, whose line passes through a batch point.
    fn candidate(&mut self, network: &Network) -> Insertion {
        let depth = self.rng.random_range(0..=network.layers.len());
        let at = self.rng.random_range(0..self.batch.len());
        let (block, lane) = (at / WIDTH, |block: Block| f64::from(block.0[at % WIDTH]));
        let setting =
            InputMap::setting(&network.affine.maps, &self.batch.given[block].inputs.map(lane));
        let start = Vector2::from(match network.direction {
            Direction::BaseToData => self.batch.base[block].map(lane),
            Direction::DataToBase => {
                network.affine.at(&setting).inverse().apply(self.batch.data[block].map(lane))
            }
        });
        let through = |z, layer: &TrainableLayer| layer.at(network.inputs(), &setting).forward(z).0;
        let point = network.layers[..depth].iter().fold(start, through);
        let (angle, sharpness) =
            (self.rng.random_range(0.0..PI), self.rng.random_range(0.0..SHARPEST));
        let mut layer = TrainableLayer { angle, sharpness, ..TrainableLayer::default() };
        layer.offset[0] = point.x * angle.cos() + point.y * angle.sin();
        (depth, layer)
    }

    /// The [`saliency`] of the effect of each of the first `count` active layers.
    fn saliencies(
        &mut self,
        network: &Network,
        active: &Active,
        heat: f64,
        count: usize,
    ) -> Vec<f64> {
        let (loss, gradient) = self.probe(network, active, heat);
        let Some(factor) = self.factor(network, active, loss) else { return vec![0.0; count] };
        let descent = factor.solve(&gradient);
        let saliency = |k: usize| {
            let values = network.layers[active.layers[k]].effect_values(network.inputs());
            saliency(values, effect_of(network, k).start, &descent, &factor)
        };
        (0..count).map(saliency).collect()
    }
}

/// Twice the rise in a quadratic model of the loss, from its bottom, if the parameters from `first`
/// on, which have these `values`, had to be zero and the rest adapted.
fn saliency(mut values: Vec<f64>, first: usize, descent: &[f64], factor: &Cholesky) -> f64 {
    values.iter_mut().zip(&descent[first..]).for_each(|(value, by)| *value -= by);
    dot(&values, &factor.force(first, &values))
}

/// Which of the active parameters are the effect of the `k`th active layer.
fn effect_of(network: &Network, k: usize) -> std::ops::Range<usize> {
    let (effect, before) =
        (TrainableLayer::effect(network.inputs()), k * TrainableLayer::width(network.inputs()));
    before + effect.start..before + effect.end
}

/// Zero if it is negative or not a number, as only rounding can make it.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>().max(0.0)
}

/// The `count` candidates with the highest marks, still in order.
fn best(
    candidates: &[Insertion],
    marks: impl Iterator<Item = f64>,
    count: usize,
) -> Vec<Insertion> {
    let negated: Vec<f64> = marks.map(|mark| -mark).collect();
    let mut ranked = order::argsort(&negated);
    ranked.truncate(count);
    ranked.sort_unstable();
    ranked.into_iter().map(|k| candidates[k]).collect()
}

impl Network {
    /// This network with more layers, given in order of depth, and the places where they end up.
    fn with(&self, insertions: &[Insertion]) -> (Self, Vec<usize>) {
        let (mut network, mut places) = (self.clone(), Vec::new());
        for (earlier, &(depth, layer)) in insertions.iter().enumerate() {
            network.layers.insert(depth + earlier, layer);
            places.push(depth + earlier);
        }
        (network, places)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::geometry::ConditionalAffine;
    use crate::natural::optimiser::Workspace;
    use crate::natural::{Draw, Likelihood, Rng};

    const STAGE: Stage = Stage { steps: 60, batch: 1024, rates: [0.7, 0.05], heats: [0.0; 2] };
    /// The step has no determinant, so the rows' entropy is the standard normal's.
    const ENTROPY: f64 = 2.837_877;

    /// A standard normal with a step in it at x = 0.5, which one layer undoes exactly.
    fn stepped() -> Likelihood {
        let mut rng = Rng::seed_from_u64(1);
        let draw = |_| {
            let [x, y]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
            Draw { point: [x, y + 2.0 * (4.0 * (x - 0.5)).tanh()], ..Draw::default() }
        };
        Likelihood::new(
            &(0..1 << 16).map(draw).collect::<Vec<_>>(),
            ConditionalAffine::identity(&[]),
            1 << 16,
        )
    }

    #[test]
    fn growing_changes_nothing_but_finds_the_layer_and_pruning_keeps_it() {
        let objective = stepped();
        for seed in 0..4 {
            let (mut workspace, mut network) =
                (Workspace::new(seed), Network::gaussian(&objective));
            let mut optimiser = workspace.optimiser(&objective);
            optimiser.descend(&mut network, STAGE, None);
            let before = optimiser.evaluate(&network, 1 << 16).total;
            optimiser.grow(&mut network, 1, 0.0);
            assert!(
                (optimiser.evaluate(&network, 1 << 16).total - before).abs() < 1e-5
                    && before > ENTROPY + 0.2
            );
            assert!((network.layers[0].angle - PI / 2.0).abs() > 0.7, "{:?}", network.layers);
            optimiser.descend(&mut network, STAGE, None);
            assert!(optimiser.evaluate(&network, 1 << 16).total < ENTROPY + 0.02);

            optimiser.grow(&mut network, 3, 0.0);
            optimiser.descend(&mut network, Stage { steps: 5, ..STAGE }, None);
            (0..3).for_each(|_| optimiser.prune(&mut network, Stage { steps: 10, ..STAGE }));
            assert!(
                network.layers.len() == 1
                    && optimiser.evaluate(&network, 1 << 16).total < ENTROPY + 0.03
            );
        }
    }
}
