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
    format!("Wrote {out} ({} layers, {} bytes)\n", model.layers().len(), model.bytes().len())
}

/// A place to write, checked before any work is done.
pub struct Destination {
    shown: PathBuf,
    /// With links followed, so that a link stays a link.
    real: PathBuf,
}

impl Destination {
    /// Refuses a path that is one of `others`, or whose folder is missing.
    pub fn new(path: &Path, others: &[&Path]) -> Result<Self> {
        let real = resolve(path).with_context(|| format!("cannot write {}", path.display()))?;
        ensure!(!real.is_dir(), "cannot write {}: it is a folder", path.display());
        let destination = Self { shown: path.into(), real };
        ensure!(
            destination.is_device()
                || others
                    .iter()
                    .all(|other| resolve(other).ok().as_ref() != Some(&destination.real)),
            "writing {} would replace the input or another output; choose another name",
            path.display()
        );
        Ok(destination)
    }

    /// Whether this is a device or a pipe, which must be written to rather than replaced.
    pub fn is_device(&self) -> bool {
        self.real.exists() && !self.real.is_file()
    }

    /// The `chosen` path, or else the model's with `.png`. A picture there that is not an earlier
    /// plot is the user's own, and is left alone.
    pub fn for_plot(chosen: Option<&Path>, model: &Path, others: &[&Path]) -> Result<Self> {
        if let Some(path) = chosen {
            return Self::new(path, others);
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

    /// Writes `bytes` beside the destination, which stays as it is until the commit.
    pub fn stage<'a>(&'a self, bytes: &'a [u8]) -> Result<Staged<'a>> {
        let draft = self.draft(bytes).with_context(|| format!("cannot write {self}"))?;
        Ok(Staged { destination: self, bytes, draft })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.stage(bytes)?.commit()
    }

    fn draft(&self, bytes: &[u8]) -> io::Result<Option<NamedTempFile>> {
        if self.is_device() {
            return Ok(None);
        }
        let folder = self.real.parent().unwrap_or(&self.real);
        let mut draft = tempfile::Builder::new()
            .prefix(".flow-train-draft-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Ok(metadata) = fs::metadata(&self.real) {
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
        let result = match self.draft {
            Some(draft) => draft.persist(&self.destination.real).map(drop).map_err(io::Error::from),
            None => fs::write(&self.destination.real, self.bytes),
        };
        result.with_context(|| format!("cannot write {}", self.destination))
    }
}

/// The real path of a file that need not exist yet, though its folder must.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, file) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(file))
    })
}
