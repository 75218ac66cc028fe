//! From a density to an alarm that holds, and from other logs to how well it does.

pub(crate) mod monitor;
mod notes;
