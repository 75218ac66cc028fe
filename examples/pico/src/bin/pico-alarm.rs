//! Flags the odd pairs of readings that arrive on the serial port.

#![no_std]
#![no_main]

#[rp2040_hal::entry]
fn main() -> ! {
    let (mut serial, _) = pico::start();
    let _ = programs::alarm::run(&mut serial);
    panic!("the model is bad, as the serial port has said");
}
