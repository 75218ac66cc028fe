//! Counts the instructions of every operation. Prints CSV: subject, operation, mean, worst.

#![no_std]
#![no_main]

mod plain;

use core::hint::black_box;

use flow_nostd::{Arithmetic, Fixed, Float, GenericConditionalFlow, GenericFlow, file};
use programs::Generator;
use qemu::meter::{Meter, stack_used};
use qemu::{CAPACITY, println};
use rand_core::{Rng, SeedableRng};

use crate::plain::PlainFlow;

const CALLS: u32 = 1000;
/// For what is dear, or costs much the same every time.
const FEW_CALLS: u32 = 10;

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
        if file::read(model).unwrap().sections().all(|part| part.tag >= file::tag::SKIPPABLE) {
            plain(&meter, model);
        }
    })
}

fn product<A: Arithmetic>(meter: &Meter, subject: &str, model: &[u8]) {
    match file::shape(model).unwrap().inputs {
        0 => unconditional::<A>(meter, subject, model),
        1 => conditional::<A, 1>(meter, subject, model),
        2 => conditional::<A, 2>(meter, subject, model),
        3 => conditional::<A, 3>(meter, subject, model),
        _ => conditional::<A, 4>(meter, subject, model),
    }
}

#[inline(never)]
fn unconditional<A: Arithmetic>(meter: &Meter, subject: &str, model: &[u8]) {
    let load = || GenericFlow::<A, CAPACITY>::from_bytes(model);
    meter.report(subject, "from_bytes", 1, || (), |()| black_box(&load()).is_ok());
    operations(meter, subject, &load().unwrap());
}

/// `given` copies every place, used or not, so this has the default 16.
#[inline(never)]
fn conditional<A: Arithmetic, const I: usize>(meter: &Meter, subject: &str, model: &[u8]) {
    let load = || GenericConditionalFlow::<A, 16, I>::from_bytes(model);
    meter.report(subject, "from_bytes", 1, || (), |()| black_box(&load()).is_ok());
    let (family, rng) = (load().unwrap(), &mut Generator::seed_from_u64(0));
    let mut inputs = || {
        let share = |word: u32| (word >> 16) as f32 / 65_536.0;
        family.ranges().map(|to| to.start() + (to.end() - to.start()) * share(rng.next_u32()))
    };
    let given = |inputs| assert!(black_box(&family.given(inputs)).is_some());
    meter.report(subject, "given", FEW_CALLS, &mut inputs, given);
    operations(meter, subject, &family.given(inputs()).unwrap());
}

#[inline(never)]
fn operations<A: Arithmetic, const N: usize>(
    meter: &Meter,
    subject: &str,
    flow: &GenericFlow<A, N>,
) {
    // Soft float is slow to emulate, and nobody should run it.
    let soft = A::FLOATS && cfg!(not(target_abi = "eabihf"));
    let (calls, few) = if soft { (FEW_CALLS, 1) } else { (CALLS, FEW_CALLS) };
    let rng = &mut Generator::seed_from_u64(0);
    meter.report(subject, "sample", calls, || (), |()| flow.sample(rng));
    meter.report(subject, "draw", calls, || (), |()| flow.draw(rng));
    let mut point = || flow.draw(rng);
    meter.report(subject, "log_prob", calls, &mut point, |point| flow.log_prob(point));
    meter.report(subject, "is_anomaly", calls, &mut point, |point| flow.is_anomaly(point));
    meter.report(subject, "to_base", few, &mut point, |point| flow.to_base(point));
    let noise = || flow.to_base(point());
    meter.report(subject, "to_data", few, noise, |noise| flow.to_data(noise));
}

#[inline(never)]
fn plain(meter: &Meter, model: &[u8]) {
    let (plain, rng) = (PlainFlow::new(model), &mut Generator::seed_from_u64(0));
    meter.report("libm", "sample", 3 * FEW_CALLS, || (), |()| plain.sample(rng));
    // A rival's count means nothing unless it computes the same thing.
    let flow = programs::NativeFlow::<CAPACITY>::from_bytes(model).unwrap();
    let checked_point = || {
        let sample = plain.sample(rng);
        assert!((sample.log_prob - flow.log_prob(sample.point)).abs() < 0.05);
        assert!((sample.log_prob - plain.log_prob(sample.point)).abs() < 0.05);
        sample.point
    };
    meter.report("libm", "log_prob", 3 * FEW_CALLS, checked_point, |point| plain.log_prob(point));
}
