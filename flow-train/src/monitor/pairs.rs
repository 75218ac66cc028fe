//! Flows on pairs of a regime's residuals, where those lie along a curve or against an edge.

use flow_nostd::Layer;
use flow_nostd::formulas::machine::C_RANGE;

use super::columns::step_of;
use super::mixture::Sample;
use super::moments::{Lower, dot, entry, whitening};
use super::regime::{Layout, Regime};
use super::table::{PerRow, Table};
use crate::alarm::folds::FOLDS;
use crate::fit::likelihood::learn_layers;
use crate::geometry::Frame;
use crate::options::Options;
use crate::order;

/// The most layers in a flow, and the most flows that are tried for a channel.
const DEPTH: usize = 6;
const MOST_FLOWS: usize = 8;
/// The optimiser's steps for each.
const STEPS: usize = 100;
/// A regime needs so many rows for a flow. No more than the second number are looked at.
const ROWS: [usize; 2] = [500, 1024];
/// A flow is tried if it promises so many nats for each row of the whole log.
const LEAST_PROMISE: f64 = 0.15;
/// A flow gains up to this many times what a cubic promises.
const HOPE: f64 = 5.0;
/// Residuals are cut off here before they are cubed, so that a few outliers promise nothing.
const CLIP: f64 = 3.0;

/// A planar flow that stands in for two rows of a regime.
#[derive(Clone, Debug)]
pub(super) struct PairFlow {
    /// The features whose rows those are, in order.
    pub places: [usize; 2],
    /// What gives the layers' two coordinates, as a regime's rows do.
    pub rows: [Vec<f64>; 2],
    pub layers: Vec<Layer<f64>>,
}

impl PairFlow {
    /// The flow whose base points are this one's, divided by `looseness`.
    pub fn loosened(&self, looseness: [f64; 2]) -> Self {
        let scaling = Frame::new(looseness, 0.0, [0.0; 2]);
        Self {
            places: self.places,
            rows: [0, 1].map(|k| self.rows[k].iter().map(|weight| weight / looseness[k]).collect()),
            layers: self.layers.iter().map(|layer| scaling.conjugate(layer)).collect(),
        }
    }
}

/// The pairs on which a flow may gain.
pub(super) struct Prospects<'a> {
    sample: &'a Sample,
    regimes: &'a [Regime],
    layout: &'a Layout,
    members: Vec<Vec<usize>>,
    pairs: Vec<Prospect>,
}

struct Prospect {
    regime: usize,
    places: [usize; 2],
    /// In nats for each row of the whole sample.
    promise: f64,
}

impl<'a> Prospects<'a> {
    /// The most promising pairs, of which no two in a regime share a feature.
    pub fn of(sample: &'a Sample, regimes: &'a [Regime], layout: &'a Layout) -> Self {
        let members = sample.members(regimes, layout);
        let free: Vec<usize> =
            (layout.given..layout.width()).filter(|&k| layout.is_own(k)).collect();
        let mut all = Vec::new();
        for (index, rows) in members.iter().enumerate() {
            if rows.len() < ROWS[0] || free.len() < 2 {
                continue;
            }
            let share = rows.len() as f64 / sample.table.len() as f64;
            let powers = powers(&residuals(sample, &regimes[index], rows, &free));
            for ([a, b], promise) in promises(&powers) {
                let (places, promise) = ([free[a], free[b]], share * promise);
                all.extend((promise > LEAST_PROMISE).then_some(Prospect {
                    regime: index,
                    places,
                    promise,
                }));
            }
        }
        order::sort_by_key(&mut all, |prospect| -prospect.promise);
        let mut pairs: Vec<Prospect> = Vec::new();
        for prospect in all {
            let clashes = |other: &Prospect| {
                other.regime == prospect.regime
                    && other.places.iter().any(|place| prospect.places.contains(place))
            };
            if pairs.len() < MOST_FLOWS && !pairs.iter().any(clashes) {
                pairs.push(prospect);
            }
        }
        Self { sample, regimes, layout, members, pairs }
    }

    /// These, if they might gain `wanted` nats a row.
    pub fn promising(self, wanted: f64) -> Option<Self> {
        (HOPE * self.pairs.iter().map(|pair| pair.promise).sum::<f64>() > wanted).then_some(self)
    }

    /// The regimes with the flows that gain on a stretch which they were not fitted to, if any do.
    pub fn fit(&self, seed: u64) -> Option<Vec<Regime>> {
        let mut regimes = self.regimes.to_vec();
        for prospect in &self.pairs {
            regimes[prospect.regime].pairs.extend(self.flow(prospect, seed));
        }
        regimes.iter().any(|regime| !regime.pairs.is_empty()).then_some(regimes)
    }

