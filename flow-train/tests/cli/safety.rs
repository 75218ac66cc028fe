use std::io::Read;
use std::process::Stdio;

use flow_nostd::file::Header;
use flow_train::Model;

use crate::{Folder, log, text};

#[test]
fn absurd_options_are_usage_errors() {
    let folder = Folder::new();
    for line in [
        "train --layers 0",
        "train --layers 257",
        "train --steps 0",
        "train --steps 99999999999999999999",
        "train --false-alarm 0",
        "train --false-alarm nan",
        "train --bounds 1,0,0,1",
        "train --bounds inf,inf,0,1",
        "train --bounds 0,nan,0,1",
        "train --bounds 0,x,0,1",
        "train --bounds 0,1e31,0,1",
        "train --bounds 0,1",
        "train --target nothing",
        "train --target u1 --energy x",
        "train --columns a,b",
        "train --plot a.png --no-plot",
        "sample flow.bin -n=-1",
        "export flow.bin",
    ] {
        folder.fail(line, 2, "error");
    }
    assert!(folder.names().is_empty());
}

#[test]
fn a_refusal_leaves_every_file_as_it_was() {
    let folder = Folder::with_model();
    let model = folder.read("flow.bin");
    folder.write("log.csv", log());
    folder.write("bad.csv", "a,b\n1,2\n");
    folder.write("meter.csv", "FLOW,TEMP\n1,2\n");
    folder.write("cut.bin", &model[..40]);
    let names = folder.names();
    for (line, cause) in [
        ("train --energy x^2+", "^"),
        ("train --energy x^2", "--bounds"),
        ("train --energy x-log(x)+y^2 --recipe reference", "diverged"),
        ("train --data bad.csv", "bad.csv: too few rows"),
        ("train --data absent.csv", "absent.csv"),
        ("train --data log.csv --recipe reference", "energies only"),
        ("train --data log.csv --out ./log.csv", "would replace the input"),
        ("train --data log.csv --plot log.csv", "would replace the input"),
        ("train --plot flow.bin", "would replace"),
        ("train --plot absent/flow.png", "absent/flow.png"),
        ("train --out .", "it is a folder"),
        ("train --image log.csv", "PNG or JPEG"),
        ("import log.csv --assume softplus", "not a safetensors file"),
        ("plot flow.bin --out flow.bin", "would replace the input"),
        ("export flow.bin --c --out flow.bin", "would replace the input"),
        ("import log.csv --assume softplus --out bad.csv", "not a model"),
        ("import log.csv --assume softplus --out meter.csv", "not a model"),
        ("import log.csv --assume softplus --out -", "standard output"),
        ("train --steps 1 --out log.csv", "not a model"),
        ("train --steps 1 --out -", "standard output"),
        ("train --plot log.csv", "not a plot"),
        ("train --plot -", "standard output"),
        ("plot flow.bin --out log.csv", "not a plot"),
        ("plot flow.bin --out -", "standard output"),
        ("export flow.bin --c --out log.csv", "not an export"),
        ("train --image log.csv --where x>0", "does not apply to a picture"),
        ("train --energy 0 --where z>0", "unknown name"),
        ("sample cut.bin", "damaged"),
        ("inspect log.csv", "not a flow model"),
    ] {
        folder.fail(line, 1, cause);
    }
    let piped = std::fs::File::open(folder.path("log.csv")).unwrap();
    let output = folder.command("train --data - --out log.csv").stdin(piped).output().unwrap();
    assert!(text(&output.stderr).contains("not a model"));
    assert_eq!(
        (folder.read("flow.bin"), text(&folder.read("log.csv")), folder.names()),
        (model, log(), names)
    );
}

#[test]
fn an_output_replaces_its_own_kind_and_source_can_go_to_standard_output() {
    let folder = Folder::with_model();
    folder.write("empty", "");
    folder.write("cut.bin", &folder.read("flow.bin")[..20]);
    for name in ["empty", "cut.bin"] {
        folder.succeed(&format!("train --steps 5 --plot plot --out {name}"));
        folder.succeed(&format!("export {name} --c --out source"));
    }
    assert_eq!(folder.succeed("export cut.bin --c --out -"), text(&folder.read("source")));
    assert_eq!(folder.names(), ["cut.bin", "empty", "flow.bin", "plot", "source"]);
}

