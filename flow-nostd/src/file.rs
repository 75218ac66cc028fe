//! The model file. `docs/format.md` is its specification.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::{Deserialize, Serialize};

use crate::{Affine, Direction, Layer, LoadError, MAX_LAYERS, Vector2};

const MAGIC: [u8; 4] = *b"FLOW";
/// The format version that this release writes.
pub const VERSION: u8 = 1;
const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// What a model holds besides its layers.
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Serialize, Deserialize)]
struct StoredLayer {
    w: [f32; 2],
    u: [f32; 2],
    b: f32,
}

/// Writes a model file into `buffer` and returns it, or `None` if it does not fit.
pub fn encode<'b>(header: &Header, layers: &[Layer], buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    let mut length = 0;
    put(&(MAGIC, VERSION, header.direction, header.affine, layers.len()), buffer, &mut length)?;
    for layer in layers {
        put(
            &StoredLayer { w: layer.w.into(), u: layer.u.into(), b: layer.b },
            buffer,
            &mut length,
        )?;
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
pub fn decode<'a>(
    bytes: &'a [u8],
    mut accept: impl FnMut(Layer) -> Result<(), LoadError>,
) -> Result<Header<'a>, LoadError> {
    let mut rest = open(bytes)?;
    let (direction, affine, count): (Direction, Affine, u32) = take(&mut rest)?;
    if count > MAX_LAYERS as u32 {
        return Err(LoadError::TooManyLayers);
    }
    for _ in 0..count {
        let StoredLayer { w, u, b } = take(&mut rest)?;
        let layer = Layer::new(Vector2::from(w), Vector2::from(u), b);
        require_finite(&[w[0], w[1], u[0], u[1], b, layer.c])?;
        if layer.c <= -1.0 {
            return Err(LoadError::NotInvertible);
        }
        accept(layer)?;
    }
    let (threshold, names, view): (f32, [&[u8]; 2], [f32; 4]) = take(&mut rest)?;
    if !rest.is_empty() {
        return Err(LoadError::Damaged);
    }
    for numbers in [affine.matrix.as_flattened(), &affine.offset, &[threshold], &view] {
        require_finite(numbers)?;
    }
    Ok(Header { direction, affine, threshold, names, view })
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

fn take<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> Result<T, LoadError> {
    let (value, after) = postcard::take_from_bytes(rest).map_err(|_| LoadError::Damaged)?;
    *rest = after;
    Ok(value)
}

fn require_finite(numbers: &[f32]) -> Result<(), LoadError> {
    numbers.iter().all(|v| v.is_finite()).then_some(()).ok_or(LoadError::NotFinite)
}
