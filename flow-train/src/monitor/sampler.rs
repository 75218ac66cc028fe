//! Drawing rows from a monitor that judges each row by itself.

use std::f64::consts::LOG2_E;

use flow_nostd::formulas::machine::{
    Channel, Column, Number, Residuals, affine, layer, regime_length, standardise,
};
use flow_nostd::{Layer, Vector2};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::parts::MonitorParts;
use crate::model::Model;

/// Why a model gives no rows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SampleError {
    /// It is a flow.
    #[error("the model is not a monitor")]
    NotAMonitor,
    /// It has windows.
    #[error(
        "this monitor knows only the level and vibration of each window, so it has no rows to draw"
    )]
    HasWindows,
    /// It watches changes.
    #[error(
        "this monitor watches how some columns change from row to row, and their levels only loosely, so it has no rows to draw"
    )]
    HasChanges,
    /// Too few or too many inputs were given.
    #[error("this monitor takes {0} inputs")]
    WrongInputs(usize),
    /// An input is past its range.
    #[error("input {0:?} is outside the range that the monitor was trained for")]
    InputOutOfRange(String),
}

/// Draws rows from a monitor that has no windows and watches no changes.
#[derive(Clone, Debug)]
pub struct MonitorSampler<'a> {
    channel: Channel<'a>,
    columns: Vec<Column>,
    /// The features of the latest row. Those of the inputs come first, and stay.
    features: Vec<f32>,
    /// The chance of each regime at these inputs, but for a common factor.
    weights: Vec<f64>,
    rng: Xoshiro256PlusPlus,
}

impl<'a> MonitorSampler<'a> {
    /// A sampler at these values of the model's inputs. The same seed gives the same rows.
    pub fn new(model: &'a Model, inputs: &[f32], seed: u64) -> Result<Self, SampleError> {
        let parts = model.parts().monitor.as_ref().ok_or(SampleError::NotAMonitor)?;
        if parts.tables.window > 1 {
            Err(SampleError::HasWindows)
        } else if parts.tables.channels.len() > 1 {
            Err(SampleError::HasChanges)
        } else {
            Self::of_levels(parts, inputs, seed)
        }
    }

    /// A sampler of the features that any monitor's regimes describe.
    pub(crate) fn of_levels(
        parts: &'a MonitorParts,
        inputs: &[f32],
        seed: u64,
    ) -> Result<Self, SampleError> {
        let (tables, channel) = (&parts.tables, parts.tables.channels[0].view());
        if inputs.len() != usize::from(tables.inputs) {
            return Err(SampleError::WrongInputs(tables.inputs.into()));
        }
        let columns: Vec<_> =
            tables.columns.iter().map(|own| Column::new(&own.map(f32::to_le_bytes))).collect();
        let mut features = vec![0.0; channel.sources.len()];
        let first = columns.len() - inputs.len();
        for ((feature, &input), place) in features.iter_mut().zip(inputs).zip(first..) {
            *feature = standardise(input, columns[place].centre, columns[place].scale);
            if feature.abs() > 1.0 {
                return Err(SampleError::InputOutOfRange(parts.description.row()[place].into()));
            }
        }

        let term = |record: &[Number]| {
            let mut residuals = Residuals::new(&record[2..]);
            let squares =
                (0..channel.given).filter_map(|_| residuals.next(0.0, &features)).map(|z| z * z);
            f64::from(f32::from_le_bytes(record[0]) - squares.sum::<f32>())
        };
        let terms: Vec<f64> =
            channel.regimes.chunks_exact(regime_length(features.len())).map(term).collect();
        let best = terms.iter().copied().fold(f64::MIN, f64::max);
        let weights = terms.iter().map(|term| (term - best).exp2()).collect();
        Ok(Self {
            channel,
            columns,
            features,
            weights,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        })
    }

    /// Writes the next row, inputs and all, and returns the log-density of its readings. A column
    /// that is left out gets NaN.
    ///
    /// # Panics
    /// If `row` is shorter than [the model's](crate::MonitorDescription::row).
    pub fn draw(&mut self, row: &mut [f32]) -> f32 {
        self.advance();
        row[..self.columns.len()].fill(f32::NAN);
        for (slot, value) in self.features() {
            row[usize::from(slot / 2)] = value;
        }
        self.channel.score(0.0, &self.features).log_prob
    }

    /// The slot of each of the latest features, and its value in the user's units. A vibration's is
    /// the logarithm of a standard deviation.
    pub(crate) fn features(&self) -> impl Iterator<Item = (u8, f32)> {
        self.channel.sources.iter().zip(&self.features).map(|(&slot, feature)| {
            let Column { centre, scale, .. } = self.columns[usize::from(slot / 2)];
            (slot, if slot % 2 == 0 { centre + feature / scale } else { feature - scale.ln() })
        })
    }

    /// Draws the next features, and returns their regime.
    pub(crate) fn advance(&mut self) -> u8 {
        let regime = self.pick();
        // Each feature's row, and the residual that it is to have.
        let mut triangle = self.channel.residuals_of(regime);
        let mut targets = Vec::with_capacity(self.features.len());
        while let Some(own) = triangle.next_row() {
            targets.push((own, self.noise() * (LOG2_E / 2.0).sqrt()));
        }
        for pair in self.channel.pairs_of(regime) {
            let base = Vector2::new(self.noise(), self.noise());
            let layers = pair.layers.iter().rev().map(|numbers| layer(numbers).lift(0.0f64));
            let residuals = layers.fold(base, |z, layer: Layer<f64>| layer.inverse(z).0);
            for (own, &residual) in pair.rows.iter().zip(&residuals) {
                // A row is that of the last feature to which it gives a weight.
                let last = own[1..].iter().rposition(|&weight| f32::from_le_bytes(weight) != 0.0);
                let place = last.unwrap_or(0);
                targets[place] = (&own[..place + 2], residual);
            }
        }
        for (place, &(own, residual)) in targets.iter().enumerate().skip(self.channel.given) {
            let expected: f32 = affine(own, 0.0, &self.features[..place]);
            self.features[place] =
                (residual as f32 - expected) / f32::from_le_bytes(own[place + 1]);
        }
        regime
    }

    fn noise(&mut self) -> f64 {
        self.rng.sample(StandardNormal)
    }

    fn pick(&mut self) -> u8 {
        let mut rest = self.rng.random::<f64>() * self.weights.iter().sum::<f64>();
        let is_reached = |weight: &f64| {
            rest -= weight;
            rest < 0.0
        };
        self.weights.iter().position(is_reached).unwrap_or(0) as u8
    }
}
