//! Coordinates in which a thin target is easier to integrate. Each keeps areas.

use crate::geometry::Bounds;
use crate::order;
use crate::source::energy::Landscape;

/// A search for a valley's floor narrows its bracket at most this many times, to the last bit.
const NARROWINGS: usize = 20;
/// Each time it cuts the bracket into this many steps, and keeps two.
const STEPS: u32 = 15;
/// It first steps out from the mode by every power of four up to this one, in the mode's widths.
const MAX_STRIDE: i32 = 24;
/// It ends when the energies round the lowest are within this of it.
const FLAT: f64 = 1e-6;
/// The lines that are searched together, so that the energy is evaluated in large batches.
const LINES_AT_ONCE: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Chart {
    /// The landscape's own.
    Upright,
    /// y is measured from a line of this slope.
    Sheared(f64),
    /// One coordinate is measured from wherever the energy is lowest along it, so that a curved
    /// valley lies straight. The search for that floor starts at `from`, with steps of `width`.
    Valley { axis: usize, from: f64, width: f64 },
}

impl Chart {
    /// A box of the landscape that holds `area` of a straight chart.
    pub fn enclose(self, Bounds([x, y]): Bounds) -> Bounds {
        let Self::Sheared(slope) = self else { return Bounds([x, y]) };
        let [a, b] = x.map(|x| slope * x);
        Bounds([x, [y[0] + a.min(b), y[1] + a.max(b)]])
    }

    /// Moves points from this chart to the landscape if `sign` is 1, and back if it is −1.
    pub fn shift(self, landscape: Landscape, points: &mut [[f64; 2]], sign: f64) {
        match self {
            Self::Upright => {}
            Self::Sheared(slope) => points.iter_mut().for_each(|[x, y]| *y += sign * slope * *x),
            Self::Valley { axis, from, width } => {
                let mut lines: Vec<f64> = points.iter().map(|point| point[1 - axis]).collect();
                order::sort(&mut lines);
                lines.dedup();
                let floors_of = |lines| floors(landscape, axis, lines, from, width);
                let floors: Vec<f64> = lines.chunks(LINES_AT_ONCE).flat_map(floors_of).collect();
                for point in points {
                    point[axis] +=
                        sign * floors[lines.partition_point(|&line| line < point[1 - axis])];
                }
            }
        }
    }
}

/// Where along `axis` the energy is lowest, with the other coordinate at each of `lines`.
fn floors(landscape: Landscape, axis: usize, lines: &[f64], from: f64, width: f64) -> Vec<f64> {
    let strides = (0..=MAX_STRIDE).map(|k| width * 4f64.powi(k));
    let mut first: Vec<f64> = strides.clone().rev().map(|stride| from - stride).collect();
    first.extend(strides.map(|stride| from + stride));
    let mut floors = vec![from; lines.len()];
    let mut searches: Vec<_> = (0..lines.len()).map(|line| (line, first.clone())).collect();
    for _ in 0..NARROWINGS {
        let mut points = Vec::new();
        for &(line, ref places) in &searches {
            let point = |&at: &f64| if axis == 0 { [at, lines[line]] } else { [lines[line], at] };
            points.extend(places.iter().map(point));
        }
        let mut energies = landscape.evaluate(&points).into_iter();
        searches.retain_mut(|(line, places)| {
            let energies: Vec<f64> = energies.by_ref().take(places.len()).collect();
            let lowest = (0..places.len()).min_by(|&a, &b| energies[a].total_cmp(&energies[b]));
            let Some(k) = lowest.filter(|&k| energies[k].is_finite()) else { return false };
            let [before, after] = [k.saturating_sub(1), (k + 1).min(places.len() - 1)];
            let (start, step) =
                (places[before], (places[after] - places[before]) / f64::from(STEPS));
            floors[*line] = places[k];
            *places = (0..=STEPS).map(|k| start + step * f64::from(k)).collect();
            energies[before].max(energies[after]) >= energies[k] + FLAT
        });
    }
    floors
}
