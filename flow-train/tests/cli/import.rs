use crate::{Folder, colours, json, text};

#[test]
fn imported_weights_can_be_inspected_plotted_and_exported() {
    let folder = Folder::new();
    folder.write("w.safetensors", include_bytes!("../cases/weights/normflows-16.safetensors"));
    folder.succeed("import w.safetensors --assume softplus");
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

#[test]
fn an_import_needs_evidence() {
    let folder = Folder::new();
    let points = include_str!("../cases/weights/data-to-base.csv");
    folder.write("w.safetensors", include_bytes!("../cases/weights/data-to-base.safetensors"));
    folder.write("other.csv", include_str!("../cases/weights/leaky-relu.csv"));
    folder.fail("import w.safetensors", 1, "numpy.savetxt('points.csv'");
    folder.fail("import w.safetensors --check other.csv", 1, "no convention gives");
    folder.fail("import w.safetensors --check other.csv --assume raw", 2, "cannot be used with");
    folder.fail("import w.safetensors --assume relu", 2, "softplus-from-data");
    assert_eq!(folder.names(), ["other.csv", "w.safetensors"]);

    folder.write("pairs.csv", "x,y\n0.1,0.2\n0.5,0.1\n0.3,0.9\n");
    folder.fail("import w.safetensors --check pairs.csv", 1, "needs the columns x, y and log_prob");

    let bare = points.split_once('\n').unwrap().1;
    let indexed = bare.lines().enumerate().map(|(k, row)| format!("{k},{row}\n"));
    for table in [
        points.to_owned(),
        bare.replace(',', " "),
        format!("z1,z2,logp\n{bare}"),
        ",x,y,log_prob\n".to_owned() + &indexed.collect::<String>(),
    ] {
        folder.write("points.csv", table);
        let report = folder.succeed("import w.safetensors --check points.csv");
        assert!(report.contains("softplus-from-data matches"), "{report}");
    }
}