#[test]
fn a_plot_never_takes_the_place_of_the_users_picture() {
    let folder = Folder::new();
    image::GrayImage::from_fn(20, 20, |x, _| [12 * x as u8].into())
        .save(folder.path("logo.png"))
        .unwrap();
    let logo = folder.read("logo.png");
    folder.succeed("train --image logo.png --out logo.bin --steps 20");
    folder.succeed("plot logo.bin");
    assert_eq!(folder.names(), ["logo.bin", "logo.plot.png", "logo.png"]);
    assert_eq!(folder.read("logo.png"), logo);
}

#[test]
fn a_closed_pipe_ends_the_stream_quietly() {
    let folder = Folder::with_model();
    folder.write("many.csv", "1,2\n".repeat(200_000));
    for line in ["sample flow.bin -n 1000000000000", "score flow.bin many.csv"] {
        let mut child =
            folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}");
    }
}

#[test]
fn a_model_with_any_view_is_drawn_or_refused() {
    let folder = Folder::with_model();
    let model = Model::from_bytes(&folder.read("flow.bin")).unwrap();
    for (view, code) in
        [([0.0; 4], 1), ([-3e38, 3e38, 0.0, 1.0], 1), ([1e29, 1.000_001e29, 0.0, 1e-44], 0)]
    {
        folder.write(
            "odd.bin",
            Model::encode(&Header { view, ..model.header() }, model.layers()).unwrap().bytes(),
        );
        assert_eq!(folder.run("plot odd.bin").status.code(), Some(code), "{view:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_costs_no_file() {
    let folder = Folder::with_model();
    let model = folder.read("flow.bin");
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = folder.command("sample flow.bin").stdout(full).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("No space left"));
    // Files may grow to hold a model, but not a plot.
    let script = format!(
        "trap '' XFSZ; ulimit -f 4; exec '{}' --steps 20",
        env!("CARGO_BIN_EXE_flow-train")
    );
    let output = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(&folder.0)
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1) && text(&output.stderr).contains("cannot write flow.png")
    );
    assert_eq!((folder.read("flow.bin"), folder.names()), (model, vec!["flow.bin".into()]));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with_model();
    let before = folder.read("flow.bin");
    std::fs::set_permissions(folder.path("flow.bin"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("flow.bin", folder.path("link.bin")).unwrap();
    folder.succeed("train --steps 5 --no-plot --out link.bin");
    assert!(folder.path("link.bin").is_symlink() && folder.read("flow.bin") != before);
    assert_eq!(folder.path("flow.bin").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn only_what_the_command_wrote_is_replaced() {
    let folder = Folder::with_model();
    let source = "// Run `flow-train export` before you build this.\nint main(void) {}\n";
    folder.write("main.c", source);
    folder.succeed("plot flow.bin --out photo.png");
    // The same picture, as another program would have saved it.
    let photo = image::load_from_memory(&folder.read("photo.png")).unwrap();
    photo.save(folder.path("photo.png")).unwrap();
    let photo = folder.read("photo.png");
    folder.fail("export flow.bin --c --out main.c", 1, "not an export");
    folder.fail("plot flow.bin --out photo.png", 1, "not a plot");
    folder.fail("train --plot photo.png", 1, "not a plot");
    assert_eq!((text(&folder.read("main.c")), folder.read("photo.png")), (source.into(), photo));
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through_and_a_read_only_file_is_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with_model();
    let model = folder.read("flow.bin");
    symlink("later.bin", folder.path("link.bin")).unwrap();
    folder.succeed("train --steps 5 --no-plot --out link.bin");
    assert!(folder.path("link.bin").is_symlink() && folder.read("later.bin").starts_with(b"FLOW"));
    symlink("loop.bin", folder.path("loop.bin")).unwrap();
    folder.fail("train --out loop.bin", 1, "cannot write loop.bin");
    std::fs::set_permissions(folder.path("flow.bin"), PermissionsExt::from_mode(0o444)).unwrap();
    folder.fail("train --steps 5", 1, "flow.bin: it is read-only");
    assert!(folder.path("loop.bin").is_symlink() && folder.read("flow.bin") == model);
}
