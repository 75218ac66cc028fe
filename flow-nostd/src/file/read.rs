//! Checks and parses a model file. All of it is `const`, so that the compiler can load a model.

use super::{CRC, Header, MAGIC, MAX_LAYERS, Section, VERSION, tag};
use crate::affine::Affine;
use crate::base::Gaussian;
use crate::chain::Direction;
use crate::conditional::inputs::{MOVED, terms};
use crate::error::{LoadError, attempt};
use crate::layer::{Layer, Weights};

/// The most inputs that a model may have.
///
/// ```
/// assert_eq!(flow_nostd::MAX_INPUTS, 4);
/// ```
pub const MAX_INPUTS: usize = 4;

/// A model file whose fields are all there, and whose numbers are all finite.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    pub version: u8,
    pub header: Header<'a>,
    pub layers: Floats<'a>,
    /// Empty for the standard normal.
    pub base: Floats<'a>,
    /// Empty, or 4 for each axis.
    pub bounds: Floats<'a>,
    /// How many inputs there are, if any.
    pub inputs: usize,
    /// The rest of their section.
    pub slopes: Floats<'a>,
    pub persistence: u16,
    sections: &'a [u8],
}

impl<'a> Contents<'a> {
    /// A model with no sections.
    pub(crate) const fn plain(header: Header<'a>, layers: Floats<'a>) -> Self {
        const NONE: Floats = Floats(&[]);
        let (base, bounds, slopes, sections) = (NONE, NONE, NONE, &[]);
        let (version, inputs, persistence) = (VERSION, 0, 1);
        Self { version, header, layers, base, bounds, inputs, slopes, persistence, sections }
    }

    /// How many layers there are.
    pub const fn depth(&self) -> usize {
        self.layers.0.len() / Weights::NUMBERS
    }

    /// How many places the layers and the base take.
    pub const fn places(&self) -> usize {
        self.depth() + self.base.0.len() / Gaussian::NUMBERS
    }

    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        let mut rest = self.layers;
        core::iter::from_fn(move || Some(Weights::new(rest.take()?).layer()))
    }

    pub fn sections(&self) -> impl Iterator<Item = Section<'a>> {
        let mut rest = Reader(self.sections);
        core::iter::from_fn(move || rest.section().ok())
    }

    const fn include(&mut self, Section { tag, bytes }: Section<'a>) -> Result<(), LoadError> {
        let mut rest = Reader(bytes);
        let count = bytes.len() / size_of::<f32>();
        match tag {
            tag::BASE if count >= 2 * Gaussian::NUMBERS => {
                self.base = attempt!(rest.floats(count - count % Gaussian::NUMBERS));
            }
            tag::BASE => return Err(LoadError::Damaged),
            tag::BOUNDS => self.bounds = attempt!(rest.floats(8)),
            tag::INPUTS => {
                let n = attempt!(rest.count(1, MAX_INPUTS));
                self.slopes =
                    attempt!(rest.floats(2 * n + MOVED * terms(n) + 3 * n * self.depth()));
                self.inputs = n;
            }
            tag::PERSISTENCE => self.persistence = attempt!(rest.count(1, 0xffff)) as u16,
            ..tag::SKIPPABLE => return Err(LoadError::NewerVersion),
            _ => return Ok(()),
        }
        if rest.0.is_empty() { Ok(()) } else { Err(LoadError::Damaged) }
    }
}

/// A run of `f32`s, as a file stores them.
#[derive(Clone, Copy, Debug)]
pub struct Floats<'a>(pub(crate) &'a [[u8; 4]]);

impl Floats<'_> {
    /// The next `N`, if there are so many.
    #[inline(always)]
    pub const fn take<const N: usize>(&mut self) -> Option<[f32; N]> {
        let mut numbers = [0.0; N];
        if self.fill(&mut numbers) { Some(numbers) } else { None }
    }

    /// One loop for every length saves a kilobyte of flash.
    #[inline(never)]
    const fn fill(&mut self, mut numbers: &mut [f32]) -> bool {
        while let [number, later @ ..] = numbers {
            let [bytes, rest @ ..] = self.0 else { return false };
            (*number, numbers, self.0) = (f32::from_le_bytes(*bytes), later, rest);
        }
        true
    }
}

