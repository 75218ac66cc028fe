//! Every operation, on ordinary and on hostile input. The tests run this same file on the host.

use core::fmt::Arguments;

use flow_nostd::{Arithmetic, GenericFlow, Sample, Vector2};

const ODD_WORDS: [u32; 8] =
    [0, 1, 0x7f7f_ffff, 0x7f80_0000, 0x7fc0_0001, 0x8000_0000, 0xff80_0000, u32::MAX];

/// Prints a line for each operation: a digest of the bits of its results.
#[inline(never)]
pub fn transcribe<A: Arithmetic>(model: &[u8], mut print: impl FnMut(Arguments)) {
    let flow = GenericFlow::<A, 64>::from_bytes(model).unwrap();
    let mut digests = [("sample", 0), ("log_prob", 0), ("to_base", 0), ("to_data", 0)];
    let mut record = |operation: usize, results: &[f32]| {
        let (_, digest): &mut (_, u32) = &mut digests[operation];
        results.iter().for_each(|result| *digest = scramble(*digest ^ result.to_bits()));
    };

    let odd = ODD_WORDS.into_iter().flat_map(|first| ODD_WORDS.map(|second| [first, second]));
    for words in odd.chain((0..300).map(|i| [scramble(2 * i), scramble(2 * i + 1)])) {
        let mut source = words.into_iter();
        let Sample { point, log_prob } = flow.sample_with(|| source.next().unwrap());
        record(0, &[point.x, point.y, log_prob]);
        for point in [point, point * 3.0, Vector2::from(words.map(f32::from_bits))] {
            record(1, &[flow.log_prob(point), u8::from(flow.is_anomaly(point)).into()]);
            record(2, flow.to_base(point).as_slice());
            let Sample { point, log_prob } = flow.to_data(point);
            record(3, &[point.x, point.y, log_prob]);
        }
    }
    for (operation, digest) in digests {
        print(format_args!("{operation} {digest:08x}"));
    }
}

/// One to one, so that no changed bit can go unnoticed alone.
fn scramble(word: u32) -> u32 {
    let word = word.wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (word ^ (word >> 15)).wrapping_mul(0x9e37_79b9)
}
