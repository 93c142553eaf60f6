//! A folder or zip that appears whole or not at all.
//!
//! It is filled under a hidden name beside its target, and renamed at the end. If the work fails or
//! is cancelled, the hidden folder is removed, and whatever had the target's name is untouched.

use crate::cancel::{Cancel, Cancelled};
use clreplay_format::bundle;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use tempfile::{TempDir, TempPath};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// What an output may replace. A folder with anything in it is never replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overwrite {
    /// Nothing but an empty folder.
    Never,
    /// A file too.
    File,
}

impl Overwrite {
    /// Returns what `--force`, or its absence, allows.
    pub fn forced(is_forced: bool) -> Overwrite {
        if is_forced {
            Overwrite::File
        } else {
            Overwrite::Never
        }
    }
}

/// The reason why an output was not written.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("{} exists already; choose another name", .0.display())]
    Exists(PathBuf),
    #[error("{} exists already; choose another name, or pass --force", .0.display())]
    ZipExists(PathBuf),
    /// No hidden folder could be made beside the target.
    #[error("cannot write to {}: {cause}", target.display())]
    Unwritable { target: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", target.display())]
    Write { target: PathBuf, cause: io::Error },
    /// The bundle that is read, or the one that is written, failed.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// A folder that is being filled, and that will become its target or be zipped into it.
pub struct Output {
    /// It is absolute.
    target: PathBuf,
    overwrite: Overwrite,
    cancel: Cancel,
    /// The hidden folder beside the target. It holds the folder, and the zip while that is written.
    workspace: TempDir,
}

impl Output {
    /// Fails now, before any long work is done, if `target` could not be written.
    pub fn check(target: &Path, overwrite: Overwrite) -> Result<(), OutputError> {
        Output::new(target, overwrite, Cancel::default())?;
        Ok(())
    }

    /// Makes an empty folder that is to become `target`.
    pub fn new(target: &Path, overwrite: Overwrite, cancel: Cancel) -> Result<Output, OutputError> {
        let may_replace = overwrite == Overwrite::File && target.is_file();
        if !is_free(target) && !may_replace {
            let is_zip = target.is_file() && target.extension().is_some_and(|end| end == "zip");
            if is_zip {
                return Err(OutputError::ZipExists(target.into()));
            }
            return Err(OutputError::Exists(target.into()));
        }
        Output::create(target, overwrite, cancel).map_err(|cause| OutputError::Unwritable {
            target: target.into(),
            cause,
        })
    }

    fn create(target: &Path, overwrite: Overwrite, cancel: Cancel) -> io::Result<Output> {
        // A name such as `.`, or a link to a folder, must be resolved before it has a parent.
        let target = if target.is_dir() {
            target.canonicalize()?
        } else {
            std::path::absolute(target)?
        };
        let parent = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(parent)?;
        let workspace = tempfile::Builder::new()
            .prefix(".clreplay-")
            .tempdir_in(parent)?;
        let output = Output {
            target,
            overwrite,
            cancel,
            workspace,
        };
        fs::create_dir(output.folder())?;
        Ok(output)
    }

    /// Returns the folder to fill.
    pub fn folder(&self) -> PathBuf {
        self.workspace.path().join("folder")
    }

    /// Returns where the folder will be, as an absolute path that passes through no link.
    pub fn target(&self) -> Result<PathBuf, OutputError> {
        let parent = self.workspace.path().join("..").canonicalize();
        let parent = parent.map_err(|cause| self.write_error(cause))?;
        Ok(parent.join(self.target.file_name().unwrap_or_default()))
    }

    /// Fails if the work should stop. Whatever fills the folder calls this now and then.
    pub fn check_cancel(&self) -> Result<(), Cancelled> {
        self.cancel.check()
    }

    /// Gives the folder the target's name.
    pub fn finish_as_folder(self) -> Result<(), OutputError> {
        self.check_cancel()?;
        fs::rename(self.folder(), &self.target).map_err(|cause| self.write_error(cause))
    }

    /// Zips the folder into the target, and returns the zip's size.
    pub fn finish_as_zip(self) -> Result<u64, OutputError> {
        let draft = self.workspace.path().join("zip");
        let size = self.zip_into(&draft)?;
        // Zipping takes a while, and something else may have taken the name since the start.
        let draft = TempPath::try_from_path(draft).map_err(|cause| self.write_error(cause))?;
        let renamed = match self.overwrite {
            Overwrite::Never => draft.persist_noclobber(&self.target),
            Overwrite::File => draft.persist(&self.target),
        };
        match renamed.map_err(io::Error::from) {
            Ok(()) => {}
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                return Err(OutputError::Exists(self.target));
            }
            Err(cause) => return Err(self.write_error(cause)),
        }
        Ok(size)
    }

    /// Moves the folder's files into a zip at `path`, and returns its size.
    fn zip_into(&self, path: &Path) -> Result<u64, OutputError> {
        let failed = |cause| self.write_error(cause);
        let folder = self.folder();
        let mut zip = Zipper::create(path).map_err(failed)?;
        for entry in WalkDir::new(&folder).sort_by_file_name() {
            self.check_cancel()?;
            let entry = entry.map_err(|cause| failed(cause.into()))?;
            if entry.file_type().is_file() {
                zip.take_file(&folder, entry.path()).map_err(failed)?;
            }
        }
        zip.finish().map_err(failed)
    }

    fn write_error(&self, cause: io::Error) -> OutputError {
        OutputError::Write {
            target: self.target.clone(),
            cause,
        }
    }
}

/// Returns whether nothing has this path, or only an empty folder.
fn is_free(path: &Path) -> bool {
    let exists = path.symlink_metadata().is_ok();
    let is_empty_folder = || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    !exists || is_empty_folder()
}

/// A zip that is being written. Equal files give equal zips: no time or owner goes in.
struct Zipper(ZipWriter<BufWriter<File>>);

impl Zipper {
    fn create(path: &Path) -> io::Result<Zipper> {
        let file = BufWriter::new(File::create(path)?);
        Ok(Zipper(ZipWriter::new(file)))
    }

    /// Adds a file under its name within `root`, and deletes it, so that the disk need not hold
    /// everything twice.
    fn take_file(&mut self, root: &Path, file: &Path) -> io::Result<()> {
        let name = file.strip_prefix(root).map_err(io::Error::other)?;
        let is_compressed = name.extension().is_some_and(|end| end == "zst");
        let method = if is_compressed {
            CompressionMethod::Stored
        } else {
            CompressionMethod::Deflated
        };
        let options = SimpleFileOptions::DEFAULT.compression_method(method);
        self.0.start_file_from_path(name, options)?;
        io::copy(&mut File::open(file)?, &mut self.0)?;
        fs::remove_file(file)
    }

    /// Flushes the zip to disk, and returns its size.
    fn finish(self) -> io::Result<u64> {
        let file = self.0.finish()?.into_inner()?;
        file.sync_all()?;
        Ok(file.metadata()?.len())
    }
}
