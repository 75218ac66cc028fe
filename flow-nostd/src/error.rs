//! Why a model file is refused.

use core::fmt;

/// Why a model file is refused.
///
/// ```
/// use flow_nostd::{Flow, LoadError};
/// let error = Flow::<16>::from_bytes(b"x,y").unwrap_err();
/// assert_eq!(error, LoadError::NotAModel);
/// assert_eq!(error.to_string(), "not a flow model");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u32)] // A whole word keeps the copies of a flow's `Result` aligned.
pub enum LoadError {
    /// The bytes do not start as a model file does.
    NotAModel,
    /// A later release wrote the file.
    NewerVersion,
    /// The file was changed or cut short.
    Damaged,
    /// The model's layers and Gaussians take more places than there is room for.
    TooManyLayers,
    /// A number in the model is infinite or not a number.
    NotFinite,
    /// A layer, a Gaussian, the bounds or the affine map has no inverse.
    NotInvertible,
    /// The model is valid, but too steep or too wide for this flow's numbers.
    OutOfRange,
    /// The model depends on inputs, and this kind of flow takes none.
    NeedsInputs,
    /// The model does not have as many inputs as this flow takes.
    WrongInputs,
    /// The model has a mixture base or bounds, which [`decode`](crate::file::decode) would lose.
    NotPlain,
    /// The model is a monitor, which only a [`Machine`](crate::Machine) loads.
    IsMonitor,
    /// The model is a flow, and a [`Machine`](crate::Machine) was asked to load it.
    NotAMonitor,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAModel => "not a flow model",
            Self::NewerVersion => "the model's format is newer than this release",
            Self::Damaged => "the model is damaged or cut short",
            Self::TooManyLayers => "the model has more layers than there is room for",
            Self::NotFinite => "the model holds a number that is not finite",
            Self::NotInvertible => "the model is not invertible",
            Self::OutOfRange => "the model is too steep or too wide for this number type",
            Self::NeedsInputs => "the model depends on inputs, so it needs a conditional flow",
            Self::WrongInputs => "the model has a different number of inputs",
            Self::NotPlain => "the model has a mixture or bounds",
            Self::IsMonitor => "the model is a monitor, not a flow",
            Self::NotAMonitor => "the model is a flow, not a monitor",
        })
    }
}

impl core::error::Error for LoadError {}

/// The `?` of a `const fn`.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use attempt;
