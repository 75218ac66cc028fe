use crate::{Folder, text};

#[test]
fn each_format_takes_a_name_and_can_be_written_again() {
    let folder = Folder::new();
    folder.write("flow.bin", include_bytes!("../cases/version-2/log.bin"));
    for (format, plain, named) in [
        ("--rust", "pub static FLOW:", "pub static PUMP_FLOW:"),
        ("--c", "uint8_t flow_model[", "uint8_t pump_model["),
        ("--c --standalone", "float flow_log_prob(", "float pump_log_prob("),
        ("--python", "def log_prob(", "def pump_log_prob("),
    ] {
        folder.succeed(&format!("export flow.bin {format} --out source"));
        assert!(text(&folder.read("source")).contains(plain), "{format}");
        folder.succeed(&format!("export flow.bin {format} --name pump --out source"));
        folder.fail(
            &format!("export flow.bin {format} --name a-b --out source"),
            1,
            "no identifier",
        );
        assert!(text(&folder.read("source")).contains(named), "{format}");
    }
    folder.fail("export flow.bin --rust --standalone", 2, "--standalone");
}
