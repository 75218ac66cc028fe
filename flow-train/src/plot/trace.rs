//! What there is to draw of any number of judged rows, in constant memory.

use flow_nostd::Verdict;

/// The most stretches that are remembered: about one for each pixel.
const STRETCHES: usize = 1200;
/// The most rows that are remembered whole. Each stretch has some of them.
const SAMPLES: usize = 8 * STRETCHES;
/// Scores further below the threshold than this are drawn at the bottom, as are rows with none.
pub const DEEPEST: f32 = -1000.0;

/// Successive rows.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The least and the greatest of the score above the threshold, and then of each value.
    pub ranges: Vec<[f32; 2]>,
    pub has_fault: bool,
    /// The rows on which the alarm sounds.
    pub sounded: usize,
    /// A bit for each value that was blamed on one of those.
    pub blamed: u128,
}

/// One row.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Its score above the threshold.
    pub lead: f32,
    pub values: Vec<f32>,
    pub is_fault: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub stretches: Vec<Stretch>,
    /// Evenly spaced rows.
    pub samples: Vec<Sample>,
    pub rows: usize,
    /// The rows before the start of each file but the first.
    pub ends: Vec<usize>,
}

impl Trace {
    /// The rows in a stretch.
    pub fn length(&self) -> usize {
        self.rows.div_ceil(STRETCHES).next_power_of_two()
    }

    /// The rows from one sample to the next.
    pub fn stride(&self) -> usize {
        self.rows.div_ceil(SAMPLES).next_power_of_two()
    }

    pub fn end_log(&mut self) {
        self.ends.extend((self.rows > 0).then_some(self.rows));
    }

    pub fn push(&mut self, values: &[f32], verdict: &Verdict, is_fault: bool) {
        let (row, length, stride) = (self.rows, self.length(), self.stride());
        self.rows += 1;
        if self.length() > length {
            self.stretches = self.stretches.as_chunks().0.iter().map(merged).collect();
        }
        if self.stride() > stride {
            self.samples = self.samples.drain(..).step_by(2).collect();
        }

        let lead = match verdict.log_prob.zip(verdict.threshold) {
            Some((log_prob, threshold)) => (log_prob - threshold).max(DEEPEST),
            None if verdict.anomaly => DEEPEST,
            None => f32::NAN,
        };
        if row.is_multiple_of(self.stride()) {
            self.samples.push(Sample { lead, values: values.to_vec(), is_fault });
        }
        if row.is_multiple_of(self.length()) {
            let ranges = vec![[f32::NAN; 2]; 1 + values.len()];
            self.stretches.push(Stretch { ranges, has_fault: false, sounded: 0, blamed: 0 });
        }
        let Some(stretch) = self.stretches.last_mut() else { return };
        widen(&mut stretch.ranges[0], [lead; 2]);
        // An error code would flatten the rest of its column.
        if !verdict.missing {
            let ranges = stretch.ranges[1..].iter_mut().zip(values);
            ranges.for_each(|(range, &value)| widen(range, [value; 2]));
        }
        stretch.has_fault |= is_fault;
        if verdict.alarm {
            stretch.sounded += 1;
            stretch.blamed |= verdict.sensor.map_or(0, |sensor| 1 << sensor);
        }
    }
}

fn merged([first, second]: &[Stretch; 2]) -> Stretch {
    let mut ranges = first.ranges.clone();
    ranges.iter_mut().zip(&second.ranges).for_each(|(range, &other)| widen(range, other));
    Stretch {
        ranges,
        has_fault: first.has_fault || second.has_fault,
        sounded: first.sounded + second.sounded,
        blamed: first.blamed | second.blamed,
    }
}

/// A range of NaNs is empty.
pub fn widen(range: &mut [f32; 2], [low, high]: [f32; 2]) {
    *range = [range[0].min(low), range[1].max(high)];
}
