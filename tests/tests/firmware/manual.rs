//! The commands of `docs/firmware.md`, and a new crate made of nothing but the files that it lists.

use std::fs;
use std::path::{Path, PathBuf};

use flow_tests::firmware::{Core, Workshop, cargo, elf, flash_and_ram, take_turn};
use flow_tests::process::output;
use flow_tests::root;
use flow_train::export;

use crate::{PUMP, RING, Twin, assert_same_samples, parse, with_hostile_names};

/// Writes out each code block of the section whose previous paragraph is just a file's name.
fn follow(heading: &str, folder: &Path) {
    let manual = fs::read_to_string(root().join("docs/firmware.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let parts: Vec<_> = section.split("```").collect();
    for [prose, block] in parts.as_chunks().0 {
        let last_line = prose.trim_end().lines().last().unwrap_or_default();
        let Some(name) = last_line.strip_prefix('`').and_then(|line| line.strip_suffix("`:"))
        else {
            continue;
        };
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, block.split_once('\n').unwrap().1).unwrap();
    }
}

/// The crate's folder, with the checkout beside it as the manual has it.
fn new_crate(workshop: &Workshop) -> PathBuf {
    std::os::unix::fs::symlink(root(), workshop.folder().join("flow")).unwrap();
    let folder = workshop.folder().join("my-firmware");
    follow("A crate of your own", &folder);
    fs::copy(workshop.folder().join("flow.bin"), folder.join("flow.bin")).unwrap();
    folder
}

#[test]
fn the_manuals_crate_runs_from_a_file_and_from_flash() {
    let model = with_hostile_names(&PUMP);
    let workshop = Workshop::new(model.bytes());
    let folder = new_crate(&workshop);
    let expected = Twin::new(Core::M0, &model).samples(5);
    let run = || {
        // This changes nothing on a bare-metal target, but lets it share the examples' builds.
        let mut cargo = cargo(Core::M0, &folder);
        cargo.env("CARGO_PROFILE_RELEASE_PANIC", "abort");
        let rows = output(cargo.args(["run", "--release"]));
        rows.iter().map(|row| parse(row)).collect::<Vec<_>>()
    };
    assert_eq!(run(), expected);
    let (flash_with_loader, ram) = flash_and_ram(&elf(Core::M0, "my-firmware"));

    follow("A model in flash", &folder);
    fs::write(folder.join("src/model.rs"), export::rust(&model, "\n}*/\\")).unwrap();
    assert_eq!(run(), expected);
    let (flash, static_ram) = flash_and_ram(&elf(Core::M0, "my-firmware"));
    assert!(flash < flash_with_loader && static_ram == ram, "{flash} and {static_ram} bytes");
}

#[test]
fn cargo_run_takes_a_model_from_the_folder_that_it_is_run_in() {
    let scratch = tempfile::tempdir_in(root().join("examples/qemu")).unwrap();
    fs::write(scratch.path().join("flow.bin"), RING.bytes()).unwrap();
    let relative = Path::new(scratch.path().file_name().unwrap()).join("flow.bin");
    for core in [Core::M33, Core::Rv32imc] {
        let _turn = take_turn(core);
        let mut cargo = Workshop::new(&[]).qemu("run", core, "sampler");
        let lines = output(cargo.env("FLOW_MODEL", &relative).env_remove("PWD"));
        assert_same_samples(&lines, core, &RING);
    }
}
