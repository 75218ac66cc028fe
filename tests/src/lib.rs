//! What the tests and the chip's benchmark share.

pub mod figures;
pub mod firmware;
pub mod header;
pub mod models;
pub mod process;
#[path = "../../flow-nostd/tests/flow/reference.rs"]
pub mod reference;
pub mod rivals;

use std::path::Path;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}
