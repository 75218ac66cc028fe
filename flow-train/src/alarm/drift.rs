//! The share of later rows that a threshold will flag, and the columns whose drift raises it.

use super::folds::FOLDS;
use super::threshold::{CrossValidation, Detector, Threshold, share_below};
use crate::source::readings::Row;
use crate::source::readings::clean::reach;

/// Drift is named if it raises the odds of a false alarm by this factor.
const WORSE: f64 = 3.0;
/// Rows depend on each other if it takes this many to be worth one. Chance never does that.
const DEPENDENT: f64 = 4.0;
/// Real logs whose scores were worth fewer independent rows than this often failed on later ones.
const FEW_SCORES: f64 = 125.0;
/// A column that is worth fewer independent rows than this has not shown its whole range.
const FEW_VALUES: f64 = 30.0;
/// A column that drifts at least this share as much as the worst one is named with it.
const NEARLY: f64 = 0.5;

pub(crate) struct Drift {
    /// The readings are columns 0 and 1, and the inputs follow.
    pub columns: Vec<usize>,
    /// The share to expect flagged of as many rows again.
    pub later_share: f64,
}

impl Drift {
    pub fn of(
        validation: &CrossValidation,
        detector: &impl Detector,
        threshold: &Threshold,
        false_alarm: f64,
    ) -> Self {
        let odds = |share: f64| share / (1.0 - share);
        let is_too_many = |share: f64| odds(share) > WORSE * odds(false_alarm);
        let rows = &validation.log.rows;
        let count = rows.len() as f64;
        let mut columns = Vec::new();
        // A fresh row falls below all of n independent ones with probability 1/(n + 1).
        let unseen_share = (threshold.independent_rows + 1.0).recip();
        let mut later_share = false_alarm.max(threshold.held_out_share).max(unseen_share);

        let residuals = Residuals::of(validation);
        let rises = residuals.trend();
        if rises.iter().any(|&rise| rise != [0.0; 2]) {
            let later: Vec<Row> = rows.iter().zip(&rises).map(|(row, &by)| row.moved(by)).collect();
            let share = share_below(&detector.scores(&later), threshold.level);
            later_share = later_share.max(share);
            if is_too_many(share) {
                let deviations = validation.regression.deviations();
                let total = |k: usize| rises.iter().map(|rise| rise[k].abs()).sum::<f64>();
                columns = worst([0, 1].map(|k| total(k) / deviations[k]));
            }
        }
        if columns.is_empty() && DEPENDENT * threshold.independent_rows < count {
            let fails_held_out = is_too_many(threshold.held_out_share);
            if fails_held_out || threshold.independent_rows < FEW_SCORES {
                columns = residuals.wandering(fails_held_out);
            }
        }
        for column in 2..2 + validation.log.inputs.len() {
            let share = rows_beyond(validation, column) as f64 / count;
            later_share = later_share.max(share);
            // The lowest and the highest row of a short log lie beyond the rest by chance.
            if is_too_many(share - FOLDS as f64 / count) {
                columns.push(column);
            }
        }
        Self { columns, later_share }
    }
}

/// What the inputs leave unexplained of the readings, in units of its deviation.
struct Residuals<'a> {
    validation: &'a CrossValidation<'a>,
    x: Vec<f64>,
    y: Vec<f64>,
    /// What x leaves unexplained too. It shows a change in how the two go together.
    y_given_x: Vec<f64>,
}

impl<'a> Residuals<'a> {
    fn of(validation: &'a CrossValidation<'a>) -> Self {
        let CrossValidation { log, regression, .. } = validation;
        let [_, height] = regression.deviations();
        let white = |row: &Row| regression.white(row, &log.inputs).into();
        let (x, y_given_x) = log.rows.iter().map(white).collect();
        let y = log.rows.iter().map(|row| regression.residual(row, &log.inputs)[1] / height);
        Self { validation, x, y: y.collect(), y_given_x }
    }

    /// How far each row would move, in its own units, if its state went on for as long again.
    fn trend(&self) -> Vec<[f64; 2]> {
        let CrossValidation { folds, regression, .. } = self.validation;
        let rises = folds.trend(&self.x).into_iter().zip(folds.trend(&self.y_given_x));
        rises.map(|rise| regression.displacement(rise.into())).collect()
    }

    /// The readings that change too slowly for the log. If one `must_be` to blame, the slowest is.
    fn wandering(&self, must_be: bool) -> Vec<usize> {
        let [x, y, y_given_x] = [&self.x, &self.y, &self.y_given_x]
            .map(|series| self.validation.folds.independent_rows(series));
        let slowest = x.min(y);
        if slowest.min(y_given_x) > FEW_VALUES && !must_be {
            Vec::new()
        } else if y_given_x < NEARLY * slowest {
            vec![0, 1]
        } else {
            worst([x.recip(), y.recip()])
        }
    }
}

fn worst(drifts: [f64; 2]) -> Vec<usize> {
    (0..2).filter(|&k| drifts[k] >= NEARLY * drifts[1 - k]).collect()
}

/// How many rows have an input that lies beyond the range which the other folds would give it.
fn rows_beyond(validation: &CrossValidation, column: usize) -> usize {
    let beyond = |fold: usize| {
        let values = validation.log.rows.iter().map(|row| row.column(column));
        let [own, others] = validation.folds.split(values, fold);
        let [low, high] = reach(others.into_iter());
        own.iter().filter(|value| !(low..=high).contains(value)).count()
    };
    (0..FOLDS).map(beyond).sum()
}
