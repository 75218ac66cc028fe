//! Measures instructions and stack. QEMU must run with `-icount shift=7`, which makes an
//! instruction last a fixed number of ticks, two or more.

use core::hint::black_box;

use crate::println;

#[cfg(target_arch = "arm")]
mod clock {
    use cortex_m::peripheral::{SYST, syst::SystClkSource};

    /// SysTick has 24 bits: enough for five million instructions.
    pub const MASK: u32 = 0xff_ffff;

    pub fn start() {
        let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(MASK);
        timer.clear_current();
        timer.enable_counter();
    }

    #[inline(always)]
    pub fn now() -> u32 {
        !SYST::get_current()
    }
}

#[cfg(target_arch = "riscv32")]
mod clock {
    pub const MASK: u32 = u32::MAX;

    pub fn start() {}

    #[inline(always)]
    pub fn now() -> u32 {
        riscv::register::minstret::read() as u32
    }
}

const NOPS: u32 = 8000;

/// Counts instructions.
pub struct Meter {
    /// The ticks of a call that does nothing.
    idle: u32,
    /// The ticks of `NOPS` instructions.
    nops: u32,
}

impl Meter {
    /// Starts the clock, and measures it against a run of `nop`s.
    pub fn calibrated() -> Self {
        clock::start();
        let idle = ticks(&mut || ());
        // SAFETY: a nop does nothing.
        let nops =
            ticks(&mut || unsafe { core::arch::asm!(".rept {}", "nop", ".endr", const NOPS) });
        Self { idle, nops: nops - idle }
    }

    /// Prints a row of CSV with the mean and the worst count of `call`. `input` is not counted.
    pub fn report<I: Copy, O>(
        &self,
        subject: impl core::fmt::Display,
        operation: &str,
        calls: u32,
        mut input: impl FnMut() -> I,
        mut call: impl FnMut(I) -> O,
    ) {
        let (mut total, mut worst) = (0, 0);
        for _ in 0..calls {
            let input = input();
            let ticks = ticks(&mut || _ = black_box(call(input))).saturating_sub(self.idle);
            total += u64::from(ticks);
            worst = worst.max(ticks);
        }
        let count = |ticks: u64, calls: u32| {
            let divisor = u64::from(self.nops) * u64::from(calls);
            (ticks * u64::from(NOPS) + divisor / 2) / divisor
        };
        println!("{subject},{operation},{},{}", count(total, calls), count(worst.into(), 1));
    }
}

#[inline(never)]
fn ticks(work: &mut dyn FnMut()) -> u32 {
    let work = black_box(work);
    let start = clock::now();
    work();
    clock::now().wrapping_sub(start) & clock::MASK
}

/// What `work` returns, and the bytes of stack that it used: paints the free stack, and sees how
/// much of the paint is gone.
#[inline(never)]
pub fn stack_used<T>(work: impl FnOnce() -> T) -> (T, usize) {
    const PAINT: u32 = 0xdead_beef;
    const WORDS: usize = 1024;
    let top: *mut u32;
    // SAFETY: the stack below its pointer is unused, no interrupt is on, and every machine has
    // 4 KiB of it left.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("mov {}, sp", out(reg) top);
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("mv {}, sp", out(reg) top);
        for depth in 1..WORDS {
            top.sub(depth).write_volatile(PAINT);
        }
        let result = work();
        let deepest = (1..WORDS).rfind(|&depth| top.sub(depth).read_volatile() != PAINT);
        (result, 4 * deepest.unwrap_or(0))
    }
}
