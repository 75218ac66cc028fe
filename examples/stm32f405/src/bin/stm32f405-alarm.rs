//! Flags the odd pairs of readings that arrive on the serial port.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut serial, _) = stm32f405::start();
    let _ = programs::alarm::run(&mut serial);
    panic!("the model is bad, as the serial port has said");
}
