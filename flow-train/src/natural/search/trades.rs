//! The end of a search: trading parts, to fit better or to cost less.

use rand::RngExt;

use super::{BEFORE_POLISH, Done, Search, speedup};
use crate::natural::Rng;
use crate::natural::frontier::{Goal, Rated};
use crate::natural::moves::{Part, TRADE_STEPS};
use crate::natural::network::Size;

/// The rounds in a row that may bring nothing, at the usual size. Smaller networks get more.
const PATIENCE: f64 = 2.0;
/// It is this many times more while no network meets the goal, or there is none.
const UNMET_PATIENCE: f64 = 2.0;
/// The steps of a polish.
pub(super) const POLISH_STEPS: usize = 40;
/// A polish may bring a loss down by up to this factor.
pub(super) const POLISH_GAIN: f64 = 1.5;
/// A round has brought something if it cut the loss by this share, or for data by these nats.
pub(super) const NOTABLE_SHARE: f64 = 0.03;
const NOTABLE_NATS: f64 = 1e-3;
/// The second thread starts from any of this many of the best.
const RUNNERS_UP: usize = 3;
/// A trade adds up to two parts, and one more for each so many places.
const PLACES_A_PART: usize = 12;

impl Search<'_, '_> {
    /// Trades until that stops helping, or the steps are used up. Unless the user has given those,
    /// they are a first attempt's less those `spent`.
    pub(super) fn trade(&mut self, spent: usize) -> Done {
        let (batch, mut misses) = (self.batch, 0);
        let usual = self.usual_steps(self.choice().network.size().places()).saturating_sub(spent);
        let end = self.tracker.step
            + self.steps_left().map_or(usual, |left| (BEFORE_POLISH * left as f64) as usize);
        self.tracker.planned = self.tracker.planned.max(end);
        while self.tracker.step + TRADE_STEPS <= end {
            let contenders: Vec<Rated> =
                self.frontier.contenders().into_iter().take(RUNNERS_UP).cloned().collect();
            let (Some(leader), enough) =
                (contenders.first(), self.frontier.cheapest_enough().cloned())
            else {
                return Ok(());
            };
            let goal = self.frontier.goal;
            // A leader that is far from the goal will hardly get there.
            let factor = match goal.loss.filter(|_| enough.is_some()) {
                Some(loss) => (POLISH_GAIN * loss / leader.loss).min(1.0),
                None => UNMET_PATIENCE,
            };
            // More tries find better places for few layers. A small plain mixture is already at its best.
            let size = leader.network.size();
            let tries =
                if size.layers > 0 || enough.is_none() { speedup(size.places()) } else { 1.0 };
            let patience = (PATIENCE * tries * factor).ceil();
            if misses >= patience as usize && self.last_step.is_none() {
                break;
            }
            self.explore(&|which, optimiser, goal| {
                let other = &contenders[optimiser.rng.random_range(0..contenders.len())];
                let from_above = enough.as_ref().filter(|_| misses % 2 == 0);
                let mut network =
                    if which == 0 { leader } else { from_above.unwrap_or(other) }.network.clone();
                let Some((new, old)) = plan(network.size(), goal, optimiser.rng) else {
                    return Vec::new();
                };
                optimiser.trade(&mut network, new, &old, batch);
                vec![goal.rate(optimiser, network)]
            })?;
            let is_better = |best: &Rated| {
                let notable =
                    if goal.tuning.is_data() { NOTABLE_NATS } else { NOTABLE_SHARE * leader.loss };
                best.score < leader.score - notable
            };
            let has_helped = self.frontier.goal.cost < goal.cost
                || self.frontier.contenders().first().is_some_and(|best| is_better(best));
            misses = if has_helped { 0 } else { misses + 1 };
        }
        let goal = self.frontier.goal;
        let is_in_reach = |rated: &&Rated| {
            goal.cost.is_infinite() || goal.loss.is_some_and(|loss| rated.loss < POLISH_GAIN * loss)
        };
        if let Some(leader) =
            self.frontier.contenders().first().copied().filter(is_in_reach).cloned()
        {
            self.polish(leader, POLISH_STEPS)?;
        }
        Ok(())
    }

    pub(super) fn polish(&mut self, rated: Rated, steps: usize) -> Done {
        let met_goal = rated.meets_goal;
        let polished = self.polished(rated, steps, false)?;
        if polished.meets_goal || !met_goal {
            self.frontier.replace(polished);
        }
        Ok(())
    }
}

/// A random trade that ends in a size that the goal allows: what to add, and what to remove.
fn plan(mut size: Size, goal: &Goal, rng: &mut Rng) -> Option<((Part, usize), Vec<Part>)> {
    // A mixture stays one: the standard normal is not what is left of it.
    let least = goal.components[0].max(2);
    let is_mixture = size.components > 1;
    let share =
        if is_mixture { (size.components + 1) as f64 / (size.places() + 2) as f64 } else { 0.0 };
    let new = if rng.random_bool(share) { Part::Component } else { Part::Layer };
    let count = rng.random_range(1..=2 + size.places() / PLACES_A_PART);
    size = size.plus(new, count);
    let (mut old, wanted) =
        (Vec::new(), if goal.may_shrink() { rng.random_range(0..=count + 1) } else { 0 });
    while !goal.allows(size) || old.len() < wanted {
        let is_owed = size.components > goal.components[1];
        if size.components > least && (is_owed || size.layers == 0 || rng.random_bool(share)) {
            size.components -= 1;
            old.push(Part::Component);
        } else {
            size.layers = size.layers.checked_sub(1)?;
            old.push(Part::Layer);
        }
    }
    Some(((new, count), old))
}
