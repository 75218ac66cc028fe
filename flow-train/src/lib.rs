#![doc = include_str!("../README.md")]

mod alarm;
mod autodiff;
mod error;
pub mod files;
mod fit;
mod geometry;
mod job;
mod log;
mod model;
mod monitor;
mod natural;
mod options;
mod order;
#[cfg(feature = "plot")]
mod plot;
mod reference;
mod report;
mod simd;
mod source;
mod summary;
mod survey;

pub use alarm::counter::Performance;
pub use alarm::evaluation::{Evaluation, EvaluationReport, FaultReport, ThresholdReport};
pub use alarm::monitor::{Lookup, Monitor};
pub use alarm::ranking::{RankedPair, Ranking};
pub use error::{Error, TrainError};
pub use fit::{ConditionalReport, DataReport, EnergyReport, Quality, SettingReport};
pub use fit::{train_conditional, train_data, train_energy, train_picture};
pub use flow_nostd::{Direction, Gaussian, LoadError, Sample, Score, Vector2, Verdict};
pub use geometry::{Bounds, BoundsError};
pub use job::{Job, Report, Source, Training};
pub use log::Log;
pub use model::import::{Agreement, Convention, Evidence, ImportError, Imported, import};
pub use model::{Core, Instructions, Model, RowSampler, Sampler, export};
pub use monitor::{MonitorColumn, MonitorDescription, MonitorReport, MonitorSampler, Role};
pub use monitor::{Recording, SampleError, Timing, train_monitor};
pub use options::{Input, InputError, Options, Recipe};
pub use report::{Candidate, Fit, Proceed, Progress};
pub use source::builtin::Target;
pub use source::energy::Energy;
pub use source::family::Family;
pub use source::formula::{Condition, Formula, FormulaError, FormulaFamily};
pub use source::picture::{Picture, PictureError};
pub use source::readings::Readings;
pub use source::readings::clean::ErrorCode;
pub use source::table::{
    Array, Arrays, Columns, Flaw, FlawKind, NoReading, Positions, Rows, Selection, Table,
    TableError, split_names,
};
pub use summary::{Description, Field, LogReport, Value, Warning};
