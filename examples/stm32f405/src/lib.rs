//! The STM32F405 on its internal oscillator: USART1 on PA9 (TX) and PA10 (RX), and its noise source.

#![no_std]

use embedded_io::ErrorKind;
use programs::Generator;
use rand_core::SeedableRng;
use stm32f4::stm32f405::{Peripherals, RCC, RNG, USART1};
use {cortex_m as _, panic_halt as _};

const CLOCK_HZ: u32 = 16_000_000;
const BAUD: u32 = 115_200;
/// A sound generator reports a seed error now and then, by chance.
const NOISE_ATTEMPTS: u32 = 4;

/// USART1, at 115,200 baud.
pub struct Serial(USART1);

/// Sets the board up. Call it once.
pub fn start() -> (Serial, Generator) {
    let Peripherals { GPIOA, RCC, RNG, USART1, .. } = Peripherals::take().unwrap();
    RCC.ahb1enr().modify(|_, w| w.gpioaen().enabled());
    RCC.ahb2enr().modify(|_, w| w.rngen().enabled());
    RCC.apb2enr().modify(|_, w| w.usart1en().enabled());
    // A peripheral is not ready for a few cycles after its clock is enabled.
    cortex_m::asm::dsb();

    // Left floating with no cable, RX would pick up noise as bytes.
    GPIOA.pupdr().modify(|_, w| w.pupdr10().pull_up());
    GPIOA.afrh().modify(|_, w| w.afrh9().af7().afrh10().af7());
    GPIOA.moder().modify(|_, w| w.moder9().alternate().moder10().alternate());
    // SAFETY: the divider fits the register's 16 bits.
    USART1.brr().write(|w| unsafe { w.bits(((CLOCK_HZ + BAUD / 2) / BAUD) as _) });
    USART1.cr1().write(|w| w.ue().enabled().te().enabled().re().enabled());

    let mut serial = Serial(USART1);
    let seed = noise(&RCC, &RNG).unwrap_or_else(|| {
        programs::say(&mut serial, format_args!("# no noise source answers: the seed is 0"));
        0
    });
    (serial, Generator::seed_from_u64(seed))
}

/// `None` if the PLL or the generator does not answer, or keeps failing. QEMU has neither.
fn noise(rcc: &RCC, rng: &RNG) -> Option<u64> {
    let wait_for = |ready: &dyn Fn() -> bool| (0..100_000).any(|_| ready()).then_some(());
    // SAFETY: 16 MHz / 8 · 96 / 4 gives the generator its 48 MHz, each stage within its range.
    rcc.pllcfgr().modify(|_, w| unsafe { w.pllm().bits(8).plln().bits(96).pllq().bits(4) });
    rcc.cr().modify(|_, w| w.pllon().on());
    wait_for(&|| rcc.cr().read().pllrdy().is_ready())?;

    let word = || {
        wait_for(&|| rng.sr().read().drdy().bit_is_set())?;
        let (word, status) = (rng.dr().read().bits(), rng.sr().read());
        (status.seis().bit_is_clear() && status.ceis().bit_is_clear()).then_some(u64::from(word))
    };
    (0..NOISE_ATTEMPTS).find_map(|_| {
        // The way out of a seed error: clear the flags, and turn the generator off and on.
        rng.sr().write(|w| w.seis().clear_bit().ceis().clear_bit());
        rng.cr().write(|w| w.rngen().clear_bit());
        rng.cr().write(|w| w.rngen().set_bit());
        // The first word is only for comparison. One that repeats means a stuck generator.
        let [first, high, low] = [word()?, word()?, word()?];
        (first != high && high != low).then_some((high << 32) | low)
    })
}

impl embedded_io::ErrorType for Serial {
    type Error = ErrorKind;
}

impl embedded_io::Read for Serial {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let Some(byte) = buffer.first_mut() else { return Ok(0) };
        loop {
            let status = self.0.sr().read();
            // An overrun can be flagged with no byte waiting.
            if status.rxne().bit() || status.ore().bit() {
                // Reading the status and then the data clears the flags.
                *byte = self.0.dr().read().dr().bits() as u8;
                let damaged = status.ore().bit() || status.fe().bit() || status.nf().bit();
                return if damaged { Err(ErrorKind::InvalidData) } else { Ok(1) };
            }
        }
    }
}

impl embedded_io::Write for Serial {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        for &byte in bytes {
            while self.0.sr().read().txe().bit_is_clear() {}
            self.0.dr().write(|w| w.dr().set(byte.into()));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        while self.0.sr().read().tc().bit_is_clear() {}
        Ok(())
    }
}
