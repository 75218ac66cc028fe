//! Exports that need no library: compiled or interpreted, run, and held to the library's answers.
//! `tests/run` installs what these need.

mod examples;
mod families;
mod monitors;
mod names;
mod quiz;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use flow_nostd::{Layer, Vector2};
use flow_tests::process::{Process, output};
use flow_tests::root;
use flow_train::Model;
use flow_train::export::{self, Format};
use tempfile::TempDir;

use self::monitors::Machine;
use self::quiz::Quiz;

const STRICT: [&str; 5] = ["-pedantic", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"];

/// Every kind of model, by name: each direction, base and kind of bounds, with inputs and without,
/// and then the monitors.
static MODELS: LazyLock<Vec<(&str, Model)>> = LazyLock::new(|| {
    let files = [
        ("pump", "examples/pump.bin"),
        ("inputs_and_codes", "flow-train/tests/cases/version-2/log.bin"),
        ("everything", "tests/fuzz/seeds/model/log-two-inputs.bin"),
        ("mixture", "flow-train/tests/cases/version-2/mixture.bin"),
        ("ring", "flow-nostd/tests/models/split-ring.bin"),
        ("motion", "examples/qemu/motion.bin"),
        ("imported", "flow-train/tests/cases/version-1/import.bin"),
        ("bounded", "flow-train/tests/cases/version-2/bounds.bin"),
        ("bounded_mixture", "tests/fuzz/seeds/model/bare-mixture-bounds.bin"),
        ("layers_on_mixture", "tests/fuzz/seeds/model/log-mixture-layers.bin"),
        ("bounded_family", "tests/fuzz/seeds/model/inputs-mixture-bounds.bin"),
    ];
    let mut models = Vec::from(files.map(|(name, path)| (name, load(path))));
    let (ring, pump) = (models[4].1.clone(), models[0].1.clone());
    // These two cancel, far from where they bend. But their determinants could overflow a product.
    let steep = |b| Layer::new(Vector2::new(30.0, 0.0), Vector2::new(1.0, 0.0), b);
    let layers = ring.layers().iter().flat_map(|&layer| [layer, steep(1e4), steep(-1e4)]);
    models.push(("steep", Model::encode(&ring.header(), &layers.collect::<Vec<_>>()).unwrap()));
    models.push(("gaussian", Model::encode(&pump.header(), &[]).unwrap()));
    models.extend([("modes", families::modes()), ("wave", families::wave())]);
    models.extend(Machine::ALL.map(|machine| (machine.name, machine.fit())));
    models
});

fn model(name: &str) -> Model {
    MODELS.iter().find(|named| named.0 == name).unwrap().1.clone()
}

fn some(names: &[&'static str]) -> Vec<(&'static str, Model)> {
    names.iter().map(|&name| (name, model(name))).collect()
}

fn load(path: &str) -> Model {
    Model::from_bytes(&fs::read(root().join(path)).unwrap()).unwrap()
}

fn write_export(model: &Model, format: Format, name: Option<&str>, path: &Path) {
    let source = export::source(model, format, name, "flow.bin").unwrap();
    assert!(!source.contains("unnamed_"), "a traced value needs a name:\n{source}");
    fs::write(path, source).unwrap();
}

/// A folder with a header for each of `models`, and the `models.h` that `answers.c` includes.
fn headers(models: &[(&str, Model)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let (mut includes, mut list) = (String::new(), String::new());
    for (number, (name, model)) in models.iter().enumerate() {
        write_export(
            model,
            Format::StandaloneC,
            Some(name),
            &folder.path().join(format!("{name}.h")),
        );
        let kind = match (model.monitor(), model.inputs()) {
            (Some(_), _) => "MONITOR",
            (None, []) => "FLOW",
            (None, _) => "FAMILY",
        };
        includes += &format!("#include \"{name}.h\"\n");
        list += &format!(" {kind}({number}, {name}, {}_COLUMNS)", name.to_uppercase());
    }
    // A header may be included twice.
    let text = format!("{includes}{includes}#define MODELS{list}\n");
    fs::write(folder.path().join("models.h"), text).unwrap();
    folder
}

/// Builds a program of `tests/export` in `folder`. `compiler` may have flags of its own.
fn compile(compiler: &str, program: &str, folder: &Path) -> PathBuf {
    let mut words = compiler.split(' ');
    let (mut command, built) = (Command::new(words.next().unwrap()), folder.join("program"));
    command.args(words).args(STRICT).arg("-I").arg(folder).arg("-o").arg(&built);
    output(command.arg(root().join("tests/export").join(program)).arg("-lm"));
    built
}

/// The lines that `command` prints for these `questions`, when it is run in `folder`.
fn ask(command: &mut Command, folder: &Path, questions: &str) -> Vec<String> {
    let path = folder.join("questions");
    fs::write(&path, questions).unwrap();
    let done = command.current_dir(folder).stdin(File::open(path).unwrap()).output();
    let done = done.unwrap_or_else(|error| panic!("{command:?}: {error}; see tests/run"));
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap().lines().map(String::from).collect()
}

/// The lines that firmware sends from a simulated AVR, as they come.
fn serial_lines(chip: &str, elf: &Path) -> impl Iterator<Item = String> + use<> {
    // simavr prints them on its standard error, in green, with a full stop for each line break.
    let script = r#"exec simavr --mcu "$0" --freq 16000000 "$1" 2>&1"#;
    let mut simavr = Process::start(Command::new("sh").args(["-c", script, chip]).arg(elf));
    let sent = |line: String| Some(line.split_once("\x1b[32m")?.1.trim_end_matches('.').to_owned());
    std::iter::from_fn(move || simavr.line()).filter_map(sent)
}

/// Debian 12 has no MicroPython, so `tests/run` may have put one in the build folder.
fn micropython() -> Command {
    let own = root().join("target/micropython/bin/micropython");
    Command::new(if own.exists() { own } else { "micropython".into() })
}

#[test]
fn all_headers_share_a_program_and_answer_as_the_library_does() {
    let (folder, quiz) = (headers(&MODELS), Quiz::new(&MODELS, 400));
    for compiler in [
        "gcc -std=c99 -O2 -Wconversion -Wshadow",
        "clang -std=c99 -Wconversion -Wshadow",
        "g++ -x c++ -std=c++11 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover",
        "clang++ -x c++ -std=c++20",
    ] {
        let program = compile(compiler, "answers.c", folder.path());
        quiz.check(compiler, &ask(&mut Command::new(program), folder.path(), &quiz.in_bits()));
    }
}

#[test]
fn modules_answer_as_the_library_does() {
    let (folder, quiz) = (TempDir::new().unwrap(), Quiz::new(&MODELS, 400));
    for (name, model) in MODELS.iter() {
        write_export(model, Format::Python, Some(name), &folder.path().join(format!("{name}.py")));
    }
    for mut python in [Command::new("python3"), micropython()] {
        python.arg(root().join("tests/export/answers.py")).args(MODELS.iter().map(|named| named.0));
        let answers = ask(&mut python, folder.path(), &quiz.in_decimals());
        quiz.check(&python.get_program().to_string_lossy(), &answers);
    }
}

/// An AVR has an `int` of 16 bits, floats of its own, and its tables in another address space.
#[test]
fn headers_answer_as_the_library_does_on_an_avr() {
    let models = &some(&["pump", "inputs_and_codes", "everything", "modes", "turbine", "fan"]);
    let (folder, quiz) = (headers(models), Quiz::new(models, 20));
    let (list, questions) = (folder.path().join("models.h"), quiz.in_bits());
    let questions: String = questions.bytes().map(|byte| format!("{byte},")).collect();
    let questions = format!("static const char QUESTIONS[] PROGMEM = {{{questions}0}};\n");
    fs::write(&list, fs::read_to_string(&list).unwrap() + &questions).unwrap();
    let elf = compile("avr-gcc -std=c99 -Os -mmcu=atmega1284p", "answers.c", folder.path());
    quiz.check("an AVR", &serial_lines("atmega1284p", &elf).collect::<Vec<_>>());
}

#[test]
fn a_headers_elementary_functions_keep_their_stated_errors() {
    let folder = headers(&some(&["everything"]));
    output(&mut Command::new(compile("gcc -std=c99 -O2", "elementary.c", folder.path())));
}

#[test]
fn headers_compile_for_xtensa() {
    let compiler = "xtensa-lx106-elf-gcc -std=c99 -c -isystem /usr/lib/xtensa-lx106-elf/include";
    compile(compiler, "answers.c", headers(&MODELS).path());
}

#[test]
fn a_header_refuses_flags_that_would_hide_a_nan() {
    let folder = headers(&some(&["pump"]));
    let mut gcc = Command::new("gcc");
    let done = gcc.args(["-fsyntax-only", "-Ofast"]).arg(folder.path().join("pump.h")).output();
    assert!(String::from_utf8_lossy(&done.unwrap().stderr).contains("-fno-finite-math-only"));
}
