//! Monitors, against the format's description worked out in `f64`.

use flow_nostd::file::{self, Header, tag};
use flow_nostd::{Affine, ConditionalFlow, Direction, FixedFlow, Flow, LoadError};
use flow_nostd::{Machine, MachineState, Verdict};
use proptest::prelude::*;
use serde::Serialize;

use crate::models::{encode_with, header, uniform};
use crate::seeded;

/// One over this makes a standard residual one whose square is in bits.
const BITS: f64 = 1.177_410_022_515_475;

/// A regime in natural units: its weight, and each feature's bias and weights.
#[derive(Clone)]
struct Regime {
    weight: f64,
    rows: Vec<Vec<f32>>,
    /// The layers that bend its last two residuals.
    layers: Vec<[f32; 5]>,
}

#[derive(Clone)]
struct Channel {
    usual: f32,
    weight: f32,
    given: usize,
    sources: Vec<u8>,
    regimes: Vec<Regime>,
}

#[derive(Clone)]
struct Spec {
    window: u16,
    smooth: u16,
    memory: u16,
    inputs: u8,
    columns: Vec<[f32; 4]>,
    channels: Vec<Channel>,
    threshold: f32,
    persistence: u16,
    codes: Vec<Vec<f64>>,
}

fn wire(value: &impl Serialize) -> Vec<u8> {
    postcard::to_slice(value, &mut [0; 1 << 13]).unwrap().to_vec()
}

fn log_height(row: &[f32]) -> f64 {
    (f64::from(row[row.len() - 1]) / std::f64::consts::TAU.sqrt()).ln()
}

impl Channel {
    /// Independent standard normals.
    fn standard(sources: &[u8]) -> Self {
        let row = |k: usize| [vec![0.0; k + 1], vec![1.0]].concat();
        let rows = (0..sources.len()).map(row).collect();
        let regimes = vec![Regime { weight: 1.0, rows, layers: Vec::new() }];
        let usual = -1.419 * sources.len() as f32;
        Self { usual, weight: 1.0, given: 0, sources: sources.to_vec(), regimes }
    }

    /// Three regimes that overlap, of which the second has a flow.
    fn random(sources: &[u8], given: usize, seed: u64) -> Self {
        let mut uniform = uniform(seed);
        let mut regime = |(weight, depth): (f64, usize)| {
            let mut row = |k: usize| {
                let mut row: Vec<f32> = (0..k + 2).map(|_| 0.6 * uniform()).collect();
                row[k + 1] += 1.5;
                row
            };
            let rows = (0..sources.len()).map(&mut row).collect();
            let layers = (0..depth).map(|_| [(); 5].map(|()| 0.65 * uniform())).collect();
            Regime { weight, rows, layers }
        };
        let regimes = [(0.5, 0), (0.3, 3), (0.2, 0)].map(&mut regime).to_vec();
        Self { given, regimes, weight: 1.0 - 0.1 * given as f32, ..Self::standard(sources) }
    }

    fn bytes(&self) -> Vec<u8> {
        let (width, mut depth) = (self.sources.len(), 0);
        let (mut records, mut owners, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Regime { weight, rows, layers }) in self.regimes.iter().enumerate() {
            for rows in [&rows[..self.given], rows] {
                let peak = weight.ln() + rows.iter().map(|row| log_height(row)).sum::<f64>();
                records.push((peak / 2f64.ln()) as f32);
            }
            for (k, row) in rows.iter().enumerate() {
                let is_bent = !layers.is_empty() && k + 2 >= width;
                records.extend(row.iter().map(|&w| if is_bent { 0.0 } else { w / BITS as f32 }));
                if is_bent {
                    pairs.extend(row.iter().chain(&vec![0.0; width - 1 - k]));
                }
            }
            if !layers.is_empty() {
                depth = layers.len() as u8;
                owners.push(index as u8);
                pairs.extend(layers.as_flattened());
            }
        }
        let (records, pairs): (&[f32], &[f32]) = (&records, &pairs);
        let head = (self.usual, self.weight, self.given, &self.sources[..]);
        wire(&(head, records, &owners[..], depth, pairs))
    }

