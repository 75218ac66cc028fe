//! A fair choice from a stream of any length.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::order;

/// Says which items to keep, and remembers the order in which they came.
#[derive(Clone, Debug)]
pub(crate) struct Reservoir {
    capacity: usize,
    /// The items offered.
    pub count: usize,
    /// When the item in each slot came.
    pub arrivals: Vec<usize>,
    rng: Xoshiro256PlusPlus,
}

impl Reservoir {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, count: 0, arrivals: Vec::new(), rng: Xoshiro256PlusPlus::seed_from_u64(0) }
    }

    /// Lowers the capacity, though not below what is already kept.
    pub fn shrink_to(&mut self, capacity: usize) {
        self.capacity = capacity.clamp(self.arrivals.len(), self.capacity);
    }

    /// The slot for the next item, if it is to be kept.
    pub fn admit(&mut self) -> Option<usize> {
        let arrival = self.count;
        self.count += 1;
        let slot =
            if arrival < self.capacity { arrival } else { self.rng.random_range(0..self.count) };
        (slot < self.capacity).then(|| put(&mut self.arrivals, slot, &[arrival])).map(|()| slot)
    }

    /// The slots, from the earliest item to the latest.
    pub fn in_order(&self) -> Vec<usize> {
        let arrivals: Vec<f64> = self.arrivals.iter().map(|&arrival| arrival as f64).collect();
        order::argsort(&arrivals)
    }
}

/// Writes `row` into a slot of `rows`, which holds rows of its length end to end.
pub(crate) fn put<T: Copy>(rows: &mut Vec<T>, slot: usize, row: &[T]) {
    match rows.get_mut(slot * row.len()..(slot + 1) * row.len()) {
        Some(old) => old.copy_from_slice(row),
        None => rows.extend(row),
    }
}
