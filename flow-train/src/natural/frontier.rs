//! The best network met at each size, and which of them the user is asking for.

use super::network::{Network, Size};
use super::objective::{Loss, Tuning};
use super::optimiser::Optimiser;
use crate::geometry::Frame;
use crate::model::cost::Pricing;
use crate::options::Options;
use crate::order;

/// The nats that an energy or a picture may be off by, unless the user says.
const DEFAULT_KL: f64 = 5e-4;
/// The same where only points are wanted. A mixture alone draws quickest, and in the default places
/// it reaches this on most targets.
const POINTS_ONLY_KL: f64 = 5e-3;
/// A loss is only an estimate, and the search picks lucky ones. So it must be under what is asked for
/// by this many standard errors, which are large where a few samples fall over a cliff.
const STANDARD_ERRORS: f64 = 2.0;
/// KL(q‖p) hardly shows a light mode that is lost. So KL(p‖q) must be under this many times the
/// goal too, or under these nats, which is good in any case.
const FORWARD_FACTOR: f64 = 3.0;
const FORWARD_KL: f64 = 0.015;
/// Networks are compared on this many batches, and held against the goal on more.
const ROUND_BATCHES: usize = 8;
pub(super) const FINAL_BATCHES: usize = 32;

#[derive(Clone)]
pub(crate) struct Rated {
    pub network: Network,
    pub loss: f64,
    /// The loss with the network's penalty, which is what counts. It is never NaN.
    pub score: f64,
    /// In instructions.
    pub cost: f64,
    pub meets_goal: bool,
}

impl Rated {
    /// A challenger whose score is not finite never wins.
    pub(super) fn or_better(self, challenger: Self) -> Self {
        if challenger.score < self.score { challenger } else { self }
    }
}

/// What the user is asking for.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub tuning: Tuning,
    pub units: Frame,
    pub places: usize,
    pub uses_every_place: bool,
    /// The loss that is enough. Data have none: their size is chosen on other rows.
    pub loss: Option<f64>,
    /// The least and the most.
    pub components: [usize; 2],
    pricing: Pricing,
    /// The cost of the cheapest network that meets the goal, which any other must be under.
    pub cost: f64,
}

impl Goal {
    pub fn new(tuning: Tuning, units: Frame, options: &Options) -> Self {
        let uses_every_place = options.kl == Some(0.0);
        let default_kl = if options.points_only { POINTS_ONLY_KL } else { DEFAULT_KL };
        let has_loss = !tuning.is_data() && !uses_every_place;
        Self {
            tuning,
            units,
            places: options.layers,
            uses_every_place,
            loss: has_loss.then_some(options.kl.unwrap_or(default_kl)),
            components: options.components.map_or([1, options.layers], |count| [count; 2]),
            pricing: Pricing::new(options),
            cost: f64::INFINITY,
        }
    }

    fn cost_of(&self, size: Size) -> f64 {
        self.pricing.of_size(self.tuning.direction(), size.layers, size.components)
    }

    /// Whether a network of this size could be the answer.
    pub fn allows(&self, size: Size) -> bool {
        size.places() <= self.places
            && size.components <= self.components[1]
            && self.cost_of(size) < self.cost
    }

    /// Whether fewer parts than there is room for may be better, as they may for data.
    pub fn may_shrink(&self) -> bool {
        self.tuning.is_data() && !self.uses_every_place
    }

    pub fn rate(&self, optimiser: &mut Optimiser, network: Network) -> Rated {
        self.rate_on(ROUND_BATCHES, optimiser, network)
    }

    pub fn rate_on(&self, batches: usize, optimiser: &mut Optimiser, network: Network) -> Rated {
        let mut evaluate =
            |batches: usize| optimiser.evaluate(&network, batches * self.tuning.batch);
        let is_enough = |Loss { total, forward, error, .. }: Loss, errors: f64| {
            self.loss.is_some_and(|goal| {
                total + errors * error <= goal && forward <= FORWARD_KL.max(FORWARD_FACTOR * goal)
            })
        };
        let mut loss = evaluate(batches);
        if is_enough(loss, 0.0) && batches < FINAL_BATCHES {
            loss = evaluate(FINAL_BATCHES);
        }
        let score = (loss.total + loss.clipped + network.penalty(self.tuning, &self.units))
            .min(f64::INFINITY);
        let (cost, meets_goal) =
            (self.cost_of(network.size()), is_enough(loss, STANDARD_ERRORS) && score.is_finite());
        Rated { network, loss: loss.total, score, cost, meets_goal }
    }
}

pub(super) struct Frontier {
    pub goal: Goal,
    /// At most one of each size.
    met: Vec<Rated>,
}

impl Frontier {
    pub fn new(goal: Goal) -> Self {
        Self { goal, met: Vec::new() }
    }

    /// Keeps `rated` if it is the best of its size.
    pub fn admit(&mut self, rated: Rated) {
        let is_better =
            |old: &Rated| (!old.meets_goal, old.score) <= (!rated.meets_goal, rated.score);
        if !self.of_size(rated.network.size()).is_some_and(is_better) {
            self.replace(rated);
        }
    }

    /// Keeps `rated` in the place of any other of its size.
    pub fn replace(&mut self, rated: Rated) {
        let size = rated.network.size();
        if size.components >= self.goal.components[0] {
            self.met.retain(|old| old.network.size() != size);
            self.met.push(rated);
            self.goal.cost = self.cheapest_enough().map_or(f64::INFINITY, |rated| rated.cost);
        }
    }

    /// Makes `loss` the goal, which is less than it was.
    pub fn tighten(&mut self, loss: f64) {
        self.goal.loss = Some(loss);
        self.met.iter_mut().for_each(|rated| rated.meets_goal &= rated.loss <= loss);
        self.goal.cost = self.cheapest_enough().map_or(f64::INFINITY, |rated| rated.cost);
    }

    pub fn of_size(&self, size: Size) -> Option<&Rated> {
        self.met.iter().find(|rated| rated.network.size() == size)
    }

    pub fn cheapest_enough(&self) -> Option<&Rated> {
        self.met.iter().filter(|rated| rated.meets_goal).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// The networks that are cheaper than any that meets the goal, best first.
    pub fn contenders(&self) -> Vec<&Rated> {
        let mut all: Vec<_> = self.met.iter().filter(|rated| rated.cost < self.goal.cost).collect();
        let spare = |rated: &Rated| match self.goal.uses_every_place && rated.score.is_finite() {
            true => self.goal.places - rated.network.size().places(),
            false => usize::MAX,
        };
        order::sort_by_key(&mut all, |rated| rated.score);
        order::sort_by_key(&mut all, |rated| spare(rated) as f64);
        all
    }

    /// The cheapest network that meets the goal, or else the best.
    pub fn choice(&self) -> Option<&Rated> {
        self.cheapest_enough().or_else(|| self.contenders().first().copied())
    }

    /// The networks under `cost` that no cheaper one beats, cheapest first.
    pub fn under(mut self, cost: f64) -> Vec<Rated> {
        order::sort_by_key(&mut self.met, |rated| rated.cost);
        let mut best = f64::INFINITY;
        self.met.retain(|rated| {
            let is_new_best = rated.cost < cost && rated.score < best;
            best = best.min(rated.score);
            is_new_best
        });
        self.met
    }
}
