//! Reading inputs, and writing outputs so that nothing is lost.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flow_train::Model;
use tempfile::NamedTempFile;

use crate::{name, plot};

/// The largest model or weights file. One of 256 layers takes under 100 KiB.
const MAX_SMALL: u64 = 16 << 20;
const SOURCE_EXTENSIONS: [&str; 7] = ["rs", "h", "c", "hpp", "cpp", "inc", "ino"];

pub fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", name(path)))
}

pub fn read_small(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(MAX_SMALL + 1).read_to_end(&mut bytes).with_context(|| name(path))?;
    ensure!(
        bytes.len() as u64 <= MAX_SMALL,
        "{} is larger than 16 MiB, so it is not a planar flow",
        name(path)
    );
    Ok(bytes)
}

pub fn load_model(path: &Path) -> Result<Model> {
    Model::from_bytes(&read_small(path)?).with_context(|| name(path))
}

/// The line that says a model was written.
pub fn written(out: &Destination, model: &Model) -> String {
    let size = match (model.layers().len(), model.components()) {
        (0, 1) => "1 Gaussian".into(),
        (0, gaussians) => format!("{gaussians} Gaussians"),
        (layers, gaussians) => {
            let base = if gaussians > 1 { format!(" on {gaussians} Gaussians") } else { "".into() };
            format!("{layers} layer{}{base}", if layers == 1 { "" } else { "s" })
        }
    };
    format!("Wrote {out} ({size}, {} bytes)\n", model.bytes().len())
}

/// What an output holds. Each replaces only its own kind of file, so a slip of the hand costs no log.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Model,
    Plot,
    Source,
}

impl Contents {
    /// What a file that starts with these bytes holds.
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            // A version is a control character, which never follows a column called FLOW.
            [b'F', b'L', b'O', b'W', 1..=8, ..] => Some(Self::Model),
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Plot),
            _ => {
                String::from_utf8_lossy(start).contains("flow-train export").then_some(Self::Source)
            }
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Plot => "a PNG",
            Self::Source => "source code",
        }
    }

    /// Whether the file at `path` is empty, or of this kind.
    fn may_replace(self, path: &Path) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(path)?.take(64).read_to_end(&mut start)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_source = self == Self::Source && SOURCE_EXTENSIONS.contains(&extension.as_str());
        Ok(start.is_empty() || Self::of(&start) == Some(self) || is_source)
    }
}

/// A place to write, checked before any work is done.
pub struct Destination {
    shown: PathBuf,
    /// With links followed, so that a link stays a link. Standard output has none.
    real: Option<PathBuf>,
}

impl Destination {
    /// Refuses a path that is one of `others`, or whose folder is missing.
    pub fn new(path: &Path, others: &[&Path]) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { shown: "standard output".into(), real: None });
        }
        let shown = path.display();
        let real = resolve(path).with_context(|| format!("cannot write {shown}"))?;
        ensure!(!real.is_dir(), "cannot write {shown}: it is a folder");
        ensure!(
            is_device(&real)
                || others.iter().all(|other| resolve(other).ok().as_ref() != Some(&real)),
            "writing {shown} would replace the input or another output; choose another name"
        );
        Ok(Self { shown: path.into(), real: Some(real) })
    }

    pub fn for_model(path: &Path, others: &[&Path]) -> Result<Self> {
        let destination = Self::new(path, others)?;
        destination.admit(Contents::Model).map(|()| destination)
    }

    /// The `chosen` path, or else the model's with `.png`. A picture there that is not an earlier
    /// plot is the user's own, and is left alone.
    pub fn for_plot(chosen: Option<&Path>, model: &Path, others: &[&Path]) -> Result<Self> {
        if let Some(path) = chosen {
            let destination = Self::new(path, others)?;
            return destination.admit(Contents::Plot).map(|()| destination);
        }
        let is_free = |path: &PathBuf| !path.exists() || File::open(path).is_ok_and(plot::is_ours);
        let mut paths = ["png", "plot.png"]
            .into_iter()
            .map(|extension| model.with_extension(extension))
            .filter(is_free);
        paths
            .find_map(|path| Self::new(&path, others).ok())
            .context("the plot's usual names are taken; give it one of its own")
    }

    fn admit(&self, contents: Contents) -> Result<()> {
        let kind = contents.name();
        match &self.real {
            None => ensure!(
                contents == Contents::Source,
                "{kind} cannot go to standard output, which carries the report; give it a file name"
            ),
            Some(real) => ensure!(
                !real.is_file()
                    || contents
                        .may_replace(real)
                        .with_context(|| format!("cannot write {self}"))?,
                "writing {self} would replace a file that is not {kind}; \
                 choose another name, or remove it first"
            ),
        }
        Ok(())
    }

    /// Whether this is a device or a pipe, which must be written to rather than replaced.
    pub fn is_device(&self) -> bool {
        self.real.as_deref().is_none_or(is_device)
    }

    /// Writes `bytes` beside the destination, which stays as it is until the commit.
    pub fn stage<'a>(&'a self, bytes: &'a [u8]) -> Result<Staged<'a>> {
        self.admit(Contents::of(bytes).unwrap_or(Contents::Source))?;
        let draft = self.draft(bytes).with_context(|| format!("cannot write {self}"))?;
        Ok(Staged { destination: self, bytes, draft })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.stage(bytes)?.commit()
    }

    fn draft(&self, bytes: &[u8]) -> io::Result<Option<NamedTempFile>> {
        let Some(real) = self.real.as_ref().filter(|real| !is_device(real)) else {
            return Ok(None);
        };
        let folder = real.parent().unwrap_or(real);
        let mut draft = tempfile::Builder::new()
            .prefix(".flow-train-draft-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(metadata) = fs::metadata(real) {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(Some(draft))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.display().fmt(f)
    }
}

pub struct Staged<'a> {
    destination: &'a Destination,
    bytes: &'a [u8],
    draft: Option<NamedTempFile>,
}

impl Staged<'_> {
    pub fn commit(self) -> Result<()> {
        let result = match (&self.destination.real, self.draft) {
            (Some(real), Some(draft)) => draft.persist(real).map(drop).map_err(io::Error::from),
            (Some(device), None) => fs::write(device, self.bytes),
            (None, _) => io::stdout().write_all(self.bytes),
        };
        result.with_context(|| format!("cannot write {}", self.destination))
    }
}

fn is_device(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// The real path of a file that need not exist yet, though its folder must.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, file) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(file))
    })
}
