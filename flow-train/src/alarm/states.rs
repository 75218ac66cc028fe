//! The states that a log was recorded in, such as a machine's speeds.
//!
//! People record each state once, in a file of its own or one after another. That is not drift, and
//! a state must never be held out whole.

use std::collections::HashMap;
use std::ops::Range;

use crate::order;

/// The least state holds this share of the rows, and at least this many. Fewer show no spread.
const LEAST_SHARE: f64 = 0.02;
const LEAST_ROWS: usize = 10;
/// A gap may hold the change from one state to the next: one row for so many of the least state's.
const ROWS_A_PASSING_ROW: usize = 10;
/// A gap is this many times as wide as the noise and the states' edges together. Two Gaussian
/// states are then about nine deviations apart, and a level that wanders leaves no such gap.
const GAP: f64 = 2.0;
/// A file's level and spread are followed through so many parts of it.
const PARTS: usize = 8;
/// A jump between files is this many times the usual one between their parts. Chance makes one in a
/// column at about one break in a thousand.
const JUMP: f64 = 5.0;

/// The state of each row, numbered from zero in the order of their first rows.
///
/// Rows differ in state if a wide gap in some column parts them, or a jump from one file to the next.
/// A file that carries on where the last one stopped starts no state, so drift shows across them.
pub(super) fn states(columns: &[Vec<f64>], steps: &[f64], file_ends: &[usize]) -> Vec<usize> {
    let rows = columns.first().map_or(0, Vec::len);
    let mut states = vec![0; rows];
    let breaks = jumps(columns, steps, file_ends);
    subdivide(&mut states, breaks.len(), |row| breaks.partition_point(|&end| end <= row));
    for (column, &step) in columns.iter().zip(steps) {
        let gaps = gaps(column, step);
        subdivide(&mut states, gaps.len(), |row| gaps.partition_point(|&gap| gap < column[row]));
    }
    states
}

/// Parts the rows of each state by their `side` of so many `cuts`.
fn subdivide(states: &mut [usize], cuts: usize, side: impl Fn(usize) -> usize) {
    if cuts == 0 {
        return;
    }
    let mut numbers = HashMap::new();
    for (row, state) in states.iter_mut().enumerate() {
        let next = numbers.len();
        *state = *numbers.entry([*state as u64, side(row) as u64]).or_insert(next);
    }
}

/// The middles of the gaps between a column's states, from the least. It was rounded to `step`.
fn gaps(column: &[f64], step: f64) -> Vec<f64> {
    let least = LEAST_ROWS.max((LEAST_SHARE * column.len() as f64) as usize);
    let passing = 1 + least / ROWS_A_PASSING_ROW;
    // A gap that is crossed all the time counts as noise. Every stretch has both of its sides.
    let changes = column.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let noise = step.max(changes.sum::<f64>() / column.len() as f64);
    let mut sorted = column.to_vec();
    order::sort(&mut sorted);

    let (mut gaps, mut below) = (Vec::new(), least - 1);
    while below + passing + least <= sorted.len() {
        let above = below + passing;
        let lower_edge = sorted[below] - sorted[below + 1 - least];
        let upper_edge = sorted[above + least - 1] - sorted[above];
        if sorted[above] - sorted[below] > GAP * (noise + lower_edge.max(upper_edge)) {
            gaps.push(sorted[below].midpoint(sorted[above]));
            below += least;
        } else {
            below += 1;
        }
    }
    gaps
}

/// The ends of those files after which some column jumps, in its level or its spread.
fn jumps(columns: &[Vec<f64>], steps: &[f64], file_ends: &[usize]) -> Vec<usize> {
    let rows = columns.first().map_or(0, Vec::len);
    let (mut files, mut start) = (Vec::<Range<usize>>::new(), 0);
    for &end in file_ends.iter().chain([&rows]) {
        // A file too short to be a state goes with the next.
        if end >= start + LEAST_ROWS {
            files.push(start..end);
            start = end;
        }
    }
    let jumps = |pair: &&[Range<usize>]| {
        columns.iter().zip(steps).any(|(column, &step)| {
            is_jump([&column[pair[0].clone()], &column[pair[1].clone()]], step)
        })
    };
    files.windows(2).filter(jumps).map(|pair| pair[0].end).collect()
}

fn is_jump(files: [&[f64]; 2], step: f64) -> bool {
    let mut course = Vec::new();
    for file in files {
        let edge = |part: usize| part * file.len() / PARTS;
        course.extend((0..PARTS).map(|part| mean_and_deviation(&file[edge(part)..edge(part + 1)])));
    }
    (0..2).any(|moment| {
        let mut changes: Vec<f64> =
            course.windows(2).map(|pair| pair[1][moment] - pair[0][moment]).collect();
        let between = changes.remove(PARTS - 1);
        let squares: f64 = changes.iter().map(|change| change * change).sum();
        between.abs() > JUMP * (squares / changes.len() as f64).sqrt() + step / 2.0
    })
}

fn mean_and_deviation(values: &[f64]) -> [f64; 2] {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    [mean, (squares / count).sqrt()]
}
