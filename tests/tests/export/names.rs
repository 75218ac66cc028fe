//! A model's name becomes code, so it is checked. A column's name stays text, whatever it is.

use std::fs;
use std::process::Command;

use flow_nostd::file::Header;
use flow_tests::process::output;
use flow_train::Model;
use flow_train::export::{self, ExportError, Format};
use tempfile::TempDir;

use crate::{STRICT, micropython, model};

const FORMATS: [Format; 4] = [Format::Rust, Format::C, Format::StandaloneC, Format::Python];

fn named(format: Format, name: &str) -> Result<String, ExportError> {
    export::source(&model("pump"), format, Some(name), "flow.bin")
}

#[test]
fn a_name_that_is_no_identifier_is_refused() {
    for format in FORMATS {
        for name in ["", "2nd", "my-pump", "a b", "pump;", "pümp", "a\nb"] {
            assert_eq!(named(format, name), Err(ExportError::NotAnIdentifier(name.into())));
        }
        for name in ["_", "_pump", "pump_", "a__b"] {
            assert_eq!(named(format, name), Err(ExportError::LooseUnderscore(name.into())));
        }
        assert!(named(format, "Pump_2").is_ok());
    }
}

#[test]
fn a_keyword_is_refused_in_its_own_language() {
    let refused = |name| FORMATS.map(|format| named(format, name).is_err());
    assert_eq!(refused("fn"), [true, false, false, false]);
    assert_eq!(refused("restrict"), [false, true, true, false]);
    assert_eq!(refused("class"), [false, true, true, true]);
    assert_eq!(refused("lambda"), [false, false, false, true]);
}

#[test]
fn a_name_starts_every_symbol() {
    let defines = |line: &&str| {
        let starts =
            ["#define ", "static ", "} ", "pub static ", "pub const ", "const ", "def ", "class "];
        starts.iter().any(|start| line.starts_with(start)) || line.ends_with(" = (")
    };
    let kinds = [model("everything"), model("turbine")];
    for (format, model) in
        FORMATS.into_iter().flat_map(|own| kinds.iter().map(move |model| (own, model)))
    {
        let source = export::source(model, format, Some("fan"), "flow.bin").unwrap();
        let definitions: Vec<_> = source.lines().filter(defines).collect();
        assert!(definitions.len() >= 3, "{source}");
        assert!(definitions.iter().all(|line| line.to_lowercase().contains("fan_")), "{source}");
    }
}

#[test]
fn the_names_of_columns_stay_text() {
    let names = ["*/\n#error \"\r\"\"\"} NAME_ name_ %s\t1", "\u{202e}°C 🌡 ??/ coding=hex \\"];
    let (pump, folder) = (model("pump"), TempDir::new().unwrap());
    let header = Header { names: names.map(str::as_bytes), ..pump.header() };
    let model = Model::encode(&header, pump.layers()).unwrap();
    let write = |format, file: &str| {
        let source = export::source(&model, format, None, names[1]).unwrap();
        fs::write(folder.path().join(file), source).unwrap();
    };
    let printed = |command: &mut Command| {
        let done = command.current_dir(folder.path()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&done.stdout), names.concat(), "{done:?}");
    };

    write(Format::StandaloneC, "model.h");
    let program = r#"#include <stdio.h>
        #include "model.h"
        int main(void) { for (int i = -1; i <= FLOW_COLUMNS; i++) fputs(flow_column(i), stdout); }
    "#;
    fs::write(folder.path().join("main.c"), program).unwrap();
    output(
        Command::new("gcc").args(["-std=c99", "main.c"]).args(STRICT).current_dir(folder.path()),
    );
    printed(&mut Command::new(folder.path().join("a.out")));

    write(Format::Python, "model.py");
    for mut python in [Command::new("python3"), micropython()] {
        printed(python.args(["-c", "import model; print(*model.NAMES, sep='', end='')"]));
    }
}
