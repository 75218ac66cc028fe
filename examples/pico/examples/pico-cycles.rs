//! Prints the cycles that the built-in model takes, as CSV: operation, mean, worst.

#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use flow_nostd::{FixedFlow, MAX_LAYERS};
use programs::{MODEL, say};

const CALLS: u32 = 1000;
/// SysTick counts down in 24 bits.
const MASK: u32 = 0xff_ffff;

#[rp2040_hal::entry]
fn main() -> ! {
    let (mut serial, mut rng) = pico::start();
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(MASK);
    timer.enable_counter();

    match FixedFlow::<MAX_LAYERS>::from_bytes(black_box(MODEL)) {
        Ok(flow) => {
            let mut report = |operation: &str, call: &mut dyn FnMut() -> u32| {
                let idle = cycles(&mut || ());
                let counts = (0..CALLS).map(|_| call().saturating_sub(idle));
                let (total, worst) = counts.fold((0, 0), |(sum, most), n| (sum + n, n.max(most)));
                say(&mut serial, format_args!("{operation},{},{worst}", total / CALLS));
            };
            report("sample", &mut || cycles(&mut || _ = black_box(flow.sample(&mut rng))));
            report("draw", &mut || cycles(&mut || _ = black_box(flow.draw(&mut rng))));
            report("log_prob", &mut || {
                let point = flow.draw(&mut rng);
                cycles(&mut || _ = black_box(flow.log_prob(point)))
            });
        }
        Err(error) => say(&mut serial, format_args!("error: {error}")),
    }
    loop {
        cortex_m::asm::wfi();
    }
}

#[inline(never)]
fn cycles(work: &mut dyn FnMut()) -> u32 {
    let work = black_box(work);
    let start = SYST::get_current();
    work();
    start.wrapping_sub(SYST::get_current()) & MASK
}
