//! Monitors, trained on made-up machines and run as a chip runs them.

use std::f64::consts::TAU;

use flow_nostd::Machine;
use flow_train::{Fit, Model, Monitor, MonitorReport, MonitorSampler, Options, Recording, Role};
use flow_train::{SampleError, Timing, TrainError, Verdict, train_monitor};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::assert_near;

type Rows = Vec<Vec<f64>>;

const NAMES: [&str; 9] = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
const EACH_ROW: Timing = Timing { window: 1, smooth: 1 };

/// So many rows, each made from its number and a source of standard normal noise.
fn rows(count: usize, seed: u64, row: impl Fn(usize, &mut dyn FnMut() -> f64) -> Vec<f64>) -> Rows {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|number| row(number, &mut || rng.sample(StandardNormal))).collect()
}

/// Three sensors that follow one load, to within 0.1, 0.2 and 10.
fn coupled(_: usize, noise: &mut dyn FnMut() -> f64) -> Vec<f64> {
    let load = noise();
    vec![
        load + 0.1 * noise(),
        5.0 - 2.0 * load + 0.2 * noise(),
        1000.0 + 100.0 * load + 10.0 * noise(),
    ]
}

/// Each of the `files` has the columns and then so many `inputs`.
fn try_train(
    files: &[&Rows],
    inputs: usize,
    timing: Timing,
) -> Result<Fit<MonitorReport>, TrainError> {
    let (columns, inputs) = NAMES[..files[0][0].len()].split_at(files[0][0].len() - inputs);
    let mut recording = Recording::new(columns, inputs, timing)?;
    for file in files {
        file.iter().for_each(|row| recording.push(row));
        recording.end_file();
    }
    train_monitor(&recording, &Options::default(), |_| {})
}

fn train(log: &Rows) -> Fit<MonitorReport> {
    try_train(&[log], 0, Timing::default()).unwrap()
}

fn verdicts(model: &Model, rows: &[Vec<f64>]) -> Vec<Verdict> {
    let machine = Machine::from_bytes(model.bytes()).unwrap();
    let mut monitor = machine.monitor::<9>().unwrap();
    rows.iter()
        .map(|row| monitor.update(&row.iter().map(|&v| v as f32).collect::<Vec<_>>()))
        .collect()
}

fn flagged(verdicts: &[Verdict]) -> f64 {
    verdicts.iter().filter(|verdict| verdict.anomaly).count() as f64 / verdicts.len() as f64
}

fn blamed(verdicts: &[Verdict], column: usize) -> f64 {
    verdicts.iter().filter(|verdict| verdict.sensor == Some(column)).count() as f64
        / verdicts.len() as f64
}

fn shifted(rows: &[Vec<f64>], column: usize, by: f64) -> Rows {
    let mut rows = rows.to_vec();
    rows.iter_mut().for_each(|row| row[column] += by);
    rows
}

fn roles(fit: &Fit<MonitorReport>) -> Vec<Role> {
    fit.report.description.columns.iter().map(|column| column.role.clone()).collect()
}

fn mean_log_prob(model: &Model, rows: &Rows) -> f64 {
    let log_probs =
        verdicts(model, rows).into_iter().map(|verdict| f64::from(verdict.log_prob.unwrap()));
    log_probs.sum::<f64>() / rows.len() as f64
}

/// The entropy of independent Gaussians with these deviations.
fn entropy(deviations: &[f64]) -> f64 {
    deviations.iter().map(|deviation| (deviation * TAU.sqrt()).ln() + 0.5).sum()
}

#[test]
fn gaussian_rows_get_one_regime_their_own_density_and_the_rate_asked_for() {
    let later = rows(50_000, 2, coupled);
    for timing in [EACH_ROW, Timing::default()] {
        let Fit { model, report, .. } = try_train(&[&rows(20_000, 1, coupled)], 0, timing).unwrap();
        let parts = &report.description;
        assert_eq!((parts.regimes, parts.change_regimes, parts.pairs.len()), (1, 0, 0));
        // The load is shared, and a hundred times as loud as each sensor's noise.
        let exact = entropy(&[0.1, 0.2, 10.0]) + 301f64.ln() / 2.0;
        assert_near(mean_log_prob(&model, &later), -exact, 0.02);
        assert_near(flagged(&verdicts(&model, &later)), 0.01, 0.004);
    }
}

