//! The search for a channel's regimes and flows. Each part must earn its place on held-out stretches.

use super::mixture::{STANDARD_ERRORS, Sample, Tried};
use super::pairs::Prospects;
use super::regime::{Layout, Regime};
use crate::error::TrainError;
use crate::fit::progress::Tracker;
use crate::order;

/// The steps of EM after each split.
const STEPS: usize = 10;
/// A regime is split only if each half gets so many rows for each feature.
const ROWS_A_FEATURE: f64 = 5.0;
/// The search ends after so many successive sizes that were no better.
const FAILURES: usize = 2;

/// How a mixture grows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Growth {
    /// Side by side, to follow clusters and curves. Flows are tried too.
    Shape,
    /// One inside another, to follow heavy tails.
    Tails,
}

pub(super) struct Search<'a> {
    pub sample: &'a Sample,
    pub layout: &'a Layout,
    pub growth: Growth,
    pub most_regimes: usize,
    pub seed: u64,
}

impl Search<'_> {
    /// The best mixture that grows from `start`.
    pub fn from(&self, start: &[Regime], tracker: &mut Tracker) -> Result<Vec<Regime>, TrainError> {
        let Self { sample, layout, .. } = *self;
        let units = units(start);
        let simplest = self.try_out(start);
        let (mut best, mut latest, mut failures) = (simplest.clone(), simplest.regimes.clone(), 0);
        while failures < FAILURES {
            let mut grown = self.split(&latest, &units);
            if grown.len() > latest.len() {
                for _ in 0..STEPS {
                    tracker.poll()?;
                    grown = sample.improve(&grown, layout);
                }
            }
            if grown.len() <= latest.len() {
                break;
            }
            let tried = self.try_out(&grown);
            latest.clone_from(&tried.regimes);
            failures += 1;
            if sample.prefers(&tried, &best) {
                (best, failures) = (tried, 0);
            }
        }
        if self.growth == Growth::Tails {
            return Ok(best.regimes);
        }

        // Flows on the simplest mixture may do all that more regimes did, for less.
        let [lead, error] = sample.lead(&best, &simplest);
        if best.regimes.len() > simplest.regimes.len()
            && let Some(bent) = self.with_flows(&simplest, lead)
            && !sample.prefers(&best, &bent)
        {
            return Ok(bent.regimes);
        }
        // Where the folds differ widely, a small gain could not be told from chance.
        Ok(self.with_flows(&best, STANDARD_ERRORS * error).unwrap_or(best).regimes)
    }

    fn try_out(&self, regimes: &[Regime]) -> Tried {
        let (regimes, moments) = self.sample.improve_by_folds(regimes, self.layout);
        self.sample.try_out(regimes, &moments, self.layout)
    }

    /// Splits the regimes that have the rows for it, from the heaviest, while there is room.
    fn split(&self, regimes: &[Regime], units: &[f64]) -> Vec<Regime> {
        let layout = self.layout;
        let mut room = self.most_regimes.saturating_sub(regimes.len());
        if (0..layout.width()).all(|feature| !layout.is_own(feature)) {
            room = 0;
        }
        let mut heaviest: Vec<&Regime> = regimes.iter().collect();
        order::sort_by_key(&mut heaviest, |regime| -regime.weight);
        let least = 2.0 * ROWS_A_FEATURE * (layout.width() + 1) as f64;
        let mut grown = Vec::new();
        for (rank, regime) in heaviest.into_iter().enumerate() {
            match self.growth {
                _ if rank >= room || regime.weight < least => grown.push(regime.clone()),
                Growth::Shape => grown.extend(regime.halves(units, layout)),
                Growth::Tails => grown.extend(regime.core_and_tail(layout)),
            }
        }
        grown
    }

    /// `plain` with flows on some pairs, if they promise about `wanted` nats a row and earn their place.
    fn with_flows(&self, plain: &Tried, wanted: f64) -> Option<Tried> {
        let prospects = Prospects::of(self.sample, &plain.regimes, self.layout);
        let bent = self.try_out(&prospects.promising(wanted)?.fit(self.seed)?);
        self.sample.prefers(&bent, plain).then_some(bent)
    }
}

/// The standard deviation of each feature under a mixture.
fn units(regimes: &[Regime]) -> Vec<f64> {
    let total: f64 = regimes.iter().map(|regime| regime.weight).sum();
    let mean_of = |value: &dyn Fn(&Regime) -> f64| {
        regimes.iter().map(|regime| regime.weight / total * value(regime)).sum::<f64>()
    };
    let unit = |k: usize| {
        let mean = mean_of(&|regime| regime.mean[k]);
        let variance = mean_of(&|regime| regime.variance(k) + (regime.mean[k] - mean).powi(2));
        variance.max(f32::EPSILON.into()).sqrt()
    };
    (0..regimes[0].mean.len()).map(unit).collect()
}
