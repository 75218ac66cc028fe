//! A row of a log.

use crate::geometry::Setting;
use crate::options::Input;

/// In the user's units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Row {
    pub point: [f64; 2],
    pub inputs: Setting,
}

impl Row {
    /// The readings are columns 0 and 1, and the inputs follow.
    pub fn column(&self, column: usize) -> f64 {
        if column < 2 { self.point[column] } else { self.inputs[column - 2] }
    }

    pub fn moved(self, by: [f64; 2]) -> Self {
        Self { point: [self.point[0] + by[0], self.point[1] + by[1]], ..self }
    }

    /// Its values of `inputs`, each from −1 to 1.
    pub fn setting(&self, inputs: &[Input]) -> Setting {
        std::array::from_fn(|k| inputs.get(k).map_or(0.0, |input| input.scaled(self.inputs[k])))
    }
}
