//! Questions for exported models, with the library's answers.
//!
//! A question is a line: the model's number, two random words, and a row of readings. Its answer is
//! a line of words in hexadecimal: the verdict's log-density, anomaly, alarm and sensor (plus 1),
//! and then, for a flow, what `log_prob`, `is_anomaly` and `sample` give.

use flow_nostd::{Policy, Sample, Score, Scorer, State, Vector2, Verdict};
use flow_train::{Bounds, Model};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::monitors::Machine;

/// How far a score may be from the library's.
const TOLERANCE: f32 = 1e-3;
/// Below this log-density the tolerance grows in proportion, as the rounding of the score does.
const FAR_TAIL: f32 = -50.0;
/// How far a sample may be from the library's, as a share of the model's view.
const SAMPLE_TOLERANCE: f32 = 2e-5;

const NOWHERE: Sample = Sample { point: Vector2::new(f32::NAN, f32::NAN), log_prob: f32::MIN };

pub struct Quiz<'a> {
    models: &'a [(&'a str, Model)],
    questions: Vec<Question>,
}

#[derive(Debug)]
struct Question {
    model: usize,
    words: [u32; 2],
    row: Vec<f32>,
    verdict: Verdict,
    /// A monitor has none.
    density: Option<(Option<Score>, Sample)>,
}

impl<'a> Quiz<'a> {
    /// About `count` ordinary rows for each model, with all the awkward ones among them.
    pub fn new(models: &'a [(&'a str, Model)], count: usize) -> Self {
        let mut questions = Vec::new();
        for (number, (name, model)) in models.iter().enumerate() {
            let own = match Machine::ALL.iter().find(|machine| machine.name == *name) {
                Some(machine) => of_monitor(number, model, machine.faulty_log(count.max(80) / 5)),
                None => of_flow(number, model, count),
            };
            let sounds = |wanted| own.iter().any(|question| question.verdict.alarm == wanted);
            assert!(sounds(true) && sounds(false), "the rows do not try the alarm of {name}");
            questions.extend(own);
        }
        Self { models, questions }
    }

    /// The questions, with each reading as its bits.
    pub fn in_bits(&self) -> String {
        self.text(|reading| format!("{:x}", reading.to_bits()))
    }

    /// The questions, with each reading as a user would type it.
    pub fn in_decimals(&self) -> String {
        self.text(|reading| format!("{reading:?}"))
    }

    fn text(&self, write: fn(f32) -> String) -> String {
        let line = |Question { model, words: [first, second], row, .. }: &Question| {
            let row: Vec<_> = row.iter().copied().map(write).collect();
            format!("{model:x} {first:x} {second:x} {}\n", row.join(" "))
        };
        self.questions.iter().map(line).collect()
    }

    pub fn check(&self, runner: &str, answers: &[String]) {
        assert_eq!(answers.len(), self.questions.len(), "from {runner}");
        for (question, answer) in self.questions.iter().zip(answers) {
            let (name, model) = &self.models[question.model];
            let words =
                answer.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap());
            if let Err(fault) = question.check(model, &words.collect::<Vec<_>>()) {
                panic!("{name}, from {runner}: {fault}, for {question:?}");
            }
        }
    }
}

impl Question {
    fn check(&self, model: &Model, answer: &[u32]) -> Result<(), String> {
        let verdict = self.verdict;
        let same = |index: usize, what: &str, expected: u32| match answer[index] {
            found if found == expected => Ok(()),
            found => Err(format!("{what} is {found}")),
        };
        let near = |index: usize, what: &str, expected: f32, tolerance: f32| {
            let found = f32::from_bits(answer[index]);
            let agrees =
                (found - expected).abs() <= tolerance || found.is_nan() && expected.is_nan();
            agrees.then_some(()).ok_or(format!("{what} is {found}"))
        };
        let scores = |index, what, expected: f32| {
            near(index, what, expected, TOLERANCE * (expected / FAR_TAIL).max(1.0))
        };

        scores(0, "the verdict's log_prob", verdict.log_prob.unwrap_or(f32::NAN))?;
        same(1, "the verdict's anomaly", verdict.anomaly.into())?;
        same(2, "the alarm", verdict.alarm.into())?;
        same(3, "the sensor", verdict.sensor.map_or(0, |sensor| sensor as u32 + 1))?;
        let Some((score, sample)) = self.density else { return Ok(()) };
        scores(4, "log_prob", score.map_or(f32::MIN, |score| score.log_prob))?;
        same(5, "is_anomaly", score.is_none_or(|score| score.is_anomaly()).into())?;
        for (axis, [from, to]) in sides(model.view()).into_iter().enumerate() {
            near(
                6 + axis,
                "the sample",
                sample.point[axis],
                SAMPLE_TOLERANCE * (to - from) as f32,
            )?;
        }
        scores(8, "the sample's log_prob", sample.log_prob)
    }
}

