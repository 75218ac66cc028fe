//! The least firmware that loads, samples and scores. Its whole image is the published flash size.

#![no_std]
#![no_main]

use core::hint::black_box;

#[qemu::entry]
fn main() -> ! {
    qemu::exit((!qemu::load_sample_and_score(black_box(programs::MODEL))).into())
}
