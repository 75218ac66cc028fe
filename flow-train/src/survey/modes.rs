//! Finds a target's modes, wherever they lie and however narrow they are.

use std::iter::successors;

use super::MAX_COORDINATE;
use super::nelder_mead::{self, Simplex, Vertex};
use crate::error::TrainError;
use crate::geometry::Bounds;
use crate::order;
use crate::source::energy::Landscape;
use crate::source::formula::Formula;

/// The most descents from one grid.
const MAX_DESCENTS: usize = 48;
/// The most modes to look round for neighbours.
const MAX_LOCAL_GRIDS: usize = 5;
/// A mode this many nats lighter than the heaviest does not count.
const NEGLIGIBLE: f64 = 16.0;
/// A descent ends when its three energies agree this closely.
const SETTLED: f64 = 1e-4;

/// The first grid's magnitudes, its small steps, and the start of a descent with nothing to go on.
/// None is a round number, where formulas tend to have their poles and kinks.
const MAGNITUDE: f64 = 1.03;
const SMALL_STEP: f64 = 0.53;
const BLIND_START: [f64; 2] = [0.37, 0.59];
/// The first grid also has up to this many of a formula's constants, and this many lines in bounds.
const MAX_CONSTANTS: usize = 80;
const BOUNDED_LINES: u32 = 96;
/// If it finds no mass, it is made twice as fine this often, or until it has this many lines.
const MAX_GRIDS: usize = 4;
const MAX_LINES: usize = 1000;
/// The grid round one mode serves for those within this many of its widths.
const NEIGHBOURHOOD: f64 = 30.0;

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
    let mut formula_starts = formula_starts(landscape);
    let mut axes = [0, 1].map(|axis| first_axis(landscape, axis));
    for _ in 0..MAX_GRIDS {
        explore(landscape, &axes, &mut modes);
        follow(landscape, &std::mem::take(&mut formula_starts), &mut modes);
        if !modes.is_empty() || axes[0].len() > MAX_LINES {
            break;
        }
        axes = axes.map(|axis| with_midpoints(&axis));
    }
    // A grid resolves modes only down to a share of their distance from its centre.
    let mut centres: Vec<Mode> = Vec::new();
    while centres.len() < MAX_LOCAL_GRIDS {
        let is_new =
            |mode: &&Mode| centres.iter().all(|centre| centre.distance(mode.at) > NEIGHBOURHOOD);
        let Some(&centre) = modes.iter().find(is_new) else { break };
        let axes = [0, 1].map(|axis| axis_round(centre.at[axis], centre.width[axis]));
        explore(landscape, &axes, &mut modes);
        centres.push(centre);
    }
    for (axis, name) in ["x", "y"].into_iter().enumerate() {
        if modes.iter().any(|mode| mode.at[axis].abs() + mode.width[axis] > MAX_COORDINATE) {
            return Err(TrainError::NoDecay(name));
        }
    }
    if modes.is_empty() { Err(TrainError::NoMass) } else { Ok(modes) }
}