#[test]
fn a_sensor_that_is_off_within_its_range_is_caught_and_named() {
    let (model, later) = (train(&rows(3000, 1, coupled)).model, rows(500, 2, coupled));
    for (column, noise) in [0.1, 0.2, 10.0].into_iter().enumerate() {
        assert!(blamed(&verdicts(&model, &shifted(&later, column, 4.0 * noise)), column) > 0.95);
    }
}

#[test]
fn a_curved_pair_gets_a_flow_and_samples_follow_it() {
    let curve = |_, noise: &mut dyn FnMut() -> f64| {
        let x = noise();
        vec![noise(), x, noise(), (2.0 * x).tanh() + 0.05 * noise(), noise(), noise()]
    };
    let Fit { model, report, .. } = try_train(&[&rows(2000, 1, curve)], 0, EACH_ROW).unwrap();
    assert_eq!(report.description.pairs.len(), 1);
    assert!(
        ["b", "d"].iter().all(|name| report.description.pairs[0].iter().any(|own| own == name))
    );
    let exact = entropy(&[1.0, 1.0, 1.0, 0.05, 1.0, 1.0]);
    assert_near(mean_log_prob(&model, &rows(20_000, 2, curve)), -exact - 0.1, 0.1);

    let (mut sampler, mut row, mut near) =
        (MonitorSampler::new(&model, &[], 0).unwrap(), [0.0; 6], 0);
    for _ in 0..2000 {
        let log_prob = sampler.draw(&mut row);
        assert_near(
            log_prob.into(),
            mean_log_prob(&model, &vec![row.map(f64::from).to_vec()]),
            1e-2,
        );
        near += u32::from((row[3] - (2.0 * row[1]).tanh()).abs() < 0.1);
    }
    // Two deviations hold 95 % of the true rows.
    assert_near(f64::from(near) / 2000.0, 0.93, 0.04);
}

#[test]
fn states_that_are_recorded_once_are_no_drift_and_what_lies_between_is_odd() {
    let at = |speed: f64, seed| {
        rows(400, seed, |_, noise| {
            vec![speed + 0.02 * noise(), speed * speed + 0.1 * noise(), noise()]
        })
    };
    let files = [1.0, 2.0, 3.0, 4.0].map(|speed| at(speed, speed as u64));
    for log in [files.iter().collect(), vec![&files.concat()]] {
        let fit = try_train(&log, 0, Timing::default()).unwrap();
        assert_eq!((roles(&fit), fit.report.description.regimes), (vec![Role::Steady; 3], 4));
        assert!(flagged(&verdicts(&fit.model, &[at(3.0, 8), at(1.0, 9)].concat())) < 0.03);
        assert_eq!(flagged(&verdicts(&fit.model, &at(2.5, 9))), 1.0);
    }
}

#[test]
fn a_drifting_sensor_may_go_on_drifting_but_not_jump_or_run_away() {
    let log = rows(8000, 1, |row, noise| {
        let mut readings = coupled(row, noise);
        readings[1] += row as f64 / 1000.0;
        readings
    });
    let (fit, later) = (train(&log[..4000].to_vec()), &log[4000..]);
    assert_eq!(roles(&fit), [Role::Steady, Role::Drifting, Role::Steady]);
    assert!(flagged(&verdicts(&fit.model, later)) < 0.02);
    let jump = [later[..500].to_vec(), shifted(&later[500..515], 1, 2.0)].concat();
    assert!(blamed(&verdicts(&fit.model, &jump)[500..], 1) > 0.9);
    assert!(blamed(&verdicts(&fit.model, &shifted(later, 1, 200.0)), 1) > 0.99);
    assert_eq!(MonitorSampler::new(&fit.model, &[], 0).err(), Some(SampleError::HasChanges));
}

