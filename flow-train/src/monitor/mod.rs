//! Monitors: models of all of a machine's sensors over time. `docs/monitors.md` has the method.
//!
//! A [`recording`] is surveyed for what its [`columns`] are, and turned into [`features`]. Those
//! are ordered by their [`drift`], and fitted by two [`channels`], each of which is a [`search`]
//! for regimes and flows. Stretches that were held out then set the [`margin`].

mod channels;
mod columns;
mod description;
mod drift;
mod features;
mod margin;
mod mixture;
mod moments;
mod pairs;
pub(crate) mod parts;
mod recording;
mod regime;
mod rivals;
mod sampler;
mod search;
mod table;
mod train;
mod watcher;

pub use description::{MonitorColumn, MonitorDescription, Role};
pub use recording::{Recording, Timing};
pub use sampler::{MonitorSampler, SampleError};
pub use train::{MonitorReport, train_monitor};
pub(crate) use watcher::{Judgement, Watcher};
