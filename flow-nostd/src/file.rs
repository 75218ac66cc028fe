//! The model file. `docs/format.md` is its specification.
//!
//! ```
//! use flow_nostd::file::{self, Header};
//! use flow_nostd::{Affine, Direction, Layer, Vector2};
//!
//! let header = Header {
//!     direction: Direction::BaseToData,
//!     affine: Affine::IDENTITY,
//!     threshold: -6.0,
//!     names: [b"x", b"y"],
//!     view: [-5.0, 5.0, -3.0, 3.0],
//! };
//! let layer = Layer::new(Vector2::new(4.0, 0.0), Vector2::new(2.0, 0.0), 0.0);
//! let mut buffer = [0; 128];
//! let bytes = file::encode(&header, &[layer], &mut buffer).unwrap();
//! assert_eq!(bytes[4], file::VERSION);
//! assert_eq!(file::decode(bytes, |_| Ok(())), Ok(header));
//! ```

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::{Deserialize, Serialize};

use crate::affine::Affine;
use crate::chain::Direction;
use crate::error::LoadError;
use crate::extent::Extent;
use crate::layer::{Layer, Weights};
use crate::math::binary::all_finite;

const MAGIC: [u8; 4] = *b"FLOW";
/// The format version that this release writes. It reads every earlier one too.
pub const VERSION: u8 = 2;
const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// The most layers that a model may have.
///
/// ```
/// use flow_nostd::{Flow, MAX_LAYERS};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let any_model = Flow::<MAX_LAYERS>::from_bytes(bytes)?;
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub const MAX_LAYERS: usize = 256;

/// What a section holds. A reader must understand each tag below [`SKIPPABLE`](tag::SKIPPABLE).
#[doc(hidden)]
pub mod tag {
    pub const BASE: u8 = 1;
    pub const BOUNDS: u8 = 2;
    pub const INPUTS: u8 = 3;
    pub const SKIPPABLE: u8 = 64;
    pub const PERSISTENCE: u8 = 64;
    pub const INPUT_NAMES: u8 = 65;
    pub const POSITIONS: u8 = 66;
    pub const MISSING: u8 = 67;
    pub const BASELINES: u8 = 68;
}

/// A part of a model that not every model has.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub tag: u8,
    pub bytes: &'a [u8],
}

/// What a model holds besides its layers. The [module](self) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Header<'a> {
    /// Which way the layers run.
    pub direction: Direction,
    /// The map from the layers' units to the user's.
    pub affine: Affine,
    /// A point whose log-density is below this is an anomaly.
    pub threshold: f32,
    /// The names of the two columns, in UTF-8.
    pub names: [&'a [u8]; 2],
    /// The box that plots show: x from, x to, y from, y to.
    pub view: [f32; 4],
}

/// Writes a model file into `buffer` and returns it, or `None` if it does not fit.
/// The [module](self) has an example.
pub fn encode<'b>(header: &Header, layers: &[Layer], buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    encode_with(header, layers, &[], buffer)
}

/// Like [`encode`], with `sections`, whose tags must rise.
#[doc(hidden)]
pub fn encode_with<'b>(
    header: &Header,
    layers: &[Layer],
    sections: &[Section],
    buffer: &'b mut [u8],
) -> Option<&'b [u8]> {
    let Header { direction, affine: Affine { matrix, offset }, threshold, names, view } = *header;
    let (length, runs_to_base) = (&mut 0, direction == Direction::DataToBase);
    put(&(MAGIC, VERSION, runs_to_base, matrix, offset, layers.len()), buffer, length)?;
    for Weights { w, u, b } in layers.iter().map(Layer::weights) {
        put(&(w, u, b), buffer, length)?;
    }
    put(&(threshold, names, view), buffer, length)?;
    for section in sections {
        put(&(section.tag, section.bytes), buffer, length)?;
    }
    put(&CRC.checksum(buffer.get(..*length)?).to_le_bytes(), buffer, length)?;
    buffer.get(..*length)
}

fn put(value: &impl Serialize, buffer: &mut [u8], length: &mut usize) -> Option<()> {
    *length += postcard::to_slice(value, buffer.get_mut(*length..)?).ok()?.len();
    Some(())
}

/// Checks a model file, hands its layers to `accept` in order, and returns the rest of it.
///
/// ```
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let mut layers = Vec::new();
/// let header = flow_nostd::file::decode(bytes, |layer| Ok(layers.push(layer)))?;
/// assert_eq!((layers.len(), header.names[0]), (16, &b"x"[..]));
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
pub fn decode<'a>(
    bytes: &'a [u8],
    accept: impl FnMut(Layer) -> Result<(), LoadError>,
) -> Result<Header<'a>, LoadError> {
    let contents = read(bytes)?;
    contents.layers().map(|weights| weights.layer()).try_for_each(accept)?;
    Ok(contents.header)
}

