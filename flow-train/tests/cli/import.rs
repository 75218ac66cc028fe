use crate::{Folder, colours, json, text};

#[test]
fn imported_weights_can_be_inspected_plotted_and_exported() {
    let folder = Folder::new();
    folder.write("w.safetensors", include_bytes!("../cases/normflows-16.safetensors"));
    folder.succeed("import w.safetensors");
    let description = json(&folder.succeed("inspect flow.bin --json"));
    assert!(description["layers"] == 16 && description["direction"] == "base-to-data");
    assert!(folder.succeed("inspect flow.bin").contains("sampling is closed-form"));
    folder.succeed("plot flow.bin");
    folder.succeed("plot flow.bin --layers --out layers.png");
    assert!(colours(&folder.read("flow.png")) > 200 && colours(&folder.read("layers.png")) > 200);
    folder.succeed("export flow.bin --c --out model.h");
    assert_eq!(text(&folder.read("model.h")), folder.succeed("export flow.bin --c"));
    assert!(folder.succeed("export flow.bin --rust").contains("pub static FLOW"));
}
