//! One box of the cubature: nine energies, and what they say of the mass inside.

use super::Patch;
use super::modes::Mode;
use crate::geometry::Bounds;

const SIMPSON: [f64; 3] = [1.0 / 6.0, 4.0 / 6.0, 1.0 / 6.0];
/// Simpson's weights less the trapezoid rule's.
const DISAGREEMENT: [f64; 3] = [-1.0 / 12.0, 2.0 / 12.0, -1.0 / 12.0];

/// Values at a box's corners, edge midpoints and centre, as `[column][row]`.
type Nine = [[f64; 3]; 3];

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub area: Bounds,
    energies: Nine,
    /// The integral of exp(floor − energy).
    pub mass: f64,
    /// How wrong `mass` could be.
    pub doubt: f64,
    /// The axis along which a split would help most.
    axis: usize,
}

impl Cell {
    /// Where a new cell needs the energy.
    pub fn nodes(area: Bounds) -> impl Iterator<Item = [f64; 2]> {
        let [xs, ys] = area.0.map(ticks);
        xs.into_iter().flat_map(move |x| ys.map(|y| [x, y]))
    }

    /// A cell with the energies at its [`nodes`](Self::nodes), still to be [weighed](Self::weigh).
    pub fn new(area: Bounds, energies: &[f64; 9]) -> Self {
        let energies = [0, 1, 2].map(|column| [0, 1, 2].map(|row| energies[3 * column + row]));
        Self { area, energies, mass: 0.0, doubt: 0.0, axis: 0 }
    }

    pub fn centre(&self) -> [f64; 2] {
        self.area.0.map(|[from, to]| from.midpoint(to))
    }

    pub fn lowest(&self) -> f64 {
        self.energies.as_flattened().iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// Whether the cell is as small as `f64` allows.
    pub fn is_atom(&self) -> bool {
        let [from, to] = self.area.0[self.axis];
        to - from < 1e-14 * from.abs() + 1e-45
    }

    /// Works out the mass and the doubt. `floor` is about the lowest energy anywhere.
    pub fn weigh(&mut self, floor: f64, modes: &[Mode]) {
        let size = self.area.0.map(|[from, to]| to - from);
        let mass_at = |energy: f64| size[0] * size[1] * (floor - energy).exp();
        let masses = self.energies.map(|column| column.map(mass_at));
        self.mass = apply(&masses, SIMPSON, SIMPSON);
        let errors = [apply(&masses, DISAGREEMENT, SIMPSON), apply(&masses, SIMPSON, DISAGREEMENT)];
        (self.doubt, self.axis) = larger(errors.map(f64::abs));

        // A narrow ridge can pass between the nodes, but the energy's bend gives it away.
        let lowest = self.lowest();
        let (bend, axis) = larger([bend(&transposed(self.energies)), bend(&self.energies)]);
        if bend > 1.0 {
            self.suspect(mass_at((lowest - bend).max(floor.min(lowest))), axis);
        }
        // So can a narrow mode, or the skirt of one just outside.
        for mode in modes {
            let (coarseness, axis) = larger([size[0] / mode.width[0], size[1] / mode.width[1]]);
            let is_near = |k: usize| {
                (mode.at[k] - self.centre()[k]).abs() < size[k] / 2.0 + 6.0 * mode.width[k]
            };
            if coarseness > 4.0 && is_near(0) && is_near(1) {
                self.suspect(mass_at(mode.energy), axis);
            }
        }
    }

    fn suspect(&mut self, hidden: f64, axis: usize) {
        if hidden > self.doubt {
            (self.doubt, self.axis) = (hidden, axis);
        }
    }

    /// Where the halves need the energy, beyond what this cell knows.
    pub fn nodes_of_halves(&self) -> [[[f64; 2]; 3]; 2] {
        self.halves().map(|half| {
            let [xs, ys] = half.0.map(ticks);
            if self.axis == 0 { ys.map(|y| [xs[1], y]) } else { xs.map(|x| [x, ys[1]]) }
        })
    }

    /// The halves, given the energies at [`nodes_of_halves`](Self::nodes_of_halves).
    pub fn split(&self, fresh: &[[f64; 3]; 2]) -> [Self; 2] {
        let across = |nine: Nine| if self.axis == 0 { nine } else { transposed(nine) };
        let (lines, halves) = (across(self.energies), self.halves());
        [0, 1].map(|k| Self {
            area: halves[k],
            energies: across([lines[k], fresh[k], lines[k + 1]]),
            ..*self
        })
    }

    fn halves(&self) -> [Bounds; 2] {
        let mut halves = [self.area; 2];
        halves[0].0[self.axis][1] = self.centre()[self.axis];
        halves[1].0[self.axis][0] = self.centre()[self.axis];
        halves
    }

    /// The four quarters, which share the mass as their corners suggest.
    pub fn quarters(&self) -> [Patch; 4] {
        let lowest = self.lowest();
        let densities = self.energies.map(|column| column.map(|energy| (lowest - energy).exp()));
        let total = apply(&densities, [1.0, 2.0, 1.0], [1.0, 2.0, 1.0]);
        let ([xs, ys], side) = (self.area.0.map(ticks), [[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| Patch {
            area: Bounds([[xs[i], xs[i + 1]], [ys[j], ys[j + 1]]]),
            mass: self.mass * apply(&densities, side[i], side[j]) / total,
        })
    }
}

fn ticks([from, to]: [f64; 2]) -> [f64; 3] {
    [from, from.midpoint(to), to]
}

fn transposed(nine: Nine) -> Nine {
    [0, 1, 2].map(|row| nine.map(|column| column[row]))
}

/// The product rule with these weights along x and along y.
fn apply(values: &Nine, along_x: [f64; 3], along_y: [f64; 3]) -> f64 {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    dot(values.map(|column| dot(column, along_y)), along_x)
}

/// The largest second difference within any of three lines on which the energy is finite.
fn bend(lines: &Nine) -> f64 {
    let bends = lines.iter().map(|[a, b, c]| (a - 2.0 * b + c).abs());
    bends.filter(|bend| bend.is_finite()).fold(0.0, f64::max)
}

/// The larger of a value for each axis, and its axis.
fn larger([x, y]: [f64; 2]) -> (f64, usize) {
    if x >= y { (x, 0) } else { (y, 1) }
}
