//! The C library's header.

use std::path::PathBuf;

use crate::root;

/// Where it is kept.
pub fn path() -> PathBuf {
    root().join("flow-nostd/c/include/flow.h")
}

/// What cbindgen makes of the library's source.
pub fn generate() -> String {
    let library = root().join("flow-nostd/c");
    let config = cbindgen::Config::from_file(library.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(library.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}
