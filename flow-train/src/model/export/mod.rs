//! Writes a model as source code, to be compiled into firmware.

mod code;
mod embedded;
mod name;
mod row;
mod standalone;

use flow_nostd::LoadError;

use crate::model::Model;

/// What a model can be exported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Rust statics, for `flow-nostd`. See [`rust`].
    Rust,
    /// A C array of the model's file, for the C library. See [`c`].
    C,
    /// One header with the model and its code, for any compiler of C99 or C++.
    StandaloneC,
    /// The same as a module for MicroPython and CPython.
    Python,
}

/// Why a model cannot be exported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The name cannot start a symbol.
    #[error(
        "the name {0:?} is no identifier; use ASCII letters, digits and underscores, and start with a letter"
    )]
    NotAnIdentifier(String),
    /// The name starts or ends with an underscore, or has two in a row.
    #[error(
        "the name {0:?} would give symbols that are reserved; use underscores only singly, between letters or digits"
    )]
    LooseUnderscore(String),
    /// The name is a keyword.
    #[error("the name {name:?} is reserved in {language}; choose another")]
    Keyword {
        /// The name.
        name: String,
        /// The language that reserves it.
        language: &'static str,
    },
    /// A chip would refuse the model.
    #[error(transparent)]
    Model(#[from] LoadError),
}

/// The model as source code. Every symbol starts with `name`, so that a program can hold several
/// models. `source_name` is where the model came from, for the comment at the top.
///
/// ```
/// use flow_train::export::{self, Format};
/// # let model = flow_train::Model::from_bytes(include_bytes!("../../../tests/cases/version-2/log.bin"))?;
///
/// let header = export::source(&model, Format::StandaloneC, Some("pump"), "pump.bin")?;
/// assert!(header.contains("pump_verdict pump_update(pump_state *state, const float *readings)"));
/// assert!(export::source(&model, Format::Python, Some("2 pumps"), "pump.bin").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn source(
    model: &Model,
    format: Format,
    name: Option<&str>,
    source_name: &str,
) -> Result<String, ExportError> {
    if let Some(name) = name {
        name::check(name, format)?;
    }
    let in_c = name.unwrap_or(DEFAULT_IN_C);
    Ok(match format {
        Format::Rust => embedded::rust(model, name, source_name),
        Format::C => embedded::c(model, in_c, source_name),
        Format::StandaloneC => standalone::c(model, in_c, source_name)?,
        Format::Python => standalone::python(model, name, source_name)?,
    })
}

/// C has no modules, so its symbols always need a name.
const DEFAULT_IN_C: &str = "flow";

/// Rust source that defines the model twice, as `FLOW` and as `FIXED_FLOW`. Both are `static`s
/// that live in flash, and the linker drops one that is not used. It suits `mod` and `include!`.
/// For a model with inputs they are conditional flows. `POLICY` has the rules of its alarm.
///
/// For a monitor it defines `MACHINE`, and the length of its rows as `COLUMNS`.
///
/// ```
/// # let model = flow_train::Model::from_bytes(include_bytes!("../../../tests/cases/version-2/mixture.bin"))?;
/// assert!(flow_train::export::rust(&model, "flow.bin").contains("pub static FLOW"));
/// # Ok::<(), flow_train::LoadError>(())
/// ```
pub fn rust(model: &Model, source_name: &str) -> String {
    embedded::rust(model, None, source_name)
}

/// A C header that defines the model's file as the array `flow_model`, the length of the
/// array of places that it needs as `FLOW_MODEL_LAYERS`, `FLOW_MODEL_INPUTS`, and the length of a
/// row, inputs included, as `FLOW_MODEL_COLUMNS`. `FLOW_MODEL_IS_MONITOR` is 0 or 1.
///
/// ```
/// # let model = flow_train::Model::from_bytes(include_bytes!("../../../tests/cases/version-2/mixture.bin"))?;
/// assert!(flow_train::export::c(&model, "flow.bin").contains("#define FLOW_MODEL_INPUTS 0"));
/// # Ok::<(), flow_train::LoadError>(())
/// ```
pub fn c(model: &Model, source_name: &str) -> String {
    embedded::c(model, DEFAULT_IN_C, source_name)
}
