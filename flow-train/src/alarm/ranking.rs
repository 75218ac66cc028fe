//! Which pair of columns tells a log's faults from its normal rows best.
//!
//! A flow for each pair would take too long, so the distance to the nearest normal rows stands in
//! for its density. As for the threshold, a row is only compared with other stretches of the log.

use serde::Serialize;

use super::regression::Regression;
use crate::options::Input;
use crate::order;
use crate::source::readings::clean::{is_collinear, reach};
use crate::source::readings::reservoir::{Reservoir, put};
use crate::source::readings::values::Values;
use crate::source::readings::{Readings, Row};

/// The normal rows that are kept, and as many faulty ones.
const KEPT: usize = 2048;
/// So many of the normal rows are measured from.
const LANDMARKS: usize = 512;
/// The distance is that to the nearest landmark but two, so that one stray row hides nothing.
const NEIGHBOURS: usize = 3;
/// A column in which one value has a greater share than this is a flag or a marker, not a reading.
const FLAG: f64 = 0.95;
/// Rows closer in time than the least of these shares of the log are never compared, and rows
/// further apart than the other always are.
const APART: [f64; 2] = [1.0 / 64.0, 0.25];
/// The shares of false alarms over which detection is averaged.
const FALSE_ALARMS: [f64; 5] = [0.01, 0.02, 0.05, 0.1, 0.2];

/// How well a pair of columns tells the faults apart.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankedPair {
    /// The names of the columns.
    pub columns: [String; 2],
    /// About the share of faulty rows that it flags, on average over 1 % to 20 % of false alarms.
    pub detection: f64,
    /// How many times further from the normal rows a typical faulty row is. It settles ties.
    #[serde(skip)]
    contrast: f64,
}

/// Labelled rows of many columns, in constant memory.
#[derive(Clone, Debug)]
pub struct Ranking {
    names: Vec<String>,
    inputs: usize,
    /// The normal rows and the faulty ones. Each is its readings, its inputs and its number.
    rows: [(Reservoir, Vec<f64>); 2],
}

impl Ranking {
    /// The most columns that can be ranked.
    pub const MOST: usize = 64;

    /// No rows yet, of these columns and so many inputs. `None` if there are too many of either.
    pub fn new(names: &[String], inputs: usize) -> Option<Self> {
        let rows = [(); 2].map(|()| (Reservoir::new(KEPT), Vec::new()));
        (names.len() <= Self::MOST && inputs <= Input::MOST).then(|| Self {
            names: names.into(),
            inputs,
            rows,
        })
    }

    /// Adds the next row: its readings and then its inputs, with NaN for a missing one.
    ///
    /// # Panics
    /// If the row is too short.
    pub fn push(&mut self, row: &[f64], is_fault: bool) {
        let number = (self.rows[0].0.count + self.rows[1].0.count) as f64;
        let (reservoir, kept) = &mut self.rows[usize::from(is_fault)];
        if let Some(slot) = reservoir.admit() {
            put(kept, slot, &[&row[..self.names.len() + self.inputs], &[number]].concat());
        }
    }

