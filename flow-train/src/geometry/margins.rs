//! What makes bounds hold: a margin inside each edge, into which all that lies beyond is squashed.
//!
//! A flow is fitted to the target as it looks with its margins stretched out again.

use super::bounds::Bounds;
use crate::simd::Math;

/// A margin holds about this share of the mass, so that it is as wide as the detail at its edge.
const MASS: f64 = 0.15;
/// Its width is within these multiples of the spread. The mass never comes near a far edge's.
const WIDTHS: [f64; 2] = [0.005, 1.0];
/// A point exactly on an edge counts as this many widths into the stretched margin.
const ON_EDGE: f64 = 3.0;

/// For each axis, the low side and the high side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Margins([[Side; 2]; 2]);

#[derive(Clone, Copy, Debug)]
struct Side {
    edge: f64,
    /// From the margin's inner side to the edge, so negative on the low side.
    reach: f64,
}

impl Margins {
    /// Margins that suit a target with these draws, which are within `bounds`.
    pub fn new(bounds: Bounds, draws: &[[f64; 2]]) -> Self {
        let (inner, bulk) = (Bounds::of_bulk(draws, MASS), Bounds::of_bulk(draws, 0.002));
        Self([0, 1].map(|axis| {
            let edges = bounds.0[axis].map(|edge| edge.clamp(f32::MIN.into(), f32::MAX.into()));
            [(0, -1.0), (1, 1.0)].map(|(side, sign)| {
                let spread = (bulk.0[axis][1] - bulk.0[axis][0]) / 4.0;
                let width = (inner.0[axis][side] - edges[side])
                    .abs()
                    .clamp(WIDTHS[0] * spread, WIDTHS[1] * spread);
                // The two must not overlap once they are rounded.
                let width = width.min(0.49 * (edges[1] - edges[0]));
                Side { edge: edges[side], reach: sign * width }
            })
        }))
    }

    /// Takes a point of the plane into the box. Returns the log-determinant of that.
    #[inline(always)]
    pub fn squash<T: Math>(&self, point: &mut [T; 2]) -> T {
        let zero = point[0].constant(0.0);
        let mut log_det = zero;
        for (at, sides) in point.iter_mut().zip(&self.0) {
            for &Side { edge, reach } in sides {
                let depth = (*at - zero.precise(edge - reach)) * zero.precise(reach.recip());
                if depth.any_above(zero) {
                    *at = zero.if_below(
                        depth,
                        zero.precise(edge) - zero.precise(reach) * (-depth).exp(),
                        *at,
                    );
                    log_det = log_det - depth.max(zero);
                }
            }
        }
        log_det
    }

    /// The inverse of [`squash`](Self::squash), and of its log-determinant.
    pub fn stretch(&self, point: &mut [f64; 2]) -> f64 {
        let mut log_det = 0.0;
        for (at, sides) in point.iter_mut().zip(&self.0) {
            if let Some(&Side { edge, reach }) =
                sides.iter().find(|side| (side.edge - *at) / side.reach < 1.0)
            {
                let left = (edge - *at) / reach;
                let depth = if left > 0.0 { -left.ln() } else { ON_EDGE };
                (*at, log_det) = (edge + reach * (depth - 1.0), log_det + depth);
            }
        }
        log_det
    }

    /// As the model file has them.
    pub fn numbers(&self) -> [[f64; 4]; 2] {
        self.0.map(|[low, high]| [low.edge, high.edge, -low.reach, high.reach])
    }
}