    fn log_prob(&self, slots: &[f64]) -> f64 {
        let x: Vec<f64> = self.sources.iter().map(|&slot| slots[usize::from(slot)]).collect();
        let density = |rows: &[Vec<f32>], layers: &[[f32; 5]]| {
            let residual = |row: &Vec<f32>| {
                row.iter().zip([1.0].iter().chain(&x)).map(|(&w, x)| f64::from(w) * x).sum()
            };
            let mut z: Vec<f64> = rows.iter().map(residual).collect();
            let mut log: f64 = rows.iter().map(|row| log_height(row)).sum();
            for [w1, w2, u1, u2, b] in layers.iter().map(|layer| layer.map(f64::from)) {
                let [.., first, second] = &mut z[..] else { unreachable!() };
                let t = (w1 * *first + w2 * *second + b).tanh();
                log += (1.0 + (w1 * u1 + w2 * u2) * (1.0 - t * t)).ln();
                (*first, *second) = (*first + u1 * t, *second + u2 * t);
            }
            (log - z.iter().map(|z| z * z).sum::<f64>() / 2.0).exp()
        };
        let joint = self.regimes.iter().map(|own| own.weight * density(&own.rows, &own.layers));
        let given =
            self.regimes.iter().map(|own| own.weight * density(&own.rows[..self.given], &[]));
        (joint.sum::<f64>() / given.sum::<f64>()).ln()
    }
}

impl Spec {
    /// So many independent standard normals, judged a row at a time.
    fn standard(width: u8) -> Self {
        let levels = Channel::standard(&(0..width).map(|k| 2 * k).collect::<Vec<_>>());
        Self {
            window: 1,
            smooth: 1,
            memory: 1,
            inputs: 0,
            columns: vec![[0.0, 1.0, 1e-6, 0.0]; width.into()],
            threshold: levels.usual - 5.0,
            channels: vec![levels],
            persistence: 1,
            codes: Vec::new(),
        }
    }

    /// Three sensors and an input, with every feature that a monitor can have.
    fn rich(window: u16) -> Self {
        let sources: &[u8] = if window > 1 { &[6, 3, 0, 4, 1, 2] } else { &[6, 4, 0, 2] };
        let column = |k: u8| [10.0 * f32::from(k), 0.5 + 0.1 * f32::from(k), 0.01, 0.0];
        Self {
            window,
            smooth: 7,
            memory: 12,
            inputs: 1,
            columns: (0..4).map(column).collect(),
            channels: vec![Channel::random(sources, 1, 1), Channel::random(sources, 2, 2)],
            ..Self::standard(4)
        }
    }

    fn section(&self) -> Vec<u8> {
        let timing = (self.window, self.smooth, self.memory);
        let mut bytes = wire(&(timing, self.inputs, &self.columns[..], self.channels.len()));
        bytes.extend(self.channels.iter().flat_map(Channel::bytes));
        bytes
    }

    fn with_section(&self, section: Vec<u8>) -> Vec<u8> {
        let plain = header(Direction::DataToBase, Affine::IDENTITY);
        let codes: Vec<&[f64]> = self.codes.iter().map(Vec::as_slice).collect();
        let sections = [
            (tag::MONITOR, section),
            (tag::PERSISTENCE, wire(&self.persistence)),
            (tag::MISSING, wire(&&codes[..])),
        ];
        encode_with(&Header { threshold: self.threshold, ..plain }, &[], &sections)
    }

    fn bytes(&self) -> Vec<u8> {
        self.with_section(self.section())
    }

    fn verdicts<const WIDTH: usize>(&self, rows: &[[f32; WIDTH]]) -> Vec<Verdict> {
        let bytes = self.bytes();
        let machine = Machine::from_bytes(&bytes).unwrap();
        let mut monitor = machine.monitor::<WIDTH>().unwrap();
        rows.iter().map(|row| monitor.update(row)).collect()
    }

    /// The smoothed log-density after each window.
    fn log_probs(&self, rows: &[[f32; 4]]) -> Vec<f64> {
        let [rate, recent_rate] = [self.smooth, self.memory].map(|n| 2.0 / (f64::from(n) + 1.0));
        let (mut recent, mut evidence, mut log_probs) = (None, [0.0; 2], Vec::new());
        for window in rows.chunks_exact(self.window.into()) {
            let mut levels = Vec::new();
            for (k, [centre, scale, floor, _]) in
                self.columns.iter().map(|own| own.map(f64::from)).enumerate()
            {
                let values = || window.iter().map(|row| (f64::from(row[k]) - centre) * scale);
                let mean = values().sum::<f64>() / window.len() as f64;
                let variance =
                    values().map(|v| (v - mean).powi(2)).sum::<f64>() / window.len() as f64;
                levels.extend([mean, (variance + floor).sqrt().ln()]);
            }
            let recent: &mut Vec<f64> = recent.get_or_insert(levels.clone());
            let changes: Vec<f64> =
                levels.iter().zip(&*recent).map(|(now, then)| now - then).collect();
            recent
                .iter_mut()
                .zip(&changes)
                .for_each(|(mean, change)| *mean += recent_rate * change);
            for ((own, channel), slots) in
                evidence.iter_mut().zip(&self.channels).zip([levels, changes])
            {
                let surprise = f64::from(channel.usual) - channel.log_prob(&slots);
                *own += rate * (f64::from(channel.weight) * surprise - *own);
            }
            log_probs.push(f64::from(self.channels[0].usual) - evidence[0].max(evidence[1]));
        }
        log_probs
    }
}

