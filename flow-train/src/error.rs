//! Why a job is refused.

use std::fmt::Display;
use std::io;

use flow_nostd::LoadError;

use crate::export::ExportError;
use crate::{FormulaError, ImportError, InputError, PictureError, SampleError, TableError};

/// Why a job was not done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A model file is refused.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A formula or a condition has a mistake.
    #[error(transparent)]
    Formula(#[from] FormulaError),
    /// An input's range has a mistake.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A table is refused.
    #[error(transparent)]
    Table(#[from] TableError),
    /// A picture is refused.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// Weights are refused.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// An export is refused.
    #[error(transparent)]
    Export(#[from] ExportError),
    /// A monitor has no rows to draw.
    #[error(transparent)]
    Sample(#[from] SampleError),
    /// A target cannot be fitted.
    #[error(transparent)]
    Train(#[from] TrainError),
    /// What was asked for cannot be done, for this reason.
    #[error("{0}")]
    Refused(String),
    /// An error that concerns this file or option.
    #[error("{0}")]
    About(String, #[source] Box<Error>),
}

impl Error {
    /// This error, as one that concerns a file or an option.
    pub fn about(self, subject: impl Display) -> Self {
        Self::About(subject.to_string(), Box::new(self))
    }

    /// The error itself, without what it [concerns](Self::About).
    pub fn cause(&self) -> &Self {
        if let Self::About(_, cause) = self { cause.cause() } else { self }
    }

    /// The whole message: what it concerns, what is wrong, and why.
    pub fn message(&self) -> String {
        let first: &dyn std::error::Error = self;
        let chain = std::iter::successors(Some(first), |error| error.source());
        chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Says which file or option an error concerns.
pub(crate) trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| error.into().about(subject))
    }
}

/// Returns [`Error::Refused`] with this message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::Refused(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Why a target cannot be fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// An option is past its limits.
    #[error("{option} must be from {from} to {to}")]
    OutOfRange {
        /// The field of [`Options`](crate::Options).
        option: &'static str,
        /// Its least value.
        from: String,
        /// Its greatest value.
        to: String,
    },
    /// The base was asked to have more Gaussians than there are places.
    #[error(
        "{components} Gaussians take a place each, and there are only {places}; raise --layers"
    )]
    TooManyComponents {
        /// The Gaussians asked for.
        components: usize,
        /// The most places.
        places: usize,
    },
    /// The reference recipe was asked to fit data or a picture.
    #[error("the reference recipe fits energies only")]
    ReferenceNeedsEnergy,
    /// The reference recipe was asked for a cheaper model, or for a mixture.
    #[error("the reference recipe puts a layer in every place; leave out --kl and --components")]
    ReferenceHasOneSize,
    /// The reference recipe was asked to fit a family of targets.
    #[error("the reference recipe takes no inputs")]
    ReferenceTakesNoInputs,
    /// A family of targets cannot be fitted at one setting of its inputs.
    #[error("at {setting}")]
    At {
        /// The inputs, with their values.
        setting: String,
        /// What is wrong there.
        #[source]
        cause: Box<TrainError>,
    },
    /// A picture was placed in a box with an open side.
    #[error("a picture fills its bounds, so they must be finite")]
    UnboundedPicture,
    /// The energy is undefined or infinite at every point tried.
    #[error(
        "no mass found: the energy is undefined or infinite at every point tried; give --bounds round the place where it is finite"
    )]
    NoMass,
    /// The density does not fall off.
    #[error(
        "the density exp(-energy) has no finite integral: it does not fall off along {0}; check the formula's sign, or restrict it with --bounds"
    )]
    NoDecay(&'static str),
    /// The density has a pole with infinite mass.
    #[error("the density exp(-energy) has no finite integral: it grows without limit near ({:.4}, {:.4}); leave that place out with --bounds", .0[0], .0[1])]
    Pole([f64; 2]),
    /// The density has detail near this place that the survey cannot resolve.
    #[error("the density is too thin or too sharp to survey near ({:.4}, {:.4}); widen that feature, or restrict it with --bounds", .0[0], .0[1])]
    TooFine([f64; 2]),
    /// Most of the survey's draws fell where the density is zero.
    #[error(
        "the density is scattered over specks that are too fine to survey; restrict it with --bounds"
    )]
    TooIntricate,
    /// A chip's `f32` cannot resolve the target.
    #[error(
        "{name} lies near {centre:.3e} with a spread of {spread:.1e}, which a model's 32-bit numbers cannot resolve; subtract an offset or a trend, or change its units"
    )]
    BeyondF32 {
        /// The coordinate or column.
        name: String,
        /// Where the target lies.
        centre: f64,
        /// Its standard deviation.
        spread: f64,
    },
    /// There is too little data.
    #[error("too few rows: {found} with two readings, and a fit needs at least {needed}")]
    TooFewRows {
        /// The usable rows.
        found: usize,
        /// The least that will do.
        needed: usize,
    },
    /// Too little of the data lies within the bounds.
    #[error("too few rows: {found} within --bounds, and a fit needs at least {needed}")]
    TooFewWithinBounds {
        /// The usable rows.
        found: usize,
        /// The least that will do.
        needed: usize,
    },
    /// There is too little data for a monitor of so many columns.
    #[error("too few {}: {found} are usable, and these columns need at least {needed}; {}", if *.window > 1 { "windows" } else { "rows" }, if *.window > 1 { "log for longer, or lower --window" } else { "log for longer, or choose fewer --columns" })]
    TooFewToMonitor {
        /// The usable rows, or windows.
        found: usize,
        /// The least that will do.
        needed: usize,
        /// The rows in a window.
        window: u16,
    },
    /// There are more columns than a monitor can have.
    #[error(
        "{found} columns hold readings, and a monitor takes at most {most}; choose some with --columns"
    )]
    TooManyColumns {
        /// The columns given.
        found: usize,
        /// The most that will do.
        most: usize,
    },
    /// Every column is left out, for these reasons.
    #[error("there is no column to watch: {0}")]
    NothingToWatch(String),
    /// A monitor was given this option, which only a flow has.
    #[error("--{0} applies to a flow of two columns, not to a monitor")]
    NotForMonitors(&'static str),
    /// The base was asked to have so many Gaussians that some would collapse onto single rows.
    #[error("{rows} rows can hold at most {most} Gaussians; lower --components")]
    TooFewRowsForComponents {
        /// The usable rows.
        rows: usize,
        /// The most Gaussians that they allow.
        most: usize,
    },
    /// An input has one value.
    #[error("input {0:?} is constant, so nothing can depend on it; leave it out of --given")]
    ConstantInput(String),
    /// A column has one value.
    #[error(
        "column {0:?} is constant, so it has no density; a plain threshold on the other column will do"
    )]
    ConstantColumn(String),
    /// One column is a linear function of the other.
    #[error(
        "the points all lie on one straight line, so they have no density in the plane; one column repeats the other"
    )]
    Collinear,
    /// The reference recipe, which has no guard, left the finite numbers.
    #[error(
        "the reference recipe diverged: it needs an energy and a gradient that are finite at every sample, which they are not outside a --where region or past an edge such as that of log(x); keep it within --bounds, or use the default recipe"
    )]
    Diverged,
    /// The progress callback asked for it.
    #[error("training was cancelled")]
    Cancelled,
    /// The trained flow is not a valid model.
    #[error("training gave no usable model")]
    Unusable(#[from] LoadError),
}
