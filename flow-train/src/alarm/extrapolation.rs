//! How far a log's threshold must fall where an input lies past all of its rows.
//!
//! No row says what happens there. So the outermost rows are carried on as their own trend suggests:
//! along a line, a parabola and, if they show one, a cubic. The threshold falls as far as their scores
//! then do. Under a law that is plainly straight it hardly falls at all.

use flow_nostd::LoadError;

use super::threshold::Detector;
use crate::geometry::{Setting, regress, sum_of_terms, term_count};
use crate::model::Model;
use crate::model::draft::Draft;
use crate::options::Input;
use crate::order;
use crate::source::readings::Row;

/// The trend comes from the rows within this many times the distance that they are to be carried.
const REACH: f64 = 2.0;
/// They are at least this many for each term of the parabola, and at most this many in all.
const ROWS_A_TERM: usize = 20;
const MAX_ROWS: usize = 1 << 12;
/// Noise gives the cubic term this much χ² about one time in two thousand.
const CUBIC_COST: f64 = 12.0;
/// So many of the rows are carried on, by these shares of the way to the end of the range.
const CARRIED: usize = 512;
const DEPTHS: [f64; 2] = [0.5, 1.0];
/// The scores are compared at this quantile: near the threshold's, and with enough rows below it.
const QUANTILE: f64 = 0.02;
/// A fall of this many nats lets every row pass that can be scored at all.
const MAX_FALL: f64 = 1e6;

impl Draft {
    /// This draft with a threshold that allows for what `rows`, in random order, do not show.
    pub fn extrapolating(mut self, rows: &[Row]) -> Result<Self, LoadError> {
        let model = self.provisional()?;
        let Some(motion) = &mut self.motion else { return Ok(self) };
        for (input, map) in motion.maps.iter().enumerate() {
            let edges = [map.knots[0], map.knots[map.segments()]];
            let fall =
                |side: usize| fall(&model, rows, input, [edges[side], map.input.range[side]]);
            motion.extrapolation.push([edges[0], edges[1], fall(0), fall(1)]);
        }
        Ok(self)
    }
}

/// The threshold's fall for each unit of one input, from the edge of the rows to the end of its range.
fn fall(model: &Model, rows: &[Row], input: usize, ends: [f32; 2]) -> f32 {
    let ([edge, end], inputs) = (ends.map(f64::from), model.inputs());
    if edge == end {
        return 0.0;
    }
    let distance = |row: &Row| (row.inputs[input] - edge).abs();
    let least = (ROWS_A_TERM * term_count(inputs.len())).min(rows.len() - 1);
    let reach = order::select(&mut rows.iter().map(distance).collect::<Vec<_>>(), least);
    let reach = reach.max(REACH * (end - edge).abs());
    let is_outer = |row: &&Row| distance(row) <= reach;
    let mut outer: Vec<Row> = rows.iter().filter(is_outer).take(MAX_ROWS).copied().collect();
    order::sort_by_key(&mut outer, distance);

    let line = polynomial(&outer, inputs, 1 + inputs.len());
    let parabola = polynomial(&outer, inputs, term_count(inputs.len()));
    let cubic = cubic(&outer, &parabola, |row| {
        1.0 + 2.0 * (row.inputs[input] - edge) / reach * (end - edge).signum()
    });

    let carried = &outer[..outer.len().min(CARRIED)];
    let low_score = |rows: &[Row]| {
        order::select(&mut model.scores(rows), (QUANTILE * rows.len() as f64) as usize)
    };
    let (before, mut steepest) = (low_score(carried), 0.0);
    let sides = model.bounds().map_or([[f64::MIN, f64::MAX]; 2], |bounds| bounds.0);
    for trend in [&line as Trend, &parabola, &cubic] {
        for depth in DEPTHS {
            let carry = |row: &Row| {
                let mut moved = *row;
                moved.inputs[input] = edge + depth * (end - edge);
                let (from, to) = (trend(row), trend(&moved));
                moved.point = [0, 1]
                    .map(|k| (row.point[k] + to[k] - from[k]).clamp(sides[k][0], sides[k][1]));
                moved
            };
            let after = low_score(&carried.iter().map(carry).collect::<Vec<_>>());
            let fall = (before - after).min(MAX_FALL) / (depth * (end - edge).abs());
            steepest = f64::max(steepest, fall);
        }
    }
    steepest.min(f32::MAX.into()) as f32
}

/// The mean point at a row's inputs.
type Trend<'a> = &'a dyn Fn(&Row) -> [f64; 2];

/// The trend of `rows` by least squares on the first `count` terms of the inputs.
fn polynomial(rows: &[Row], inputs: &[Input], count: usize) -> impl Fn(&Row) -> [f64; 2] {
    let means =
        regress(inputs.len(), count, rows.iter().map(|row| (row.setting(inputs), row.point)));
    move |row| sum_of_terms(&row.setting(inputs)[..inputs.len()], &means)
}

/// The `parabola`, with a cubic in `along` added on each axis where the rows can tell one.
fn cubic(rows: &[Row], parabola: Trend, along: impl Fn(&Row) -> f64) -> impl Fn(&Row) -> [f64; 2] {
    let powers =
        move |row: &Row| -> Setting { std::array::from_fn(|k| along(row).powi(k as i32 + 1)) };
    let residual = |row: &Row| {
        let mean = parabola(row);
        [0, 1].map(|axis| row.point[axis] - mean[axis])
    };
    let mut means = regress(3, 4, rows.iter().map(|row| (powers(row), residual(row))));
    for axis in 0..2 {
        let explained: f64 =
            rows.iter().map(|row| sum_of_terms(&powers(row)[..3], &means)[axis].powi(2)).sum();
        let all: f64 = rows.iter().map(|row| residual(row)[axis].powi(2)).sum();
        if explained * (rows.len() as f64) < CUBIC_COST * all {
            means.iter_mut().for_each(|mean| mean[axis] = 0.0);
        }
    }
    move |row| {
        let (mean, added) = (parabola(row), sum_of_terms(&powers(row)[..3], &means));
        [0, 1].map(|axis| mean[axis] + added[axis])
    }
}
