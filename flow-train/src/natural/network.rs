//! The trainable form of a flow, in standard units: a base, layers, and an affine map.

use std::iter::repeat_n;

use fearless_simd::Level;
use flow_nostd::{Direction, Layer};

use super::base::{COMPONENT_WIDTH, Gaussian, normalise};
use super::bend::{Bend, CompiledBend, Restraint};
use super::objective::{Needs, Objective};
use super::scores::Batch;
use super::strata::{Draw, Strata};
use crate::geometry::{Frame, Placement, Setting};
use crate::model::draft::{Component, Draft, Motion};
use crate::options::Input;
use crate::simd::WIDTH;

/// About what a layer or a component gains, in nats over all rows, by fitting noise alone. With
/// inputs a layer has more parameters, and gains more in proportion.
const PLACE_COST: f64 = 8.0;
/// A Gaussian on this few rows can be as thin as it likes, and gain without limit.
const TOO_FEW_ROWS: f64 = 4.0;

#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub(super) direction: Direction,
    /// One component is always the standard normal.
    pub(super) base: Vec<Component>,
    pub(super) bends: Vec<Bend>,
    /// The affine map, on the data's side.
    pub(super) placement: Placement,
    /// The terms of it that may move, in order.
    pub(super) terms: Vec<usize>,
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
    /// Of the placement.
    pub terms: Vec<usize>,
}

/// The derivatives of a term in the loss that depends on one parameter.
pub(super) struct Spring {
    pub slope: f64,
    pub curvature: f64,
}

/// A network as the lanes run it.
pub(crate) struct Compiled {
    pub(super) direction: Direction,
    pub(super) base: Vec<Gaussian>,
    pub(super) bends: Vec<CompiledBend>,
    pub(super) placement: Placement,
}

impl Network {
    /// The objective's outline, with no layers.
    pub(super) fn gaussian(objective: &dyn Objective) -> Self {
        Self {
            direction: objective.needs().direction,
            base: vec![Component::STANDARD],
            bends: Vec::new(),
            placement: objective.outline().clone(),
            terms: (0..objective.outline().coefficients.len()).collect(),
        }
    }

    pub fn size(&self) -> Size {
        Size { components: self.base.len(), layers: self.bends.len() }
    }

    pub(super) fn inputs(&self) -> usize {
        self.placement.inputs
    }

    pub(super) fn compile(&self) -> Compiled {
        Compiled {
            direction: self.direction,
            base: self.base.iter().map(Gaussian::new).collect(),
            bends: self.bends.iter().map(|bend| bend.compile(self.inputs())).collect(),
            placement: self.placement.clone(),
        }
    }

    /// All of the network.
    pub(super) fn everything(&self) -> Active {
        // A mixture can do all that a fixed affine map can, and the standard normal nothing.
        let is_mixture = self.base.len() > 1;
        Active {
            layers: (0..self.bends.len()).collect(),
            components: (0..self.base.len()).filter(|_| is_mixture).collect(),
            terms: self.terms[usize::from(is_mixture)..].to_vec(),
        }
    }

    /// What the prior, the risk of fitting noise and a chip's rounding add to the loss.
    pub(super) fn penalty(&self, needs: Needs, units: &Frame) -> f64 {
        let squares =
            self.restrained(&self.everything()).map(|(value, rule)| rule.prior * value * value);
        let prior = needs.prior / 2.0 * squares.sum::<f64>();
        let scarcity =
            |part: &Component| (1.0 - TOO_FEW_ROWS / (part.weight * needs.rows)).max(0.1).recip();
        let layer = Bend::width(self.inputs()) as f64 / Bend::width(0) as f64;
        let places = layer * self.bends.len() as f64 + self.base.iter().map(scarcity).sum::<f64>();
        prior + PLACE_COST * places / needs.rows + needs.accuracy_cost * self.inaccuracy(units)
    }

    /// Each active parameter, with what holds it back.
    fn restrained(&self, active: &Active) -> impl Iterator<Item = (f64, Restraint)> + use<> {
        let mut all = Vec::new();
        for &k in &active.layers {
            let mut bend = self.bends[k];
            all.extend(bend.parameters(self.inputs()).map(|(value, rule)| (*value, rule)));
        }
        all.extend(repeat_n((0.0, Restraint::NONE), COMPONENT_WIDTH * active.components.len()));
        for &term in &active.terms {
            let [shape, offset] =
                [if term > 0 { Restraint::SLOPE } else { Restraint::NONE }, Restraint::NONE];
            let rules = [shape, shape, shape, offset, offset];
            all.extend(self.placement.coefficients[term].into_iter().zip(rules));
        }
        all.into_iter()
    }

    /// What the prior and the limits add, for each active parameter.
    pub(super) fn springs(&self, active: &Active, prior: f64) -> impl Iterator<Item = Spring> {
        self.restrained(active).map(move |(value, Restraint { prior: factor, limits })| {
            let prior = factor * prior;
            let beyond = value - value.clamp(limits[0], limits[1]);
            Spring {
                slope: prior * value + beyond.powi(3) / 3.0,
                curvature: prior + beyond * beyond,
            }
        })
    }

    /// Adds `change` to the active parameters.
    pub(super) fn shift(&mut self, active: &Active, change: &[f64]) {
        let (inputs, mut change) = (self.inputs(), change.iter().copied());
        for &k in &active.layers {
            self.bends[k].parameters(inputs).zip(&mut change).for_each(|((at, _), by)| *at += by);
        }
        for &k in &active.components {
            self.base[k].shift(&std::array::from_fn(|_| change.next().unwrap_or_default()));
        }
        normalise(&mut self.base);
        for &k in &active.terms {
            self.placement.coefficients[k]
                .iter_mut()
                .zip(&mut change)
                .for_each(|(at, by)| *at += by);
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
    pub fn draft(&self, units: &Frame, inputs: &[Input]) -> Draft {
        let at_end = |k: usize| self.layers_at(&std::array::from_fn(|j| f64::from(j == k)));
        let motion = (!inputs.is_empty()).then(|| Motion {
            inputs: inputs.to_vec(),
            at_ends: (0..inputs.len()).map(at_end).collect(),
            terms: self.placement.within(units).coefficients[1..]
                .iter()
                .map(|&f| (f, 0.0))
                .collect(),
        });
        Draft { motion, ..self.draft_at(units, &Setting::default()) }
    }

    /// The plain flow at one setting of the inputs.
    pub(super) fn draft_at(&self, units: &Frame, setting: &Setting) -> Draft {
        let frame = units.after(&self.placement.at(setting));
        Draft {
            base: self.base.clone(),
            ..Draft::new(self.direction, self.layers_at(setting), frame)
        }
    }

    fn layers_at(&self, setting: &Setting) -> Vec<Layer<f64>> {
        self.bends.iter().map(|bend| bend.at(self.inputs(), setting)).collect()
    }
}