    /// The pairs that could be fitted, from the best. `missing` are the values that mean "no
    /// reading"; without them they are guessed.
    pub fn pairs(&self, missing: Option<&[f64]>) -> Vec<RankedPair> {
        let (readings, width) = (self.names.len(), self.names.len() + self.inputs + 1);
        let [mut normal, mut faulty] = self.rows.each_ref().map(|(_, kept)| kept.clone());
        for k in 0..width - 1 {
            let values = Values::of(normal.chunks(width).map(|row| row[k]).filter(|v| !v.is_nan()));
            let codes = missing.map_or_else(|| values.codes(), <[f64]>::to_vec);
            let wild = values.wild();
            let is_wild =
                |value: f64| wild.iter().any(|&[low, high]| (low..=high).contains(&value));
            let normal = normal.chunks_mut(width).map(|row| (is_wild(row[k]), row));
            for (is_wild, row) in normal.chain(faulty.chunks_mut(width).map(|row| (false, row))) {
                if is_wild || codes.contains(&row[k]) {
                    row[k] = f64::NAN;
                }
            }
        }
        let input = |k: usize| {
            let [low, high] = reach(normal.chunks(width).map(|row| row[readings + k]));
            Input { name: String::new(), range: [low as f32, high as f32] }
        };
        let inputs: Vec<Input> = (0..self.inputs).map(input).collect();
        let count = (self.rows[0].0.count + self.rows[1].0.count) as f64;
        let rank = |(a, b): (usize, usize)| {
            let placed = |row: &[f64]| {
                let given = &row[readings..width - 1];
                let inputs = std::array::from_fn(|k| given.get(k).copied().unwrap_or(0.0));
                let is_whole = [row[a], row[b]].iter().chain(given).all(|value| value.is_finite());
                is_whole
                    .then_some((Row { point: [row[a], row[b]], inputs }, row[width - 1] / count))
            };
            let [normal_rows, faulty_rows]: [Vec<_>; 2] =
                [&normal, &faulty].map(|rows| rows.chunks(width).filter_map(placed).collect());
            let [detection, contrast] = separation(&normal_rows, &faulty_rows, &inputs)?;
            // A fault during which a column has no reading is not told apart by it.
            let detection = detection * (faulty_rows.len() * width) as f64 / faulty.len() as f64;
            Some(RankedPair { columns: [a, b].map(|k| self.names[k].clone()), detection, contrast })
        };
        let pairs = (0..readings).flat_map(|a| (a + 1..readings).map(move |b| (a, b)));
        let mut ranked: Vec<RankedPair> = pairs.filter_map(rank).collect();
        order::sort_by_key(&mut ranked, |pair| -pair.contrast);
        order::sort_by_key(&mut ranked, |pair| -(100.0 * pair.detection).round());
        ranked
    }
}

/// The detection and the contrast of rows that come with their times, unless the normal ones have
/// no density to fit.
fn separation(normal: &[(Row, f64)], faulty: &[(Row, f64)], inputs: &[Input]) -> Option<[f64; 2]> {
    let rows: Vec<Row> = normal.iter().map(|&(row, _)| row).collect();
    let values = [0, 1].map(|k| Values::of(rows.iter().map(|row| row.point[k])));
    if rows.len() < Readings::LEAST
        || faulty.is_empty()
        || values.iter().any(|own| own.commonest_share() > FLAG)
        || is_collinear(&rows, &values)
    {
        return None;
    }
    let regression = Regression::of(&rows, inputs);
    let white = |row: &Row| regression.white(row, inputs).map(|value| value as f32);
    let landmarks: Vec<_> = (normal.iter().step_by(normal.len().div_ceil(LANDMARKS)))
        .map(|(row, time)| (white(row), *time))
        .collect();
    // A column that merely drifts would set a long fault apart, so normal rows are compared across
    // as long a time. A typical faulty row is a quarter of its fault away from a normal one.
    let gap = |(_, time): &(Row, f64)| {
        landmarks.iter().map(|(_, other)| (other - time).abs()).fold(1.0, f64::min)
    };
    let mut gaps: Vec<f64> = faulty.iter().step_by(8).map(gap).collect();
    let middle = gaps.len() / 2;
    let apart = (4.0 * order::select(&mut gaps, middle)).clamp(APART[0], APART[1]);
    let distance = |(row, time): &(Row, f64)| {
        let ([x, y], mut nearest) = (white(row), [f32::MAX; NEIGHBOURS]);
        for ([u, v], _) in landmarks.iter().filter(|(_, other)| (other - time).abs() > apart) {
            let square = (x - u).powi(2) + (y - v).powi(2);
            if square < nearest[NEIGHBOURS - 1] {
                let place = nearest.partition_point(|&other| other <= square);
                nearest[place..].rotate_right(1);
                nearest[place] = square;
            }
        }
        f64::from(nearest[NEIGHBOURS - 1]).sqrt()
    };
    let [normal, faulty] = [normal, faulty].map(|rows| {
        let mut distances: Vec<f64> = rows.iter().map(distance).collect();
        order::sort(&mut distances);
        distances.reverse();
        distances
    });
    let limits = FALSE_ALARMS.map(|share| normal[(share * normal.len() as f64) as usize]);
    let caught: usize = limits.iter().map(|limit| faulty.partition_point(|own| own > limit)).sum();
    let contrast = faulty[faulty.len() / 2] / limits[0].max(f64::MIN_POSITIVE);
    Some([caught as f64 / (limits.len() * faulty.len()) as f64, contrast])
}
