//! Thresholds, error codes, states, levels and inputs: most in two sets of units, a million apart.

use std::f64::consts::{E, TAU};

use flow_train::{DataReport, Fit, Options, Readings, Vector2, train_data};
use rand::{RngExt, SeedableRng};
use rand_distr::{StandardNormal, StudentT};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::assert_near;

type Shape = fn(usize, &mut Rng) -> [f64; 2];

const UNITS: [f64; 2] = [1e-3, 1e3];

pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// `shape` gets the row's number.
pub fn rows<T>(count: usize, seed: u64, shape: impl Fn(usize, &mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::seed_from_u64(seed);
    (0..count).map(|k| shape(k, &mut rng)).collect()
}

pub fn banana(_: usize, rng: &mut Rng) -> [f64; 2] {
    let a = normal(rng);
    [a, a * a + 0.2 * normal(rng)]
}

pub struct Alarm {
    pub fit: Fit<DataReport>,
    unit: f64,
}

impl Alarm {
    pub fn in_each_unit(log: &[[f64; 2]], false_alarm: f64) -> [Self; 2] {
        UNITS.map(|unit| Self::of_files([log], unit, false_alarm))
    }

    pub fn of(log: &[[f64; 2]]) -> Self {
        Self::of_files([log], 1.0, 0.01)
    }

    pub fn of_files<'a>(
        files: impl IntoIterator<Item = &'a [[f64; 2]]>,
        unit: f64,
        false_alarm: f64,
    ) -> Self {
        let mut readings = Readings::new(["a", "b"]);
        for file in files {
            readings.extend(file.iter().map(|row| row.map(|value| unit * value)));
            readings.end_file();
        }
        let options = Options { false_alarm, ..Options::default() };
        Self { fit: train_data(&readings, &options, |_| {}).unwrap(), unit }
    }

    pub fn flagged(&self, rows: &[[f64; 2]]) -> f64 {
        let points: Vec<_> =
            rows.iter().map(|&row| (self.unit * Vector2::from(row)).cast()).collect();
        let scores = self.fit.model.score_rows(&points, &[]);
        scores.iter().filter(|score| score.unwrap().is_anomaly()).count() as f64 / rows.len() as f64
    }

    /// Whether each of these values of `a` is flagged, with `b` at its usual value.
    fn flags<const N: usize>(&self, values: [f64; N], b: f64) -> [bool; N] {
        values.map(|a| self.flagged(&[[a, b]]) == 1.0)
    }

    fn codes(&self) -> Vec<(&str, f64)> {
        let codes = self.fit.report.error_codes.iter();
        codes.map(|code| (code.column.as_str(), (code.value / self.unit).round())).collect()
    }
}

#[test]
fn independent_rows_get_the_rate_asked_for_and_no_warning() {
    let rare_state = |k: usize, rng: &mut Rng| match rng.random_bool(0.005) {
        true => [-100.0 + 0.1 * normal(rng), -50.0 + 0.1 * normal(rng)],
        false => banana(k, rng),
    };
    let heavy_tails = |_, rng: &mut Rng| [(); 2].map(|()| rng.sample(StudentT::new(2.0).unwrap()));
    let shapes: [Shape; 2] = [rare_state, heavy_tails];
    for (shape, (rate, count)) in
        shapes.iter().flat_map(|s| [(s, (0.01, 20_000)), (s, (1e-4, 1_000_000))])
    {
        let fresh = rows(2 * count, 2, shape);
        for alarm in Alarm::in_each_unit(&rows(count, 1, shape), rate) {
            assert_near(alarm.flagged(&fresh) / rate, 1.0, 0.3);
            assert_near(alarm.fit.report.later_false_alarm / rate, 1.0, 0.3);
            assert!(alarm.fit.report.drifting.is_empty());
        }
    }
}