/// Rows for [`Spec::rich`].
fn rows(count: usize) -> Vec<[f32; 4]> {
    let mut uniform = uniform(3);
    let mut row = |_| {
        [(0.0, 3.0), (10.0, 3.0), (20.0, 3.0), (30.0, 1.2)]
            .map(|(at, reach)| at + reach * uniform())
    };
    (0..count).map(&mut row).collect()
}

#[test]
fn scores_are_those_of_the_format() {
    for window in [1, 5] {
        let (spec, rows) = (Spec::rich(window), rows(600));
        let (exact, window) = (spec.log_probs(&rows), usize::from(window));
        for (row, verdict) in spec.verdicts(&rows).into_iter().enumerate() {
            match ((row + 1) / window).checked_sub(1) {
                Some(last) => {
                    assert!((f64::from(verdict.log_prob.unwrap()) - exact[last]).abs() < 1e-3)
                }
                None => assert_eq!((verdict.log_prob, verdict.anomaly), (None, false)),
            }
        }
    }
}

#[test]
fn a_row_that_is_refused_names_its_column_and_leaves_no_trace() {
    let spec = Spec { codes: vec![vec![], vec![-1.0, 9999.9]], ..Spec::rich(5) };
    let clean = rows(200);
    let faults =
        [(0, f32::NAN), (2, f32::INFINITY), (1, 9999.9), (1, -1.0), (3, f32::NAN), (3, 32.0)];
    for (column, value) in faults {
        let mut broken = clean.clone();
        broken.insert(52, clean[52]);
        broken[52][column] = value;
        let mut verdicts = spec.verdicts(&broken);
        let Verdict { log_prob, alarm, sensor, missing, .. } = verdicts.remove(52);
        assert_eq!((log_prob, alarm, sensor, missing), (None, true, Some(column), value != 32.0));
        assert_eq!(verdicts, spec.verdicts(&clean));
    }
}

#[test]
fn a_huge_reading_is_blamed_and_then_forgotten() {
    let (spec, mut rows) = (Spec::rich(1), rows(400));
    let clean = spec.verdicts(&rows);
    rows[50][1] = -f32::MAX;
    let verdicts = spec.verdicts(&rows);
    assert_eq!(verdicts[50].sensor, Some(1));
    assert!(verdicts.iter().all(|verdict| verdict.log_prob.unwrap().is_finite()));
    assert!((verdicts[200].log_prob.unwrap() - clean[200].log_prob.unwrap()).abs() < 1e-3);
}

#[test]
fn a_small_fault_takes_a_few_rows_and_a_large_one_only_one() {
    let spec = Spec { smooth: 9, ..Spec::standard(1) };
    let delay = |size: f32| spec.verdicts(&[[size]; 99]).iter().position(|verdict| verdict.anomaly);
    // After n rows the evidence is (1 − 0.8ⁿ)(size² − 1)/2, and the margin is 5.
    assert_eq!([3.0, 3.5, 5.0, 8.0].map(delay), [None, Some(9), Some(2), Some(0)]);
}

#[test]
fn the_sensor_that_disagrees_with_the_others_is_blamed() {
    // The second and the third both follow the first to within a tenth.
    let mut spec = Spec::standard(3);
    spec.channels[0].regimes[0].rows =
        vec![vec![0.0, 1.0], vec![0.0, -10.0, 10.0], vec![0.0, -10.0, 0.0, 10.0]];
    let rows = [[0.0, 1.5, 1.5], [1.0; 3], [1.5, 0.0, 1.5], [1.0; 3], [1.5, 1.5, 0.0]];
    let sensors: Vec<_> = spec.verdicts(&rows).iter().map(|verdict| verdict.sensor).collect();
    assert_eq!(sensors, [Some(0), None, Some(1), None, Some(2)]);
}

