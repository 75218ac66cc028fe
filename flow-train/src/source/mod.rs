//! What a user can ask to have fitted.

pub(crate) mod builtin;
pub(crate) mod energy;
pub(crate) mod family;
pub(crate) mod formula;
pub(crate) mod picture;
pub(crate) mod readings;
pub(crate) mod table;
