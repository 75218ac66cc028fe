//! Settings of the inputs that are spread over their range, as positions from −1 to 1.

use crate::geometry::{MAX_INPUTS, Setting};

/// For no inputs to four, the values of each in the grid that a fit is reported on.
const GRID: [usize; MAX_INPUTS + 1] = [1, 9, 5, 3, 2];
/// Multiples of the roots of these, which have nothing in common, spread settings evenly.
const PRIMES: [f64; MAX_INPUTS] = [2.0, 3.0, 7.0, 11.0];
/// The settings are spread this much wider than the range and then moved onto its faces, where a fit
/// would otherwise be at its worst.
const OVERHANG: f64 = 1.15;

/// An even grid of this many inputs, with its centre.
pub(super) fn grid(inputs: usize) -> impl Iterator<Item = Setting> {
    let side = GRID[inputs];
    let node = move |index: usize| {
        let value =
            |k: usize| 2.0 * (index / side.pow(k as u32) % side) as f64 / (side - 1) as f64 - 1.0;
        std::array::from_fn(|k| if k < inputs { value(k) } else { 0.0 })
    };
    (0..side.pow(inputs as u32)).map(node).chain(side.is_multiple_of(2).then(Setting::default))
}

/// An endless sequence, of which any run is spread evenly.
pub(super) fn spread() -> impl Iterator<Item = Setting> {
    (1..).map(|index| {
        let position = |prime: f64| 2.0 * (f64::from(index) * prime.sqrt()).fract() - 1.0;
        PRIMES.map(|prime| (OVERHANG * position(prime)).clamp(-1.0, 1.0))
    })
}

/// The same within `reach` of `centre` along each input.
pub(super) fn near(centre: Setting, reach: Setting) -> impl Iterator<Item = Setting> {
    spread().map(move |offset| std::array::from_fn(|k| centre[k] + reach[k] * offset[k]))
}
