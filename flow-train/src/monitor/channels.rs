//! Fitting a monitor's two channels: the features' levels, and their changes.

use super::description::Role;
use super::drift::{Course, Placed, Spreads, looseness, place};
use super::features::Features;
use super::mixture::{Sample, Tried};
use super::moments::Moments;
use super::regime::{Layout, Regime};
use super::search::{Growth, Search};
use super::table::{PerRow, Table};
use crate::alarm::folds::Folds;
use crate::error::TrainError;
use crate::fit::progress::Tracker;
use crate::options::Options;
use crate::order;

/// A search looks at about so many rows for each feature, and at least the second number.
const ROWS_A_FEATURE: usize = 256;
const LEAST_SEARCHED: usize = 2048;
/// A regime that the log passes through in a few bursts looks slow. It is loosened to no more than
/// this many times the width that the whole log has.
const WIDEST: f64 = 2.0;
/// Changes have heavy tails and little other shape, which so many Gaussians can follow.
const MOST_CHANGE_REGIMES: usize = 4;

/// A channel's mixture, with the rows that it was fitted to.
pub(super) struct Fitted {
    pub sample: Sample,
    pub layout: Layout,
    pub tried: Tried,
}

/// A log's features, with what is known of their course in time.
pub(super) struct Trainer<'a> {
    features: &'a Features,
    options: &'a Options,
    /// Each row's fold.
    folds: Vec<usize>,
    /// The rows of each state.
    states: Vec<Vec<usize>>,
    /// The features, in the order of the levels' channel.
    pub placed: Vec<Placed>,
}

impl<'a> Trainer<'a> {
    pub fn new(features: &'a Features, folds: &Folds, options: &'a Options) -> Self {
        let (levels, rows) = (&features.levels, features.levels.len());
        let mut states = Vec::new();
        for row in 0..rows {
            states.resize(states.len().max(folds.state_of(row) + 1), Vec::new());
            states[folds.state_of(row)].push(row);
        }

        let all: Vec<usize> = (0..rows).collect();
        let zeros = Moments::zero(&vec![0.0; levels.width() - 1]).sums;
        let mut spreads = Spreads {
            whole: zeros.clone(),
            slow: zeros,
            changes: moments(&features.changes, &all).covariance(),
            rows_a_state: rows as f64 / states.len() as f64,
        };
        for members in &states {
            let (covariance, course) =
                (moments(levels, members).covariance(), Course::of(levels, members));
            spreads.include(&covariance, &course, members.len() as f64 / rows as f64);
        }
        spreads.add_floors(features.list.iter().map(|feature| feature.floor));
        let placed = place(spreads, features.inputs);
        Self {
            features,
            options,
            folds: all.iter().map(|&row| folds.fold_of(row)).collect(),
            states,
            placed,
        }
    }

    /// The regimes of the levels. Each residual is loosened as far as it is slow.
    pub fn levels(&self, tracker: &mut Tracker) -> Result<Fitted, TrainError> {
        let order: Vec<usize> = self.placed.iter().map(|placed| placed.feature).collect();
        let (sample, mut layout) =
            self.arrange(&self.features.levels, &order, self.features.inputs);
        let whole = whole(&sample, &layout);
        let mut states = states(&sample, &self.states, &layout);
        layout.shared = states.iter().map(|state| self.drifting_rows(state)).collect();

        order::sort_by_key(&mut states, |state| -state.weight);
        states.truncate(self.options.layers);
        let searched = sample.select(&thinned(&self.states, layout.width()));
        let (most_regimes, seed) = (self.options.layers, self.options.seed);
        let search = Search {
            sample: &searched,
            layout: &layout,
            growth: Growth::Shape,
            most_regimes,
            seed,
        };
        let mut regimes = search.from(
            &states.into_iter().map(|state| state.sharing(&layout)).collect::<Vec<_>>(),
            tracker,
        )?;
        order::sort_by_key(&mut regimes, |regime| -regime.weight);

        let (mut regimes, moments) = sample.improve_by_folds(&regimes, &layout);
        let members = sample.members(&regimes, &layout);
        for (regime, members) in regimes.iter_mut().zip(&members) {
            let course = Course::of(&sample.table, members);
            for k in (layout.given..layout.width()).filter(|&k| layout.is_own(k)) {
                let own = looseness(course.share(&regime.rows[k][1..]));
                let narrowness = regime.rows[k][k + 1] / whole.rows[k][k + 1];
                let most = WIDEST * narrowness * looseness(self.placed[k].share);
                regime.looseness[k] = own.min(most).max(1.0);
            }
        }
        Ok(Fitted { tried: sample.try_out(regimes, &moments, &layout), sample, layout })
    }

