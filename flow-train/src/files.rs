//! Reading files, and writing them so that nothing of the user's is lost.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{About, Error, Result, ensure};
use crate::model::Model;

/// The largest model or weights file. One of 256 layers takes under 100 KiB.
const MAX_SMALL: u64 = 16 << 20;
/// The "Software" of a PNG that is one of our plots.
pub(crate) const SOFTWARE: &str = "flow-train";

/// Whether `path` stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// The path of an input, as messages show it.
pub(crate) fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).about(format_args!("cannot read {}", name(path)))
}

/// The contents of a file that should hold a model or its weights, unless it is far too large to.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, name) = (Vec::new(), name(path));
    open(path)?.take(MAX_SMALL + 1).read_to_end(&mut bytes).about(&name)?;
    ensure!(bytes.len() as u64 <= MAX_SMALL, "{name} is larger than 16 MiB, so it is not a model");
    Ok(bytes)
}

impl Model {
    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(&read(path)?).about(name(path))
    }
}

/// What an output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A model file.
    Model,
    /// A plot.
    Plot,
    /// A model as source code.
    Export,
}

impl Output {
    /// Whether the file at `path` is empty, or an earlier output of this kind.
    fn may_replace(self, path: &Path) -> io::Result<bool> {
        /// Each kind shows itself within so many bytes.
        const START: u64 = 100;
        let mut start = Vec::new();
        File::open(path)?.take(START).read_to_end(&mut start)?;
        let text = String::from_utf8_lossy(&start);
        let is_ours = match self {
            // A version is a control character, which never follows a column called FLOW.
            Self::Model => matches!(start[..], [b'F', b'L', b'O', b'W', 1..=8, ..]),
            Self::Plot => text.contains(&format!("tEXtSoftware\0{SOFTWARE}")),
            Self::Export => {
                let comment = text.trim_start_matches(['/', '*', '#', '"', ' ']);
                comment.starts_with("Written by `flow-train export`")
            }
        };
        Ok(is_ours || start.is_empty())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Plot => "a plot of flow-train's",
            Self::Export => "an export of flow-train's",
        }
    }
}

/// A place to write, checked before any work is done.
///
/// It replaces only an empty file or an earlier output of its kind, and does so atomically.
#[derive(Debug)]
pub struct Destination {
    output: Output,
    shown: PathBuf,
    /// With links followed, so that a link stays a link.
    real: PathBuf,
}

impl Destination {
    /// Also refuses a path that is one of `others`, or whose folder is missing.
    pub fn new(output: Output, path: &Path, others: &[&Path]) -> Result<Self> {
        ensure!(
            !is_standard(path),
            "{} cannot go to standard output, which carries the report; give it a file name",
            output.name()
        );
        let shown = path.display();
        let real = resolve(path).about(format_args!("cannot write {shown}"))?;
        ensure!(!real.is_dir(), "cannot write {shown}: it is a folder");
        let is_taken = others.iter().any(|other| resolve(other).is_ok_and(|other| other == real));
        let destination = Self { output, shown: path.into(), real };
        ensure!(
            destination.is_device() || !is_taken,
            "writing {shown} would replace the input or another output; choose another name"
        );
        destination.check().map(|()| destination)
    }

    /// The `chosen` path, or else `beside` with `.png`, or with `.plot.png` if that is the user's.
    pub fn for_plot(chosen: Option<&Path>, beside: &Path, others: &[&Path]) -> Result<Self> {
        let at = |path: &Path| Self::new(Output::Plot, path, others);
        chosen.map(at).unwrap_or_else(|| {
            let usual = at(&beside.with_extension("png"));
            usual.or_else(|_| at(&beside.with_extension("plot.png"))).map_err(|_| {
                Error::Refused("the plot's usual names are taken; give it one of its own".into())
            })
        })
    }

    /// Whether this is a device or a pipe, which must be written to rather than replaced.
    pub fn is_device(&self) -> bool {
        self.real.exists() && !self.real.is_file()
    }

    /// Writes the file.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        Self::write_all(&[(self, bytes)])
    }

    /// Writes every file out in full before any replaces what was there.
    pub fn write_all(outputs: &[(&Self, &[u8])]) -> Result<()> {
        let mut drafts = Vec::new();
        for (destination, bytes) in outputs {
            destination.check()?;
            let draft = (!destination.is_device()).then(|| destination.draft(bytes));
            drafts.push(draft.transpose().about(format_args!("cannot write {destination}"))?);
        }
        for ((destination, bytes), draft) in outputs.iter().zip(drafts) {
            let written = match draft {
                Some(draft) => draft.persist(&destination.real).map(drop).map_err(io::Error::from),
                None => fs::write(&destination.real, bytes),
            };
            written.about(format_args!("cannot write {destination}"))?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let Some(metadata) = fs::metadata(&self.real).ok().filter(fs::Metadata::is_file) else {
            return Ok(());
        };
        ensure!(
            self.output.may_replace(&self.real).about(format_args!("cannot write {self}"))?,
            "writing {self} would replace a file that is not {}; \
             choose another name, or remove it first",
            self.output.name()
        );
        ensure!(!metadata.permissions().readonly(), "cannot write {self}: it is read-only");
        Ok(())
    }

    fn draft(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let folder = self.real.parent().unwrap_or(&self.real);
        let mut draft = tempfile::Builder::new()
            .prefix(".flow-train-draft-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(metadata) = fs::metadata(&self.real) {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.display().fmt(f)
    }
}

/// The real path of a file that need not exist yet, though its folder must.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let absent = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        result => return result,
    };
    let path = std::path::absolute(path)?;
    let (folder, file) = path.parent().zip(path.file_name()).ok_or(absent)?;
    match fs::read_link(&path) {
        // The file that it names is still to be made.
        Ok(target) if !path.exists() => resolve(&folder.join(target)),
        _ => Ok(folder.canonicalize()?.join(file)),
    }
}
