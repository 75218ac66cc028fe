//! The Raspberry Pi Pico at 125 MHz: UART0 on GP0 (TX) and GP1 (RX), and its ring oscillator's noise.

#![no_std]

use embedded_io::ErrorKind;
use panic_halt as _;
use programs::Generator;
use rand_core::SeedableRng;
use rp2040_hal::clocks::init_clocks_and_plls;
use rp2040_hal::fugit::RateExtU32;
use rp2040_hal::gpio::bank0::{Gpio0, Gpio1};
use rp2040_hal::gpio::{FunctionUart, Pin, Pins, PullNone, PullUp};
use rp2040_hal::pac::{Peripherals, ROSC, UART0};
use rp2040_hal::rosc::RingOscillator;
use rp2040_hal::uart::{DataBits, Enabled, StopBits, UartConfig, UartPeripheral};
use rp2040_hal::{Clock, Sio, Watchdog};

const CRYSTAL_HZ: u32 = 12_000_000;

/// The boot ROM runs this first, to set up the flash chip.
#[unsafe(link_section = ".boot2")]
#[used]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

type Wires = (Pin<Gpio0, FunctionUart, PullNone>, Pin<Gpio1, FunctionUart, PullUp>);

/// UART0, at 115,200 baud.
pub struct Serial(UartPeripheral<Enabled, UART0, Wires>);

/// Sets the board up. Call it once.
pub fn start() -> (Serial, Generator) {
    let chip = Peripherals::take().unwrap();
    let (resets, watchdog) = (&mut { chip.RESETS }, &mut Watchdog::new(chip.WATCHDOG));
    let Peripherals { XOSC, CLOCKS, PLL_SYS, PLL_USB, .. } = chip;
    let clocks = init_clocks_and_plls(CRYSTAL_HZ, XOSC, CLOCKS, PLL_SYS, PLL_USB, resets, watchdog);
    let pins = Pins::new(chip.IO_BANK0, chip.PADS_BANK0, Sio::new(chip.SIO).gpio_bank0, resets);

    let wires = (pins.gpio0.reconfigure(), pins.gpio1.reconfigure());
    let config = UartConfig::new(115_200.Hz(), DataBits::Eight, None, StopBits::One);
    let uart = UartPeripheral::new(chip.UART0, wires, resets);
    let uart = uart.enable(config, clocks.unwrap().peripheral_clock.freq()).unwrap();
    (Serial(uart), Generator::seed_from_u64(noise(chip.ROSC)))
}

/// The oscillator's bit is biased, and slow to change, so each bit of the seed is the parity of
/// several readings that are some periods apart.
fn noise(oscillator: ROSC) -> u64 {
    const READINGS: u32 = 16;
    const CYCLES_APART: u32 = 1000;
    let oscillator = RingOscillator::new(oscillator).initialize();
    (0..READINGS * u64::BITS).fold(0, |seed: u64, _| {
        cortex_m::asm::delay(CYCLES_APART);
        seed.rotate_left(1) ^ u64::from(oscillator.get_random_bit())
    })
}

impl embedded_io::ErrorType for Serial {
    type Error = ErrorKind;
}

impl embedded_io::Read for Serial {
    /// The HAL's own `read` hands over the byte after an overrun before it tells of the overrun.
    /// If that byte ended a line, the line would pass for whole.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let Some(first) = buffer.get_mut(..1) else { return Ok(0) };
        nb::block!(self.0.read_raw(first)).map_err(|_| ErrorKind::InvalidData)
    }
}

impl embedded_io::Write for Serial {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.0.write_full_blocking(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        while self.0.uart_is_busy() {}
        Ok(())
    }
}
