//! Counts the instructions of every operation. Prints CSV: subject, operation, mean, worst.

#![no_std]
#![no_main]

mod plain;

use core::hint::black_box;

use flow_nostd::{Arithmetic, Fixed, Float, GenericFlow};
use programs::Generator;
use qemu::meter::{Meter, stack_used};
use qemu::{CAPACITY, println};
use rand_core::SeedableRng;

use crate::plain::PlainFlow;

const CALLS: u32 = 1000;

#[qemu::entry]
fn main() -> ! {
    qemu::with_model_file(|model| {
        let (fits, stack) = stack_used(|| qemu::load_sample_and_score(model));
        if fits {
            println!("all,stack,{stack},{stack}");
        }
        let meter = Meter::calibrated();
        product::<Float>(&meter, "Flow", model);
        product::<Fixed>(&meter, "FixedFlow", model);
        plain(&meter, model);
    })
}

#[inline(never)]
fn product<A: Arithmetic>(meter: &Meter, subject: &str, model: &[u8]) {
    let load = || GenericFlow::<A, CAPACITY>::from_bytes(model);
    meter.report(subject, "from_bytes", 1, || (), |()| black_box(&load()).is_ok());
    let flow = load().unwrap();
    let rng = &mut Generator::seed_from_u64(0);
    meter.report(subject, "sample", CALLS, || (), |()| flow.sample(rng));
    let mut point = || flow.sample(rng).point;
    meter.report(subject, "log_prob", CALLS, &mut point, |point| flow.log_prob(point));
    meter.report(subject, "is_anomaly", CALLS, &mut point, |point| flow.is_anomaly(point));
    meter.report(subject, "to_base", CALLS, &mut point, |point| flow.to_base(point));
    meter.report(subject, "to_data", CALLS, || flow.to_base(point()), |base| flow.to_data(base));
}

#[inline(never)]
fn plain(meter: &Meter, model: &[u8]) {
    let (plain, rng) = (PlainFlow::new(model), &mut Generator::seed_from_u64(0));
    meter.report("libm", "sample", CALLS / 10, || (), |()| plain.sample(rng));
    // A rival's count means nothing unless it computes the same thing.
    let flow = programs::NativeFlow::<CAPACITY>::from_bytes(model).unwrap();
    let checked_point = || {
        let sample = plain.sample(rng);
        assert!((sample.log_prob - flow.log_prob(sample.point)).abs() < 0.05);
        assert!((sample.log_prob - plain.log_prob(sample.point)).abs() < 0.05);
        sample.point
    };
    meter.report("libm", "log_prob", CALLS / 10, checked_point, |point| plain.log_prob(point));
}
