//! A box in the plane.

use std::str::FromStr;

use serde::Serialize;

use crate::order;
use crate::source::formula::Formula;

/// The share of points on each side that is not their bulk, as tails may be heavy.
pub(super) const TAIL: f64 = 0.002;
/// A plot leaves out this share of the points on each side, and then adds this share of its size.
const VIEW_TAIL: f64 = 0.003;
const VIEW_MARGIN: f64 = 0.2;

/// A box with sides along the axes. A side at infinity leaves it open.
///
/// ```
/// let bounds: flow_train::Bounds = "-pi,pi,0,inf".parse()?;
/// assert_eq!(bounds.y(), [0.0, f64::INFINITY]);
/// # Ok::<(), flow_train::BoundsError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Bounds(pub(crate) [[f64; 2]; 2]);

/// Why four numbers are not a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoundsError {
    /// The text is not four numbers.
    #[error("bounds are four numbers, as in X0,X1,Y0,Y1 or 0,inf,-pi/2,pi/2")]
    NotFourNumbers,
    /// A number is too large for a model to hold.
    #[error("bounds must lie between -1e30 and 1e30, or be inf or -inf")]
    TooLarge,
    /// The box has no area.
    #[error("bounds need X0 below X1 and Y0 below Y1")]
    Empty,
}

impl Bounds {
    /// The box from `x[0]` to `x[1]` and from `y[0]` to `y[1]`.
    pub fn new(x: [f64; 2], y: [f64; 2]) -> Result<Self, BoundsError> {
        if !x.iter().chain(&y).all(|edge| edge.abs() <= 1e30 || edge.is_infinite()) {
            Err(BoundsError::TooLarge)
        } else if x[0] >= x[1] || y[0] >= y[1] {
            Err(BoundsError::Empty)
        } else {
            Ok(Self([x, y]))
        }
    }

    /// The left and right edges.
    pub fn x(&self) -> [f64; 2] {
        self.0[0]
    }

    /// The bottom and top edges.
    pub fn y(&self) -> [f64; 2] {
        self.0[1]
    }

    /// Whether the box is closed on all four sides.
    pub fn is_finite(&self) -> bool {
        self.0.as_flattened().iter().all(|edge| edge.is_finite())
    }

    /// Whether `point` is inside or on the edge.
    #[inline]
    pub fn contains(&self, point: [f64; 2]) -> bool {
        let ([[x0, x1], [y0, y1]], [x, y]) = (self.0, point);
        (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
    }

    /// The box that leaves out a share `tail` of `points`, of which there is at least one, a side.
    pub(crate) fn of_bulk(points: &[[f64; 2]], tail: f64) -> Self {
        Self([0, 1].map(|axis| {
            let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
            let skipped = (tail * values.len() as f64) as usize;
            [skipped, values.len() - 1 - skipped].map(|rank| order::select(&mut values, rank))
        }))
    }

    /// A box that shows `points` well in a plot.
    ///
    /// # Panics
    /// If there are no points.
    pub fn view_of(points: &[[f64; 2]]) -> Self {
        Self::of_bulk(points, VIEW_TAIL).widened(VIEW_MARGIN)
    }

    /// This box with a margin of `share` of its size on each side.
    pub(crate) fn widened(self, share: f64) -> Self {
        Self(self.0.map(|[from, to]| [from - share * (to - from), to + share * (to - from)]))
    }
}

impl FromStr for Bounds {
    type Err = BoundsError;

    fn from_str(text: &str) -> Result<Self, BoundsError> {
        let edge = |part: &str| {
            let number = part.trim().replace("np.inf", "inf").parse().ok();
            number.or_else(|| part.parse::<Formula>().ok()?.constant()).filter(|n| !n.is_nan())
        };
        let numbers: Option<Vec<f64>> = text.split(',').map(edge).collect();
        match numbers.as_deref() {
            Some(&[x0, x1, y0, y1]) => Self::new([x0, x1], [y0, y1]),
            _ => Err(BoundsError::NotFourNumbers),
        }
    }
}
