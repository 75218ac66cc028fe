//! The BBC micro:bit v1 (nRF51822): the serial port on its USB socket, and its noise source.

#![no_std]

use embedded_io::ErrorKind;
use nrf51_pac::{Peripherals, RNG, UART0};
use programs::Generator;
use rand_core::SeedableRng;
use {cortex_m as _, panic_halt as _};

const TX_PIN: usize = 24;
const RX_PIN: usize = 25;

/// The UART, at 115,200 baud.
pub struct Serial(UART0);

/// Sets the board up. Call it once.
pub fn start() -> (Serial, Generator) {
    let Peripherals { CLOCK, GPIO, RNG, UART0, .. } = Peripherals::take().unwrap();
    GPIO.outset.write(|w| w.pin24().set());
    GPIO.pin_cnf[TX_PIN].write(|w| w.dir().output());
    GPIO.pin_cnf[RX_PIN].write(|w| w.dir().input().input().connect().pull().pullup());
    // SAFETY: writing 1 starts a task, and both pins exist.
    unsafe {
        // The baud rate needs the crystal.
        CLOCK.tasks_hfclkstart.write(|w| w.bits(1));
        while CLOCK.events_hfclkstarted.read().bits() == 0 {}
        UART0.pseltxd.write(|w| w.bits(TX_PIN as u32));
        UART0.pselrxd.write(|w| w.bits(RX_PIN as u32));
        UART0.baudrate.write(|w| w.baudrate().baud115200());
        UART0.enable.write(|w| w.enable().enabled());
        UART0.tasks_starttx.write(|w| w.bits(1));
        UART0.tasks_startrx.write(|w| w.bits(1));
    }
    (Serial(UART0), Generator::from_seed(noise(&RNG)))
}

fn noise(rng: &RNG) -> [u8; 16] {
    rng.config.write(|w| w.dercen().enabled());
    // SAFETY: writing 1 starts a task.
    rng.tasks_start.write(|w| unsafe { w.bits(1) });
    let bytes = core::array::from_fn(|_| {
        while rng.events_valrdy.read().bits() == 0 {}
        rng.events_valrdy.reset();
        rng.value.read().value().bits()
    });
    // SAFETY: as above.
    rng.tasks_stop.write(|w| unsafe { w.bits(1) });
    bytes
}

impl Serial {
    fn take_byte(&mut self) -> Option<u8> {
        (self.0.events_rxdrdy.read().bits() != 0).then(|| {
            self.0.events_rxdrdy.reset();
            self.0.rxd.read().rxd().bits()
        })
    }
}

impl embedded_io::ErrorType for Serial {
    type Error = ErrorKind;
}

impl embedded_io::Read for Serial {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let Some(byte) = buffer.first_mut() else { return Ok(0) };
        loop {
            let received = self.take_byte();
            let errors = self.0.errorsrc.read().bits();
            if errors != 0 {
                // SAFETY: writing a 1 clears that flag.
                self.0.errorsrc.write(|w| unsafe { w.bits(errors) });
                // The flags do not say which of the waiting bytes they are about, so all must go.
                while self.take_byte().is_some() {}
                return Err(ErrorKind::InvalidData);
            } else if let Some(received) = received {
                *byte = received;
                return Ok(1);
            }
        }
    }
}

impl embedded_io::Write for Serial {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        for &byte in bytes {
            // SAFETY: any byte may be sent.
            self.0.txd.write(|w| unsafe { w.txd().bits(byte) });
            while self.0.events_txdrdy.read().bits() == 0 {}
            self.0.events_txdrdy.reset();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
