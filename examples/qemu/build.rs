//! Links with the memory map of the machine that QEMU has for this core.

fn main() {
    let target = std::env::var("TARGET").unwrap();
    let machine = match target.split('-').next().unwrap() {
        "thumbv6m" => "microbit",
        "thumbv8m.main" => "mps2-an505",
        core if core.starts_with("riscv32") => "virt",
        _ => "mps2-an386",
    };
    println!("cargo::rustc-link-search={}/memory/{machine}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
}
