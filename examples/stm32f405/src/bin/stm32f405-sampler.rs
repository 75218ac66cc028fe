//! Prints samples on the serial port without end.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut serial, rng) = stm32f405::start();
    let _ = programs::sampler::run(&mut serial, rng, core::iter::repeat(()));
    panic!("the model is bad, as the serial port has said");
}
