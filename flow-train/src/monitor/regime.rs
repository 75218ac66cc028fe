//! One Gaussian of a channel, and the tables that a mixture of them makes.

use std::f64::consts::{LOG2_E, TAU};

use flow_nostd::Layer;
use flow_nostd::formulas::machine::Number;

use super::moments::{Lower, Moments, dot, entry, whitening};
use super::pairs::PairFlow;
use super::parts::ChannelTables;

/// A regime needs the weight of so many rows.
const LEAST_ROWS: f64 = 3.0;
/// With fewer rows than this for each feature, a covariance is not to be trusted as it is.
const FEW_ROWS: f64 = 2.0;
/// Sums in `f32` give a variance to about this share of itself.
pub(super) const ROUNDING: f64 = 1e-5;
/// The mean of the upper half of a standard normal.
const HALF_MEAN: f64 = 0.8;
/// Steps of the power method. A split needs only a rough direction.
const POWER_STEPS: usize = 16;
/// The weights and variances of the core and the tail that a regime can be split into.
const CORE_AND_TAIL: [[f64; 2]; 2] = [[0.8, 0.4], [0.2, 3.4]];

/// What all the regimes of a channel have in common.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub sources: Vec<u8>,
    /// So many leading features are conditioned on.
    pub given: usize,
    /// The least variance of each feature.
    pub floors: Vec<f64>,
    /// What a log-density gains from standard units to the user's.
    pub log_scale: f64,
    /// For each state, the rows that all its regimes share, and their places. They are those of the
    /// features that drift, which thus cannot cut the log into regimes that never come again.
    pub shared: Vec<Vec<(usize, Vec<f64>)>>,
}

impl Layout {
    pub fn width(&self) -> usize {
        self.sources.len()
    }

