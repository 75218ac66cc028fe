//! What the order of a log does to its threshold: states, files, trends and dependent rows.

use flow_train::{Options, Readings, train_data};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::alarms::{Alarm, banana, normal, rows};
use crate::{assert_near, share};

const SPEEDS: [f64; 4] = [1.0, 9.0, 20.0, 40.0];

/// So many rows at each level in turn, with a deviation of 0.3.
fn at_levels(levels: &[f64], each: usize, seed: u64) -> Vec<[f64; 2]> {
    rows(levels.len() * each, seed, |k, rng| [(); 2].map(|()| levels[k / each] + 0.3 * normal(rng)))
}

/// A log whose `a` rises by so many deviations, and as many rows again.
fn rising(count: usize, rise: f64, seed: u64) -> [Vec<[f64; 2]>; 2] {
    let row = |k, rng: &mut Rng| [normal(rng) + rise * k as f64 / count as f64, normal(rng)];
    let mut earlier = rows(2 * count, seed, row);
    let later = earlier.split_off(count);
    [earlier, later]
}

/// Rows whose `a` keeps this share of its last value.
fn autocorrelated(count: usize, memory: f64, seed: u64) -> Vec<[f64; 2]> {
    let mut log = rows(count, seed, |_, rng| [normal(rng), normal(rng)]);
    for k in 1..count {
        log[k][0] = memory * log[k - 1][0] + (1.0 - memory * memory).sqrt() * log[k][0];
    }
    log
}

#[test]
fn states_are_learned_in_any_order_and_the_space_between_them_is_not() {
    let log = at_levels(&SPEEDS, 400, 1);
    let mut shuffled = log.clone();
    shuffled.shuffle(&mut Rng::seed_from_u64(1));
    let files = Alarm::of_files(log.chunks(400), 1.0, 0.01);
    for alarm in [files, Alarm::of(&log), Alarm::of(&shuffled)] {
        assert!(alarm.fit.report.drifting.is_empty());
        assert!(alarm.fit.report.later_false_alarm < 0.025);
        assert!(alarm.flagged(&at_levels(&SPEEDS, 2000, 2)) < 0.025);
        assert_eq!(alarm.flagged(&at_levels(&[-3.0, 5.0, 14.0, 30.0, 45.0], 200, 3)), 1.0);
        let is_in_empty_space = |a: f64, _| SPEEDS.iter().all(|speed| (a - speed).abs() > 3.0);
        assert!(share(&alarm.fit.model, is_in_empty_space) < 1e-4);
    }
}

#[test]
fn a_file_for_each_state_is_not_drift_though_the_states_overlap() {
    let levels = at_levels(&[0.0, 1.0, 2.0, 3.0], 400, 1);
    let spreads = rows(1600, 1, |k, rng| [(); 2].map(|()| 3f64.powi(k as i32 / 400) * normal(rng)));
    for log in [levels, spreads] {
        let report = Alarm::of_files(log.chunks(400), 1.0, 0.01).fit.report;
        assert!(report.drifting.is_empty() && report.later_false_alarm < 0.02, "{report:?}");
        // As one file, the same rows show a steady rise.
        assert!(!Alarm::of(&log).fit.report.drifting.is_empty());
    }
}

#[test]
fn an_input_that_is_set_does_not_drift_and_one_that_climbs_does() {
    let drifting = |load: fn(usize) -> f64| {
        let mut readings = Readings::given(["a", "b"], &["load"]);
        for (k, [a, b]) in at_levels(&[0.0], 1600, 1).into_iter().enumerate() {
            readings.push_given([a + load(k), b], &[load(k)]);
        }
        train_data(&readings, &Options::default(), |_| {}).unwrap().report.drifting
    };
    assert!(drifting(|k| SPEEDS[k / 400]).is_empty());
    assert!(drifting(|k| (k / 160) as f64).is_empty());
    assert_eq!(drifting(|k| k as f64 / 40.0), ["load"]);
}