    /// The changes of the slow features, given those of the rest. `None` if no feature is slow.
    pub fn changes(&self, tracker: &mut Tracker) -> Result<Option<Fitted>, TrainError> {
        let is_slow = |placed: &&Placed| matches!(placed.role, Role::Slow | Role::Drifting);
        let (slow, rest): (Vec<_>, Vec<_>) = self.placed.iter().partition(is_slow);
        if slow.is_empty() {
            return Ok(None);
        }
        let order: Vec<usize> = rest.iter().chain(&slow).map(|placed| placed.feature).collect();
        let (sample, layout) = self.arrange(&self.features.changes, &order, rest.len());
        let all = [(0..sample.table.len()).collect()];

        let searched = sample.select(&thinned(&all, layout.width()));
        let (most_regimes, seed) =
            (MOST_CHANGE_REGIMES.min(self.options.layers), self.options.seed);
        let search = Search {
            sample: &searched,
            layout: &layout,
            growth: Growth::Tails,
            most_regimes,
            seed,
        };
        let regimes = search.from(&[whole(&sample, &layout)], tracker)?;
        let (regimes, moments) = sample.improve_by_folds(&regimes, &layout);
        Ok(Some(Fitted { tried: sample.try_out(regimes, &moments, &layout), sample, layout }))
    }

    /// These features of `table`, of which the first `given` are conditioned on.
    fn arrange(&self, table: &Table, order: &[usize], given: usize) -> (Sample, Layout) {
        let features = || order.iter().map(|&k| self.features.list[k]);
        let layout = Layout {
            sources: features().map(|feature| feature.slot).collect(),
            given,
            floors: features().map(|feature| feature.floor).collect(),
            log_scale: features().skip(given).map(|feature| feature.log_scale).sum(),
            shared: Vec::new(),
        };
        (Sample::new(table.reorder(order), self.folds.clone()), layout)
    }

    /// The loosened rows that a state has for the features that drift, with their places.
    fn drifting_rows(&self, state: &Regime) -> Vec<(usize, Vec<f64>)> {
        let drifting = self.placed.iter().enumerate().filter(|(_, own)| own.role == Role::Drifting);
        let row = |(place, own): (usize, &Placed)| {
            (place, state.rows[place].iter().map(|weight| weight / looseness(own.share)).collect())
        };
        drifting.map(row).collect()
    }
}

/// The moments of some rows, about the middle one.
fn moments(table: &Table, rows: &[usize]) -> Moments {
    let mut is_member = vec![false; table.len()];
    rows.iter().for_each(|&row| is_member[row] = true);
    let centre: Vec<f64> = table.row(rows[rows.len() / 2]).map(f64::from).collect();
    table.moments(&PerRow::mask(table.len(), |row| is_member[row]), &centre)
}

/// A Gaussian for each of the `states` that has the rows for one, or else one for them all.
fn states(sample: &Sample, states: &[Vec<usize>], layout: &Layout) -> Vec<Regime> {
    let mut regimes = Vec::new();
    for rows in states {
        regimes.extend(Regime::fit(regimes.len(), &moments(&sample.table, rows), layout));
    }
    if regimes.is_empty() { vec![whole(sample, layout)] } else { regimes }
}

/// The Gaussian of all the rows.
pub(super) fn whole(sample: &Sample, layout: &Layout) -> Regime {
    let rows: Vec<usize> = (0..sample.table.len()).collect();
    Regime::fit(0, &moments(&sample.table, &rows), layout).expect("a log has enough rows for one")
}

/// Evenly spaced rows of each state. A rare state keeps all of its rows.
fn thinned(states: &[Vec<usize>], width: usize) -> Vec<usize> {
    let most = LEAST_SEARCHED.max(ROWS_A_FEATURE * width);
    let total: usize = states.iter().map(Vec::len).sum();
    let mut is_kept = vec![false; total];
    for rows in states {
        let kept = (rows.len() * most / total).max(most / (2 * states.len())).min(rows.len());
        (0..kept).for_each(|k| is_kept[rows[k * rows.len() / kept]] = true);
    }
    (0..total).filter(|&row| is_kept[row]).collect()
}