/// Rounding may decide such a row either way, so it is left out.
fn is_close_call(log_prob: Option<f32>, threshold: Option<f32>) -> bool {
    log_prob
        .zip(threshold)
        .is_some_and(|(log_prob, threshold)| (log_prob - threshold).abs() < TOLERANCE)
}

fn of_flow(number: usize, model: &Model, count: usize) -> Vec<Question> {
    let (mut rng, mut questions) = (Xoshiro256PlusPlus::seed_from_u64(0), Vec::new());
    let (policy, mut state) = (Policy::from_bytes(model.bytes()).unwrap(), State::QUIET);
    let mut extreme_words = [[0, u32::MAX], [i32::MAX as u32, 1 << 31]].into_iter();
    for row in rows(model, count, &mut rng) {
        let score = match model.try_flow() {
            Ok(flow) => flow.score(&row),
            Err(_) => model.score_rows(&[Vector2::new(row[0], row[1])], &row[2..])[0],
        };
        if is_close_call(score.map(|own| own.log_prob), score.map(|own| own.threshold)) {
            continue;
        }
        let mut verdict = policy.update(&mut state, &row, &score);
        if score.is_none() && !verdict.missing {
            verdict.sensor = input_out_of_range(model, &row);
        }
        let words = extreme_words.next().unwrap_or_else(|| rng.random());
        let density = Some((score, sample(model, &row[2..], words)));
        questions.push(Question { model: number, words, row, verdict, density });
    }
    questions
}

fn of_monitor(number: usize, model: &Model, rows: Vec<Vec<f32>>) -> Vec<Question> {
    let machine = flow_nostd::Machine::from_bytes(model.bytes()).unwrap();
    let (mut monitor, mut questions) = (machine.monitor::<5>().unwrap(), Vec::new());
    for row in rows {
        let mut next = monitor.clone();
        let verdict = next.update(&row);
        if !is_close_call(verdict.log_prob, verdict.threshold) {
            questions.push(Question { model: number, words: [0; 2], row, verdict, density: None });
            monitor = next;
        }
    }
    questions
}

fn sample(model: &Model, inputs: &[f32], words: [u32; 2]) -> Sample {
    let mut words = words.into_iter();
    model.given(inputs).map_or(NOWHERE, |model| model.flow().sample_with(|| words.next().unwrap()))
}

fn sides(bounds: Bounds) -> [[f64; 2]; 2] {
    [bounds.x(), bounds.y()]
}

fn input_out_of_range(model: &Model, row: &[f32]) -> Option<usize> {
    let mut inputs = model.inputs().iter().zip(&row[2..]);
    Some(2 + inputs.position(|(input, &value)| value < input.range[0] || value > input.range[1])?)
}

/// The model's own samples, points from all over its view, and samples with one awkward value.
fn rows(model: &Model, count: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<Vec<f32>> {
    let own = |rng: &mut Xoshiro256PlusPlus| {
        let ranges = model.inputs().iter().map(|input| input.range);
        let inputs: Vec<f32> = ranges.map(|[from, to]| rng.random_range(from..=to)).collect();
        [sample(model, &inputs, rng.random()).point.as_slice(), &inputs].concat()
    };
    let mut rows: Vec<_> = (0..count).map(|_| own(rng)).collect();
    for row in &mut rows[count / 2..] {
        for (value, [from, to]) in row.iter_mut().zip(sides(model.view())) {
            *value = rng.random_range(from..to) as f32;
        }
    }

    let codes = model.missing_values();
    for column in 0..2 + model.inputs().len() {
        let mut awkward = vec![f32::NAN, f32::INFINITY, -f32::MAX, 1e30, 0.0];
        awkward.extend(codes.get(column).into_iter().flatten().map(|&code| code as f32));
        let ends = match column {
            0 | 1 => model.bounds().map(|bounds| sides(bounds)[column].map(|edge| edge as f32)),
            _ => Some(model.inputs()[column - 2].range),
        };
        awkward.extend(
            ends.into_iter().flatten().flat_map(|end| [end.next_down(), end, end.next_up()]),
        );
        for value in awkward {
            let mut row = own(rng);
            row[column] = value;
            rows.push(row);
        }
        rows.push(own(rng));
    }
    rows
}
