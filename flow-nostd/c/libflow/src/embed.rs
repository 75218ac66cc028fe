//! The library of one embedded model: what to build, and its header.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flow_nostd::{Arithmetic, BorrowedFlow, DynamicConditionalFlow, Fixed, Float, LoadError};
use flow_nostd::{MAX_INPUTS, MAX_LAYERS, Machine, MachineState, Place, Slope, State, file};

/// How a header of ours starts. No other file is replaced.
const BANNER: &str = "// Written by `cargo libflow --embed`.";

/// A model that the core can run.
pub struct Embedded {
    pub bytes: Vec<u8>,
    pub name: String,
    has_fpu: bool,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Flow { inputs: usize },
    Machine { columns: usize },
}

impl Embedded {
    pub fn new(path: &Path, name: String, has_fpu: bool) -> Result<Self> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric());
        ensure!(
            name.starts_with(char::is_alphabetic) && name.split('_').all(is_word),
            "the name {name:?} must be ASCII letters and digits with single underscores between \
             them, and start with a letter"
        );
        ensure!(!name.eq_ignore_ascii_case("flow"), "the name \"flow\" is the library's own");
        let about = || path.display().to_string();
        let bytes = fs::read(path).with_context(about)?;
        let kind = match file::shape(&bytes) {
            Err(LoadError::IsMonitor) => {
                Machine::from_bytes(&bytes).map(|own| Kind::Machine { columns: own.width() })
            }
            Ok(shape) if has_fpu => check::<Float>(&bytes, shape.inputs),
            Ok(shape) => check::<Fixed>(&bytes, shape.inputs),
            Err(error) => Err(error),
        };
        Ok(Self { kind: kind.with_context(about)?, bytes, name, has_fpu })
    }

    /// Those of the package `flow-embedded`.
    pub fn features(&self) -> String {
        let kind = match self.kind {
            Kind::Flow { inputs: 0 } => "",
            Kind::Flow { .. } => "inputs",
            Kind::Machine { .. } => "machine",
        };
        if self.has_fpu { format!("fpu,{kind}") } else { kind.into() }
    }

    /// Where the header goes, beside `library`.
    pub fn header_path(&self, library: &Path) -> Result<PathBuf> {
        let path = library.with_file_name(format!("{}.h", self.name));
        let is_ours = fs::read(&path).map_or(true, |old| old.starts_with(BANNER.as_bytes()));
        ensure!(is_ours, "{} is not a header that this tool wrote; move it first", path.display());
        Ok(path)
    }

    pub fn header(&self) -> String {
        let (name, capitals) = (&self.name, self.name.to_uppercase());
        let (columns, state_bytes, functions) = match self.kind {
            Kind::Flow { inputs } => (2 + inputs, size_of::<State>(), self.flow_functions(inputs)),
            Kind::Machine { columns } => {
                let room = size_of::<f32>() * Machine::ROOM * columns;
                (columns, size_of::<MachineState>() + room, String::new())
            }
        };
        let words = state_bytes.div_ceil(size_of::<u32>());
        format!(
            r#"{BANNER} The manual's docs/c.md describes it.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

// The values in a row: the columns and then any inputs, as `flow-train inspect` lists them.
#define {capitals}_COLUMNS {columns}

// What the alarm remembers. All zeros are a quiet state.
typedef struct {{
    uint32_t opaque[{words}];
}} {name}_state;

typedef struct {{
    float log_prob;  // NaN if the row has none
    bool anomaly;
    bool alarm;
    int32_t sensor;  // the index of the column to blame, or -1
}} {name}_verdict;

// The verdict on the next row.
{name}_verdict {name}_update({name}_state *state, const float *readings);
{functions}
#ifdef __cplusplus
}}
#endif
"#
        )
    }

    fn flow_functions(&self, inputs: usize) -> String {
        let (name, last) = (&self.name, if inputs > 0 { ", const float *inputs" } else { "" });
        format!(
            "// The log-density, or -FLT_MAX where there is none.
float {name}_log_prob(float x, float y{last});
// Whether that is below the threshold. It has no memory, and knows no error codes.
bool {name}_is_anomaly(float x, float y{last});
// Writes x, y and their log-density, from two words of random bits.
void {name}_sample(uint32_t first, uint32_t second, float out[3]{last});
"
        )
    }
}

/// Loads a flow here, where a refusal can give its cause.
fn check<A: Arithmetic>(bytes: &[u8], inputs: usize) -> Result<Kind, LoadError> {
    let mut places = vec![Place::default(); MAX_LAYERS];
    if inputs == 0 {
        BorrowedFlow::<A>::from_bytes_in(bytes, &mut places)?;
    } else {
        let slopes = vec![Slope::default(); MAX_LAYERS * MAX_INPUTS];
        DynamicConditionalFlow::<A, _, _>::from_bytes_in(bytes, places, slopes)?;
    }
    Ok(Kind::Flow { inputs })
}
