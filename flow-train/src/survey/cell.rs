//! One box of the cubature: nine energies, and what they say of the mass inside.

use super::Patch;
use super::modes::Mode;
use super::nelder_mead::Vertex;
use crate::geometry::Bounds;

const SIMPSON: [f64; 3] = [1.0 / 6.0, 4.0 / 6.0, 1.0 / 6.0];
/// Simpson's weights less the trapezoid rule's.
const ERROR_WEIGHTS: [f64; 3] = [-1.0 / 12.0, 2.0 / 12.0, -1.0 / 12.0];
/// An energy this far below all of a cell's nodes is something that they have missed.
const MISSED_DEPTH: f64 = 1.0;
/// An interval's bound counts down to this far below the lowest energy seen; a pole's is −∞.
const DEEPEST: f64 = 20.0;
/// What passes between the nodes covers no more than this share of a cell.
const HIDDEN_SHARE: f64 = 0.25;

/// Values at a box's corners, edge midpoints and centre, as `[column][row]`.
pub(super) type Nodes = [[f64; 3]; 3];

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub area: Bounds,
    pub energies: Nodes,
    lowest: f64,
    /// The integral of exp(floor − energy).
    pub mass: f64,
    /// How wrong `mass` could be.
    pub error: f64,
    /// The axis along which a split would help most.
    axis: usize,
    /// The energy is nowhere below this, by interval arithmetic on this cell or one that held it.
    bound: f64,
    /// Whether the bound is this cell's own.
    is_own_bound: bool,
    /// The lowest point that others have seen in the cell.
    low: Option<Vertex>,
}

impl Cell {
    /// Where a new cell needs the energy.
    pub fn nodes(Bounds([xs, ys]): Bounds) -> [[f64; 2]; 9] {
        let ([a, b, c], [p, q, r]) = (ticks(xs), ticks(ys));
        [[a, p], [a, q], [a, r], [b, p], [b, q], [b, r], [c, p], [c, q], [c, r]]
    }

    /// A cell with the energies at its [`nodes`](Self::nodes), still to be [weighed](Self::weigh).
    pub fn new(area: Bounds, energies: Nodes) -> Self {
        let (mass, error, lowest, bound) = (0.0, 0.0, f64::INFINITY, f64::MIN);
        Self { area, energies, lowest, mass, error, axis: 0, bound, is_own_bound: false, low: None }
    }

    pub fn centre(&self) -> [f64; 2] {
        [ticks(self.area.x())[1], ticks(self.area.y())[1]]
    }

    fn size(&self) -> [f64; 2] {
        let Bounds([[x0, x1], [y0, y1]]) = self.area;
        [x1 - x0, y1 - y0]
    }

    /// Whether the cell is as small as `f64` allows.
    pub fn is_atom(&self) -> bool {
        self.atoms_along(self.axis) < 1.0
    }

    /// The shorter side, in units of the smallest cell.
    pub fn atoms(&self) -> f64 {
        self.atoms_along(0).min(self.atoms_along(1))
    }

    fn atoms_along(&self, axis: usize) -> f64 {
        let [from, to] = self.area.0[axis];
        (to - from) / (1e-14 * from.abs() + 1e-45)
    }

    /// Whether the nodes give the mass at least roughly.
    pub fn is_sound(&self) -> bool {
        self.error <= self.mass
    }

    /// Works out the mass and its error. `floor` is about the lowest energy anywhere, and
    /// `densities` are exp(floor − energy) at the nodes.
    pub fn weigh(&mut self, densities: &Nodes, floor: f64, modes: &[Mode]) {
        let (size, centre) = (self.size(), self.centre());
        let area = size[0] * size[1];
        let mass_at = |energy: f64| area * (floor - energy).exp();
        self.mass = area * apply(densities, SIMPSON, SIMPSON);
        (self.error, self.axis) = larger([
            area * apply(densities, ERROR_WEIGHTS, SIMPSON).abs(),
            area * apply(densities, SIMPSON, ERROR_WEIGHTS).abs(),
        ]);
        self.lowest = least(self.energies.as_flattened());
        self.is_own_bound = false;

        // A narrow ridge can pass between the nodes, but the energy's curvature gives it away.
        let (curvature, axis) =
            larger([curvature(&transposed(self.energies)), curvature(&self.energies)]);
        if curvature > 1.0 {
            self.raise_error(mass_at((self.lowest - curvature).max(floor.min(self.lowest))), axis);
        }
        // So can a narrow mode, or the skirt of one just outside.
        for mode in modes {
            let is_coarse = |k: usize| size[k] > 4.0 * mode.width[k];
            let is_near =
                |k: usize| (mode.at[k] - centre[k]).abs() < size[k] / 2.0 + 6.0 * mode.width[k];
            if (is_coarse(0) | is_coarse(1)) & is_near(0) & is_near(1) {
                let (_, axis) = larger([size[0] / mode.width[0], size[1] / mode.width[1]]);
                self.raise_error(mass_at(mode.energy), axis);
            }
        }
        // And so can what was seen from elsewhere.
        if let Some((at, energy)) = self.low.filter(|low| low.1 < self.lowest - MISSED_DEPTH) {
            let from_a_node =
                |k: usize| least(&ticks(self.area.0[k]).map(|tick| (at[k] - tick).abs()));
            self.raise_error(mass_at(energy), larger([from_a_node(0), from_a_node(1)]).1);
        }
    }

    fn raise_error(&mut self, hidden: f64, axis: usize) {
        if hidden > self.error {
            (self.error, self.axis) = (hidden, axis);
        }
    }

    /// Takes note of a point, if it lies here and is the lowest so far.
    pub fn record_low(&mut self, low: Vertex) {
        if self.area.contains(low.0) && self.low.is_none_or(|known| low.1 < known.1) {
            self.low = Some(low);
        }
    }

