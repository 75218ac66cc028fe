//! The trainable form of a flow, in standard units: a base, layers, and an affine map.

use std::iter::repeat_n;

use fearless_simd::Level;
use flow_nostd::{Direction, Layer};

use super::base::{COMPONENT_WIDTH, CompiledComponent, normalise};
use super::layer::{CompiledLayer, Regulariser, TrainableLayer};
use super::objective::{Objective, Tuning};
use super::scores::Batch;
use super::strata::{Draw, Strata};
use crate::geometry::{ConditionalAffine, Frame, InputMap, Setting};
use crate::model::draft::{Component, Draft, Motion};

use crate::simd::WIDTH;

/// About what a layer or a component gains, in nats over all rows, by fitting noise alone. With
/// inputs a layer has more parameters, and gains more in proportion.
const PLACE_COST: f64 = 8.0;
/// A Gaussian on this few rows can be as thin as it likes, and gain without limit.
const TOO_FEW_ROWS: f64 = 4.0;
/// Such a one costs as much as this many places.
const MAX_SCARCITY: f64 = 10.0;
/// Noise gives a segment of an input's map half a nat on average, and seldom this much over many.
const SEGMENT_COST: f64 = 1.5;

#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub(super) direction: Direction,
    /// One component is always the standard normal.
    pub(super) base: Vec<Component>,
    pub(super) layers: Vec<TrainableLayer>,
    /// The affine map, on the data's side.
    pub(super) affine: ConditionalAffine,
    /// The terms of it that may move, in order.
    pub(super) terms: Vec<usize>,
    /// Whether the inputs may move the base's weights.
    pub(super) moves_weights: bool,
}

/// How many of each part a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub components: usize,
    pub layers: usize,
}

impl Size {
    pub fn places(self) -> usize {
        self.layers + if self.components > 1 { self.components } else { 0 }
    }
}

/// The parts that move in a step. Their parameters come in the order of these fields.
#[derive(Clone, Debug, Default)]
pub(super) struct Active {
    pub layers: Vec<usize>,
    pub components: Vec<usize>,
    /// Of the affine map.
    pub terms: Vec<usize>,
    /// The inputs whose maps move.
    pub maps: Vec<usize>,
}

/// The derivatives of a term in the loss that depends on one parameter.
pub(super) struct PenaltyDerivatives {
    pub slope: f64,
    pub curvature: f64,
}

/// A network as the lanes run it.
pub(crate) struct CompiledNetwork {
    pub(super) direction: Direction,
    pub(super) base: Vec<CompiledComponent>,
    pub(super) layers: Vec<CompiledLayer>,
    pub(super) affine: ConditionalAffine,
    /// How many inputs move the weights: all or none.
    pub(super) weight_inputs: usize,
}

impl Network {
    /// The objective's initial affine map, with no layers.
    pub(super) fn gaussian(objective: &dyn Objective) -> Self {
        Self {
            direction: objective.tuning().direction(),
            base: vec![Component::STANDARD],
            layers: Vec::new(),
            affine: objective.initial_affine().clone(),
            terms: (0..objective.initial_affine().coefficients.len()).collect(),
            moves_weights: true,
        }
    }

    pub fn size(&self) -> Size {
        Size { components: self.base.len(), layers: self.layers.len() }
    }

    pub(super) fn inputs(&self) -> usize {
        self.affine.inputs()
    }

    /// How many inputs move the weights: all or none.
    pub(super) fn weight_inputs(&self) -> usize {
        if self.moves_weights && self.base.len() > 1 { self.inputs() } else { 0 }
    }

    fn learned_maps(&self) -> impl Iterator<Item = (usize, &InputMap)> {
        self.affine.maps.iter().enumerate().filter(|(_, map)| map.is_learned)
    }

    pub(super) fn compile(&self) -> CompiledNetwork {
        CompiledNetwork {
            direction: self.direction,
            base: self.base.iter().map(CompiledComponent::new).collect(),
            layers: self.layers.iter().map(|layer| layer.compile(self.inputs())).collect(),
            affine: self.affine.clone(),
            weight_inputs: self.weight_inputs(),
        }
    }

    /// All of the network.
    pub(super) fn everything(&self) -> Active {
        // A mixture can do all that a fixed affine map can, and the standard normal nothing.
        let is_mixture = self.base.len() > 1;
        Active {
            layers: (0..self.layers.len()).collect(),
            components: (0..self.base.len()).filter(|_| is_mixture).collect(),
            terms: self.terms[usize::from(is_mixture)..].to_vec(),
            maps: self.learned_maps().map(|(input, _)| input).collect(),
        }
    }

    /// What the prior, the risk of fitting noise and a chip's rounding add to the loss.
    pub(super) fn penalty(&self, tuning: Tuning, units: &Frame) -> f64 {
        let squares =
            self.regularised(&self.everything()).map(|(value, rule)| rule.prior * value * value);
        let prior = tuning.prior / 2.0 * squares.sum::<f64>();
        let overfit = tuning.rows.map_or(0.0, |rows| self.overfit(rows));
        prior + overfit + tuning.accuracy_cost * self.inaccuracy(units)
    }

