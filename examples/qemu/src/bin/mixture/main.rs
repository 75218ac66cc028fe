//! The rival in anomaly detection: a Gaussian mixture, written for speed. Counts the instructions
//! of a score for 1 to 14 components, in floats on a core with an FPU and otherwise on integers.

#![no_std]
#![no_main]

#[cfg_attr(target_abi = "eabihf", path = "float.rs")]
#[cfg_attr(not(target_abi = "eabihf"), path = "fixed.rs")]
mod scorer;

use core::f32::consts::{LOG2_E, TAU};
use core::hint::black_box;

use libm::{cosf, expf, log2f, logf, sinf, sqrtf};
use programs::Generator;
use qemu::meter::Meter;
use rand_core::{Rng, SeedableRng};

const MOST_COMPONENTS: usize = 14;
/// A component this many bits below the likeliest is left out of the sum.
const NEGLIGIBLE_BITS: i32 = 12;

/// The density 2^(peak − p² − q²), where p = a·dx and q = b·dx + c·dy.
#[derive(Clone, Copy)]
struct Component {
    mean: [f32; 2],
    whiten: [f32; 3],
    peak: f32,
}

/// Equal components that overlap round a ring, as a mixture lays itself along a curve.
fn ring(count: usize) -> heapless::Vec<Component, MOST_COMPONENTS> {
    let scale = sqrtf(LOG2_E / 2.0);
    let component = |i| {
        let angle = TAU * i as f32 / count as f32;
        let [a, b, c] = [0.5 * count as f32, sinf(2.0 * angle), 0.4 * count as f32];
        Component {
            mean: [cosf(angle), sinf(angle)],
            whiten: [a, b, c].map(|entry| entry * scale),
            peak: log2f(a * c / TAU / count as f32),
        }
    };
    (0..count).map(component).collect()
}

fn exact_log_prob(components: &[Component], [x, y]: [f32; 2]) -> f32 {
    let density = |&Component { mean, whiten: [a, b, c], peak }: &Component| {
        let (p, q) = (a * (x - mean[0]), b * (x - mean[0]) + c * (y - mean[1]));
        expf((peak - p * p - q * q) / LOG2_E)
    };
    logf(components.iter().map(density).sum())
}

#[qemu::entry]
fn main() -> ! {
    let (meter, mut rng) = (Meter::calibrated(), Generator::seed_from_u64(0));
    for count in 1..=MOST_COMPONENTS {
        let components = ring(count);
        let mixture = scorer::Mixture::new(&components);
        let mixture = black_box(&mixture);
        let checked_point = || {
            let near = components[rng.next_u32() as usize % count].mean;
            let point = near.map(|v| v + rng.next_u32() as i32 as f32 / 5e8 / count as f32);
            assert!((mixture.log_prob(point) - exact_log_prob(&components, point)).abs() < 0.03);
            point
        };
        let subject = format_args!("mixture of {count}");
        meter.report(subject, "log_prob", 200, checked_point, |point| mixture.log_prob(point));
    }
    qemu::exit(0)
}
