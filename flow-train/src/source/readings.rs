//! Pairs of readings, and the checks that they have a density to fit.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::TrainError;
use crate::geometry::{Bounds, Frame, THINNEST};

/// Two named columns of readings, in constant memory.
///
/// Past [`Readings::CAPACITY`] rows it keeps a fair random choice: a few hundred parameters have
/// nothing to learn from more.
#[derive(Clone, Debug)]
pub struct Readings {
    names: [String; 2],
    kept: Vec<[f64; 2]>,
    count: usize,
    rng: Xoshiro256PlusPlus,
}

impl Readings {
    /// The most rows kept.
    pub const CAPACITY: usize = 1 << 18;
    /// The fewest rows that can be fitted.
    pub const LEAST: usize = 20;

    /// No readings yet. The names go into the model.
    pub fn new(names: [&str; 2]) -> Self {
        Self {
            names: names.map(String::from),
            kept: Vec::new(),
            count: 0,
            rng: Xoshiro256PlusPlus::seed_from_u64(0),
        }
    }

    /// Adds a row, unless a reading in it is not finite.
    pub fn push(&mut self, row: [f64; 2]) {
        if !row.iter().all(|reading| reading.is_finite()) {
            return;
        }
        self.count += 1;
        if self.count <= Self::CAPACITY {
            self.kept.push(row);
        } else if let Some(place) = self.kept.get_mut(self.rng.random_range(0..self.count)) {
            *place = row;
        }
    }

    /// The number of rows added.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The rows kept.
    pub fn kept(&self) -> &[[f64; 2]] {
        &self.kept
    }

    /// The names of the columns.
    pub fn names(&self) -> [&str; 2] {
        self.names.each_ref().map(String::as_str)
    }

    /// The rows that are within `bounds` and not wild, and what is known of each column.
    pub(crate) fn usable(
        &self,
        bounds: Option<Bounds>,
    ) -> Result<(Vec<[f64; 2]>, [Column; 2]), TrainError> {
        let enough = |rows: &[[f64; 2]]| match rows.len() {
            Self::LEAST.. => Ok(()),
            found => Err(TrainError::TooFewRows { found, needed: Self::LEAST }),
        };
        let mut rows = self.kept.clone();
        rows.retain(|&row| bounds.is_none_or(|bounds| bounds.contains(row)));
        enough(&rows)?;
        let column = |axis: usize| {
            Column::of(rows.iter().map(|row| row[axis]).collect())
                .ok_or_else(|| TrainError::ConstantColumn(self.names[axis].clone()))
        };
        let columns = [column(0)?, column(1)?];
        let fences = Bounds(columns.map(|column| column.fences));
        rows.retain(|&row| fences.contains(row));
        enough(&rows)?;
        let Frame { matrix, .. } = Frame::of_gaussian(rows.iter().map(|&row| (row, 1.0)));
        // The scatter about the line may be no more than what rounding the readings put there.
        let (slope, spread) = (matrix.m21 / matrix.m11, matrix.m21.abs());
        let rounding = 0.4 * columns[1].least_gap.hypot(slope * columns[0].least_gap);
        if matrix.m22 < rounding.max(THINNEST * spread).min(1e-2 * spread) {
            return Err(TrainError::Collinear);
        }
        Ok((rows, columns))
    }
}

impl Extend<[f64; 2]> for Readings {
    fn extend<I: IntoIterator<Item = [f64; 2]>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

/// What the values of one column show.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    /// The median gap between distinct values: what the readings were rounded to.
    pub step: f64,
    least_gap: f64,
    /// Readings beyond these are wild.
    fences: [f64; 2],
}

impl Column {
    /// `None` if the column is constant.
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let few = (values.len() / 100).max(2);
        let bulk = [values[few], values[values.len() - 1 - few]];
        let reach = 4.0 * (bulk[1] - bulk[0]);
        // If the bulk is one value, the rest is all that there is to fit.
        let fences =
            if reach > 0.0 { [bulk[0] - reach, bulk[1] + reach] } else { [f64::MIN, f64::MAX] };
        values.retain(|value| (fences[0]..=fences[1]).contains(value));
        let mut gaps: Vec<f64> =
            values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).collect();
        let middle = gaps.len().checked_sub(1)? / 2;
        let least_gap = gaps.iter().copied().fold(f64::MAX, f64::min);
        let median_gap = *gaps.select_nth_unstable_by(middle, f64::total_cmp).1;
        // Two or three levels, such as off and 500, do not show that anything between is normal.
        let step = if gaps.len() < 3 { median_gap.min(1.0) } else { median_gap };
        Some(Self { step, least_gap, fences })
    }
}