/// Coordinates to try first: every order of magnitude, small numbers, and the formula's constants.
fn first_axis(landscape: Landscape, axis: usize) -> Vec<f64> {
    let magnitudes = (-12..=18).map(|k| MAGNITUDE * 10f64.powf(f64::from(k) / 2.0));
    let small = (0..16).map(|k| SMALL_STEP * f64::from(k));
    let formula = landscape.energy.formula().into_iter();
    let constants = formula.flat_map(|formula| formula.0.constants()).take(MAX_CONSTANTS);
    let mut values: Vec<f64> =
        magnitudes.clone().chain(small).chain(constants).flat_map(|v| [v, -v]).collect();
    let [from, to] =
        landscape.bounds.map_or([-MAX_COORDINATE, MAX_COORDINATE], |bounds| bounds.0[axis]);
    match (from > -MAX_COORDINATE, to < MAX_COORDINATE) {
        (true, true) => {
            let step = (to - from) / f64::from(BOUNDED_LINES);
            values.extend((0..BOUNDED_LINES).map(|k| from + step * (f64::from(k) + 0.5)));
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
fn formula_starts(landscape: Landscape) -> Vec<[f64; 2]> {
    let clues = landscape.energy.formula().map_or_else(Vec::new, |formula| formula.0.clues());
    let Bounds(sides) = landscape.bounds.unwrap_or(Bounds([[f64::MIN, f64::MAX]; 2]));
    let bottom = |energy: &Formula| {
        let descend = |tolerance: f64| {
            let start = simplex(BLIND_START, [1.0; 2]);
            let (at, _) =
                nelder_mead::descend(Landscape { energy, bounds: None }, &[start], tolerance)[0];
            let is_within_reach = at.iter().all(|value| value.abs() < MAX_COORDINATE);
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
        |vertex: Vertex| simplex(vertex.0, measure(landscape, vertex).width.map(|w| w / 2.0));
    descend(landscape, &fresh.map(start).collect::<Vec<_>>(), modes);
}

fn is_new((at, energy): Vertex, modes: &[Mode]) -> bool {
    modes.iter().all(|mode| mode.distance(at) > 0.5 || energy < mode.energy - 1.0)
}

fn simplex([x, y]: [f64; 2], [dx, dy]: [f64; 2]) -> Simplex {
    [[x, y], [x + dx, y], [x, y + dy]]
}

fn explore(landscape: Landscape, axes: &[Vec<f64>; 2], modes: &mut Vec<Mode>) {
    descend(landscape, &minima(landscape, axes), modes);
}

/// Adds the bottoms below `starts` to `modes`.
fn descend(landscape: Landscape, starts: &[Simplex], modes: &mut Vec<Mode>) {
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

/// A simplex at each of the lowest grid points that have no lower neighbour.
fn minima(landscape: Landscape, [xs, ys]: &[Vec<f64>; 2]) -> Vec<Simplex> {
    let mut points = Vec::with_capacity(xs.len() * ys.len());
    ys.iter().for_each(|&y| points.extend(xs.iter().map(|&x| [x, y])));
    let energies = landscape.evaluate(&points);
    let around = |k: usize, axis: &[f64]| [k.saturating_sub(1), (k + 1).min(axis.len() - 1)];
    let mut minima = Vec::new();
    for (row, line) in energies.chunks(xs.len().max(1)).enumerate() {
        for (column, &energy) in line.iter().enumerate() {
            let [left, right] = around(column, xs);
            if energy > line[left] || energy > line[right] || energy == f64::INFINITY {
                continue;
            }
            let (k, [below, above]) = (row * xs.len() + column, around(row, ys));
            let mut neighbours =
                (below..=above).flat_map(|r| r * xs.len() + left..=r * xs.len() + right);
            // Ties go to the first, so that a plateau is one minimum.
            if neighbours.all(|other| (energies[other], other) >= (energy, k)) {
                let spans = [(xs[right] - xs[left]) / 4.0, (ys[above] - ys[below]) / 4.0];
                minima.push((energy, simplex(points[k], spans)));
            }
        }
    }
    order::sort_by_key(&mut minima, |&(energy, _)| energy);
    minima.into_iter().take(MAX_DESCENTS).map(|(_, simplex)| simplex).collect()
}

/// The mode at `at`, whose widths take one call of the energy.
fn measure(landscape: Landscape, (at, energy): Vertex) -> Mode {
    let distances_along = |axis: usize| {
        // Distances grow fourfold from the least that moves the point.
        let least = (f64::EPSILON * at[axis].abs()).max(1e-33).log2().div_euclid(2.0) * 2.0;
        let distances = successors(Some(least.exp2()), |distance| Some(4.0 * distance));
        distances.take_while(|&distance| distance < 8.0 * MAX_COORDINATE).collect::<Vec<_>>()
    };
    let distances = [0, 1].map(distances_along);
    let mut points = Vec::new();
    for side in [-1.0, 1.0] {
        points.extend(distances[0].iter().map(|distance| [at[0] + side * distance, at[1]]));
        points.extend(distances[1].iter().map(|distance| [at[0], at[1] + side * distance]));
    }
    let (energies, mut width) = (landscape.evaluate(&points), [0.0; 2]);
    let mut rest = &energies[..];
    for axis in [0, 1, 0, 1] {
        let (own, later) = rest.split_at(distances[axis].len());
        let risen = own.iter().position(|&there| there - energy > 1.0);
        let distance = risen.map_or(8.0 * MAX_COORDINATE, |k| distances[axis][k]);
        (width[axis], rest) = (f64::max(width[axis], distance / 2.0), later);
    }
    Mode { at, energy, width }
}
