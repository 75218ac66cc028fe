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

mod checksum;
mod read;

use serde::Serialize;

use self::checksum::checksum;
pub use self::read::{Contents, read, read_any};
pub(crate) use self::read::{Floats, Reader, Weights};
use crate::affine::Affine;
use crate::chain::Direction;
use crate::error::{LoadError, attempt};
use crate::extent::Extent;
use crate::layer::Layer;

const MAGIC: [u8; 4] = *b"FLOW";
/// The format version that this release writes. It reads every earlier one too.
pub const VERSION: u8 = 2;

/// The most places that a model may take: one for each layer, and for each Gaussian of a mixture.
pub const MAX_LAYERS: usize = 256;
/// The most inputs that a model may have.
pub const MAX_INPUTS: usize = 4;
/// The most segments in the maps of all of a model's inputs.
pub const MAX_SEGMENTS: usize = 48;
/// What a term of the inputs moves: two scales' logarithms, the shear, the offset and the threshold.
pub(crate) const PER_TERM: usize = 6;

/// How many terms so many inputs have: each input, and each product of two.
pub const fn term_count(inputs: usize) -> usize {
    inputs + inputs * (inputs + 1) / 2
}

/// What a section holds. A reader must understand each tag below [`SKIPPABLE`](tag::SKIPPABLE).
#[allow(missing_docs, reason = "docs/format.md specifies each")]
pub mod tag {
    pub const BASE: u8 = 1;
    pub const BOUNDS: u8 = 2;
    pub const INPUTS: u8 = 3;
    pub const INPUT_MAPS: u8 = 4;
    pub const WEIGHTS: u8 = 5;
    pub const EXTRAPOLATION: u8 = 6;
    pub const MONITOR: u8 = 8;
    pub const SKIPPABLE: u8 = 64;
    pub const PERSISTENCE: u8 = 64;
    pub const INPUT_NAMES: u8 = 65;
    pub const POSITIONS: u8 = 66;
    pub const MISSING: u8 = 67;
    pub const BASELINES: u8 = 68;
    pub const DESCRIPTION: u8 = 72;
    pub const RIVALS: u8 = 73;
}

/// A part of a model that not every model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// One of the [`tag`]s.
    pub tag: u8,
    /// Its contents.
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
pub fn encode_with<'b>(
    header: &Header,
    layers: &[Layer],
    sections: &[Section],
    buffer: &'b mut [u8],
) -> Option<&'b [u8]> {
    let Header { direction, affine: Affine { matrix, offset }, threshold, names, view } = *header;
    let (length, runs_to_base) = (&mut 0, direction == Direction::DataToBase);
    put(&(MAGIC, VERSION, runs_to_base, matrix, offset, layers.len()), buffer, length)?;
    for Layer { w, u, b, .. } in layers {
        put(&[w.x, w.y, u.x, u.y, *b], buffer, length)?;
    }
    put(&(threshold, names, view), buffer, length)?;
    for section in sections {
        put(&(section.tag, section.bytes), buffer, length)?;
    }
    put(&checksum(buffer.get(..*length)?).to_le_bytes(), buffer, length)?;
    buffer.get(..*length)
}

fn put(value: &impl Serialize, buffer: &mut [u8], length: &mut usize) -> Option<()> {
    *length += postcard::to_slice(value, buffer.get_mut(*length..)?).ok()?.len();
    Some(())
}

/// What it takes to hold a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Shape {
    /// One for each layer, and for each Gaussian of a mixture.
    pub places: usize,
    /// Unless this is 0, the model needs a conditional flow.
    pub inputs: usize,
}

/// The shape of the model in a file, at compile time if you like.
///
/// ```
/// use flow_nostd::{ConditionalFlow, file};
///
/// const BYTES: &[u8] = include_bytes!("../../tests/models/rings.bin");
/// const SHAPE: file::Shape = match file::shape(BYTES) {
///     Ok(shape) => shape,
///     Err(_) => panic!("not a model"),
/// };
/// assert!(ConditionalFlow::<{ SHAPE.places }, { SHAPE.inputs }>::from_bytes(BYTES).is_ok());
/// ```
pub const fn shape(bytes: &[u8]) -> Result<Shape, LoadError> {
    let contents = attempt!(read(bytes));
    Ok(Shape { places: contents.places(), inputs: contents.inputs })
}

/// Checks a model file, hands its layers to `accept` in order, and returns its header.
///
/// It refuses a model that those do not describe: one with a mixture base, bounds or inputs.
///
/// ```
/// # let bytes = include_bytes!("../../tests/models/split-ring.bin");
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
    if contents.inputs > 0 {
        return Err(LoadError::NeedsInputs);
    }
    if contents.gaussians() > 0 || !contents.bounds.0.is_empty() {
        return Err(LoadError::NotPlain);
    }
    let mut extent = Extent::EMPTY;
    extent.include_layers::<crate::Fixed>(contents.layers)?;
    contents.layers().try_for_each(accept)?;
    Ok(contents.header)
}
