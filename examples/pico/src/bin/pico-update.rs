//! Takes new models over the serial port.

#![no_std]
#![no_main]

#[rp2040_hal::entry]
fn main() -> ! {
    let (mut serial, rng) = pico::start();
    let _ = programs::update::run(&mut serial, rng);
    panic!("the model is bad, as the serial port has said");
}
