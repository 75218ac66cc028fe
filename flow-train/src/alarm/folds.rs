//! A log of any width, divided into stretches, and what its order shows.
//!
//! Neighbouring rows are near copies, so rows held out at random say little about next week. Each
//! fold is instead one unbroken quarter of every state.

use super::states::states;

pub(crate) const FOLDS: usize = 4;
/// A trend is judged by the means of this many stretches, which are long enough to be independent.
const STRETCHES: usize = 2 * FOLDS;
/// A trend is steady if it is this many standard errors. Chance does that to one column in 140.
const STEADY: f64 = 4.0;
/// Autocorrelation is measured between the means of at most this many runs of rows. That is quick,
/// and keeps a short cycle, such as a day's, from hiding slower changes.
const RUNS: usize = 256;
/// An autocorrelation counts if it is this many standard errors above zero.
const CORRELATED: f64 = 2.0;

pub(crate) struct Folds {
    state_of: Vec<usize>,
    /// Which stretch of its state each row is in.
    stretch_of: Vec<usize>,
    states: usize,
}

impl Folds {
    /// The `columns` are finite, in the order of the log, and were rounded to `steps`. Each of
    /// `file_ends` is the number of rows up to the end of a file.
    pub fn new(columns: &[Vec<f64>], steps: &[f64], file_ends: &[usize]) -> Self {
        let state_of = states(columns, steps, file_ends);
        let mut rows_in_state = vec![0; state_of.iter().max().map_or(0, |last| last + 1)];
        for &state in &state_of {
            rows_in_state[state] += 1;
        }
        let (mut stretch_of, mut passed) = (Vec::new(), vec![0; rows_in_state.len()]);
        for &state in &state_of {
            stretch_of.push(passed[state] * STRETCHES / rows_in_state[state]);
            passed[state] += 1;
        }
        Self { state_of, stretch_of, states: rows_in_state.len() }
    }

    pub fn state_of(&self, row: usize) -> usize {
        self.state_of[row]
    }

    pub fn fold_of(&self, row: usize) -> usize {
        self.stretch_of[row] * FOLDS / STRETCHES
    }

    /// Parts `values`, one for each row, into those of a fold and the others.
    pub fn split(&self, values: impl IntoIterator<Item = f64>, fold: usize) -> [Vec<f64>; 2] {
        let mut parts = [Vec::new(), Vec::new()];
        for (row, value) in values.into_iter().enumerate() {
            parts[usize::from(self.fold_of(row) != fold)].push(value);
        }
        parts
    }

    /// The effective sample size of `values`, one for each row: their number over their
    /// autocorrelation time within the states.
    pub fn independent_rows(&self, values: &[f64]) -> f64 {
        let values = self.within_states(values);
        let length = values.len().div_ceil(RUNS);
        let mean = |run: &[f64]| run.iter().sum::<f64>() / length as f64;
        let runs: Vec<f64> = values.chunks_exact(length).map(mean).collect();
        let (count, squares) = (runs.len() as f64, dot(&runs, &runs));
        let correlations = (1..runs.len()).map(|lag| dot(&runs, &runs[lag..]) / squares);
        let clear = correlations.take_while(|&correlation| correlation > CORRELATED / count.sqrt());
        let variance_of_mean = (1.0 + 2.0 * clear.sum::<f64>()) * squares / (count * count);
        let rows = values.len() as f64;
        (dot(&values, &values) / rows / variance_of_mean).min(rows)
    }

    /// For each of `values`, how far those of its state rise from first to last. That is zero unless
    /// they do so steadily.
    pub fn trend(&self, values: &[f64]) -> Vec<f64> {
        let mut stretches = vec![[Mean::default(); STRETCHES]; self.states];
        for (row, &value) in values.iter().enumerate() {
            stretches[self.state_of[row]][self.stretch_of[row]].add(value);
        }
        let rises: Vec<f64> = stretches.iter().map(|own| steady_rise(own.map(Mean::get))).collect();
        self.state_of.iter().map(|&state| rises[state]).collect()
    }

    /// Each value less the mean of its state.
    fn within_states(&self, values: &[f64]) -> Vec<f64> {
        let mut means = vec![Mean::default(); self.states];
        for (&state, &value) in self.state_of.iter().zip(values) {
            means[state].add(value);
        }
        self.state_of.iter().zip(values).map(|(&state, value)| value - means[state].get()).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1.0;
    }

    fn get(self) -> f64 {
        self.sum / self.count
    }
}

/// The rise of the least-squares line through `means`, if they follow it. A state too short to fill
/// its stretches has NaNs, and no rise.
fn steady_rise(means: [f64; STRETCHES]) -> f64 {
    let count = STRETCHES as f64;
    let times: [f64; STRETCHES] = std::array::from_fn(|k| (k as f64 + 0.5) / count - 0.5);
    let middle = means.iter().sum::<f64>() / count;
    let rise = dot(&times, &means) / dot(&times, &times);
    let misses = times.iter().zip(means).map(|(time, mean)| (mean - middle - rise * time).powi(2));
    // The line takes up two degrees of freedom.
    let variance = misses.sum::<f64>() / (count - 2.0) / dot(&times, &times);
    if rise.abs() > STEADY * variance.sqrt() { rise } else { 0.0 }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