#[test]
fn a_sensor_is_frozen_once_its_patience_runs_out() {
    let mut spec = Spec::standard(2);
    spec.columns[1][3] = 3.0;
    let rows = [0.1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.2].map(|value| [0.3, value]);
    for (row, verdict) in spec.verdicts(&rows).into_iter().enumerate() {
        let is_frozen = matches!(row, 4 | 5);
        assert_eq!(
            (verdict.frozen, verdict.alarm, verdict.sensor),
            (is_frozen, is_frozen, is_frozen.then_some(1))
        );
    }
}

#[test]
fn persistence_counts_windows() {
    let spec = Spec { window: 4, persistence: 3, ..Spec::standard(1) };
    let verdicts = spec.verdicts(&[[9.0]; 20]);
    assert_eq!(verdicts.iter().position(|verdict| verdict.anomaly), Some(3));
    assert!(verdicts.iter().enumerate().all(|(row, verdict)| verdict.alarm == (row >= 11)));
}

#[test]
fn a_column_that_is_left_out_may_hold_anything() {
    let mut spec = Spec { channels: vec![Channel::standard(&[0, 4])], ..Spec::standard(3) };
    spec.columns[1] = [0.0, 0.0, 1.0, 0.0];
    let verdicts =
        spec.verdicts(&[[0.1, 0.0, 0.2], [0.1, f32::NAN, 0.2], [0.1, f32::NAN, f32::NAN]]);
    assert_eq!(
        (verdicts[0].anomaly, verdicts[1], verdicts[2].sensor),
        (false, verdicts[0], Some(2))
    );
}

#[test]
fn a_wrong_row_or_too_little_room_is_an_alarm() {
    let bytes = Spec::standard(3).bytes();
    let machine = Machine::embed(&bytes).unwrap();
    assert!(machine.monitor::<2>().is_none());
    let mut monitor = machine.monitor::<5>().unwrap();
    assert_eq!(
        [2, 3, 4].map(|width| monitor.update(&[0.0; 4][..width]).alarm),
        [true, false, true]
    );
    let mut room = [0.0; 3 * Machine::ROOM - 1];
    assert!(machine.update(&mut MachineState::default(), &mut room, &[0.0; 3]).alarm);
}

#[test]
fn flows_and_monitors_refuse_each_others_files() {
    let bytes = Spec::rich(1).bytes();
    assert_eq!(Flow::<16>::from_bytes(&bytes).err(), Some(LoadError::IsMonitor));
    assert_eq!(FixedFlow::<16>::from_bytes(&bytes).err(), Some(LoadError::IsMonitor));
    assert_eq!(ConditionalFlow::<16, 1>::from_bytes(&bytes).err(), Some(LoadError::IsMonitor));
    assert_eq!(file::decode(&bytes, |_| Ok(())).err(), Some(LoadError::IsMonitor));
    let flow = include_bytes!("../models/split-ring.bin");
    assert_eq!(Machine::from_bytes(flow).err(), Some(LoadError::NotAMonitor));
}

#[test]
fn a_section_that_breaks_a_rule_is_refused() {
    let refusal = |change: fn(&mut Spec)| {
        let mut spec = Spec::rich(1);
        change(&mut spec);
        Machine::from_bytes(&spec.bytes()).err()
    };
    let damaged: [fn(&mut Spec); 7] = [
        |spec| spec.window = 0,
        |spec| spec.inputs = 4,
        |spec| spec.columns.resize(66, [0.0; 4]),
        |spec| spec.channels.clear(),
        |spec| spec.channels[1].sources[0] = 8,
        |spec| spec.channels[0].regimes.clear(),
        |spec| spec.channels[0].regimes[0].rows[1].push(1.0),
    ];
    assert_eq!(damaged.map(refusal), [Some(LoadError::Damaged); 7]);
    assert_eq!(refusal(|spec| spec.columns[0][1] = f32::NAN), Some(LoadError::NotFinite));
    let folding =
        |spec: &mut Spec| spec.channels[0].regimes[1].layers[2] = [1.0, 0.0, -1.0, 0.0, 0.0];
    assert_eq!(refusal(folding), Some(LoadError::NotInvertible));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_section_and_any_readings_give_a_verdict(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
        wild in any::<[u32; 4]>(),
    ) {
        let spec = Spec::rich(2);
        let mut section = spec.section();
        edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut section) = byte);
        if let Ok(machine) = Machine::from_bytes(&spec.with_section(section)) {
            let mut monitor = machine.monitor::<68>().unwrap();
            for row in [rows(6), vec![wild.map(f32::from_bits)], rows(6)].concat() {
                let Verdict { anomaly, sensor, .. } = monitor.update(&row);
                prop_assert!(sensor.is_none_or(|sensor| anomaly && sensor < machine.width()));
            }
        }
    }
}
