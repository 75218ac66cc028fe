//! The ways in which people code a planar flow, none of which shows in its weights.

use std::fmt;
use std::str::FromStr;

use flow_nostd::{Direction, Layer, Vector2};

use super::ImportError;
use crate::model::constraint::softplus_layer;

/// How a layer's û comes from its stored u.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Constraint {
    /// û = u + (softplus(w·u) − 1 − w·u)·w/‖w‖², as Rezende and Mohamed have it.
    Softplus,
    /// û = u.
    Raw,
    /// Like `Softplus`, over ‖w‖ instead of its square.
    Unsquared,
    /// `Softplus` where w·u < −1, and else `Raw`.
    IfNeeded,
}

/// Each with its name in either direction.
const CONSTRAINTS: [(Constraint, [&str; 2]); 4] = [
    (Constraint::Softplus, ["softplus", "softplus-from-data"]),
    (Constraint::Raw, ["raw", "raw-from-data"]),
    (Constraint::Unsquared, ["unsquared", "unsquared-from-data"]),
    (Constraint::IfNeeded, ["if-needed", "if-needed-from-data"]),
];

/// A constraint on u, and the side on which the layers start. The activation is always tanh.
///
/// Its name is `softplus`, `raw`, `unsquared` or `if-needed`, followed by `-from-data` if the
/// layers run from the data to the base. The default is `softplus`, which normflows uses.
///
/// ```
/// let convention: flow_train::Convention = "raw-from-data".parse()?;
/// assert_eq!(convention.direction(), flow_train::Direction::DataToBase);
/// # Ok::<(), flow_train::ImportError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    constraint: Constraint,
    direction: Direction,
}

impl Convention {
    /// Every convention, the commonest first.
    pub fn all() -> impl Iterator<Item = Self> {
        [Direction::BaseToData, Direction::DataToBase]
            .into_iter()
            .flat_map(|direction| CONSTRAINTS.map(|(constraint, _)| Self { constraint, direction }))
    }

    /// What `--assume` calls it.
    pub fn name(self) -> &'static str {
        CONSTRAINTS[self.constraint as usize].1
            [usize::from(self.direction == Direction::DataToBase)]
    }

    /// The way in which the layers run.
    pub fn direction(self) -> Direction {
        self.direction
    }

    /// The layer with these stored numbers, or `None` if the constraint divides by a w of zero.
    pub(super) fn layer(self, stored @ [wx, wy, ux, uy, b]: [f64; 5]) -> Option<Layer<f64>> {
        let raw = Layer::new(Vector2::new(wx, wy), Vector2::new(ux, uy), b);
        match self.constraint {
            Constraint::Raw => Some(raw),
            Constraint::IfNeeded if raw.c >= -1.0 => Some(raw),
            _ if [wx, wy] == [0.0; 2] => None,
            Constraint::Softplus | Constraint::IfNeeded => Some(softplus_layer(stored)),
            Constraint::Unsquared => {
                let shift = (softplus_layer(stored).u - raw.u) * raw.w.norm();
                Some(Layer::new(raw.w, raw.u + shift, b))
            }
        }
    }
}

impl Default for Convention {
    fn default() -> Self {
        Self { constraint: Constraint::Softplus, direction: Direction::BaseToData }
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Convention {
    type Err = ImportError;

    fn from_str(name: &str) -> Result<Self, ImportError> {
        let known = Self::all().find(|convention| convention.name() == name);
        known.ok_or_else(|| ImportError::NoSuchConvention(name.into()))
    }
}