#[test]
fn error_codes_are_missing_values() {
    let reading = |mean: f64, rng: &mut Rng| (10.0 * (mean + 2.0 * normal(rng))).round() / 10.0;
    let with_codes = |every: usize, codes: [Option<f64>; 2]| {
        rows(2000, 1, |k, rng| {
            codes.map(|code| code.filter(|_| k % every != 1).unwrap_or(reading(20.0, rng)))
        })
    };
    let mut rare = with_codes(50, [None; 2]);
    rare.iter_mut().step_by(50).for_each(|row| row[0] = 65535.0);
    let mut both = with_codes(50, [None; 2]);
    both.iter_mut().step_by(20).for_each(|row| *row = [-9999.0; 2]);
    for (log, codes) in [
        (rare, vec![("a", 65535.0)]),
        (both, vec![("a", -9999.0), ("b", -9999.0)]),
        (with_codes(5, [Some(9999.0), None]), vec![("a", 9999.0)]),
    ] {
        for alarm in Alarm::in_each_unit(&log, 0.01) {
            assert_eq!(alarm.codes(), codes);
            assert_eq!(alarm.flags([20.0, 35.0, 0.0, codes[0].1], 20.0), [false, true, true, true]);
        }
    }
}

/// Rows whose `a` is `value` once in ten, and otherwise a `reading`.
fn with_repeated(value: f64, reading: impl Fn(&mut Rng) -> f64) -> Vec<[f64; 2]> {
    rows(500, 1, |k, rng| [if k % 10 == 0 { value } else { reading(rng) }, normal(rng)])
}

#[test]
fn codes_look_like_codes_and_count_as_false_alarms() {
    let from_zero = |rng: &mut Rng| -3.0 * rng.random::<f64>().ln();
    for code in [-1.0, -127.0, -200.0, 99.0, 999.9, 255.0, -32768.0, 6553.5, 999_999_999.0, 9.9e37]
    {
        let DataReport { error_codes, later_false_alarm, .. } =
            Alarm::of(&with_repeated(code, from_zero)).fit.report;
        let found: Vec<_> = error_codes.iter().map(|code| (code.value, code.rows)).collect();
        assert_eq!(found, [(code, 50)]);
        assert_near(later_false_alarm, 0.1 + 0.9 * 0.01, 0.01);
    }
    let counts = Alarm::of(&with_repeated(-1.0, |rng| rng.random_range(0..50).into()));
    assert_eq!(counts.codes(), [("a", -1.0)]);
}

#[test]
fn any_other_repeated_value_is_a_state() {
    for idle in [4.0, -5.0, 9.9, 25.5, 100.0] {
        let alarm = Alarm::of(&with_repeated(idle, |rng| 12.0 + 0.3 * normal(rng)));
        assert_eq!(alarm.codes(), []);
        assert_eq!(alarm.fit.report.repeated_states[0].value, idle);
        assert_eq!(alarm.flags([idle, idle.midpoint(11.0), 12.0], 0.0), [false, true, false]);
    }
}

#[test]
fn a_slow_sensor_repeats_its_far_readings_too() {
    let mut slow = rows(200, 1, |_, rng| normal(rng));
    slow[100] = 6.0;
    let log = rows(1000, 2, |k, rng| [slow[k / 5], normal(rng)]);
    assert_eq!(Alarm::of(&log).fit.report.repeated_states, []);
}

#[test]
fn a_reading_that_only_looks_like_a_code_is_kept() {
    let shapes: [Shape; 3] = [
        |_, rng| [(4.0 + 2.0 * normal(rng)).round().max(-1.0), normal(rng)],
        |_, rng| [rng.random_range(-1..=1).into(), normal(rng)],
        |_, rng| [(240.0 + 10.0 * normal(rng)).round().min(255.0), normal(rng)],
    ];
    for shape in shapes {
        assert_eq!(Alarm::of(&rows(1000, 1, shape)).codes(), []);
    }
}

