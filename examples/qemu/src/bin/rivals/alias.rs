//! An alias table over a grid: it picks a cell, and a point evenly within it. The count is the
//! same whatever the table holds and however large it is; only its bytes grow.

use core::hint::black_box;

use programs::Generator;
use qemu::meter::Meter;
use rand_core::{Rng, SeedableRng};

use crate::CALLS;

const SIDE: usize = 16;

#[derive(Clone, Copy)]
struct Cell {
    cut: u16,
    /// The row and the column to take instead, at or above the cut.
    other: [u8; 2],
    /// In units of 2⁻¹⁰.
    log_prob: i16,
}

struct Table {
    cells: [[Cell; SIDE]; SIDE],
    /// The grid's corner and a 1,024th of its step, in units of 2⁻²⁴.
    corner: [i32; 2],
    step: [i32; 2],
}

impl Table {
    #[inline(always)]
    fn sample(&self, rng: &mut Generator) -> ([f32; 2], f32) {
        let (first, second) = (rng.next_u32(), rng.next_u32());
        let own = [first >> 16, first & 0xffff].map(|half| (half as usize * SIDE) >> 16);
        let Cell { cut, other, .. } = self.cells[own[0]][own[1]];
        let at = if second >> 20 < cut.into() { own } else { other.map(|i| usize::from(i) % SIDE) };
        let coordinate = |axis: usize| {
            let place = (at[axis] << 10) as u32 | ((second >> (10 * axis)) % 1024);
            real(self.corner[axis] + place as i32 * self.step[axis], 24)
        };
        ([coordinate(0), coordinate(1)], real(self.cells[at[0]][at[1]].log_prob.into(), 10))
    }
}

#[inline(always)]
fn real(number: i32, point: i32) -> f32 {
    if cfg!(target_abi = "eabihf") {
        number as f32 / (1 << point) as f32
    } else {
        flow_nostd::formulas::to_float(number, point)
    }
}

#[inline(never)]
pub fn measure(meter: &Meter) {
    // From −2 to 2 each way, and three times as dense where x is negative.
    let cell = |row: usize, column: usize| match row.checked_sub(SIDE / 2) {
        None => Cell { cut: 4096, other: [0; 2], log_prob: -2424 },
        Some(twin) => Cell { cut: 2048, other: [twin as u8, column as u8], log_prob: -3549 },
    };
    let cells = core::array::from_fn(|row| core::array::from_fn(|column| cell(row, column)));
    let table = Table { cells, corner: [-2 << 24; 2], step: [(4 << 14) / SIDE as i32; 2] };
    let (table, rng) = (black_box(&table), &mut Generator::seed_from_u64(0));
    meter.report("alias", "draw", CALLS, || (), |()| table.sample(rng).0);
    meter.report("alias", "sample", CALLS, || (), |()| table.sample(rng));
    let negative = (0..1000).filter(|_| table.sample(rng).0[0] < 0.0).count();
    assert!((700..800).contains(&negative));
}