    fn flow(&self, &Prospect { regime, places, .. }: &Prospect, seed: u64) -> Option<PairFlow> {
        let (members, regime) = (&self.members[regime], &self.regimes[regime]);
        let (fitted, held_out) = members.split_at(members.len() - members.len() / FOLDS);
        let [fitted, held_out] = [fitted, held_out].map(|rows| {
            let points = residuals(self.sample, regime, rows, &places);
            points.iter().map(|point| [point[0], point[1]]).collect::<Vec<_>>()
        });
        let steps = places.map(|k| step_of(self.layout.floors[k]) * regime.rows[k][k + 1]);
        let options = Options {
            layers: DEPTH,
            components: Some(1),
            steps: Some(STEPS),
            seed,
            ..Options::default()
        };
        let (frame, layers) = learn_layers(&fitted, steps, &options).ok()?;

        let inverse = frame.inverse();
        let gain = |&point: &[f64; 2]| {
            let (mut z, mut log_det) = (inverse.apply(point).into(), inverse.log_det());
            for layer in &layers {
                let (image, det) = layer.forward(z);
                (z, log_det) = (image, log_det + det.ln());
            }
            log_det + (dot(&point, &point) - z.norm_squared()) / 2.0
        };
        // Half of the chip's range, so that no rounding can carry a layer out of it.
        let [least, most] = C_RANGE.map(f64::from);
        let is_tame = |layer: &Layer<f64>| (2.0 * least + 1.0..most / 2.0).contains(&layer.c);
        if held_out.iter().map(gain).sum::<f64>() <= 0.0 || !layers.iter().all(is_tame) {
            return None;
        }

        let rows = [0, 1].map(|k| {
            let mut row = vec![0.0; places[k] + 2];
            row[0] = inverse.offset[k];
            for (j, &place) in places[..=k].iter().enumerate() {
                let weights = row.iter_mut().zip(&regime.rows[place]);
                weights.for_each(|(sum, weight)| *sum += inverse.matrix[(k, j)] * weight);
            }
            row
        });
        Some(PairFlow { places, rows, layers })
    }
}

/// The standard residuals of some `features`, for evenly spaced ones of these `rows`.
fn residuals(
    sample: &Sample,
    regime: &Regime,
    rows: &[usize],
    features: &[usize],
) -> Vec<Vec<f64>> {
    let of_row = |&row: &usize| {
        let row: Vec<f64> = sample.table.row(row).map(f64::from).collect();
        features.iter().map(|&feature| regime.residual(feature, &row)).collect()
    };
    rows.iter().step_by(rows.len().div_ceil(ROWS[1])).map(of_row).collect()
}

/// The covariance of each residual, its square and its cube, in that order.
fn powers(residuals: &[Vec<f64>]) -> Lower {
    let mut table = Table::new(3 * residuals[0].len());
    for row in residuals {
        let clipped = row.iter().map(|z| z.clamp(-CLIP, CLIP) as f32);
        table.push(clipped.flat_map(|z| [z, z * z, z * z * z]));
    }
    table.moments(&PerRow::mask(table.len(), |_| true), &vec![0.0; table.width()]).covariance()
}

/// For each pair of residuals, roughly the nats by which a Gaussian falls short of their density:
/// what a cubic in one explains of the other, and what the skew of each is worth.
fn promises(powers: &Lower) -> Vec<([usize; 2], f64)> {
    /// Keeps a residual that takes only two or three values from seeming to explain anything.
    const FLOOR: f64 = 1e-3;
    let count = powers.len() / 3;
    let own = |k: usize| (0..3).map(|i| powers[3 * k + i][3 * k..].to_vec()).collect::<Lower>();
    let cubics: Vec<Lower> = (0..count).map(|k| whitening(&own(k), &[FLOOR; 3])).collect();
    let variance = |k: usize| powers[3 * k][3 * k] + FLOOR;
    let curve = |from: usize, to: usize| {
        let shared = [0, 1, 2].map(|i| entry(powers, 3 * from + i, 3 * to));
        let explained: f64 = cubics[from].iter().map(|row| dot(row, &shared).powi(2)).sum();
        -0.5 * (1.0 - explained / variance(to)).max(FLOOR).ln()
    };
    // The first term of the Edgeworth series for the negentropy.
    let edge = |k: usize| powers[3 * k + 1][3 * k].powi(2) / variance(k).powi(3) / 12.0;
    let promise = |a, b| ([a, b], curve(a, b).max(curve(b, a)) + (edge(a) + edge(b)).min(0.5));
    (0..count).flat_map(|b| (0..b).map(move |a| promise(a, b))).collect()
}