    /// The nats a row that its parts would gain by fitting noise alone.
    pub(super) fn overfit(&self, rows: f64) -> f64 {
        let scarcity = |part: &Component| {
            (1.0 - TOO_FEW_ROWS / (part.weight * rows)).max(MAX_SCARCITY.recip()).recip()
        };
        let layer = TrainableLayer::width(self.inputs()) as f64 / TrainableLayer::width(0) as f64;
        let component = 1.0 + self.weight_inputs() as f64 / COMPONENT_WIDTH as f64;
        let components: f64 = self.base.iter().map(scarcity).sum();
        let places = layer * self.layers.len() as f64 + component * components;
        let segments: usize = self.learned_maps().map(|(_, map)| map.segments()).sum();
        (PLACE_COST * places + SEGMENT_COST * segments as f64) / rows
    }

    /// Each active parameter, with what holds it back.
    fn regularised(&self, active: &Active) -> impl Iterator<Item = (f64, Regulariser)> + use<> {
        let mut all = Vec::new();
        for &k in &active.layers {
            let mut layer = self.layers[k];
            all.extend(layer.parameters(self.inputs()).map(|(value, rule)| (*value, rule)));
        }
        for &k in &active.components {
            all.extend(repeat_n((0.0, Regulariser::NONE), COMPONENT_WIDTH));
            let slopes = &self.base[k].slopes[..self.weight_inputs()];
            all.extend(slopes.iter().map(|&slope| (slope, Regulariser::WEIGHT_SLOPE)));
        }
        for &term in &active.terms {
            let [shape, offset] =
                [if term > 0 { Regulariser::SLOPE } else { Regulariser::NONE }, Regulariser::NONE];
            let rules = [shape, shape, shape, offset, offset];
            all.extend(self.affine.coefficients[term].into_iter().zip(rules));
        }
        for &input in &active.maps {
            all.extend(repeat_n((0.0, Regulariser::NONE), self.affine.maps[input].segments()));
        }
        all.into_iter()
    }

    /// What the prior and the limits add, for each active parameter.
    pub(super) fn penalty_derivatives(
        &self,
        active: &Active,
        prior: f64,
    ) -> impl Iterator<Item = PenaltyDerivatives> {
        self.regularised(active).map(move |(value, Regulariser { prior: factor, limits })| {
            let prior = factor * prior;
            let beyond = value - value.clamp(limits[0], limits[1]);
            PenaltyDerivatives {
                slope: prior * value + beyond.powi(3) / 3.0,
                curvature: prior + beyond * beyond,
            }
        })
    }

    /// Adds `change` to the active parameters.
    pub(super) fn shift(&mut self, active: &Active, change: &[f64]) {
        let (inputs, mut change) = (self.inputs(), change.iter().copied());
        for &k in &active.layers {
            self.layers[k].parameters(inputs).zip(&mut change).for_each(|((at, _), by)| *at += by);
        }
        let weight_inputs = self.weight_inputs();
        for &k in &active.components {
            self.base[k].shift(&std::array::from_fn(|_| change.next().unwrap_or_default()));
            self.base[k].slopes[..weight_inputs]
                .iter_mut()
                .zip(&mut change)
                .for_each(|(at, by)| *at += by);
        }
        normalise(&mut self.base);
        for &k in &active.terms {
            self.affine.coefficients[k].iter_mut().zip(&mut change).for_each(|(at, by)| *at += by);
        }
        for &input in &active.maps {
            self.affine.maps[input].shift(&mut change);
        }
    }

    /// The log-density at each of `draws`, in standard units.
    pub fn log_densities(&self, draws: &[Draw]) -> Vec<f64> {
        let (compiled, blocks, mut batch) =
            (self.compile(), draws.len().div_ceil(WIDTH), Batch::default());
        batch.resize(blocks * WIDTH);
        Strata::in_order(&draws.iter().collect::<Vec<_>>(), self.inputs())
            .next(&mut batch, 0..blocks);
        if self.direction == Direction::BaseToData {
            batch.pull_back(&compiled, 0..blocks);
        }
        batch.run(Level::new(), &compiled, &Active::default());
        batch.log_q.iter().flat_map(|block| block.0).take(draws.len()).map(f64::from).collect()
    }

    /// The same flow in the user's units, to which `units` carries the standard ones.
    pub fn draft(&self, units: &Frame) -> Draft {
        let at_end = |k: usize| self.layers_at(&std::array::from_fn(|j| f64::from(j == k)));
        let motion = (self.inputs() > 0).then(|| Motion {
            maps: self.affine.maps.clone(),
            extrapolation: Vec::new(),
            at_ends: (0..self.inputs()).map(at_end).collect(),
            terms: self.affine.within(units).coefficients[1..].iter().map(|&f| (f, 0.0)).collect(),
        });
        Draft { motion, ..self.draft_at(units, &Setting::default()) }
    }

    /// The plain flow at one setting of the inputs.
    pub(super) fn draft_at(&self, units: &Frame, setting: &Setting) -> Draft {
        let frame = units.after(&self.affine.at(setting));
        Draft {
            base: self.base.clone(),
            ..Draft::new(self.direction, self.layers_at(setting), frame)
        }
    }

    fn layers_at(&self, setting: &Setting) -> Vec<Layer<f64>> {
        self.layers.iter().map(|layer| layer.at(self.inputs(), setting)).collect()
    }
}