    /// Whether each regime has a row of its own for this feature.
    pub fn is_own(&self, feature: usize) -> bool {
        self.shared.iter().flatten().all(|&(place, _)| place != feature)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Regime {
    /// The state of the log that it is a part of.
    pub state: usize,
    /// In rows.
    pub weight: f64,
    pub mean: Vec<f64>,
    covariance: Lower,
    /// For each feature, the bias and the weights that give its standard residual.
    pub rows: Lower,
    /// What each residual is divided by.
    pub looseness: Vec<f64>,
    pub pairs: Vec<PairFlow>,
}

impl Regime {
    /// The Gaussian with these moments, unless they are of too few rows.
    pub fn fit(state: usize, moments: &Moments, layout: &Layout) -> Option<Self> {
        let (weight, width) = (moments.weight(), layout.width() as f64);
        if weight < LEAST_ROWS {
            return None;
        }
        let mut covariance = moments.covariance();
        let doubt = if weight < FEW_ROWS * (width + 1.0) { width / weight } else { ROUNDING };
        covariance.iter_mut().enumerate().for_each(|(k, row)| row[k] *= 1.0 + doubt);
        Some(Self::new(state, weight, moments.mean(), covariance, layout))
    }

    fn new(state: usize, weight: f64, mean: Vec<f64>, covariance: Lower, layout: &Layout) -> Self {
        let mut rows = whitening(&covariance, &layout.floors);
        rows.iter_mut().for_each(|row| row.insert(0, -dot(row, &mean)));
        let looseness = vec![1.0; rows.len()];
        Self { state, weight, mean, covariance, rows, looseness, pairs: Vec::new() }.sharing(layout)
    }

    /// This regime, with the rows that its state shares.
    pub fn sharing(mut self, layout: &Layout) -> Self {
        for (place, row) in layout.shared.get(self.state).into_iter().flatten() {
            self.rows[*place].clone_from(row);
        }
        self
    }

    /// This regime with its Gaussian fitted afresh. Its flows stay, and so does the variance that
    /// its looseness adds.
    pub fn refit(&self, moments: &Moments, layout: &Layout) -> Option<Self> {
        let mut regime =
            Self { pairs: self.pairs.clone(), ..Self::fit(self.state, moments, layout)? };
        for (k, looseness) in self.looseness.iter().enumerate() {
            let narrowing = regime.rows[k][k + 1] / self.rows[k][k + 1];
            regime.looseness[k] = (1.0 + (looseness.powi(2) - 1.0) * narrowing.powi(2)).sqrt();
        }
        Some(regime)
    }

    pub fn variance(&self, feature: usize) -> f64 {
        self.covariance[feature][feature]
    }

    /// The standard residual of one feature of a row.
    pub fn residual(&self, feature: usize, row: &[f64]) -> f64 {
        self.rows[feature][0] + dot(&self.rows[feature][1..], row)
    }

    /// Its halves on either side of its longest axis, with each feature in its `unit`.
    pub fn halves(&self, units: &[f64], layout: &Layout) -> [Self; 2] {
        let width = self.mean.len();
        let gain = |k: usize| if layout.is_own(k) { units[k].powi(-2) } else { 0.0 };
        let gains: Vec<f64> = (0..width).map(gain).collect();
        // One deviation along the axis. No two of its entries start equal, so none can cancel.
        let mut axis: Vec<f64> = (0..width).map(|k| units[k] / (k + 1) as f64).collect();
        for _ in 0..POWER_STEPS {
            let normal: Vec<f64> = axis.iter().zip(&gains).map(|(a, gain)| a * gain).collect();
            let pulled = |i| (0..width).map(|j| entry(&self.covariance, i, j) * normal[j]).sum();
            axis = (0..width).map(pulled).collect();
            let deviation = dot(&axis, &normal).sqrt().max(f64::MIN_POSITIVE);
            axis.iter_mut().for_each(|a| *a /= deviation);
        }
        let mut covariance = self.covariance.clone();
        for (row, a) in covariance.iter_mut().zip(&axis) {
            row.iter_mut().zip(&axis).for_each(|(entry, b)| *entry -= HALF_MEAN.powi(2) * a * b);
        }
        [-HALF_MEAN, HALF_MEAN].map(|side| {
            let mean = self.mean.iter().zip(&axis).map(|(mean, a)| mean + side * a).collect();
            Self::new(self.state, self.weight / 2.0, mean, covariance.clone(), layout)
        })
    }

    /// A narrow Gaussian and a wide one, which together have heavier tails.
    pub fn core_and_tail(&self, layout: &Layout) -> [Self; 2] {
        CORE_AND_TAIL.map(|[share, factor]| {
            let mut covariance = self.covariance.clone();
            covariance.iter_mut().flatten().for_each(|entry| *entry *= factor);
            Self::new(self.state, share * self.weight, self.mean.clone(), covariance, layout)
        })
    }

    /// Adds its record to `tables`, and its flows'. `total` is the weight of all the regimes.
    fn write(&self, total: f64, layout: &Layout, tables: &mut ChannelTables) {
        let (index, start) = (tables.regime_count() as u8, tables.regimes.len());
        // A row's own weight is its last, and is what it stretches the density by.
        let height = |row: &[f64]| row.last().map_or(0.0, |own| (own / TAU.sqrt()).ln());
        let share = (self.weight / total).ln();
        let given_peak =
            share + self.rows[..layout.given].iter().map(|row| height(row)).sum::<f64>();
        let mut peak = share + layout.log_scale;

        tables.regimes.extend([Number::default(); 2]);
        for (place, (row, looseness)) in self.rows.iter().zip(&self.looseness).enumerate() {
            let mut scale = 0.0;
            if !self.pairs.iter().any(|pair| pair.places.contains(&place)) {
                peak += height(row) - looseness.ln();
                scale = (LOG2_E / 2.0).sqrt() / looseness;
            }
            tables.regimes.extend(row.iter().map(|weight| number(weight * scale)));
        }
        for pair in &self.pairs {
            let PairFlow { rows, layers, .. } =
                pair.loosened(pair.places.map(|k| self.looseness[k]));
            for mut row in rows {
                peak += height(&row);
                row.resize(layout.width() + 1, 0.0);
                tables.pairs.extend(row.into_iter().map(number));
            }
            let numbers = |&Layer { w, u, b, .. }: &Layer<f64>| [w.x, w.y, u.x, u.y, b];
            let padded = layers.iter().map(numbers).chain(std::iter::repeat([0.0; 5]));
            tables.pairs.extend(padded.take(tables.depth.into()).flatten().map(number));
            tables.owners.push(index);
        }
        tables.regimes[start] = number(given_peak * LOG2_E);
        tables.regimes[start + 1] = number(peak * LOG2_E);
    }
}

/// What a chip reads of a mixture, but for its usual score and its weight.
pub(super) fn tables(regimes: &[Regime], layout: &Layout) -> ChannelTables {
    let depths = regimes.iter().flat_map(|regime| &regime.pairs).map(|pair| pair.layers.len());
    let mut tables = ChannelTables {
        given: layout.given as u16,
        sources: layout.sources.clone(),
        depth: depths.max().unwrap_or(0) as u8,
        ..ChannelTables::default()
    };
    let total = regimes.iter().map(|regime| regime.weight).sum();
    regimes.iter().for_each(|regime| regime.write(total, layout, &mut tables));
    tables
}

fn number(value: f64) -> Number {
    (value as f32).to_le_bytes()
}