/// A model file that has passed its checks.
#[doc(hidden)]
pub struct Contents<'a> {
    pub version: u8,
    pub header: Header<'a>,
    pub(crate) extent: Extent,
    pub(crate) count: usize,
    layers: &'a [u8],
    sections: &'a [u8],
}

impl<'a> Contents<'a> {
    pub fn layers(&self) -> impl Iterator<Item = Weights> {
        let mut rest = self.layers;
        (0..self.count).map_while(move |_| take_layer(&mut rest).ok())
    }

    pub fn sections(&self) -> impl Iterator<Item = Section<'a>> {
        let mut rest = self.sections;
        core::iter::from_fn(move || take_section(&mut rest).ok())
    }
}

fn take_section<'a>(rest: &mut &'a [u8]) -> Result<Section<'a>, LoadError> {
    let &tag = rest.split_off_first().ok_or(LoadError::Damaged)?;
    Ok(Section { tag, bytes: take(rest)? })
}

fn take_layer(rest: &mut &[u8]) -> Result<Weights, LoadError> {
    let [wx, wy, ux, uy, b] = take_floats(rest)?;
    Ok(Weights { w: [wx, wy], u: [ux, uy], b })
}

/// Checks a model file of any version.
#[doc(hidden)]
#[inline(never)]
pub fn read(bytes: &[u8]) -> Result<Contents<'_>, LoadError> {
    let (version, mut body) = open(bytes)?;
    let rest = &mut body;
    let direction = match take::<u32>(rest)? {
        0 => Direction::BaseToData,
        1 => Direction::DataToBase,
        _ => return Err(LoadError::Damaged),
    };
    let [a, b, c, d, x, y] = take_floats(rest)?;
    let affine = Affine { matrix: [[a, b], [c, d]], offset: [x, y] };
    let count = take::<u32>(rest)? as usize;
    if count > MAX_LAYERS {
        return Err(LoadError::TooManyLayers);
    }
    let (layers, mut extent) = (*rest, Extent::EMPTY);
    for _ in 0..count {
        extent.include(&take_layer(rest)?)?;
    }
    let [threshold] = take_floats(rest)?;
    let names = [take(rest)?, take(rest)?];
    let header = Header { direction, affine, threshold, names, view: take_floats(rest)? };
    let (sections, mut last_tag) = (*rest, 0);
    while !rest.is_empty() {
        let Section { tag, .. } = take_section(rest)?;
        if version == 1 || tag <= last_tag {
            return Err(LoadError::Damaged);
        } else if tag < tag::SKIPPABLE {
            return Err(LoadError::NewerVersion);
        }
        last_tag = tag;
    }
    Ok(Contents { version, header, extent, count, layers, sections })
}

/// The version and what lies between it and the checksum, once both are found good.
fn open(bytes: &[u8]) -> Result<(u8, &[u8]), LoadError> {
    if !bytes.starts_with(&MAGIC) {
        return Err(LoadError::NotAModel);
    }
    let (checked, checksum) = bytes.split_last_chunk().ok_or(LoadError::Damaged)?;
    if CRC.checksum(checked) != u32::from_le_bytes(*checksum) {
        return Err(LoadError::Damaged);
    }
    match checked {
        [_, _, _, _, version @ 1..=VERSION, body @ ..] => Ok((*version, body)),
        [_, _, _, _, version, ..] if *version > VERSION => Err(LoadError::NewerVersion),
        _ => Err(LoadError::Damaged),
    }
}

#[inline(never)]
fn take<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> Result<T, LoadError> {
    let (value, after) = postcard::take_from_bytes(rest).map_err(|_| LoadError::Damaged)?;
    *rest = after;
    Ok(value)
}

/// Finite floats. Parsing them in one loop, not a field at a time, saves a kilobyte of flash.
fn take_floats<const N: usize>(rest: &mut &[u8]) -> Result<[f32; N], LoadError> {
    #[inline(never)]
    fn fill(numbers: &mut [f32], rest: &mut &[u8]) -> Result<(), LoadError> {
        for number in &mut *numbers {
            *number = take(rest)?;
        }
        all_finite(numbers).then_some(()).ok_or(LoadError::NotFinite)
    }
    let mut numbers = [0.0; N];
    fill(&mut numbers, rest)?;
    Ok(numbers)
}
