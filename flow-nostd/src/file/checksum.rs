//! CRC-32, as in zlib, four bits at a time: a table of 64 bytes, where the usual one has 1,024.

const POLYNOMIAL: u32 = 0xedb8_8320;

const TABLE: &[u32; 16] = &{
    let (mut table, mut step) = ([0; 16], 0);
    while step < 4 * table.len() {
        let entry = &mut table[step / 4];
        let state = if step % 4 == 0 { step as u32 / 4 } else { *entry };
        *entry = (state >> 1) ^ (POLYNOMIAL * (state & 1));
        step += 1;
    }
    table
};

pub const fn checksum(mut bytes: &[u8]) -> u32 {
    let mut state = u32::MAX;
    while let [byte, rest @ ..] = bytes {
        (state, bytes) = (state ^ *byte as u32, rest);
        state = (state >> 4) ^ TABLE[state as usize % 16];
        state = (state >> 4) ^ TABLE[state as usize % 16];
    }
    !state
}
