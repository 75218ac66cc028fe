//! The host as a console and a disk. Semihosting needs QEMU or a debugger: a bare board faults.

#![no_std]

pub mod meter;

use core::convert::Infallible;
use core::hint::black_box;

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
use rand_core::SeedableRng;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
use semihosting::io::{Read, Write};
pub use semihosting::{println, process::exit};

/// The host's standard output.
pub struct Console;

impl embedded_io::ErrorType for Console {
    type Error = Infallible;
}

impl embedded_io::Write for Console {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        if semihosting::io::stdout().and_then(|mut out| out.write_all(bytes)).is_err() {
            exit(1);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// The most places that [`with_model_file`] has room for.
pub const CAPACITY: usize = 64;

/// Hands `program` the file that QEMU's `-append` names, or else the built-in model, and exits.
pub fn with_model_file(program: impl FnOnce(&[u8])) -> ! {
    with_model_file_or(programs::MODEL, program)
}

/// The same, with a built-in model of your own.
pub fn with_model_file_or(built_in: &[u8], program: impl FnOnce(&[u8])) -> ! {
    let mut buffer = [0; 32 * CAPACITY];
    program(match read_appended(&mut buffer) {
        Some(length) => &buffer[..length],
        None => black_box(built_in),
    });
    exit(0)
}

#[inline(never)]
fn read_appended(buffer: &mut [u8]) -> Option<usize> {
    let arguments = semihosting::experimental::env::args::<512>().unwrap();
    let mut name = heapless::CString::<256>::new();
    name.extend_from_bytes((&arguments).nth(1)?.unwrap().as_bytes()).unwrap();
    let length =
        semihosting::fs::File::open(name.as_c_str()).and_then(|mut file| file.read(buffer));
    let length = length.expect("the model file should be readable");
    assert!(length < buffer.len(), "the model is too large");
    Some(length)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    semihosting::eprintln!("{info}");
    exit(101)
}

/// The job whose flash and stack are published. False if the model takes over 16 places.
#[inline(never)]
pub fn load_sample_and_score(model: &[u8]) -> bool {
    let Ok(flow) = programs::NativeFlow::<16>::from_bytes(model) else { return false };
    let sample = flow.sample(&mut programs::Generator::seed_from_u64(black_box(0)));
    black_box((sample, flow.log_prob(sample.point), flow.is_anomaly(black_box(sample.point))));
    true
}