#[test]
fn a_steady_rise_is_named_and_its_false_alarms_foretold() {
    for (seed, rise) in (0..).zip([1.5, 2.0, 3.0, 4.0, 5.0]) {
        let [earlier, later] = rising(3000, rise, seed);
        for rows_a_file in [3000, 1000, 100] {
            let alarm = Alarm::of_files(earlier.chunks(rows_a_file), 1.0, 0.01);
            assert_eq!(alarm.fit.report.drifting, ["a"], "{rise}, {rows_a_file}");
            assert_near(alarm.fit.report.later_false_alarm / alarm.flagged(&later), 1.0, 0.4);
        }
    }
}

#[test]
fn a_change_in_how_two_readings_go_together_is_drift() {
    let log = rows(3000, 1, |k, rng| {
        let load = 100.0 * normal(rng);
        [load, load + normal(rng) + k as f64 / 1000.0]
    });
    assert_eq!(Alarm::of(&log).fit.report.drifting, ["b"]);
}

#[test]
fn steady_logs_are_seldom_said_to_drift() {
    let drifts = |&seed: &u64| {
        let (count, memory) = [(150, 0.0), (400, 0.0), (400, 0.5), (2000, 0.9)][seed as usize % 4];
        !Alarm::of(&autocorrelated(count, memory, seed)).fit.report.drifting.is_empty()
    };
    assert!((0..40).filter(drifts).count() <= 2);
}

#[test]
fn dependent_rows_count_for_fewer() {
    // A score is half of a² + b², and a² has the autocorrelation 0.9²ᵏ at lag k.
    let time = 1.0 + 0.81 / (1.0 - 0.81);
    let report = Alarm::of(&autocorrelated(10_000, 0.9, 1)).fit.report;
    assert_near(report.independent_rows as f64 * time / 10_000.0, 1.0, 0.3);

    let report = Alarm::of(&autocorrelated(2000, 0.998, 1)).fit.report;
    assert_eq!(report.drifting, ["a"]);
}

#[test]
fn copies_of_rows_count_once() {
    let log = rows(100, 1, banana);
    let held: Vec<_> = log.iter().flat_map(|&row| [row; 4]).collect();
    let once = Alarm::of(&log).fit;
    for copies in [log.repeat(4), held] {
        let fit = Alarm::of(&copies).fit;
        assert_eq!((fit.report.rows, fit.report.independent_rows), (400, 100));
        assert_eq!(fit.model.bytes(), once.model.bytes());
    }
}

#[test]
fn short_logs_of_independent_rows_do_not_drift() {
    for (count, seed) in
        [25, 60, 200].into_iter().flat_map(|count| (0..3).map(move |seed| (count, seed)))
    {
        for alarm in Alarm::in_each_unit(&rows(count, seed, banana), 0.01) {
            assert!(alarm.fit.report.drifting.is_empty(), "{count} rows, seed {seed}");
        }
    }
}

#[test]
fn the_column_that_drifts_is_named() {
    let log = rows(4000, 1, |k, rng| [normal(rng), normal(rng) + k as f64 / 200.0]);
    for alarm in Alarm::in_each_unit(&log, 0.01) {
        assert_eq!(alarm.fit.report.drifting, ["b"]);
        assert!(alarm.fit.report.later_false_alarm > 0.05);
    }
}

#[test]
fn a_level_that_wanders_lowers_the_threshold() {
    // Each stretch of 500 rows has a level of its own, which later ones will not repeat.
    let wandering = |seed: u64, stretches: usize| {
        let levels = rows(stretches, seed, |_, rng| [normal(rng), normal(rng)]);
        rows(500 * stretches, seed, |k, rng| levels[k / 500].map(|level| level + 0.7 * normal(rng)))
    };
    for alarm in Alarm::in_each_unit(&wandering(1, 12), 0.01) {
        assert!(alarm.fit.report.threshold_lowered > 0.5);
        assert!(alarm.flagged(&wandering(2, 200)) < 0.04);
    }
}

#[test]
fn a_sorted_log_does_not_make_the_alarm_deaf() {
    let mut log = rows(5000, 1, banana);
    log.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // Six deviations off the curve.
    let faults: Vec<_> = rows(2000, 2, banana).iter().map(|&[a, b]| [a, b + 1.2]).collect();
    for alarm in Alarm::in_each_unit(&log, 0.01) {
        assert!(alarm.flagged(&faults) > 0.8);
    }
}
