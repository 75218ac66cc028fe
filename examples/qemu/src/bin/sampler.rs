//! Prints 100 samples from the built-in model. Exits with 1 if the model is bad.

#![no_std]
#![no_main]

use programs::Generator;
use rand_core::SeedableRng;

#[qemu::entry]
fn main() -> ! {
    let result = programs::sampler::run(&mut qemu::Console, Generator::seed_from_u64(0), 0..100);
    qemu::exit(result.is_err().into())
}
