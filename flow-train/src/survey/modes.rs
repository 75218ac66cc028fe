//! Finds a target's modes, wherever they lie and however narrow they are.

use super::HORIZON;
use super::nelder_mead::{self, Vertex};
use crate::error::TrainError;
use crate::source::energy::Landscape;

/// The most descents from one grid.
const MAX_DESCENTS: usize = 48;
/// The most modes to look round for neighbours.
const MAX_LOOKS: usize = 5;
/// A mode this many nats lighter than the heaviest does not count.
const NEGLIGIBLE: f64 = 16.0;

/// A local minimum of the energy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    pub at: [f64; 2],
    pub energy: f64,
    /// How far along each axis the energy takes to rise by 1.
    pub width: [f64; 2],
}

impl Mode {
    fn log_mass(&self) -> f64 {
        self.width[0].ln() + self.width[1].ln() - self.energy
    }

    /// The distance to `point`, in widths.
    fn distance(&self, point: [f64; 2]) -> f64 {
        let [x, y] = [0, 1].map(|axis| (point[axis] - self.at[axis]).abs() / self.width[axis]);
        x.max(y)
    }
}

/// The modes that matter, heaviest first. There is at least one.
pub(super) fn find(landscape: Landscape) -> Result<Vec<Mode>, TrainError> {
    let mut modes = Vec::new();
    let mut axes = [0, 1].map(|axis| first_axis(landscape, axis));
    for _ in 0..4 {
        explore(landscape, &axes, &mut modes);
        if !modes.is_empty() || axes[0].len() > 1000 {
            break;
        }
        axes = axes.map(|axis| with_midpoints(&axis));
    }
    // A grid resolves modes only down to a share of their distance from its centre.
    let mut centres: Vec<Mode> = Vec::new();
    while centres.len() < MAX_LOOKS {
        let is_new = |mode: &&Mode| centres.iter().all(|centre| centre.distance(mode.at) > 30.0);
        let Some(&centre) = modes.iter().find(is_new) else { break };
        let axes = [0, 1].map(|axis| axis_round(centre.at[axis], centre.width[axis]));
        explore(landscape, &axes, &mut modes);
        centres.push(centre);
    }
    for (axis, name) in ["x", "y"].into_iter().enumerate() {
        if modes.iter().any(|mode| mode.at[axis].abs() + mode.width[axis] > HORIZON) {
            return Err(TrainError::NoDecay(name));
        }
    }
    if modes.is_empty() { Err(TrainError::NoMass) } else { Ok(modes) }
}

/// Coordinates to try first: every order of magnitude, small numbers, and the formula's constants.
fn first_axis(landscape: Landscape, axis: usize) -> Vec<f64> {
    let magnitudes = (-12..=18).map(|k| 1.03 * 10f64.powf(f64::from(k) / 2.0));
    let small = (0..16).map(|k| 0.53 * f64::from(k));
    let formula = landscape.energy.formula().into_iter();
    let constants = formula.flat_map(|formula| formula.0.constants()).take(80);
    let mut values: Vec<f64> =
        magnitudes.clone().chain(small).chain(constants).flat_map(|v| [v, -v]).collect();
    let [from, to] = landscape.bounds.map_or([-HORIZON, HORIZON], |bounds| bounds.0[axis]);
    match (from > -HORIZON, to < HORIZON) {
        (true, true) => {
            values.extend((0..96).map(|k| from + (to - from) * (f64::from(k) + 0.5) / 96.0));
        }
        (true, false) => values.extend(magnitudes.map(|step| from + step)),
        (false, true) => values.extend(magnitudes.map(|step| to - step)),
        (false, false) => {}
    }
    values.retain(|value| (from..=to).contains(value));
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

fn with_midpoints(axis: &[f64]) -> Vec<f64> {
    let pairs = axis.windows(2).flat_map(|pair| [pair[0], pair[0].midpoint(pair[1])]);
    pairs.chain(axis.last().copied()).collect()
}

fn axis_round(centre: f64, width: f64) -> Vec<f64> {
    (-40..=40).map(|k| centre + 2.0 * width * (0.25 * f64::from(k)).sinh()).collect()
}

/// Descends from the dips of a grid, and adds what it finds to `modes`.
fn explore(landscape: Landscape, axes: &[Vec<f64>; 2], modes: &mut Vec<Mode>) {
    let mut bottoms = nelder_mead::descend(landscape, &dips(landscape, axes));
    bottoms.sort_by(|a, b| a.1.total_cmp(&b.1));
    for bottom in bottoms {
        if modes.iter().all(|mode| mode.distance(bottom.0) > 0.5 || bottom.1 < mode.energy - 1.0) {
            modes.push(measure(landscape, bottom));
        }
    }
    modes.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    let heaviest = modes.first().map_or(0.0, Mode::log_mass);
    modes.retain(|mode| mode.log_mass() >= heaviest - NEGLIGIBLE);
}

/// A triangle at each of the lowest grid points that have no lower neighbour.
fn dips(landscape: Landscape, [xs, ys]: &[Vec<f64>; 2]) -> Vec<[[f64; 2]; 3]> {
    let points: Vec<[f64; 2]> = ys.iter().flat_map(|&y| xs.iter().map(move |&x| [x, y])).collect();
    let energies = landscape.evaluate(&points);
    let around = |k: usize, axis: &[f64]| k.saturating_sub(1)..=(k + 1).min(axis.len() - 1);
    let span =
        |k: usize, axis: &[f64]| axis[*around(k, axis).end()] - axis[*around(k, axis).start()];
    let mut dips = Vec::new();
    for (k, &energy) in energies.iter().enumerate().filter(|(_, energy)| energy.is_finite()) {
        let (column, row) = (k % xs.len(), k / xs.len());
        let mut neighbours =
            around(row, ys).flat_map(|r| around(column, xs).map(move |c| r * xs.len() + c));
        // Ties go to the first, so that a plateau is one dip.
        if neighbours.all(|other| (energies[other], other) >= (energy, k)) {
            let [x, y] = points[k];
            let (dx, dy) = (span(column, xs) / 4.0, span(row, ys) / 4.0);
            dips.push((energy, [[x, y], [x + dx, y], [x, y + dy]]));
        }
    }
    dips.sort_by(|a, b| a.0.total_cmp(&b.0));
    dips.into_iter().take(MAX_DESCENTS).map(|(_, triangle)| triangle).collect()
}

fn measure(landscape: Landscape, (at, energy): Vertex) -> Mode {
    let distances: Vec<f64> = (-55..=51).map(|k| 4f64.powi(k)).collect();
    let reach = |axis: usize, sign: f64| {
        let moved = |distance: &f64| {
            let mut point = at;
            point[axis] += sign * distance;
            point
        };
        let energies = landscape.evaluate(&distances.iter().map(moved).collect::<Vec<_>>());
        let risen = energies.iter().position(|&there| there - energy > 1.0);
        distances[risen.unwrap_or(distances.len() - 1)] / 2.0
    };
    Mode { at, energy, width: [0, 1].map(|axis| reach(axis, 1.0).max(reach(axis, -1.0))) }
}
