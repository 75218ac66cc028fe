//! Adaptive cubature over a box that grows until it holds the mass.

use super::cell::{Cell, Nodes, least};
use super::chart::Chart;
use super::modes::Mode;
use super::nelder_mead::Vertex;
use super::{Effort, MAX_COORDINATE, Patch, spread};
use crate::error::TrainError;
use crate::geometry::{Bounds, Frame};
use crate::order;
use crate::source::energy::Landscape;
use crate::source::formula::{Program, exponentiate};

/// The most times that a hidden ridge is followed from one cell to the next.
const MAX_PASSES: usize = 100;
/// Within the range of `f64`, no pole with a finite integral takes an energy this low.
const POLE_ENERGY: f64 = -1e4;

/// The first box is this many widths off the mode, so that no node falls exactly on a pole or a kink
/// there. Any number that is far from a simple fraction will do.
const OFF_CENTRE: f64 = 0.137;
/// Masses are rescaled when an energy is this far below the floor: long before they could overflow.
const FLOOR_SLACK: f64 = 3.0;
/// A pole's integral is finite if the mass falls below this share from one band of scales to the next.
const POLE_DECAY: f64 = 0.85;
/// So many cells stay in the cache while they are weighed.
const CHUNK: usize = 256;

/// Why a mesh does not cover its target.
pub(super) enum Stop {
    OutOfCells,
    Refused(TrainError),
}

pub(super) struct Mesh<'a> {
    landscape: Landscape<'a>,
    chart: Chart,
    /// The formula, if its intervals are to vouch for each cell.
    program: Option<&'a Program>,
    effort: Effort,
    modes: Vec<Mode>,
    /// Masses are relative to exp(−floor), so that no constant in the energy can overflow them.
    floor: f64,
    /// The box is `reach` to either side of this.
    centre: [f64; 2],
    reach: [f64; 2],
    cells: Vec<Cell>,
}

impl<'a> Mesh<'a> {
    /// Starts with a box round the modes.
    pub fn new(
        landscape: Landscape<'a>,
        modes: &[Mode],
        chart: Chart,
        program: Option<&'a Program>,
        effort: Effort,
    ) -> Self {
        let mut places: Vec<_> = modes.iter().map(|mode| mode.at).collect();
        chart.shift(landscape, &mut places, -1.0);
        let modes: Vec<_> =
            modes.iter().zip(places).map(|(&mode, at)| Mode { at, ..mode }).collect();
        let floor = modes.iter().map(|mode| mode.energy).fold(f64::INFINITY, f64::min);
        let centre = [0, 1].map(|axis| modes[0].at[axis] + OFF_CENTRE * modes[0].width[axis]);
        let reach = [0, 1].map(|axis| {
            let needs = |mode: &Mode| (mode.at[axis] - centre[axis]).abs() + 4.0 * mode.width[axis];
            2.0 * modes.iter().map(needs).fold(0.0, f64::max)
        });
        let cells = Vec::with_capacity(1 << 13);
        let mut mesh =
            Self { landscape, chart, program, effort, modes, floor, centre, reach, cells };
        mesh.add(mesh.extent(), effort.tiles);
        mesh
    }

    pub fn log_z(&self) -> f64 {
        self.total().ln() - self.floor
    }

    /// What an unfinished mesh has seen of log Z. One coarse cell's luck does not count.
    pub fn log_z_so_far(&self) -> f64 {
        let sound = self.cells.iter().filter(|cell| cell.is_sound()).map(|cell| cell.mass);
        let most = 1e-4 * sound.sum::<f64>();
        let trusted = |cell: &Cell| if cell.is_sound() { cell.mass } else { cell.mass.min(most) };
        self.cells.iter().map(trusted).sum::<f64>().ln() - self.floor
    }

    /// The Gaussian that fits the mass, in the chart's coordinates.
    pub fn gaussian(&self) -> Frame {
        Frame::of_gaussian(self.cells.iter().map(|cell| (cell.centre(), cell.mass)))
    }

    /// The place that is least well resolved.
    pub fn least_resolved(&self) -> [f64; 2] {
        self.place_of(self.cells.iter().max_by(|a, b| a.error.total_cmp(&b.error)))
    }

    /// Draws from the target, in the order of the cells.
    pub fn draws(&self) -> Vec<[f64; 2]> {
        // A cell with no draw's worth of mass is not worth dividing.
        let light = 0.1 * self.total() / self.effort.draws as f64;
        let heavy = self.cells.iter().filter(|cell| cell.mass > light);
        let mut densities = self.densities(heavy).into_iter();
        let mut patches = Vec::with_capacity(self.cells.len() + 3 * densities.len());
        for cell in &self.cells {
            match (cell.mass > light).then(|| densities.next()).flatten() {
                Some(densities) => patches.extend(cell.quarters(&densities)),
                None => patches.push(Patch { area: cell.area, mass: cell.mass }),
            }
        }
        let mut draws = spread(&patches, self.effort.draws).0;
        self.chart.shift(self.landscape, &mut draws, 1.0);
        draws
    }