/// Checks a model file of any version.
#[inline(never)]
pub const fn read(bytes: &[u8]) -> Result<Contents<'_>, LoadError> {
    let (version, mut rest) = attempt!(open(bytes));
    let direction = match attempt!(rest.count(0, 1)) {
        0 => Direction::BaseToData,
        _ => Direction::DataToBase,
    };
    let [a, b, c, d, x, y] = attempt!(rest.array());
    let affine = Affine { matrix: [[a, b], [c, d]], offset: [x, y] };
    let depth = attempt!(rest.count(0, usize::MAX));
    if depth > MAX_LAYERS {
        return Err(LoadError::TooManyLayers);
    }
    let layers = attempt!(rest.floats(depth * Weights::NUMBERS));
    let [threshold] = attempt!(rest.array());
    let names = [attempt!(rest.bytes()), attempt!(rest.bytes())];
    let header = Header { direction, affine, threshold, names, view: attempt!(rest.array()) };

    let mut contents = Contents { version, sections: rest.0, ..Contents::plain(header, layers) };
    let mut last_tag = 0;
    while !rest.0.is_empty() {
        let section = attempt!(rest.section());
        if version == 1 || section.tag <= last_tag {
            return Err(LoadError::Damaged);
        }
        attempt!(contents.include(section));
        last_tag = section.tag;
    }
    if contents.places() > MAX_LAYERS { Err(LoadError::TooManyLayers) } else { Ok(contents) }
}

/// The version and what lies between it and the checksum, once both are found good.
const fn open(bytes: &[u8]) -> Result<(u8, Reader<'_>), LoadError> {
    let Some(&MAGIC) = bytes.first_chunk() else { return Err(LoadError::NotAModel) };
    let Some((checked, checksum)) = bytes.split_last_chunk() else {
        return Err(LoadError::Damaged);
    };
    match checked {
        _ if CRC.checksum(checked) != u32::from_le_bytes(*checksum) => Err(LoadError::Damaged),
        [_, _, _, _, version @ 1..=VERSION, body @ ..] => Ok((*version, Reader(body))),
        [_, _, _, _, version, ..] if *version > VERSION => Err(LoadError::NewerVersion),
        _ => Err(LoadError::Damaged),
    }
}

/// What is left of a file or of a section.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// A varint of up to four bytes, from `least` to `most`.
    #[inline(never)]
    const fn count(&mut self, least: usize, most: usize) -> Result<usize, LoadError> {
        let (mut count, mut place) = (0, 0);
        while let ([byte, rest @ ..], ..28) = (self.0, place) {
            (count, place, self.0) = (count | (*byte as usize & 0x7f) << place, place + 7, rest);
            match *byte {
                0x80.. => {}
                _ if least <= count && count <= most => return Ok(count),
                _ => break,
            }
        }
        Err(LoadError::Damaged)
    }

    const fn split_off(&mut self, length: usize) -> Result<&'a [u8], LoadError> {
        let Some((bytes, rest)) = self.0.split_at_checked(length) else {
            return Err(LoadError::Damaged);
        };
        self.0 = rest;
        Ok(bytes)
    }

    /// Bytes that follow their length.
    #[inline(never)]
    const fn bytes(&mut self) -> Result<&'a [u8], LoadError> {
        let length = attempt!(self.count(0, usize::MAX));
        self.split_off(length)
    }

    const fn section(&mut self) -> Result<Section<'a>, LoadError> {
        let &[tag] = attempt!(self.split_off(1)) else { return Err(LoadError::Damaged) };
        Ok(Section { tag, bytes: attempt!(self.bytes()) })
    }

    #[inline(never)]
    const fn floats(&mut self, count: usize) -> Result<Floats<'a>, LoadError> {
        let floats = Floats(attempt!(self.split_off(count * size_of::<f32>())).as_chunks().0);
        let mut rest = floats;
        while let Some([number]) = rest.take() {
            if !number.is_finite() {
                return Err(LoadError::NotFinite);
            }
        }
        Ok(floats)
    }

    const fn array<const N: usize>(&mut self) -> Result<[f32; N], LoadError> {
        match attempt!(self.floats(N)).take() {
            Some(numbers) => Ok(numbers),
            None => Err(LoadError::Damaged),
        }
    }
}
