//! Checks and parses a model file. All of it is `const`, so that the compiler can load a model.

use super::checksum::checksum;
use super::{Header, MAGIC, MAX_INPUTS, MAX_LAYERS, PER_TERM, Section, VERSION, tag, term_count};
use crate::affine::Affine;
use crate::base::Gaussian;
use crate::chain::Direction;
use crate::error::{LoadError, attempt};
use crate::layer::Layer;
use crate::math::binary::careful_dot;

/// A model file whose fields are all there, and whose numbers are all finite.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    /// The version of the format that it is in.
    pub version: u8,
    /// The fields that every file has, besides the layers.
    pub header: Header<'a>,
    /// How many inputs the model has.
    pub inputs: usize,
    /// How many successive anomalies make an alarm.
    pub persistence: u16,
    pub(crate) layers: Floats<'a>,
    /// Empty for the standard normal.
    pub(crate) base: Floats<'a>,
    /// Empty, or 4 for each axis.
    pub(crate) bounds: Floats<'a>,
    /// The section of the inputs, after their number.
    pub(crate) slopes: Floats<'a>,
    sections: &'a [u8],
    /// Otherwise a monitor is refused, as every loader of flows needs it to be.
    may_be_monitor: bool,
}

impl<'a> Contents<'a> {
    /// The standard normal.
    pub(crate) const fn empty() -> Self {
        const NONE: Floats = Floats(&[]);
        let (direction, affine, names) =
            (Direction::BaseToData, Affine::IDENTITY, [&[] as &[u8]; 2]);
        let header = Header { direction, affine, threshold: 0.0, names, view: [0.0; 4] };
        let (layers, base, bounds, slopes, sections) = (NONE, NONE, NONE, NONE, &[]);
        let (version, inputs, persistence) = (VERSION, 0, 1);
        Self {
            version,
            header,
            layers,
            base,
            bounds,
            inputs,
            slopes,
            persistence,
            sections,
            may_be_monitor: false,
        }
    }

    /// How many layers there are.
    pub const fn depth(&self) -> usize {
        self.layers.0.len() / Weights::NUMBERS
    }

    /// How many places the layers and the base take.
    pub const fn places(&self) -> usize {
        self.depth() + self.gaussians()
    }

    pub(crate) const fn gaussians(&self) -> usize {
        self.base.0.len() / Gaussian::NUMBERS
    }

    /// The layers, in the order in which they run in closed form.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        let mut rest = self.layers;
        let layer = |Weights { w, u, b, c }| Layer { w: w.into(), u: u.into(), b, c };
        core::iter::from_fn(move || rest.take().map(Weights::new).map(layer))
    }

    /// Every section, by rising tags.
    pub fn sections(&self) -> impl Iterator<Item = Section<'a>> {
        let mut rest = Reader::new(self.sections);
        core::iter::from_fn(move || rest.section())
    }

    /// The contents of the section with this tag.
    pub const fn section(&self, tag: u8) -> Option<&'a [u8]> {
        let mut rest = Reader::new(self.sections);
        while let Some(section) = rest.section() {
            if section.tag == tag {
                return Some(section.bytes);
            }
        }
        None
    }

    /// The contents of a section that is all `f32`s. It is empty if there is no such section.
    pub(crate) const fn floats(&self, tag: u8) -> Floats<'a> {
        Floats(if let Some(bytes) = self.section(tag) { bytes.as_chunks().0 } else { &[] })
    }

    /// As [`read`], in place of [`empty`](Self::empty) contents, which spares a chip's stack.
    #[inline(never)]
    pub(crate) const fn parse(&mut self, bytes: &'a [u8]) -> Result<(), LoadError> {
        let (version, mut rest) = attempt!(open(bytes));
        let Header { direction, affine, threshold, names, view } = &mut self.header;
        *direction =
            if rest.count(0, 1) == 0 { Direction::BaseToData } else { Direction::DataToBase };
        rest.fill(affine.matrix.as_flattened_mut());
        rest.fill(&mut affine.offset);
        let depth = rest.count(0, usize::MAX);
        if depth > MAX_LAYERS {
            return Err(LoadError::TooManyLayers);
        }
        self.layers = rest.floats(depth * Weights::NUMBERS);
        rest.fill(core::slice::from_mut(threshold));
        *names = [rest.text(), rest.text()];
        rest.fill(view);

        (self.version, self.sections) = (version, rest.bytes);
        let mut last_tag = 0;
        while let Some(section) = rest.section() {
            if version == 1 || section.tag <= last_tag {
                return Err(LoadError::Damaged);
            }
            attempt!(self.include(section));
            last_tag = section.tag;
        }
        if self.places() > MAX_LAYERS { Err(LoadError::TooManyLayers) } else { rest.status }
    }

    const fn include(&mut self, Section { tag, bytes }: Section<'a>) -> Result<(), LoadError> {
        let mut rest = Reader::new(bytes);
        let gaussians = bytes.len() / size_of::<[f32; Gaussian::NUMBERS]>();
        match tag {
            tag::BASE if gaussians < 2 => return Err(LoadError::Damaged),
            tag::BASE => self.base = rest.floats(gaussians * Gaussian::NUMBERS),
            tag::BOUNDS => self.bounds = rest.floats(8),
            tag::INPUTS => {
                let n = rest.count(1, MAX_INPUTS);
                self.inputs = n;
                self.slopes = rest.floats(2 * n + PER_TERM * term_count(n) + 3 * n * self.depth());
            }
            tag::INPUT_MAPS..=tag::EXTRAPOLATION if self.inputs > 0 => {
                _ = rest.floats(bytes.len() / size_of::<f32>())
            }
            tag::PERSISTENCE => self.persistence = rest.count(1, u16::MAX as usize) as u16,
            tag::MONITOR if self.may_be_monitor => return Ok(()),
            tag::MONITOR => return Err(LoadError::IsMonitor),
            ..tag::SKIPPABLE => return Err(LoadError::NewerVersion),
            _ => return Ok(()),
        }
        rest.finish()
    }
}

