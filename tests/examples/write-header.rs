//! Rewrites the C library's header from its source.

use flow_tests::header;

fn main() -> std::io::Result<()> {
    std::fs::write(header::path(), header::generate())
}
