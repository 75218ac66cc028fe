//! Takes new models over the serial port.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut serial, rng) = stm32f405::start();
    let _ = programs::update::run(&mut serial, rng);
    panic!("the model is bad, as the serial port has said");
}
