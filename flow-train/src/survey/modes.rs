//! Finds a target's modes, wherever they lie and however narrow they are.

use super::HORIZON;
use super::nelder_mead::{self, Triangle, Vertex};
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::order;
use crate::source::energy::Landscape;
use crate::source::formula::Formula;

/// The most descents from one grid.
const MAX_DESCENTS: usize = 48;
/// The most modes to look round for neighbours.
const MAX_LOOKS: usize = 5;
/// A mode this many nats lighter than the heaviest does not count.
const NEGLIGIBLE: f64 = 16.0;
/// A descent ends when its three energies agree this closely.
const SETTLED: f64 = 1e-4;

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

    /// Whether it is about as narrow as `f64` can tell.
    pub fn is_pole(&self) -> bool {
        (0..2).any(|axis| self.width[axis] < 1e-13 * self.at[axis].abs() + 1e-30)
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
    let mut leads = leads(landscape);
    let mut axes = [0, 1].map(|axis| first_axis(landscape, axis));
    for _ in 0..4 {
        explore(landscape, &axes, &mut modes);
        follow(landscape, &std::mem::take(&mut leads), &mut modes);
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
    order::sort(&mut values);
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

/// The places where a formula's parts stand out, which no grid need come near.
fn leads(landscape: Landscape) -> Vec<[f64; 2]> {
    let clues = landscape.energy.formula().map_or_else(Vec::new, |formula| formula.0.clues());
    let Bounds(sides) = landscape.bounds.unwrap_or(Bounds([[f64::MIN, f64::MAX]; 2]));
    let bottom = |energy: &Formula| {
        let descend = |tolerance: f64| {
            let start = triangle([0.37, 0.59], [1.0; 2]);
            let (at, _) =
                nelder_mead::descend(Landscape { energy, bounds: None }, &[start], tolerance)[0];
            let is_within_reach = at.iter().all(|value| value.abs() < HORIZON);
            is_within_reach.then(|| [0, 1].map(|k| at[k].clamp(sides[k][0], sides[k][1])))
        };
        // A region's margin is in no known units, so a small one takes every digit.
        let at = descend(SETTLED)?;
        if landscape.evaluate(&[at])[0].is_finite() { Some(at) } else { descend(0.0) }
    };
    clues.iter().filter_map(bottom).collect()
}

/// Descends from those of `places` that are not on a known mode.
fn follow(landscape: Landscape, places: &[[f64; 2]], modes: &mut Vec<Mode>) {
    let vertices = places.iter().copied().zip(landscape.evaluate(places));
    let fresh = vertices.filter(|&vertex| vertex.1.is_finite() && is_new(vertex, modes));
    let start =
        |vertex: Vertex| triangle(vertex.0, measure(landscape, vertex).width.map(|w| w / 2.0));
    descend(landscape, &fresh.map(start).collect::<Vec<_>>(), modes);
}

fn is_new((at, energy): Vertex, modes: &[Mode]) -> bool {
    modes.iter().all(|mode| mode.distance(at) > 0.5 || energy < mode.energy - 1.0)
}

fn triangle([x, y]: [f64; 2], [dx, dy]: [f64; 2]) -> Triangle {
    [[x, y], [x + dx, y], [x, y + dy]]
}

fn explore(landscape: Landscape, axes: &[Vec<f64>; 2], modes: &mut Vec<Mode>) {
    descend(landscape, &dips(landscape, axes), modes);
}

/// Adds the bottoms below `starts` to `modes`.
fn descend(landscape: Landscape, starts: &[Triangle], modes: &mut Vec<Mode>) {
    let mut bottoms = nelder_mead::descend(landscape, starts, SETTLED);
    order::sort_by_key(&mut bottoms, |&(_, energy)| energy);
    for bottom in bottoms {
        if is_new(bottom, modes) {
            modes.push(measure(landscape, bottom));
        }
    }
    order::sort_by_key(modes, |mode| -mode.log_mass());
    let heaviest = modes.first().map_or(0.0, Mode::log_mass);
    modes.retain(|mode| mode.log_mass() >= heaviest - NEGLIGIBLE);
}

/// A triangle at each of the lowest grid points that have no lower neighbour.
fn dips(landscape: Landscape, [xs, ys]: &[Vec<f64>; 2]) -> Vec<Triangle> {
    let mut points = Vec::with_capacity(xs.len() * ys.len());
    ys.iter().for_each(|&y| points.extend(xs.iter().map(|&x| [x, y])));
    let energies = landscape.evaluate(&points);
    let around = |k: usize, axis: &[f64]| [k.saturating_sub(1), (k + 1).min(axis.len() - 1)];
    let mut dips = Vec::new();
    for (row, line) in energies.chunks(xs.len().max(1)).enumerate() {
        for (column, &energy) in line.iter().enumerate() {
            let [left, right] = around(column, xs);
            if energy > line[left] || energy > line[right] || energy == f64::INFINITY {
                continue;
            }
            let (k, [below, above]) = (row * xs.len() + column, around(row, ys));
            let mut neighbours =
                (below..=above).flat_map(|r| r * xs.len() + left..=r * xs.len() + right);
            // Ties go to the first, so that a plateau is one dip.
            if neighbours.all(|other| (energies[other], other) >= (energy, k)) {
                let spans = [(xs[right] - xs[left]) / 4.0, (ys[above] - ys[below]) / 4.0];
                dips.push((energy, triangle(points[k], spans)));
            }
        }
    }
    order::sort_by_key(&mut dips, |&(energy, _)| energy);
    dips.into_iter().take(MAX_DESCENTS).map(|(_, triangle)| triangle).collect()
}

fn measure(landscape: Landscape, (at, energy): Vertex) -> Mode {
    let reach = |axis: usize, sign: f64| {
        // Distances grow fourfold from the least that moves the point, and are tried in batches.
        let least = (f64::EPSILON * at[axis].abs()).max(1e-33).log2().div_euclid(2.0) * 2.0;
        let mut distance = least.exp2();
        while distance < 8.0 * HORIZON {
            let mut points = [at; 32];
            for (k, point) in points.iter_mut().enumerate() {
                point[axis] += sign * distance * (1u64 << (2 * k)) as f64;
            }
            let risen = landscape.evaluate(&points).iter().position(|&there| there - energy > 1.0);
            distance *= 4f64.powi(risen.unwrap_or(points.len()) as i32);
            if risen.is_some() {
                break;
            }
        }
        distance / 2.0
    };
    Mode { at, energy, width: [0, 1].map(|axis| reach(axis, 1.0).max(reach(axis, -1.0))) }
}
