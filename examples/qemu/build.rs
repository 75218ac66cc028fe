//! Links with the memory map of the machine that QEMU has for this core.

fn main() {
    let target = std::env::var("TARGET").unwrap();
    println!("cargo::rustc-link-search={}/memory/{target}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
}