#[test]
fn rows_with_no_reading_count_as_false_alarms() {
    let report = Alarm::of(&with_repeated(f64::NAN, normal)).fit.report;
    assert_near(report.later_false_alarm, 0.1 + 0.9 * 0.01, 0.01);
}

#[test]
fn zeros_and_saturation_are_real_states() {
    let log = rows(3000, 1, |k, rng| {
        [
            if k % 10 == 0 { 0.0 } else { (1000.0 + 20.0 * normal(rng)).round().min(1023.0) },
            normal(rng),
        ]
    });
    for alarm in Alarm::in_each_unit(&log, 0.01) {
        assert_eq!(alarm.codes(), []);
        assert_eq!(alarm.flags([0.0, 500.0, 1000.0, 1023.0], 0.0), [false, true, false, false]);
    }
}

#[test]
fn a_few_levels_are_not_rounding() {
    for (levels, between) in
        [(&[3.3, 5.0, 12.0, 24.0][..], [0.0, 8.5, 27.0]), (&[0.0, 1.0], [-0.3, 0.5, 1.3])]
    {
        let log = rows(3000, 1, |_, rng| [levels[rng.random_range(0..levels.len())], normal(rng)]);
        for alarm in Alarm::in_each_unit(&log, 0.01) {
            assert_eq!(alarm.codes(), []);
            assert!(levels.iter().all(|&level| alarm.flags([level], 0.0) == [false]));
            assert_eq!(alarm.flags(between, 0.0), [true; 3]);
        }
    }
}

#[test]
fn tight_clusters_may_lie_far_apart() {
    let clusters = |k: usize, rng: &mut Rng| [(); 2].map(|()| 1e4 * (k % 2) as f64 + normal(rng));
    for alarm in Alarm::in_each_unit(&rows(2000, 1, clusters), 0.01) {
        assert!(alarm.flagged(&rows(10_000, 2, clusters)) < 0.02);
        assert_eq!(alarm.flagged(&[[10.0, 10.0], [5000.0, 5000.0], [0.0, 1e4]]), 1.0);
    }
}

#[test]
fn scattered_glitches_are_left_out() {
    let mut log = rows(4000, 1, banana);
    let glitches = rows(30, 2, |_, rng| rng.random_range(0.0..65535.0));
    log.iter_mut().step_by(130).zip(glitches).for_each(|(row, glitch)| row[0] = glitch);
    for alarm in Alarm::in_each_unit(&log, 0.01) {
        assert_eq!(alarm.fit.report.outliers, 30);
    }
}

#[test]
fn inputs_gain_what_they_tell_and_reach_past_the_log() {
    let log = rows(4000, 1, |_, rng| {
        let load = rng.random_range(0.0..10.0);
        ([3.0 * load + normal(rng), normal(rng)], load)
    });
    for unit in UNITS {
        let mut readings = Readings::given(["a", "b"], &["load"]);
        log.iter().for_each(|&(point, load)| readings.push_given(point, &[unit * load]));
        readings.push_given([0.0, 0.0], &[f64::NAN]);
        let Fit { model, report, .. } = train_data(&readings, &Options::default(), |_| {}).unwrap();
        assert_eq!((report.rows, &report.drifting[..]), (4000, &[][..]));
        // Without the input, a is uniform over 30 with edges that add 1.8 to its width.
        assert_near(report.input_gain.unwrap(), (31.8 / (TAU * E).sqrt()).ln(), 0.1);
        let flags = |a: f32, load: f64| {
            let scores = model.score_rows(&[Vector2::new(a, 0.0)], &[(unit * load) as f32]);
            scores[0].map(|score| score.is_anomaly())
        };
        let verdicts = [flags(6.0, 2.0), flags(6.0, 8.0), flags(31.5, 10.5), flags(45.0, 15.0)];
        assert_eq!(verdicts, [Some(false), Some(true), Some(false), None]);
    }
}
