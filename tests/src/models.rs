//! Models from the default trainer.

use std::path::Path;
use std::process::Command;

use flow_train::{Formula, Model, Options, Readings, Target, train_data, train_energy};
use flow_train::{FormulaFamily, train_conditional};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// The command, to be run in `folder`: the one that `FLOW_TRAIN` names, or else the checkout's.
pub fn flow_train(folder: &Path) -> Command {
    let mut command = std::env::var_os("FLOW_TRAIN").map(Command::new).unwrap_or_else(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "-p", "flow-train", "--manifest-path"]);
        cargo.arg(crate::root().join("Cargo.toml")).arg("--");
        cargo
    });
    command.current_dir(folder);
    command
}

/// A made-up pair of sensors: a row from a uniform draw and two normal ones.
#[derive(Clone, Copy)]
pub struct Sensors {
    /// What they look like.
    pub name: &'static str,
    row: fn(f64, [f64; 2]) -> [f64; 2],
}

impl Sensors {
    /// A pump whose current rises with its pressure, on a curve.
    pub const PUMP: Self = Self {
        name: "pump",
        row: |load, [a, b]| [980.0 + 60.0 * load + a, 0.002 + 0.004 * load * load + 1e-4 * b],
    };

    /// All of them.
    pub const ALL: [Self; 4] = [
        Self::PUMP,
        Self {
            name: "moons",
            row: |share, [a, b]| {
                let (sin, cos) = (std::f64::consts::TAU * share).sin_cos();
                [cos + 0.5 * sin.signum() + 0.1 * a, sin - 0.25 * sin.signum() + 0.1 * b]
            },
        },
        Self {
            name: "three-states",
            row: |share, [a, b]| match share {
                ..0.6 => [20.0 + 0.2 * a, 400.0 + 5.0 * b],
                ..0.9 => [23.0 + 0.5 * a, 800.0 + 60.0 * a + 40.0 * b],
                _ => [21.0 + a, 1500.0 + 100.0 * b],
            },
        },
        Self {
            name: "mostly-dark",
            row: |share, [a, b]| match share {
                ..0.65 => [0.0, (450.0 + 30.0 * b).round()],
                _ => [(450.0 + 50.0 * a).round(), (6.7 + 0.3 * b).exp().round()],
            },
        },
    ];

    /// A log of `rows` rows.
    pub fn log(&self, rows: usize, seed: u64) -> Vec<[f64; 2]> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut row = || (self.row)(rng.random(), [(); 2].map(|()| rng.sample(StandardNormal)));
        (0..rows).map(|_| row()).collect()
    }

    /// A model of 5,000 rows.
    pub fn fit(&self, options: &Options) -> Model {
        let mut readings = Readings::new(["first", "second"]);
        self.log(5000, options.seed).into_iter().for_each(|row| readings.push(row));
        train_data(&readings, options, |_| ()).expect("the log is a good one").model
    }
}

/// A model of an energy.
pub fn of_formula(formula: &str, options: &Options) -> Model {
    let formula: Formula = formula.parse().expect("the formula is a good one");
    train_energy(&formula, options, |_| ()).expect("the energy is a good one").model
}

/// A model of the built-in target of this name.
pub fn of_target(name: &str, options: &Options) -> Model {
    let target = Target::named(name).expect("the target is built in");
    train_energy(&target.formula(), options, |_| ()).expect("the target is a good one").model
}

/// How the particle filter's robot moves, ahead and to the left, as `docs/library.md` has it.
pub const MOTION: &str = "((hypot(x,y) - speed) / (0.08*speed))^2/2 \
    + ((atan2(y,x) - turn) / (0.15 + 0.5*turn^2))^2/2 + log(hypot(x,y))";

/// A model of [`MOTION`].
pub fn of_motion(options: &Options) -> Model {
    of_speed_and_turn(MOTION, options)
}

/// A model of an energy that depends on the particle filter's two inputs.
pub fn of_speed_and_turn(formula: &str, options: &Options) -> Model {
    let family = FormulaFamily::parse(formula, &["speed", "turn"]).expect("the formula is good");
    let inputs = ["speed=0.5..2", "turn=-0.6..0.6"].map(|input| input.parse().expect("it is good"));
    train_conditional(&family, &inputs, options, |_| ()).expect("the energy is a good one").model
}

/// Named models of every built-in target and of every pair of [`Sensors`].
pub fn assortment(options: &Options) -> impl Iterator<Item = (&'static str, Model)> {
    let targets = Target::ALL.iter().map(|target| (target.name, of_target(target.name, options)));
    targets.chain(Sensors::ALL.iter().map(|sensors| (sensors.name, sensors.fit(options))))
}
