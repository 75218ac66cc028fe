//! The rivals, written for speed: a Gaussian mixture, and an alias table. They are in floats on a
//! core with an FPU, and otherwise on integers. Prints CSV as the benchmark does.
//!
//! The model file must be a mixture in the user's units, all within ±8.

#![no_std]
#![no_main]

mod alias;
#[cfg_attr(target_abi = "eabihf", path = "float.rs")]
#[cfg_attr(not(target_abi = "eabihf"), path = "fixed.rs")]
mod mixture;

use core::f32::consts::{LOG2_E, TAU};
use core::hint::black_box;

use flow_nostd::{BorrowedFlow, Fixed, Gaussian, file};
use libm::{log2f, sqrtf};
use programs::Generator;
use qemu::meter::Meter;
use rand_core::{Rng, SeedableRng};

use crate::mixture::Mixture;

const CALLS: u32 = 1000;
const MOST_COMPONENTS: usize = 64;
/// A component this many bits below the likeliest is left out of the sum.
const NEGLIGIBLE_BITS: i32 = 12;

/// A Gaussian with the density 2^(peak − p² − q²), where p = a·dx and q = b·dx + c·dy.
#[derive(Clone, Copy)]
struct Component {
    mean: [f32; 2],
    whiten: [f32; 3],
    peak: f32,
    /// What two normal draws add to x, and to y.
    colour: [f32; 3],
}

impl Component {
    fn new(Gaussian { weight, mean, sigma: [first, second], shear }: Gaussian) -> Self {
        Self {
            mean,
            whiten: [1.0 / first, -shear / second, 1.0 / second].map(|v| v * sqrtf(LOG2_E / 2.0)),
            peak: log2f(weight / (first * second * TAU)),
            colour: [first, shear * first, second],
        }
    }
}

/// Picks a component with one look-up. That rounds each weight to a multiple of 1/1024.
struct Picker([u8; 1024]);

impl Picker {
    fn new(gaussians: &[Gaussian]) -> Self {
        let (mut next, mut covered) = (0, 0.0);
        Self(core::array::from_fn(|slot| {
            while covered * 1024.0 < slot as f32 + 0.5 && next < gaussians.len() {
                (covered, next) = (covered + gaussians[next].weight, next + 1);
            }
            next as u8 - 1
        }))
    }

    #[inline(always)]
    fn pick(&self, word: u32) -> usize {
        usize::from(self.0[word as usize % 1024]) % MOST_COMPONENTS
    }
}

#[qemu::entry]
fn main() -> ! {
    qemu::with_model_file(|model| {
        let meter = Meter::calibrated();
        measure_mixture(&meter, model);
        alias::measure(&meter);
    })
}

#[inline(never)]
fn measure_mixture(meter: &Meter, model: &[u8]) {
    let base = file::read(model).unwrap().section(file::tag::BASE).unwrap();
    let rows = base.as_chunks().0.as_chunks().0.iter();
    let gaussians: heapless::Vec<_, MOST_COMPONENTS> =
        rows.map(|row| Gaussian::new(row.map(f32::from_le_bytes))).collect();
    let mixture = Mixture::new(gaussians.iter().copied().map(Component::new));
    let picker = Picker::new(&gaussians);
    let (mixture, picker) = black_box((&mixture, &picker));
    let rng = &mut Generator::seed_from_u64(0);
    let mut draw = || {
        let words = [rng.next_u32(), rng.next_u32()];
        mixture.draw(picker.pick(words[0]), words)
    };
    meter.report("mixture", "draw", CALLS, || (), |()| Mixture::floats(draw()));
    let sample = |()| {
        let point = draw();
        (Mixture::floats(point), mixture.score(point))
    };
    meter.report("mixture", "sample", CALLS, || (), sample);
    let mut point = || Mixture::floats(draw());
    meter.report("mixture", "log_prob", CALLS, &mut point, |point| mixture.log_prob(point));
    check(model, mixture, point);
}

/// A rival's count means nothing unless it draws from the same mixture, and scores it.
#[inline(never)]
fn check(model: &[u8], mixture: &Mixture, mut point: impl FnMut() -> [f32; 2]) {
    const POINTS: u16 = 300;
    let mut room = [Default::default(); MOST_COMPONENTS];
    let flow = BorrowedFlow::<Fixed>::from_bytes_in(model, &mut room).unwrap();
    let (rng, mut error, mut lead) = (&mut Generator::seed_from_u64(1), 0.0, 0.0);
    for point in (0..POINTS).map(|_| point()) {
        let log_prob = flow.log_prob(point.into());
        error += (mixture.log_prob(point) - log_prob).abs() / f32::from(POINTS);
        lead += (log_prob - flow.sample(rng).log_prob) / f32::from(POINTS);
    }
    assert!(error < 0.03 && lead.abs() < 0.4, "{error}, {lead}");
}
