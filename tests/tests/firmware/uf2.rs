//! The UF2 file of firmware that leaves gaps in flash.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use flow_tests::firmware::{Core, Workshop, cargo};
use flow_tests::process::output;
use flow_tests::root;

const FLASH: u32 = 0x1000_0000;
const PAGE: usize = 256;
const PAGES_IN_SECTOR: u32 = 16;
const SECTOR: u32 = 4096;
/// Where the firmware has a page: twice in one sector, in the middle of the next, and far on.
const OFFSETS: [u32; 4] = [0, 0x300, 0x1800, 0x5f00];

/// What an RP2040 holds after it is given `file`, by page, if all of its flash was zero before.
///
/// Its ROM erases a sector for the first block in each run of sixteen numbers (erratum E14), and
/// programming can only clear bits.
fn flash(file: &[u8]) -> BTreeMap<u32, [u8; PAGE]> {
    let (mut pages, mut erased) = (BTreeMap::new(), BTreeSet::new());
    for block in file.chunks(512) {
        let word = |index: usize| u32::from_le_bytes(block.as_chunks().0[index]);
        let (address, number, count) = (word(3), word(5), word(6));
        assert_eq!(count as usize * 512, file.len());
        if erased.insert(number / PAGES_IN_SECTOR) {
            let start = address - address % SECTOR;
            pages.extend((start..start + SECTOR).step_by(PAGE).map(|page| (page, [0xff; PAGE])));
        }
        let page = pages.entry(address).or_insert([0; PAGE]);
        page.iter_mut().zip(&block[32..]).for_each(|(old, new)| *old &= new);
    }
    pages
}

#[test]
fn an_rp2040_writes_every_page_of_firmware_with_gaps() {
    let mut source = String::from(
        "#![no_std] #![no_main]
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }",
    );
    let mut script = String::from("SECTIONS {");
    for (offset, k) in OFFSETS.into_iter().zip(1..) {
        source +=
            &format!("#[used] #[link_section = \".p{k}\"] static P{k}: [u8; 256] = [{k}; 256];");
        script += &format!(".p{k} {} : {{ KEEP(*(.p{k})) }}\n", FLASH + offset);
    }
    script += "/DISCARD/ : { *(.ARM.exidx*) } }";
    let manifest = "package = { name = 'gaps', edition = '2021' }\nworkspace = {}";
    let workshop = Workshop::new(&[]);
    fs::create_dir(workshop.folder().join("src")).unwrap();
    for (name, text) in [("Cargo.toml", manifest), ("src/main.rs", &source), ("gaps.x", &script)] {
        fs::write(workshop.folder().join(name), text).unwrap();
    }

    let mut uf2 = cargo(Core::M0, "examples/pico");
    uf2.env("CARGO_TARGET_THUMBV6M_NONE_EABI_RUSTFLAGS", "-Clink-arg=-Tgaps.x");
    output(uf2.args(["uf2", "--manifest-path"]).arg(workshop.folder().join("Cargo.toml")));
    let file = root().join("examples/pico/gaps.uf2");
    let pages = flash(&fs::read(&file).unwrap());
    fs::remove_file(file).unwrap();
    for (offset, k) in OFFSETS.into_iter().zip(1..) {
        assert_eq!(pages[&(FLASH + offset)], [k; PAGE], "at {offset:#x}");
    }
}
