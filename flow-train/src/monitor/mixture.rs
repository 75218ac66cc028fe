//! Expectation–maximisation over many features, and how a mixture does on stretches held out.

use super::margin::{smoothed, usual};
use super::moments::Moments;
use super::regime::{Layout, Regime, tables};
use super::table::{PerRow, Table};
use crate::alarm::folds::FOLDS;
use crate::order;

/// One row counts for at most this many nats in a comparison, so that no outlier settles it.
const MOST_LEAD: f32 = 50.0;
/// A larger model must lead by this many standard errors over the folds, and then by this many
/// nats a row.
pub(super) const STANDARD_ERRORS: f64 = 2.0;
const LEAST_LEAD: f64 = 0.02;
/// Nor may it fall behind on this share of the worst stretches, each of about so many rows. Those
/// set the threshold.
const WORST: f64 = 0.05;
const STRETCH: u16 = 10;

/// Rows in the order of the log, each with its fold.
pub(super) struct Sample {
    pub table: Table,
    pub folds: Vec<usize>,
    masks: [PerRow; FOLDS],
}

/// A mixture, and what each row scored when its fold was left out of the fit.
#[derive(Clone)]
pub(super) struct Tried {
    pub regimes: Vec<Regime>,
    pub held_out: Vec<f32>,
}

/// The moments of each regime in each fold.
pub(super) struct FoldMoments(Vec<[Moments; FOLDS]>);

impl FoldMoments {
    /// Those of a regime in all the folds but one, or in all.
    pub fn without(&self, regime: usize, fold: Option<usize>) -> Moments {
        let parts = &self.0[regime];
        Moments::total(&parts[0].centre, (0..FOLDS).filter(|&k| Some(k) != fold).map(|k| &parts[k]))
    }
}

impl Sample {
    pub fn new(table: Table, folds: Vec<usize>) -> Self {
        let masks = std::array::from_fn(|fold| PerRow::mask(table.len(), |row| folds[row] == fold));
        Self { table, folds, masks }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self::new(self.table.select(rows), rows.iter().map(|&row| self.folds[row]).collect())
    }

    /// One step of EM. A regime that is left with too few rows is dropped.
    pub fn improve(&self, regimes: &[Regime], layout: &Layout) -> Vec<Regime> {
        let shares = self.table.responsibilities(&tables(regimes, layout).view());
        let refit = |(regime, share): (&Regime, &PerRow)| {
            regime.refit(&self.table.moments(share, &regime.mean), layout)
        };
        or_else(regimes.iter().zip(&shares).filter_map(refit).collect(), regimes)
    }

    /// The same, with what it takes to leave out each fold in turn.
    pub fn improve_by_folds(
        &self,
        regimes: &[Regime],
        layout: &Layout,
    ) -> (Vec<Regime>, FoldMoments) {
        let shares = match regimes {
            [_] => vec![PerRow::mask(self.table.len(), |_| true)],
            _ => self.table.responsibilities(&tables(regimes, layout).view()),
        };
        let refit = |(regime, share): (&Regime, &PerRow)| {
            let parts = self
                .masks
                .each_ref()
                .map(|mask| self.table.moments(&share.times(mask), &regime.mean));
            let whole = regime.refit(&Moments::total(&regime.mean, parts.iter()), layout);
            (whole.unwrap_or_else(|| regime.clone()), parts)
        };
        let (regimes, moments) = regimes.iter().zip(&shares).map(refit).unzip();
        (regimes, FoldMoments(moments))
    }

    /// Scores each fold by these regimes as the other folds would have them.
    pub fn try_out(&self, regimes: Vec<Regime>, moments: &FoldMoments, layout: &Layout) -> Tried {
        let scores = |fold: usize| {
            let refit = |k: usize| regimes[k].refit(&moments.without(k, Some(fold)), layout);
            let others = or_else((0..regimes.len()).filter_map(refit).collect(), &regimes);
            self.table.scores(&tables(&others, layout).view(), Some(&self.masks[fold])).log_prob
        };
        let scores: [PerRow; FOLDS] = std::array::from_fn(scores);
        let held_out = self.folds.iter().enumerate().map(|(row, &fold)| scores[fold].get(row));
        Tried { held_out: held_out.collect(), regimes }
    }

    /// The nats a row by which `first` leads `second` on rows held out, and their standard error.
    pub fn lead(&self, first: &Tried, second: &Tried) -> [f64; 2] {
        let (mut sums, mut counts) = ([0.0; FOLDS], [0.0; FOLDS]);
        for ((a, b), &fold) in first.held_out.iter().zip(&second.held_out).zip(&self.folds) {
            sums[fold] += f64::from((a - b).clamp(-MOST_LEAD, MOST_LEAD));
            counts[fold] += 1.0;
        }
        let leads: [f64; FOLDS] = std::array::from_fn(|k| sums[k] / f64::max(counts[k], 1.0));
        let mean = leads.iter().sum::<f64>() / FOLDS as f64;
        let squares: f64 = leads.iter().map(|lead| (lead - mean).powi(2)).sum();
        [mean, (squares / (FOLDS * (FOLDS - 1)) as f64).sqrt()]
    }

    /// Whether the `larger` model earns its place over the `smaller`.
    pub fn prefers(&self, larger: &Tried, smaller: &Tried) -> bool {
        let [lead, error] = self.lead(larger, smaller);
        let usual = usual(smaller.held_out.iter().copied());
        let worst = |tried: &Tried| {
            let mut evidence = smoothed(&tried.held_out, usual, STRETCH);
            let rank = ((1.0 - WORST) * evidence.len() as f64) as usize;
            order::select(&mut evidence, rank)
        };
        lead - STANDARD_ERRORS * error > LEAST_LEAD && worst(larger) <= worst(smaller)
    }

    /// For each regime, the rows that are likeliest under it.
    pub fn members(&self, regimes: &[Regime], layout: &Layout) -> Vec<Vec<usize>> {
        let likeliest = self.table.scores(&tables(regimes, layout).view(), None).regime;
        let mut members = vec![Vec::new(); regimes.len()];
        (0..self.table.len()).for_each(|row| members[likeliest.get(row) as usize].push(row));
        members
    }
}

fn or_else(refitted: Vec<Regime>, before: &[Regime]) -> Vec<Regime> {
    if refitted.is_empty() { before.to_vec() } else { refitted }
}