    /// The nodes that are near the lowest.
    pub fn lows(&self) -> impl Iterator<Item = Vertex> {
        let nodes =
            Self::nodes(self.area).into_iter().zip(self.energies.as_flattened().iter().copied());
        nodes.filter(|&(_, energy)| energy < self.lowest + MISSED_DEPTH)
    }

    /// Whether the cell would pass as it is, and has no bound that vouches for it.
    pub fn needs_bound(&self, limit: f64) -> bool {
        !self.is_own_bound && self.error <= limit && self.bound < self.lowest - MISSED_DEPTH
    }

    pub fn set_bound(&mut self, bound: f64) {
        (self.bound, self.is_own_bound) = (bound, true);
    }

    /// The most mass that the bound allows, if that is much more than the nodes suggest.
    pub fn could_hide(&self, floor: f64) -> f64 {
        let bound = self.bound.max(floor.min(self.lowest) - DEEPEST);
        // Far enough up, the exponential is slow to underflow.
        if bound >= f64::min(self.lowest - MISSED_DEPTH, floor + 700.0) {
            return 0.0;
        }
        let [width, height] = self.size();
        HIDDEN_SHARE * width * height * (floor - bound).exp()
    }

    /// The lines along which a split on each axis would cut.
    pub fn midlines(&self) -> [Bounds; 2] {
        let ([x, y], Bounds([xs, ys])) = (self.centre(), self.area);
        [Bounds([[x, x], ys]), Bounds([xs, [y, y]])]
    }

    /// Raises the error to what it [could hide](Self::could_hide). The axis to split is the one
    /// whose midline has the clearly higher bound, or else the longer as a share of `scale`.
    pub fn raise_error_by_bound(&mut self, floor: f64, midlines: [f64; 2], scale: [f64; 2]) {
        let gain = |k: usize| midlines[k].min(self.lowest).min(f64::MAX) - self.bound;
        let ([x, y], [width, height]) = ([gain(0), gain(1)], self.size());
        let is_clear = x.max(y) > 2.0 * x.min(y) + 0.1;
        let (_, axis) =
            larger(if is_clear { [x, y] } else { [width / scale[0], height / scale[1]] });
        self.raise_error(self.could_hide(floor), axis);
    }

    /// Where the halves need the energy, beyond what this cell knows.
    pub fn nodes_of_halves(&self) -> [[f64; 2]; 6] {
        let [from, middle, to] = ticks(self.area.0[self.axis]);
        let (a, b) = (ticks([from, middle])[1], ticks([middle, to])[1]);
        let [p, q, r] = ticks(self.area.0[1 - self.axis]);
        match self.axis {
            0 => [[a, p], [a, q], [a, r], [b, p], [b, q], [b, r]],
            _ => [[p, a], [q, a], [r, a], [p, b], [q, b], [r, b]],
        }
    }

    /// Becomes the first half and returns the second, given the energies at
    /// [`nodes_of_halves`](Self::nodes_of_halves). Both are still to be weighed.
    pub fn split(&mut self, fresh: &[[f64; 3]; 2]) -> Self {
        let (axis, mut second) = (self.axis, *self);
        let across = |nodes: Nodes| if axis == 0 { nodes } else { transposed(nodes) };
        let (lines, middle) = (across(self.energies), self.centre()[axis]);
        for (k, half) in [self, &mut second].into_iter().enumerate() {
            half.area.0[axis][1 - k] = middle;
            half.energies = across([lines[k], fresh[k], lines[k + 1]]);
            half.low = half.low.filter(|low| half.area.contains(low.0));
        }
        second
    }

    /// The four quarters, which share the mass as the `densities` at their corners suggest.
    pub fn quarters(&self, densities: &Nodes) -> [Patch; 4] {
        let (xs, ys) = (ticks(self.area.x()), ticks(self.area.y()));
        let scale = self.mass / apply(densities, [1.0, 2.0, 1.0], [1.0, 2.0, 1.0]);
        let quarter = |i: usize, j: usize| Patch {
            area: Bounds([[xs[i], xs[i + 1]], [ys[j], ys[j + 1]]]),
            mass: scale
                * (densities[i][j]
                    + densities[i][j + 1]
                    + densities[i + 1][j]
                    + densities[i + 1][j + 1]),
        };
        [quarter(0, 0), quarter(0, 1), quarter(1, 0), quarter(1, 1)]
    }
}

/// The least of some numbers, none of which is NaN.
pub(super) fn least(values: &[f64]) -> f64 {
    values.iter().fold(f64::INFINITY, |least, &value| if value < least { value } else { least })
}

fn ticks([from, to]: [f64; 2]) -> [f64; 3] {
    [from, 0.5 * (from + to), to]
}

fn transposed([[a, b, c], [d, e, f], [g, h, i]]: Nodes) -> Nodes {
    [[a, d, g], [b, e, h], [c, f, i]]
}

/// The product rule with these weights along x and along y.
fn apply(&[left, middle, right]: &Nodes, along_x: [f64; 3], along_y: [f64; 3]) -> f64 {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    dot([dot(left, along_y), dot(middle, along_y), dot(right, along_y)], along_x)
}

/// The largest second difference within any of three lines on which the energy is finite.
fn curvature(lines: &Nodes) -> f64 {
    let curvatures = lines.iter().map(|[a, b, c]| (a - 2.0 * b + c).abs());
    curvatures.fold(0.0, |most, curvature| {
        if curvature > most && curvature < f64::INFINITY { curvature } else { most }
    })
}

/// The larger of a value for each axis, and its axis.
fn larger([x, y]: [f64; 2]) -> (f64, usize) {
    if x >= y { (x, 0) } else { (y, 1) }
}
