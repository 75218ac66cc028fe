//! Derivatives: forward-mode dual numbers, and the links that join one layer's to the next's.

mod dual;
mod link;
#[cfg(test)]
pub(crate) mod oracle;

pub(crate) use dual::{Dual, fixed_point, variable_point};
pub(crate) use link::{Partials, Trace};
