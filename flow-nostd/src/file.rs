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

use crate::binary::all_finite;
use crate::extent::Extent;
use crate::{Affine, Direction, Layer, LoadError, MAX_LAYERS, Weights};

const MAGIC: [u8; 4] = *b"FLOW";
/// The format version that this release writes.
pub const VERSION: u8 = 1;
const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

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
    let mut length = 0;
    put(&(MAGIC, VERSION, header.direction, header.affine, layers.len()), buffer, &mut length)?;
    for layer in layers {
        put(&layer.weights(), buffer, &mut length)?;
    }
    put(&(header.threshold, header.names, header.view), buffer, &mut length)?;
    put(&CRC.checksum(buffer.get(..length)?).to_le_bytes(), buffer, &mut length)?;
    buffer.get(..length)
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
pub(crate) struct Contents<'a> {
    pub header: Header<'a>,
    pub extent: Extent,
    pub count: usize,
    layers: &'a [u8],
}

impl Contents<'_> {
    pub fn layers(&self) -> impl Iterator<Item = Weights> {
        let mut rest = self.layers;
        (0..self.count).map_while(move |_| take_layer(&mut rest).ok())
    }
}

fn take_layer(rest: &mut &[u8]) -> Result<Weights, LoadError> {
    let [wx, wy, ux, uy, b] = take_floats(rest)?;
    Ok(Weights { w: [wx, wy], u: [ux, uy], b })
}

#[inline(never)]
pub(crate) fn read(bytes: &[u8]) -> Result<Contents<'_>, LoadError> {
    let rest = &mut open(bytes)?;
    let direction = take(rest)?;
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
    if !rest.is_empty() {
        return Err(LoadError::Damaged);
    }
    Ok(Contents { header, extent, count, layers })
}

/// What lies between the version and the checksum, once both are found good.
fn open(bytes: &[u8]) -> Result<&[u8], LoadError> {
    if !bytes.starts_with(&MAGIC) {
        return Err(LoadError::NotAModel);
    }
    let (checked, checksum) = bytes.split_last_chunk().ok_or(LoadError::Damaged)?;
    if CRC.checksum(checked) != u32::from_le_bytes(*checksum) {
        return Err(LoadError::Damaged);
    }
    match checked {
        [_, _, _, _, VERSION, body @ ..] => Ok(body),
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