#[test]
fn a_frozen_sensor_is_an_anomaly_unless_it_froze_in_the_log() {
    let noise = |_, noise: &mut dyn FnMut() -> f64| vec![noise(), noise(), noise()];
    let freeze = |mut log: Rows| {
        log[300..600].iter_mut().for_each(|row| row[2] = 0.25);
        log
    };
    let later = freeze(rows(600, 2, noise));
    assert_eq!(blamed(&verdicts(&train(&rows(3000, 1, noise)).model, &later)[320..], 2), 1.0);
    let lenient = train(&freeze(rows(3000, 1, noise))).model;
    assert!(flagged(&verdicts(&lenient, &later)[300..]) < 0.05);
}

#[test]
fn windows_see_a_vibration_that_no_single_reading_shows() {
    let shaking = |size: f64| {
        move |row: usize, noise: &mut dyn FnMut() -> f64| {
            vec![1e4 + size * (0.7 * row as f64).sin() + 0.3 * noise(), noise()]
        }
    };
    let fit = try_train(&[&rows(50_000, 1, shaking(1.0))], 0, Timing { window: 100, smooth: 10 })
        .unwrap();
    assert_eq!(fit.report.fitted_rows, 500);
    assert!(flagged(&verdicts(&fit.model, &rows(50_000, 2, shaking(1.0)))) < 0.03);
    assert_eq!(blamed(&verdicts(&fit.model, &rows(5000, 2, shaking(0.6)))[299..], 0), 1.0);
    assert_eq!(MonitorSampler::new(&fit.model, &[], 0).err(), Some(SampleError::HasWindows));
}

#[test]
fn an_input_is_conditioned_on_and_not_watched() {
    let at = |load: f64, noise: &mut dyn FnMut() -> f64| {
        vec![2.0 * load + 0.1 * noise(), 0.5 * noise() - load, load]
    };
    let fit = try_train(&[&rows(5000, 1, |_, noise| at(noise(), noise))], 1, EACH_ROW).unwrap();
    assert_eq!(roles(&fit), [Role::Steady, Role::Steady, Role::Input]);
    let rare = rows(5000, 2, |_, noise| at(3.5, noise));
    assert_near(mean_log_prob(&fit.model, &rare), -entropy(&[0.1, 0.5]), 0.05);
    assert_eq!(blamed(&verdicts(&fit.model, &shifted(&rare, 2, -1.0)), 0), 1.0);
    assert_eq!(blamed(&verdicts(&fit.model, &shifted(&rare, 2, 9.0)), 2), 1.0);

    let (mut sampler, mut row) = (MonitorSampler::new(&fit.model, &[1.5], 0).unwrap(), [0.0; 3]);
    sampler.draw(&mut row);
    assert_near(row[0].into(), 3.0, 0.4);
    assert_near(row[2].into(), 1.5, 1e-5);
    assert!(matches!(
        MonitorSampler::new(&fit.model, &[9.0], 0),
        Err(SampleError::InputOutOfRange(_))
    ));
}

