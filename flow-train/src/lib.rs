#![doc = include_str!("../README.md")]

mod assess;
mod batch;
mod blueprint;
mod bounds;
mod constraint;
mod data;
mod energy;
mod error;
pub mod export;
mod formula;
mod frame;
mod import;
mod journal;
mod link;
mod model;
mod natural;
mod number;
mod options;
#[cfg(test)]
mod oracle;
mod picture;
mod readings;
mod reference;
mod report;
mod survey;
mod table;
mod targets;
mod threads;
mod train;

pub use batch::Sampler;
pub use bounds::{Bounds, BoundsError};
pub use data::train_data;
pub use energy::Energy;
pub use error::TrainError;
pub use flow_nostd::{Direction, LoadError, Sample, Vector2};
pub use formula::{Formula, FormulaError};
pub use import::{ImportError, import};
pub use model::Model;
pub use options::{Options, Recipe};
pub use picture::{Picture, PictureError};
pub use readings::Readings;
pub use report::{DataReport, EnergyReport, Fit, Progress, Quality};
pub use table::{Columns, Table, TableError};
pub use targets::Target;
pub use train::{train_energy, train_picture};
