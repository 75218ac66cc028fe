//! What makes bounds hold: a margin inside each edge, into which all that lies beyond is squashed.
//!
//! A flow is fitted to the target as it looks with its margins stretched out again.

use flow_nostd::formulas::{self, Margin};
use flow_nostd::{Float, Vector2};

use super::bounds::{Bounds, TAIL};
use crate::simd::Math;

/// A margin holds about this share of the mass, so that it is as wide as the detail at its edge.
const MASS: f64 = 0.15;
/// Its width is within these multiples of the spread. The mass never comes near a far edge's.
const WIDTHS: [f64; 2] = [0.005, 1.0];
/// Nor is it more than this share of the box: the two must not overlap once they are rounded.
const UNDER_HALF: f64 = 0.49;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Margins(formulas::Margins<f64>);

impl Margins {
    /// Margins that suit a target with these draws, which are within `bounds`.
    pub fn new(bounds: Bounds, draws: &[[f64; 2]]) -> Self {
        let (inner, bulk) = (Bounds::of_bulk(draws, MASS), Bounds::of_bulk(draws, TAIL));
        Self(formulas::Margins([0, 1].map(|axis| {
            let edges = bounds.0[axis].map(|edge| edge.clamp(f32::MIN.into(), f32::MAX.into()));
            let spread = (bulk.0[axis][1] - bulk.0[axis][0]) / 4.0;
            [(0, -1.0), (1, 1.0)].map(|(side, sign)| {
                let width = (inner.0[axis][side] - edges[side]).abs();
                let width = width.clamp(WIDTHS[0] * spread, WIDTHS[1] * spread);
                let (edge, width) =
                    (sign * edges[side], width.min(UNDER_HALF * (edges[1] - edges[0])));
                Margin { edge, width, inner: edge - width }
            })
        })))
    }

    /// Takes a point of the plane into the box. Returns the log-determinant of that.
    #[inline(always)]
    pub fn squash<T: Math>(&self, point: &mut [T; 2]) -> T {
        let mut gain = point[0].constant(0.0);
        for (at, sides) in point.iter_mut().zip(&self.0.0) {
            // The low side is kept as its mirror image, so each side's turn starts with a reflection.
            for &Margin { edge, width, inner } in sides {
                let margin = Margin {
                    edge: at.precise(edge),
                    width: at.precise(width),
                    inner: at.precise(inner),
                };
                *at = margin.confine::<Float>(-*at, &mut gain);
            }
        }
        -gain
    }

    /// The inverse of [`squash`](Self::squash), and of its log-determinant.
    pub fn stretch(&self, point: &mut [f64; 2]) -> f64 {
        let inside =
            |axis: usize| point[axis].clamp(-self.0.0[axis][0].edge, self.0.0[axis][1].edge);
        let (stretched, log_det) = self.0.release::<Float>(Vector2::new(inside(0), inside(1)));
        *point = stretched.into();
        log_det
    }

    /// As the model file has them.
    pub fn numbers(&self) -> [[f64; 4]; 2] {
        self.0.0.map(|[low, high]| [-low.edge, high.edge, low.width, high.width])
    }
}