/// A [`Layer`] on arrays, which a `const fn` can index.
#[derive(Clone, Copy)]
pub struct Weights {
    pub w: [f32; 2],
    pub u: [f32; 2],
    pub b: f32,
    pub c: f32,
}

impl Weights {
    const NUMBERS: usize = 5;

    /// The layer with these numbers, in a file's order.
    pub const fn new([wx, wy, ux, uy, b]: [f32; Self::NUMBERS]) -> Self {
        Self { w: [wx, wy], u: [ux, uy], b, c: careful_dot([wx, wy], [ux, uy]) }
    }
}

/// A run of `f32`s, as a file stores them.
#[derive(Clone, Copy, Debug)]
pub struct Floats<'a>(pub(crate) &'a [[u8; 4]]);

impl Floats<'_> {
    /// Whether none is left.
    pub const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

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
            let Some(next) = self.next() else { return false };
            (*number, numbers) = (next, later);
        }
        true
    }

    #[inline(never)]
    const fn next(&mut self) -> Option<f32> {
        let [bytes, rest @ ..] = self.0 else { return None };
        self.0 = rest;
        Some(f32::from_le_bytes(*bytes))
    }
}

/// Checks a flow's file, of any version.
pub const fn read(bytes: &[u8]) -> Result<Contents<'_>, LoadError> {
    let mut contents = Contents::empty();
    attempt!(contents.parse(bytes));
    Ok(contents)
}

/// The same for a file that may be a monitor's. A [`Machine`](crate::Machine) checks its section.
pub const fn read_any(bytes: &[u8]) -> Result<Contents<'_>, LoadError> {
    let mut contents = Contents { may_be_monitor: true, ..Contents::empty() };
    attempt!(contents.parse(bytes));
    Ok(contents)
}

/// The version and what lies between it and the checksum, once both are found good.
const fn open(bytes: &[u8]) -> Result<(u8, Reader<'_>), LoadError> {
    let Some(&MAGIC) = bytes.first_chunk() else { return Err(LoadError::NotAModel) };
    let Some((checked, stated)) = bytes.split_last_chunk() else {
        return Err(LoadError::Damaged);
    };
    match checked {
        _ if checksum(checked) != u32::from_le_bytes(*stated) => Err(LoadError::Damaged),
        [_, _, _, _, version @ 1..=VERSION, body @ ..] => Ok((*version, Reader::new(body))),
        [_, _, _, _, version, ..] if *version > VERSION => Err(LoadError::NewerVersion),
        _ => Err(LoadError::Damaged),
    }
}

/// What is left of a file or of a section. After a fault it has nothing left, and gives empty
/// fields, so that one check at the end is enough.
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    /// The first fault.
    pub status: Result<(), LoadError>,
}

impl<'a> Reader<'a> {
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, status: Ok(()) }
    }

    /// The first fault, or the fault of having bytes left over.
    pub const fn finish(&self) -> Result<(), LoadError> {
        if self.bytes.is_empty() { self.status } else { Err(LoadError::Damaged) }
    }

    #[inline(never)]
    const fn fail(&mut self, error: LoadError) {
        if self.status.is_ok() {
            *self = Self { bytes: &[], status: Err(error) };
        }
    }

    /// A varint of up to four bytes, from `least` to `most`.
    #[inline(never)]
    pub const fn count(&mut self, least: usize, most: usize) -> usize {
        let (mut count, mut place) = (0, 0);
        while let (&[byte], ..28) = (self.split_off(1), place) {
            (count, place) = (count | (byte as usize & 0x7f) << place, place + 7);
            match byte {
                0x80.. => {}
                _ if least <= count && count <= most => return count,
                _ => break,
            }
        }
        self.fail(LoadError::Damaged);
        0
    }

    #[inline(never)]
    const fn split_off(&mut self, length: usize) -> &'a [u8] {
        let Some((bytes, rest)) = self.bytes.split_at_checked(length) else {
            self.fail(LoadError::Damaged);
            return &[];
        };
        self.bytes = rest;
        bytes
    }

    /// Bytes that follow their length.
    #[inline(never)]
    pub const fn text(&mut self) -> &'a [u8] {
        let length = self.count(0, usize::MAX);
        self.split_off(length)
    }

    const fn section(&mut self) -> Option<Section<'a>> {
        let [tag, rest @ ..] = self.bytes else { return None };
        self.bytes = rest;
        let section = Section { tag: *tag, bytes: self.text() };
        if self.status.is_ok() { Some(section) } else { None }
    }

    #[inline(never)]
    pub const fn fill(&mut self, numbers: &mut [f32]) {
        self.floats(numbers.len()).fill(numbers);
    }

    #[inline(never)]
    pub const fn floats(&mut self, count: usize) -> Floats<'a> {
        let floats = Floats(self.split_off(count * size_of::<f32>()).as_chunks().0);
        let mut rest = floats.0;
        while let [bytes, later @ ..] = rest
            && f32::from_le_bytes(*bytes).is_finite()
        {
            rest = later;
        }
        if !rest.is_empty() {
            self.fail(LoadError::NotFinite);
        }
        floats
    }
}
