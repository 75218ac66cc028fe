//! Made-up machines, which between them need every part of a monitor.

use flow_train::{Model, Options, Recording, Timing, train_monitor};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// What a failed sensor reads.
const ERROR_CODE: f64 = -99.9;

#[derive(Clone, Copy)]
pub struct Machine {
    pub name: &'static str,
    columns: &'static [&'static str],
    inputs: &'static [&'static str],
    timing: Timing,
    /// The row at a time, from a uniform draw and four normal ones.
    row: fn(f64, f64, [f64; 4]) -> Vec<f64>,
}

impl Machine {
    pub const ALL: [Self; 3] = [
        Self {
            name: "turbine",
            columns: &["wind", "power", "oil", "mode", "serial"],
            inputs: &[],
            timing: Timing { window: 1, smooth: 4 },
            row: |time, wind, [a, b, c, d]| {
                let (power, oil) = ((8.0 * wind - 4.0).tanh(), 60.0 + 5.0 * (time / 900.0).sin());
                let mode = if (time / 50.0).sin() > 0.0 { 10.0 } else { 200.0 };
                vec![wind + 0.01 * a, power + 0.02 * b, oil + 0.05 * c, mode + d, 7.0]
            },
        },
        Self {
            name: "fan",
            columns: &["across", "along"],
            inputs: &["speed"],
            timing: Timing { window: 8, smooth: 3 },
            row: |time, _, [a, b, c, _]| {
                let speed = 2.0 + (time / 70.0).sin();
                vec![0.1 * speed * a, 9.8 + 0.2 * speed + 0.05 * b, speed + 0.001 * c]
            },
        },
        Self {
            name: "thermometer",
            columns: &["temperature"],
            inputs: &[],
            timing: Timing { window: 1, smooth: 1 },
            row: |_, _, [a, ..]| vec![20.0 + a],
        },
    ];

    fn log(&self, rows: u32, seed: u64) -> Vec<Vec<f64>> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let row = |time: u32| {
            (self.row)(time.into(), rng.random(), [(); 4].map(|()| rng.sample(StandardNormal)))
        };
        (0..rows).map(row).collect()
    }

    pub fn fit(&self) -> Model {
        let mut recording = Recording::new(self.columns, self.inputs, self.timing).unwrap();
        recording.set_missing(&[ERROR_CODE]);
        self.log(4000, 0).iter().for_each(|row| recording.push(row));
        // With few regimes, a curve needs a pair flow.
        let options = Options { persist: 2, layers: 3, ..Options::default() };
        train_monitor(&recording, &options, |_| ()).unwrap().model
    }

    /// Later rows, in stretches of `stretch`: each column is in turn sound, off, broken and frozen.
    pub fn faulty_log(&self, stretch: usize) -> Vec<Vec<f32>> {
        let width = self.columns.len() + self.inputs.len();
        let mut rows = self.log((4 * width * stretch) as u32, 1);
        for (index, rows) in rows.chunks_mut(stretch).enumerate() {
            let (column, first) = (index / 4, rows[0][index / 4]);
            let broken = [f64::NAN, ERROR_CODE, f64::INFINITY, 1e30, -1e3];
            for (time, row) in rows.iter_mut().enumerate() {
                match index % 4 {
                    1 => row[column] = 1.2 * row[column] + 0.1,
                    2 if time % 3 == 0 && time < 15 => row[column] = broken[time / 3],
                    3 => row[column] = first,
                    _ => {}
                }
            }
        }
        rows.iter().map(|row| row.iter().map(|&value| value as f32).collect()).collect()
    }
}

#[test]
fn the_machines_need_every_part_of_a_monitor() {
    let monitors: Vec<_> = crate::MODELS.iter().filter_map(|(_, model)| model.monitor()).collect();
    let turbine = monitors[0];
    assert!(turbine.regimes > 1 && turbine.change_regimes > 0, "{turbine:?}");
    assert!(!turbine.pairs.is_empty() && !turbine.columns[4].role.is_used(), "{turbine:?}");
    assert!(monitors[1].window > 1 && monitors[1].inputs() == 1);
}
