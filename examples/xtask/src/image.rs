//! What a program puts in flash, and the files that a board's drive takes it in.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use elf::ElfBytes;
use elf::abi::PT_LOAD;
use elf::endian::LittleEndian;
use ihex::Record;

/// The size of flash page that a UF2 block holds.
const PAGE: u32 = 256;
/// The flash that an RP2040 erases at a time.
const SECTOR: u32 = 4096;
const ERASED: u8 = 0xff;

/// Whole pages of flash, by their addresses.
pub struct Image(BTreeMap<u32, [u8; PAGE as usize]>);

impl Image {
    pub fn of_elf(file: &[u8]) -> Result<Self> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(file)?;
        let mut pages = BTreeMap::new();
        let segments = elf.segments().into_iter().flatten();
        let segments: Vec<_> = segments.filter(|segment| segment.p_type == PT_LOAD).collect();
        // The sections say what to store, since a segment may hold the file's own header too. The
        // segments say where, since a section of variables has its address in RAM.
        for section in elf.section_headers().into_iter().flatten() {
            let offset = section.sh_offset;
            let start = segments.iter().find_map(|segment| {
                let within = offset.checked_sub(segment.p_offset)?;
                (within < segment.p_filesz).then_some(segment.p_paddr + within)
            });
            let Some(start) = start else { continue };
            for (&byte, address) in
                elf.section_data(&section)?.0.iter().zip(u32::try_from(start)?..)
            {
                let page = pages.entry(address - address % PAGE).or_insert([ERASED; _]);
                page[(address % PAGE) as usize] = byte;
            }
        }
        ensure!(!pages.is_empty(), "it puts nothing in flash");
        Ok(Self(pages))
    }

    pub fn intel_hex(&self) -> Result<Vec<u8>> {
        /// The length that every loader takes.
        const RECORD: usize = 16;
        let (mut records, mut bank) = (Vec::new(), None);
        for (&address, page) in &self.0 {
            let (high, low) = ((address >> 16) as u16, address as u16);
            if bank.replace(high) != Some(high) {
                records.push(Record::ExtendedLinearAddress(high));
            }
            for (index, bytes) in page.chunks(RECORD).enumerate() {
                let offset = low + (index * RECORD) as u16;
                records.push(Record::Data { offset, value: bytes.into() });
            }
        }
        records.push(Record::EndOfFile);
        Ok(ihex::create_object_file_representation(&records)?.into())
    }

    /// A block for each page, as <https://github.com/microsoft/uf2> lays it out.
    ///
    /// The RP2040's ROM works out a block's sector from its number, and so erases wrongly after a
    /// sector that lacks a page (erratum E14). Hence each sector that is used at all is filled.
    pub fn uf2(&self, family: u32) -> Vec<u8> {
        const MAGIC: [u32; 3] = [0x0a32_4655, 0x9e5d_5157, 0x0ab1_6f30];
        const HAS_FAMILY: u32 = 0x2000;
        const ROOM: usize = 476;
        let sectors: BTreeSet<u32> = self.0.keys().map(|page| page - page % SECTOR).collect();
        let pages =
            sectors.iter().flat_map(|&start| (start..start + SECTOR).step_by(PAGE as usize));
        let (mut file, count) = (Vec::new(), sectors.len() as u32 * (SECTOR / PAGE));
        for (address, number) in pages.zip(0..) {
            let header = [MAGIC[0], MAGIC[1], HAS_FAMILY, address, PAGE, number, count, family];
            file.extend(header.map(u32::to_le_bytes).as_flattened());
            file.extend(self.0.get(&address).unwrap_or(&[ERASED; _]));
            file.extend([0; ROOM - PAGE as usize]);
            file.extend(MAGIC[2].to_le_bytes());
        }
        file
    }
}
