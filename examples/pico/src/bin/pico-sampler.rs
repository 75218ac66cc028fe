//! Prints samples on the serial port without end.

#![no_std]
#![no_main]

#[rp2040_hal::entry]
fn main() -> ! {
    let (mut serial, rng) = pico::start();
    let _ = programs::sampler::run(&mut serial, rng, core::iter::repeat(()));
    panic!("the model is bad, as the serial port has said");
}