    /// Points that reach far into the tails, and the area that each stands for. A light cell gets them
    /// by the root of its mass, and no cell gets more than one at the tolerance does.
    pub fn wide_draws(&self) -> (Vec<[f64; 2]>, Vec<f64>) {
        let most = self.effort.tolerance * self.total();
        let patch = |cell: &Cell| Patch { area: cell.area, mass: cell.mass.min(most).sqrt() };
        let (mut places, areas) =
            spread(&self.cells.iter().map(patch).collect::<Vec<_>>(), self.effort.draws);
        self.chart.shift(self.landscape, &mut places, 1.0);
        (places, areas)
    }

    fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell.mass).sum()
    }

    fn extent(&self) -> Bounds {
        Bounds([0, 1].map(|k| [self.centre[k] - self.reach[k], self.centre[k] + self.reach[k]]))
    }

    fn place_of(&self, cell: Option<&Cell>) -> [f64; 2] {
        let mut place = [cell.map_or(self.centre, Cell::centre)];
        self.chart.shift(self.landscape, &mut place, 1.0);
        place[0]
    }

    /// Refines, and doubles the box along each axis that spills. It can go on where it left off.
    pub fn cover(&mut self, max_cells: usize) -> Result<(), Stop> {
        let enough = self.effort.spill;
        loop {
            let total = self.refine(max_cells)?;
            if total == 0.0 {
                // Even the smallest cells have no node that comes near the mode's density.
                let refusal =
                    if self.floor < POLE_ENERGY { TrainError::Pole } else { TrainError::TooFine };
                let mut place = [self.modes[0].at];
                self.chart.shift(self.landscape, &mut place, 1.0);
                return Err(Stop::Refused(refusal(place[0])));
            }
            let spills = [0, 1].map(|axis| {
                let is_outer = |cell: &&Cell| {
                    (cell.centre()[axis] - self.centre[axis]).abs() > self.reach[axis] / 2.0
                };
                self.cells.iter().filter(is_outer).map(|cell| cell.mass).sum::<f64>() / total
            });
            if spills.iter().all(|&spill| spill <= enough) {
                return self.check_poles(total).map_err(Stop::Refused);
            }
            for axis in (0..2).filter(|&axis| spills[axis] > enough) {
                // Far along a leaning chart, rounding ends a valley that in truth goes on.
                let is_blurring = self.chart != Chart::Upright
                    && !self.modes[0].is_pole()
                    && self.reach[axis] > 1e10 * self.modes[0].width[axis]
                    && spills[axis] > 0.1;
                if self.reach[axis] > MAX_COORDINATE || is_blurring {
                    return Err(Stop::Refused(TrainError::NoDecay(["x", "y"][axis])));
                }
                for side in [[-2.0, -1.0], [1.0, 2.0]] {
                    let mut strip = self.extent();
                    strip.0[axis] = side.map(|edge| self.centre[axis] + edge * self.reach[axis]);
                    self.add(strip, 4);
                }
                self.reach[axis] *= 2.0;
            }
        }
    }

    /// Splits the cells that overlook any of these low points, and follows what that turns up.
    pub fn refine_at(&mut self, mut lows: Vec<Vertex>, max_cells: usize) -> Result<(), Stop> {
        let (mut places, energies): (Vec<_>, Vec<_>) = lows.into_iter().unzip();
        self.chart.shift(self.landscape, &mut places, -1.0);
        lows = places.into_iter().zip(energies).collect();
        for _ in 0..MAX_PASSES {
            order::sort_by_key(&mut lows, |(place, _)| place[0]);
            let before = self.cells.len();
            for cell in &mut self.cells {
                let [from, to] = cell.area.x();
                let column = lows[lows.partition_point(|low| low.0[0] < from)..].iter();
                column.take_while(|low| low.0[0] <= to).for_each(|&low| cell.record_low(low));
            }
            self.weigh(&self.every_cell());
            self.cover(max_cells)?;
            if self.cells.len() == before {
                break;
            }
            // A ridge runs on into the cells next door, which share the nodes on their edges.
            lows = self.cells.iter().flat_map(Cell::lows).collect();
        }
        Ok(())
    }

    /// Tiles the part of `area` that is within bounds with `count` by `count` cells.
    fn add(&mut self, area: Bounds, count: u32) {
        let limit = self.landscape.bounds.filter(|_| self.chart == Chart::Upright).unwrap_or(area);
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
        let energies = self.evaluate(tiles.iter().map(|&tile| Cell::nodes(tile)).collect());
        let grids = energies.as_chunks().0.as_chunks().0;
        let first = self.cells.len();
        self.cells.extend(tiles.iter().zip(grids).map(|(&tile, &nodes)| Cell::new(tile, nodes)));
        self.admit(&(first..self.cells.len()).collect::<Vec<_>>(), &energies);
    }

    /// Splits cells until every error is within the tolerance. Returns the whole mass.
    fn refine(&mut self, max_cells: usize) -> Result<f64, Stop> {
        // Only new cells need a look, until the end or a change in the whole calls for a full pass.
        let (mut open, mut is_full_pass, mut total) = (self.every_cell(), true, self.total());
        loop {
            if self.cells.len() > max_cells || !total.is_finite() {
                return Err(Stop::OutOfCells);
            }
            let (limit, floor) = (self.effort.tolerance * total, self.floor);
            self.bound_cells(&open, limit);
            open.retain(|&k| self.cells[k].error > limit && !self.cells[k].is_atom());
            if open.is_empty() && is_full_pass {
                return Ok(total);
            }
            let before = self.mass_of(&open);
            self.split(&mut open);
            let change = self.mass_of(&open) - before;
            is_full_pass = open.is_empty() || change < -0.5 * total || self.floor != floor;
            (open, total) = if is_full_pass {
                (self.every_cell(), self.total())
            } else {
                (open, total + change)
            };
        }
    }

    fn every_cell(&self) -> Vec<usize> {
        (0..self.cells.len()).collect()
    }

    fn mass_of(&self, cells: &[usize]) -> f64 {
        cells.iter().map(|&k| self.cells[k].mass).sum()
    }

    /// Halves these cells, and adds the second halves to the list.
    fn split(&mut self, cells: &mut Vec<usize>) {
        let energies =
            self.evaluate(cells.iter().map(|&k| self.cells[k].nodes_of_halves()).collect());
        let first = self.cells.len();
        for (&k, fresh) in cells.iter().zip(energies.as_chunks().0.as_chunks().0) {
            let second = self.cells[k].split(fresh);
            self.cells.push(second);
        }
        cells.extend(first..self.cells.len());
        self.admit(cells, &energies);
    }

    /// Has the formula's intervals say what could hide in those of `cells` that would pass.
    fn bound_cells(&mut self, cells: &[usize], limit: f64) {
        let Some(program) = self.program else { return };
        let (chart, floor) = (self.chart, self.floor);
        let lower_bounds = |mut boxes: Vec<Bounds>| {
            boxes.iter_mut().for_each(|area| *area = chart.enclose(*area));
            program.lower_bounds(&boxes)
        };
        let mut due = cells.to_vec();
        due.retain(|&k| self.cells[k].needs_bound(limit));
        let bounds = lower_bounds(due.iter().map(|&k| self.cells[k].area).collect());
        due.iter().zip(bounds).for_each(|(&k, bound)| self.cells[k].set_bound(bound));
        due.retain(|&k| self.cells[k].could_hide(floor) > limit);
        let bounds = lower_bounds(due.iter().flat_map(|&k| self.cells[k].midlines()).collect());
        for (&k, &midlines) in due.iter().zip(bounds.as_chunks().0) {
            self.cells[k].raise_error_by_bound(floor, midlines, self.reach);
        }
    }

    /// Mass that stays in cells too small to split belongs to a pole. Its integral is finite if
    /// the mass dwindles from one scale to the next on the way in.
    fn check_poles(&self, total: f64) -> Result<(), TrainError> {
        let mass_at = |scales: std::ops::Range<f64>| {
            let cells = self.cells.iter().filter(|cell| scales.contains(&cell.atoms()));
            cells.map(|cell| cell.mass).sum::<f64>()
        };
        if mass_at(0.0..1.0) < 1e-3 * total {
            return Ok(());
        }
        let [inner, near, far] = [0.0..16.0, 16.0..16_384.0, 16_384.0..16_777_216.0].map(mass_at);
        let atoms = self.cells.iter().filter(|cell| cell.is_atom());
        let place = self.place_of(atoms.max_by(|a, b| a.mass.total_cmp(&b.mass)));
        // What the geometric series leaves for all the scales within.
        let rest = near * near / (far - near);
        if far > 0.0 && near >= POLE_DECAY * far {
            Err(TrainError::Pole(place))
        } else if (rest - inner).abs() <= 0.01 * total {
            Ok(())
        } else {
            Err(TrainError::TooFine(place))
        }
    }

    /// Weighs new cells or, if their `fresh` energies lower the floor, all cells.
    fn admit(&mut self, cells: &[usize], fresh: &[f64]) {
        let lowest = least(fresh);
        if lowest < self.floor - FLOOR_SLACK {
            self.floor = lowest;
            self.weigh(&self.every_cell());
        } else {
            self.weigh(cells);
        }
    }

    fn weigh(&mut self, cells: &[usize]) {
        for cells in cells.chunks(CHUNK) {
            let densities = self.densities(cells.iter().map(|&k| &self.cells[k]));
            for (&k, densities) in cells.iter().zip(&densities) {
                self.cells[k].weigh(densities, self.floor, &self.modes);
            }
        }
    }

    fn densities<'c>(&self, cells: impl Iterator<Item = &'c Cell>) -> Vec<Nodes> {
        let mut grids: Vec<Nodes> = cells.map(|cell| cell.energies).collect();
        let values = grids.as_flattened_mut().as_flattened_mut();
        values.iter_mut().for_each(|value| *value = self.floor - *value);
        exponentiate(values);
        grids
    }

    fn evaluate<const N: usize>(&self, mut nodes: Vec<[[f64; 2]; N]>) -> Vec<f64> {
        self.chart.shift(self.landscape, nodes.as_flattened_mut(), 1.0);
        self.landscape.evaluate(nodes.as_flattened())
    }
}
