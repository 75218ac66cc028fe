//! A particle filter that tracks a simulated robot, with a trained model of how the robot moves.
//!
//! The robot is told a speed and a turn, and slips. It has a compass, and after each step it hears
//! its distance from one of three beacons. The program prints the root mean square error of the
//! filter, of one that samples the exact model of the slip, and of dead reckoning.
//!
//! `motion.bin` is the model that `docs/library.md` trains. QEMU's `-append` can name another.

#![no_std]
#![no_main]

use core::f32::consts::TAU;

use flow_nostd::{GenericConditionalFlow, Vector2};
use libm::{cosf, expf, logf, sinf, sqrtf};
use programs::Generator;
use rand_core::{Rng, SeedableRng};

type Point = Vector2<f32>;

#[cfg(target_abi = "eabihf")]
type Motion = GenericConditionalFlow<flow_nostd::Float, 16, 2>;
#[cfg(not(target_abi = "eabihf"))]
type Motion = GenericConditionalFlow<flow_nostd::Fixed, 16, 2>;

const PARTICLES: usize = 200;
const STEPS: u16 = 200;
const BEACONS: [Point; 3] = [Point::new(-12.0, 0.0), Point::new(12.0, -5.0), Point::new(0.0, 20.0)];
/// The deviation of a distance that the robot hears.
const HEARING: f32 = 0.2;

#[qemu::entry]
fn main() -> ! {
    qemu::with_model_file_or(include_bytes!("../../motion.bin"), |model| {
        let motion = Motion::from_bytes(model).expect("the model should take a speed and a turn");
        let trained = track(|command, moves, rng| {
            let flow = motion.given(command).expect("the command should be in the trained range");
            moves.fill_with(|| flow.draw(rng));
        });
        let exact = track(|command, moves, rng| moves.fill_with(|| slip(command, rng)));
        let reckoned = track(|[speed, turn], moves, _| moves.fill(towards(turn) * speed));
        qemu::println!("trained,{trained:.3}\nexact,{exact:.3}\ndead reckoning,{reckoned:.3}");
    })
}

/// Drives the robot round, and returns the error of a filter that draws its particles' moves, ahead
/// and to the left, with `propose`. Every call sees the same journey.
#[inline(never)]
fn track(mut propose: impl FnMut([f32; 2], &mut [Point], &mut Generator)) -> f32 {
    let (world, rng) = (&mut Generator::seed_from_u64(1), &mut Generator::seed_from_u64(2));
    let (mut robot, mut heading, mut squares) = (Point::zeros(), 0.0, 0.0);
    let (mut particles, mut moved) = ([robot; PARTICLES], [robot; PARTICLES]);
    for (step, beacon) in (0..STEPS).map(f32::from).zip(BEACONS.iter().cycle()) {
        let command = [1.25 + 0.7 * sinf(0.31 * step), 0.2 + 0.35 * sinf(0.73 * step)];
        let ahead = towards(heading);
        let on_map = |step: Point| ahead * step.x + Point::new(-ahead.y, ahead.x) * step.y;
        robot += on_map(slip(command, world));
        heading += command[1];
        let heard = (robot - beacon).norm() + HEARING * normal(world);

        propose(command, &mut moved, rng);
        let mut weights = [0.0; PARTICLES];
        for ((moved, weight), particle) in moved.iter_mut().zip(&mut weights).zip(&particles) {
            *moved = particle + on_map(*moved);
            let surprise = ((*moved - beacon).norm() - heard) / HEARING;
            *weight = expf(-0.5 * surprise * surprise).max(1e-30);
        }
        resample(&moved, &weights, &mut particles, uniform(rng));
        squares += (particles.iter().sum::<Point>() / PARTICLES as f32 - robot).norm_squared();
    }
    sqrtf(squares / f32::from(STEPS))
}

/// The exact model: both the distance and the direction err, the latter by more in a turn.
fn slip([speed, turn]: [f32; 2], rng: &mut Generator) -> Point {
    let distance = speed * (1.0 + 0.08 * normal(rng));
    towards(turn + (0.15 + 0.5 * turn * turn) * normal(rng)) * distance
}

/// Systematic resampling: evenly spaced picks along the running sum of the weights.
fn resample(from: &[Point], weights: &[f32], to: &mut [Point], phase: f32) {
    let spacing = weights.iter().sum::<f32>() / to.len() as f32;
    let (mut source, mut left) = (0, weights[0] - phase * spacing);
    for particle in to {
        while left < 0.0 && source + 1 < from.len() {
            source += 1;
            left += weights[source];
        }
        (*particle, left) = (from[source], left - spacing);
    }
}

fn towards(angle: f32) -> Point {
    Point::new(cosf(angle), sinf(angle))
}

/// Above 0, and up to 1.
fn uniform(rng: &mut Generator) -> f32 {
    (rng.next_u32() as f32 + 1.0) / 4_294_967_296.0
}

/// By Box and Muller's method.
fn normal(rng: &mut Generator) -> f32 {
    sqrtf(-2.0 * logf(uniform(rng))) * cosf(TAU * uniform(rng))
}
