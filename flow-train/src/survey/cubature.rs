//! Integrates exp(−energy) over a box that grows until it holds the mass.

use super::cell::Cell;
use super::modes::Mode;
use super::{HORIZON, Patch};
use crate::error::TrainError;
use crate::geometry::{Bounds, Frame};
use crate::source::energy::Landscape;

/// A cell is split while its doubt is above this share of the whole mass.
const TOLERANCE: f64 = 4e-6;
/// The box grows while its outer half holds more than this share.
const SPILL: f64 = 1e-7;
const MAX_CELLS: usize = 300_000;

pub(super) struct Integral {
    pub log_z: f64,
    pub patches: Vec<Patch>,
    /// From the patches' coordinates to the landscape's.
    pub frame: Frame,
}

pub(super) fn integrate(landscape: Landscape, modes: &[Mode]) -> Result<Integral, TrainError> {
    let mut mesh = Mesh::new(landscape, modes, 0.0);
    let mut outcome = mesh.cover(MAX_CELLS / 8);
    if outcome == Err(TrainError::TooIntricate) {
        // A thin slanted target needs a host of upright cells, and few that lean with it.
        let Frame { matrix, .. } =
            Frame::of_gaussian(mesh.cells.iter().map(|c| (c.centre(), c.mass)));
        let slope = if matrix.m21.abs() > 3.0 * matrix.m22 { matrix.m21 / matrix.m11 } else { 0.0 };
        mesh = Mesh::new(landscape, modes, slope);
        outcome = mesh.cover(MAX_CELLS);
    }
    outcome?;
    let (total, cells) = (mesh.total(), mesh.cells.iter());
    let patches = cells.filter(|cell| cell.mass > 1e-12 * total).flat_map(Cell::quarters).collect();
    Ok(Integral { log_z: total.ln() - mesh.floor, patches, frame: mesh.frame })
}

struct Mesh<'a> {
    landscape: Landscape<'a>,
    /// A shear, which keeps areas.
    frame: Frame,
    modes: Vec<Mode>,
    /// Masses are relative to exp(−floor), so that no constant in the energy can overflow them.
    floor: f64,
    cells: Vec<Cell>,
}

impl<'a> Mesh<'a> {
    fn new(landscape: Landscape<'a>, modes: &[Mode], slope: f64) -> Self {
        let frame = Frame::new([1.0; 2], slope, [0.0; 2]);
        let modes: Vec<_> =
            modes.iter().map(|m| Mode { at: frame.inverse().apply(m.at), ..*m }).collect();
        let floor = modes.iter().map(|mode| mode.energy).fold(f64::INFINITY, f64::min);
        Self { landscape, frame, modes, floor, cells: Vec::new() }
    }

    fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell.mass).sum()
    }

    /// Starts with a box round the modes, and doubles it along each axis that spills.
    fn cover(&mut self, max_cells: usize) -> Result<(), TrainError> {
        // Off centre, so that no node falls exactly on a pole or a kink at a mode.
        let centre = [0, 1].map(|axis| self.modes[0].at[axis] + 0.137 * self.modes[0].width[axis]);
        let mut reach = [0, 1].map(|axis| {
            let needs = |mode: &Mode| (mode.at[axis] - centre[axis]).abs() + 4.0 * mode.width[axis];
            2.0 * self.modes.iter().map(needs).fold(0.0, f64::max)
        });
        let box_of =
            |reach: [f64; 2]| Bounds([0, 1].map(|k| [centre[k] - reach[k], centre[k] + reach[k]]));
        self.add(box_of(reach), 16);
        loop {
            self.refine(max_cells)?;
            let spills = [0, 1].map(|axis| {
                let is_outer =
                    |cell: &&Cell| (cell.centre()[axis] - centre[axis]).abs() > reach[axis] / 2.0;
                self.cells.iter().filter(is_outer).map(|cell| cell.mass).sum::<f64>() / self.total()
            });
            if spills.iter().all(|&spill| spill <= SPILL) {
                return Ok(());
            }
            for axis in (0..2).filter(|&axis| spills[axis] > SPILL) {
                if reach[axis] > HORIZON {
                    return Err(TrainError::NoDecay(["x", "y"][axis]));
                }
                for side in [[-2.0, -1.0], [1.0, 2.0]] {
                    let mut strip = box_of(reach);
                    strip.0[axis] = side.map(|edge| centre[axis] + edge * reach[axis]);
                    self.add(strip, 4);
                }
                reach[axis] *= 2.0;
            }
        }
    }

    /// Tiles the part of `area` that is within bounds with `count` by `count` cells.
    fn add(&mut self, area: Bounds, count: u32) {
        let limit = self.landscape.bounds.filter(|_| self.frame == Frame::IDENTITY).unwrap_or(area);
        let [xs, ys] = [0, 1].map(|axis| {
            let (from, to) =
                (area.0[axis][0].max(limit.0[axis][0]), area.0[axis][1].min(limit.0[axis][1]));
            let edge = |k: u32| (from + (to - from) * f64::from(k) / f64::from(count)).min(to);
            (0..count)
                .map(|k| [edge(k), edge(k + 1)])
                .filter(|[from, to]| from < to)
                .collect::<Vec<_>>()
        });
        let tiles: Vec<Bounds> =
            xs.iter().flat_map(|&x| ys.iter().map(move |&y| Bounds([x, y]))).collect();
        let energies = self.evaluate(tiles.iter().flat_map(|&tile| Cell::nodes(tile)));
        self.admit(
            tiles.iter().zip(energies.as_chunks().0).map(|(&tile, nine)| Cell::new(tile, nine)),
        );
    }

    fn refine(&mut self, max_cells: usize) -> Result<(), TrainError> {
        loop {
            let total = self.total();
            if self.cells.len() > max_cells || !total.is_finite() {
                return Err(TrainError::TooIntricate);
            }
            let is_doubtful = |cell: &mut Cell| cell.doubt > TOLERANCE * total && !cell.is_atom();
            let doubtful: Vec<Cell> = self.cells.extract_if(.., is_doubtful).collect();
            if doubtful.is_empty() {
                return self.check_poles(total);
            }
            let energies = self.evaluate(doubtful.iter().flat_map(Cell::nodes_of_halves).flatten());
            let fresh = energies.as_chunks().0.as_chunks().0;
            self.admit(doubtful.iter().zip(fresh).flat_map(|(cell, fresh)| cell.split(fresh)));
        }
    }

    /// Mass that stays in cells too small to split belongs to a pole.
    fn check_poles(&self, total: f64) -> Result<(), TrainError> {
        let atoms = self.cells.iter().filter(|cell| cell.is_atom());
        if atoms.map(|cell| cell.mass).sum::<f64>() < 1e-3 * total {
            return Ok(());
        }
        Err(TrainError::Pole(self.frame.apply(self.modes[0].at)))
    }

    fn admit(&mut self, cells: impl Iterator<Item = Cell>) {
        let mut first_unweighed = self.cells.len();
        self.cells.extend(cells);
        let lowest =
            self.cells[first_unweighed..].iter().map(Cell::lowest).fold(f64::INFINITY, f64::min);
        if lowest < self.floor - 3.0 {
            (self.floor, first_unweighed) = (lowest, 0);
        }
        for cell in &mut self.cells[first_unweighed..] {
            cell.weigh(self.floor, &self.modes);
        }
    }

    fn evaluate(&self, points: impl Iterator<Item = [f64; 2]>) -> Vec<f64> {
        self.landscape.evaluate(&points.map(|point| self.frame.apply(point)).collect::<Vec<_>>())
    }
}
