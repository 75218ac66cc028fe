//! A new firmware crate, made of nothing but the files that `docs/firmware.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use flow_tests::firmware::{Core, Workshop, elf, flash_and_ram};
use flow_tests::process::output;
use flow_tests::root;
use flow_train::export;

use crate::{PUMP, Twin, parse, with_hostile_names};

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
        let rows = output(workshop.cargo(&folder).args(["run", "--release"]));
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
