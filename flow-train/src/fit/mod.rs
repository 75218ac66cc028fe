//! Each kind of fit, from its source to its report.

mod assess;
mod conditional;
pub(crate) mod data;
mod divergence;
mod energy;
pub(crate) mod likelihood;
mod member;

pub(crate) mod progress;
mod scan;
mod settings;
mod strays;
mod target;
mod training_set;
mod worst;

pub use assess::{EnergyReport, Quality};
pub use conditional::{ConditionalReport, SettingReport, train_conditional};
pub use data::{DataReport, train_data};
pub use energy::{train_energy, train_picture};
