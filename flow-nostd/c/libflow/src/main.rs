//! Builds `libflow.a`, or the library of one embedded model, with no symbols but its own.
//!
//! The static library that cargo writes also defines `memcpy`, `sinf`, `__aeabi_fmul` and hundreds
//! more, and a linker takes those for the C program's own calls too. So this links the library with
//! the few that it needs into one object, and hides them there. It keeps its own copies, since a
//! vendor's may round otherwise. The linker and objcopy are the ones that come with Rust.

mod embed;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::embed::Embedded;

const USAGE: &str =
    "usage: cargo libflow TARGET [--cpu CPU] [--embed MODEL --name NAME] [--out FILE]
       cargo libflow --probe FILE ...    (FILE is probe.c, preprocessed, in place of TARGET)";

const HEADER: &str = include_str!("../../include/flow.h");

/// What to build for.
struct Core {
    target: String,
    /// A soft-float target uses the FPU only if a CPU that has one is named.
    cpu: Option<String>,
}

impl Core {
    /// The core that `probe.c` names, in the last string of the preprocessor's output.
    fn probed(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let mut words = text.rsplit('"').nth(1).unwrap_or_default().split_whitespace();
        let target = words.next().context("the probe names no target")?.into();
        Ok(Self { target, cpu: words.next().map(Into::into) })
    }

    fn has_fpu(&self) -> bool {
        self.target.ends_with("hf") || self.target.contains("imafc") || self.cpu.is_some()
    }
}

fn main() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let out: Option<PathBuf> = arguments.opt_value_from_str("--out")?;
    let model: Option<PathBuf> = arguments.opt_value_from_str("--embed")?;
    let name: Option<String> = arguments.opt_value_from_str("--name")?;
    let core = match arguments.opt_value_from_str::<_, PathBuf>("--probe")? {
        Some(path) => Core::probed(&path)?,
        None => Core {
            cpu: arguments.opt_value_from_str("--cpu")?,
            target: arguments.free_from_str().context(USAGE)?,
        },
    };
    ensure!(arguments.finish().is_empty() && model.is_some() == name.is_some(), USAGE);

    let Some((model, name)) = model.zip(name) else {
        return replace(&out.unwrap_or("libflow.a".into()), &build(&core, None, HEADER)?);
    };
    let out = out.unwrap_or(format!("lib{name}.a").into());
    let model = Embedded::new(&model, name, core.has_fpu())?;
    let (header, header_path) = (model.header(), model.header_path(&out)?);
    replace(&out, &build(&core, Some(&model), &header)?)?;
    replace(&header_path, header.as_bytes())
}

/// Leaves a file that is already right alone, since a build system acts whenever one is newer.
fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let mut draft = path.as_os_str().to_owned();
    draft.push(".draft");
    let written = fs::write(&draft, contents).and_then(|()| fs::rename(&draft, path));
    written.with_context(|| path.display().to_string())
}

/// The bytes of the finished library, which has the functions of `header`.
fn build(Core { target, cpu }: &Core, model: Option<&Embedded>, header: &str) -> Result<Vec<u8>> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("this tool has moved")?;
    let folder = env::var_os("CARGO_TARGET_DIR").map_or(package.join("target"), PathBuf::from);
    // Cargo writes to one path for every CPU of a target, so no other build may start until this
    // one's library has been read.
    fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    let turn = fs::File::create(folder.join("libflow.lock"))?;
    turn.lock()?;

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--target", target, "--target-dir"]).arg(&folder);
    // Even when empty, this shuts out a project's own flags, which may name another CPU.
    let flags = cpu.as_ref().map(|cpu| format!("-Ctarget-cpu={cpu}"));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.unwrap_or_default());
    let mut archive = "libflow.a";
    if let Some(model) = model {
        // Cargo goes by a file's time, which a restored or renamed model may not advance.
        let copy = std::path::absolute(folder.join("embedded.bin"))?;
        replace(&copy, &model.bytes)?;
        cargo.args(["--package", "flow-embedded", "--features", &model.features()]);
        cargo.env("FLOW_MODEL", copy).env("FLOW_NAME", &model.name);
        archive = "libflow_embedded.a";
    }
    run(cargo.arg("--manifest-path").arg(package.join("Cargo.toml")))?;
    hide_foreign_symbols(&folder.join(target).join("release").join(archive), header)
}

/// The functions of a header, in which each starts on a line of its own.
fn functions(header: &str) -> impl Iterator<Item = &str> {
    let declarations = header.lines().filter(|line| line.starts_with(char::is_alphabetic));
    declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
}

fn hide_foreign_symbols(library: &Path, header: &str) -> Result<Vec<u8>> {
    let libraries = run(Command::new("rustc").args(["--print", "target-libdir"]))?;
    let tools = Path::new(libraries.trim_end()).with_file_name("bin");
    let scratch = library.with_file_name(format!("libflow-{}", std::process::id()));

    let mut linker = Command::new(tools.join("rust-lld"));
    linker.args(["-flavor", "gnu", "--relocatable", "--gc-sections"]);
    linker.args(functions(header).map(|name| format!("--undefined={name}")));
    run(linker.arg(library).arg("-o").arg(&scratch))?;

    fs::write(&scratch, archive_of(&fs::read(&scratch)?))?;
    let mut objcopy = Command::new(tools.join("rust-objcopy"));
    // It needs the toolchain's LLVM, which only rustup puts on this path.
    objcopy.env("LD_LIBRARY_PATH", tools.join("../../.."));
    objcopy.args(functions(header).map(|name| format!("--keep-global-symbol={name}")));
    // With the note, GNU ld warns of every object that has none. Older ones cannot read the RISC-V
    // attributes, and the bitcode would bring the hidden symbols back under LTO.
    for section in [".note.GNU-stack", ".riscv.attributes", ".llvmbc", ".llvmcmd"] {
        objcopy.args(["--remove-section", section]);
    }
    run(objcopy.arg("--strip-debug").arg(&scratch))?;

    let archive = fs::read(&scratch)?;
    fs::remove_file(scratch)?;
    Ok(archive)
}

/// An `ar` file of one object, with an empty index for objcopy to fill.
fn archive_of(object: &[u8]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, bytes) in [("/", &[0; 4][..]), ("flow.o/", object)] {
        // The name, time, owner, group, mode and size.
        let header = format!("{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 0, 644, bytes.len());
        archive.extend(header.bytes().chain(bytes.iter().copied()));
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

/// The output of a command that must succeed.
fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| name.clone())?;
    ensure!(output.status.success(), "{name} failed");
    Ok(String::from_utf8(output.stdout)?)
}