#[test]
fn columns_that_say_nothing_are_left_out_with_the_reason() {
    let log = rows(2000, 1, |row, noise| {
        let (time, celsius) = (row as f64, (200.0 + 30.0 * noise()).round() / 10.0);
        let fahrenheit = (18.0 * celsius + 320.0).round() / 10.0;
        let (clock, counter) = (1.7e9 + 0.1 * time, time + 0.3 * time.sin());
        vec![
            celsius,
            7.0,
            clock,
            counter,
            time % 60.0,
            fahrenheit,
            f64::NAN,
            celsius + 0.3 * noise(),
        ]
    });
    let fit = train(&log);
    let left_out = [
        Role::Constant,
        Role::Clock,
        Role::Counter,
        Role::Clock,
        Role::Copy("a".into()),
        Role::Empty,
    ];
    assert_eq!(roles(&fit), [&[Role::Steady], &left_out[..], &[Role::Steady]].concat());
    assert!(flagged(&verdicts(&fit.model, &shifted(&log, 3, 1e6))) < 0.02);
    assert!(fit.report.to_string().contains(r#""f": it is a copy of "a""#));
}

#[test]
fn an_error_code_is_not_learned_and_names_its_sensor() {
    let mut log = rows(20_000, 1, coupled);
    (0..5).for_each(|k| log[1001 + 3000 * k][1] = -9999.0);
    let Fit { model, report, .. } = train(&log);
    let code = &report.error_codes[0];
    assert_eq!((&*code.column, code.value, code.rows, report.missing), ("b", -9999.0, 5, 5));
    let verdicts = verdicts(&model, &log);
    assert!(
        verdicts[1001].missing && verdicts[1001].sensor == Some(1) && flagged(&verdicts) < 0.02
    );
}

#[test]
fn a_log_too_long_to_keep_is_still_seen_to_its_end() {
    let state = |row: usize, noise: &mut dyn FnMut() -> f64| {
        vec![noise() + if row < 700_000 { 0.0 } else { 50.0 }]
    };
    let log = rows(800_000, 1, state);
    let Fit { model, report, .. } = train(&log);
    assert!(report.rows == 800_000 && report.fitted_rows <= 1 << 18);
    assert!(flagged(&verdicts(&model, &log[790_000..])) < 0.15);
}

#[test]
fn what_cannot_be_monitored_is_refused_with_the_cause() {
    let refusal = |log: Rows, window| {
        try_train(&[&log], 0, Timing { window, smooth: 10 }).unwrap_err().to_string()
    };
    let wide = |_, noise: &mut dyn FnMut() -> f64| (0..9).map(|_| noise()).collect();
    assert!(
        refusal(rows(30, 1, wide), 1)
            .starts_with("too few rows: 30 are usable, and these columns need at least 36")
    );
    assert!(refusal(rows(900, 1, wide), 100).starts_with("too few windows: 9"));
    assert!(refusal(vec![vec![1.0]; 99], 1).ends_with(r#"not "a", as it is constant"#));
    let too_many = Recording::new(&["x"; 65], &[], Timing::default()).err();
    assert_eq!(too_many, Some(TrainError::TooManyColumns { found: 65, most: 64 }));
}

#[test]
fn a_file_holds_the_whole_monitor() {
    let Fit { model, report, .. } = train(&rows(1000, 1, coupled));
    let loaded = Model::from_bytes(model.bytes()).unwrap();
    assert_eq!(loaded.monitor(), Some(&report.description));
    assert_eq!(loaded.with_persistence(1).unwrap().bytes(), model.bytes());
}

#[test]
fn batches_of_any_length_get_the_chips_verdicts() {
    let machine = |row: usize, noise: &mut dyn FnMut() -> f64| {
        let load = noise();
        vec![load, load * load + 0.1 * noise(), row as f64 / 300.0 + noise(), noise()]
    };
    let mut later = rows(3000, 2, machine);
    later[700][1] = f64::NAN;
    later[1500..1600].iter_mut().for_each(|row| row[3] += 9.0);
    let values: Vec<f32> = later.concat().into_iter().map(|value| value as f32).collect();
    for window in [1, 7] {
        let timing = Timing { window, smooth: 10 };
        let model = try_train(&[&rows(4000, 1, machine)], 0, timing).unwrap().model;
        let mut monitor = Monitor::new(&model);
        let batches = values.chunks(4 * 333).flat_map(|batch| monitor.judge_values(batch));
        let (host, chip) = (batches.collect::<Vec<_>>(), verdicts(&model, &later));
        assert!(host.len() == 3000 && blamed(&host[1510..1600], 3) == 1.0);
        for (host, mut chip) in host.into_iter().zip(chip) {
            let [ours, theirs] = [host, chip].map(|verdict| verdict.log_prob.unwrap_or(1e9));
            assert_near(ours.into(), theirs.into(), 1e-3);
            chip.log_prob = host.log_prob;
            assert_eq!(host, chip);
        }
    }
}
