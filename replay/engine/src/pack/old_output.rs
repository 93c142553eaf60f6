//! Outputs that appear whole or not at all.

use crate::verdict::Interrupted;
use anyhow::{Context, Result, bail, ensure};
use clreplay_recorder::os;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A folder that is filled under a hidden name, beside the path that it is to have. While it exists, Ctrl-C is
/// an error from [`Staged::check_signal`], so that it is cleared away.
pub struct Staged {
    target: PathBuf,
    replaces_file: bool,
    heeds_signals: bool,
    holder: tempfile::TempDir,
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err()
        || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

impl Staged {
    /// Fails now, before any work is done, if `target` cannot be written.
    pub fn check(target: &Path, replaces_file: bool) -> Result<()> {
        Staged::make(target, replaces_file).map(drop)
    }

    pub fn new(target: &Path, replaces_file: bool) -> Result<Staged> {
        os::take_signal();
        Staged::make(target, replaces_file)
    }

    /// For a result that must be kept, even on Ctrl-C.
    pub fn uninterruptible(self) -> Staged {
        Staged {
            heeds_signals: false,
            ..self
        }
    }

    /// A folder with anything in it is never replaced.
    fn make(target: &Path, replaces_file: bool) -> Result<Staged> {
        let name = target.display();
        let force = if target.is_file() && target.extension().is_some_and(|it| it == "zip") {
            ", or pass --force"
        } else {
            ""
        };
        ensure!(
            is_free(target) || replaces_file && target.is_file(),
            "{name} exists already; choose another name{force}"
        );
        let target = if target.is_dir() {
            target.canonicalize()?
        } else {
            std::path::absolute(target)?
        };
        let parent = target
            .parent()
            .with_context(|| format!("cannot write to {name}"))?;
        let holder = fs::create_dir_all(parent)
            .and_then(|()| {
                tempfile::Builder::new()
                    .prefix(".clreplay-")
                    .tempdir_in(parent)
            })
            .with_context(|| format!("cannot write to {name}"))?;
        let staged = Staged {
            target,
            replaces_file,
            heeds_signals: true,
            holder,
        };
        fs::create_dir(staged.folder())?;
        Ok(staged)
    }

    pub fn folder(&self) -> PathBuf {
        self.holder.path().join("folder")
    }

    /// Where the folder will be, as an absolute path.
    pub fn target(&self) -> Result<PathBuf> {
        let parent = self.holder.path().join("..").canonicalize()?;
        Ok(parent.join(self.target.file_name().unwrap_or_default()))
    }

    pub fn check_signal(&self) -> Result<()> {
        self.heeds_signals
            .then(os::take_signal)
            .flatten()
            .map_or(Ok(()), |signal| bail!(Interrupted(signal)))
    }

    pub fn finish_as_folder(self) -> Result<()> {
        self.check_signal()?;
        fs::rename(self.folder(), &self.target)
            .with_context(|| format!("cannot write {}", self.target.display()))
    }

    /// Returns the zip's size.
    pub fn finish_as_zip(self) -> Result<u64> {
        let (partial, name) = (self.holder.path().join("zip"), self.target.display());
        let size = zip(&self, &partial).with_context(|| format!("cannot write {name}"))?;
        ensure!(
            self.replaces_file || is_free(&self.target),
            "{name} exists already; choose another name"
        );
        fs::rename(partial, &self.target).with_context(|| format!("cannot write {name}"))?;
        Ok(size)
    }
}

/// Equal folders give equal zips: no time, owner or order of this machine goes in.
fn zip(staged: &Staged, path: &Path) -> Result<u64> {
    let folder = &staged.folder();
    let mut writer = ZipWriter::new(BufWriter::new(File::create(path)?));
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        staged.check_signal()?;
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder)?.to_string_lossy();
            let method = if name.ends_with(".zst") {
                CompressionMethod::Stored
            } else {
                CompressionMethod::Deflated
            };
            writer.start_file(name, SimpleFileOptions::DEFAULT.compression_method(method))?;
            io::copy(&mut File::open(entry.path())?, &mut writer)?;
            // The disk need not hold everything twice.
            fs::remove_file(entry.path())?;
        }
    }
    let file = writer.finish()?.into_inner()?;
    file.sync_all()?;
    Ok(file.metadata()?.len())
}
