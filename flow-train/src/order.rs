//! Sorting and selection by `f64`, in the order of [`f64::total_cmp`].
//!
//! The standard library compiles a new copy of its sort for each closure, and dozens of copies slow
//! the build. These functions share one.

/// Sorts `values`, least first.
pub(crate) fn sort(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
}

/// The value that sorting would put at `rank`. It is moved there, and the lesser ones before it.
pub(crate) fn select(values: &mut [f64], rank: usize) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The indices of `keys`, least key first. Equal keys keep their order.
pub(crate) fn argsort(keys: &[f64]) -> Vec<usize> {
    // The key goes above the index in one integer, which compares without a branch.
    let pack = |(index, &key)| u128::from(ordered_bits(key)) << 64 | index as u128;
    let mut packed: Vec<u128> = keys.iter().enumerate().map(pack).collect();
    packed.sort_unstable();
    packed.into_iter().map(|packed| packed as usize).collect()
}

/// Sorts `items`, least `key` first.
///
/// Equal keys keep their order. So to break ties by a second key, sort by that one first.
pub(crate) fn sort_by_key<T>(items: &mut [T], key: impl FnMut(&T) -> f64) {
    let keys: Vec<f64> = items.iter().map(key).collect();
    permute(argsort(&keys), &mut |a, b| items.swap(a, b));
}

/// Brings the item at `sources[k]` to `k`, one cycle of the permutation at a time.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        while sources[place] != start {
            let source = std::mem::replace(&mut sources[place], place);
            swap(place, source);
            place = source;
        }
        sources[place] = place;
    }
}

/// An integer that is ordered as `value` is.
fn ordered_bits(value: f64) -> u64 {
    const SIGN: u64 = 1 << 63;
    if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | SIGN }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn sorting_by_key_agrees_with_the_standard_stable_sort(
            keys in prop::collection::vec(prop_oneof![prop::num::f64::ANY, Just(1.0)], 0..100)
        ) {
            let mut ours: Vec<usize> = (0..keys.len()).collect();
            let mut standard = ours.clone();
            super::sort_by_key(&mut ours, |&k| keys[k]);
            standard.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
            prop_assert_eq!(ours, standard);
        }
    }
}
