//! Every operation, on ordinary and on hostile input. The tests run this same file on the host.

use core::fmt::Arguments;

use flow_nostd::{
    Arithmetic, BorrowedFlow, DynamicConditionalFlow, Machine, Place, Sample, Slope, Vector2, file,
};

const ODD_WORDS: [u32; 8] =
    [0, 1, 0x7f7f_ffff, 0x7f80_0000, 0x7fc0_0001, 0x8000_0000, 0xff80_0000, u32::MAX];

const OPERATIONS: [&str; 6] = ["sample", "draw", "log_prob", "to_base", "to_data", "given"];

/// For each operation, a digest of the bits of its results.
#[derive(Default)]
struct Digests([u32; OPERATIONS.len()]);

/// Prints a line for each operation. A model with inputs is run at each corner of their range,
/// and once within it.
#[inline(never)]
pub fn transcribe<A: Arithmetic>(model: &[u8], mut print: impl FnMut(Arguments)) {
    let (mut digests, mut room) = (Digests::default(), [Place::default(); 64]);
    let count = file::shape(model).unwrap().inputs;
    if count == 0 {
        digests.run(&BorrowedFlow::<A>::from_bytes_in(model, &mut room).unwrap(), 300);
    } else {
        let (mut places, mut slopes) = ([Place::default(); 16], [Slope::default(); 64]);
        let family =
            DynamicConditionalFlow::<A, _, _>::from_bytes_in(model, &mut places, &mut slopes)
                .unwrap();
        for corner in 0..=1 << count {
            let mut inputs = [0.0; 4];
            for (i, (from, to)) in family.ranges().map(|range| range.into_inner()).enumerate() {
                let within = 0.3 * from + 0.7 * to;
                inputs[i] = if corner >> count == 1 { within } else { [from, to][corner >> i & 1] };
            }
            let flow = family.given_in(&inputs[..count], &mut room).unwrap();
            digests.record("given", &[flow.threshold()]);
            digests.run(&flow, 20);
        }
    }
    for (operation, digest) in OPERATIONS.into_iter().zip(digests.0) {
        print(format_args!("{operation} {digest:08x}"));
    }
}

/// A row of three sensors: one that creeps up, and two that lie round a parabola.
pub fn machine_row(row: u32) -> [f32; 3] {
    let noise = |k: u32| (scramble(3 * row + k) >> 8) as f32 / (1 << 23) as f32 - 1.0;
    [row as f32 / 200.0 + 0.1 * noise(0), noise(1), noise(1) * noise(1) + 0.05 * noise(2)]
}

/// Prints how many verdicts on those rows blame each sensor, and a digest of their bits. Now and
/// then a sensor is off, or gives any bits at all.
pub fn transcribe_machine(machine: &Machine, mut print: impl FnMut(Arguments)) {
    let (mut monitor, mut digest, mut blamed) = (machine.monitor::<3>().unwrap(), 0, [0; 3]);
    for k in 0..1500 {
        let (mut row, sensor) = (machine_row(k), k as usize / 100 % 3);
        match k % 100 {
            20..30 => row[sensor] += 2.0,
            90 => row[sensor] = f32::from_bits(ODD_WORDS[k as usize / 100 % ODD_WORDS.len()]),
            _ => {}
        }
        let verdict = monitor.update(&row);
        digest = scramble(digest ^ verdict.log_prob.map_or(0, f32::to_bits));
        digest = scramble(digest ^ u32::from(verdict.alarm));
        verdict.sensor.into_iter().for_each(|sensor| blamed[sensor] += 1);
    }
    print(format_args!("{blamed:?} {digest:08x}"));
}

impl Digests {
    fn record(&mut self, operation: &str, results: &[f32]) {
        let digest = &mut self.0[OPERATIONS.iter().position(|&name| name == operation).unwrap()];
        results.iter().for_each(|result| *digest = scramble(*digest ^ result.to_bits()));
    }

    fn run<A: Arithmetic>(&mut self, flow: &BorrowedFlow<A>, samples: u32) {
        let odd = ODD_WORDS.into_iter().flat_map(|first| ODD_WORDS.map(|second| [first, second]));
        let ordinary = (0..samples).map(|i| [scramble(2 * i), scramble(2 * i + 1)]);
        for (turn, words) in odd.chain(ordinary).enumerate() {
            let mut source = words.into_iter().cycle();
            let Sample { point, log_prob } = flow.sample_with(|| source.next().unwrap());
            self.record("sample", &[point.x, point.y, log_prob]);
            self.record("draw", flow.draw_with(|| source.next().unwrap()).as_slice());
            for point in [point, point * 3.0, Vector2::from(words.map(f32::from_bits))] {
                let verdict = u8::from(flow.is_anomaly(point)).into();
                self.record("log_prob", &[flow.log_prob(point), verdict]);
                // With a mixture, these two are slow to emulate.
                if turn % 7 == 0 {
                    self.record("to_base", flow.to_base(point).as_slice());
                    let Sample { point, log_prob } = flow.to_data(point);
                    self.record("to_data", &[point.x, point.y, log_prob]);
                }
            }
        }
    }
}

/// One to one, so that no changed bit can go unnoticed alone.
fn scramble(word: u32) -> u32 {
    let word = word.wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (word ^ (word >> 15)).wrapping_mul(0x9e37_79b9)
}
