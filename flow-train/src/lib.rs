#![doc = include_str!("../README.md")]

mod alarm;
mod autodiff;
mod error;
mod fit;
mod geometry;
mod model;
mod natural;
mod options;
mod reference;
mod report;
mod simd;
mod source;
mod survey;

pub use alarm::evaluation::{Evaluation, EvaluationReport, Performance};
pub use alarm::monitor::{Monitor, Verdict};
pub use alarm::ranking::{RankedPair, Ranking};
pub use error::TrainError;
pub use fit::*;
pub use flow_nostd::{Direction, LoadError, Sample, Vector2};
pub use geometry::{Bounds, BoundsError};
pub use model::*;
pub use options::*;
pub use report::*;
pub use source::builtin::Target;
pub use source::energy::*;
pub use source::formula::*;
pub use source::picture::*;
pub use source::readings::Readings;
pub use source::readings::clean::ErrorCode;
pub use source::table::{
    Columns, Flaw, FlawKind, Positions, Rows, Selection, Table, TableError, split_names,
};
