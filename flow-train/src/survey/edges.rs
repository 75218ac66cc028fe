//! Finds the straight edges at which a target's density stops short, as at x = 0 under a log(x).
//!
//! A flow can only come close to such an edge. Taken as a bound, it is fitted well and never crossed.

use super::Survey;
use crate::geometry::Bounds;
use crate::source::energy::Landscape;

/// An edge matters if this share of the draws are nearer to it than this share of their spread.
const CROWD: f64 = 0.002;
const NEAR: f64 = 0.01;
/// It is straight if this many lines from all over the target meet it in one place.
const LINES: usize = 64;
/// Enough to tell that place to the last digit of an `f32`, even where it is zero.
const BISECTIONS: usize = 200;

impl Survey {
    /// `bounds`, drawn in to any such edges.
    pub fn with_edges(&self, landscape: Landscape, bounds: Option<Bounds>) -> Option<Bounds> {
        let [all, crowd] = [0.0, CROWD].map(|tail| Bounds::of_bulk(&self.draws, tail));
        let mut found = bounds;
        for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let outwards =
                if side == 0 { -NEAR } else { NEAR } * (crowd.0[axis][1] - crowd.0[axis][0]);
            let beyond = crowd.0[axis][side] + outwards;
            if (beyond - all.0[axis][side]) * outwards > 0.0
                && let Some(edge) = self.edge(landscape, axis, [all.0[axis][side], beyond])
            {
                found.get_or_insert(Bounds([[f64::NEG_INFINITY, f64::INFINITY]; 2])).0[axis]
                    [side] = edge;
            }
        }
        found
    }

    /// The place between `inside` and `outside` at which the density stops on every line, if any.
    fn edge(
        &self,
        landscape: Landscape,
        axis: usize,
        [mut inside, mut outside]: [f64; 2],
    ) -> Option<f64> {
        let mut points = self.draws[..LINES].to_vec();
        let mut has_mass = |at: f64| {
            points.iter_mut().for_each(|point| point[axis] = at);
            let finite =
                landscape.evaluate(&points).into_iter().filter(|energy| energy.is_finite()).count();
            [0, LINES].contains(&finite).then_some(finite > 0)
        };
        if has_mass(outside)? || !has_mass(inside)? {
            return None;
        }
        for _ in 0..BISECTIONS {
            let middle = inside.midpoint(outside);
            *(if has_mass(middle)? { &mut inside } else { &mut outside }) = middle;
        }
        // Adding zero leaves no sign on it.
        Some(f64::from(inside as f32 + 0.0))
    }
}
