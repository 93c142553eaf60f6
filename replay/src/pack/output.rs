//! Outputs that appear whole or not at all.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A folder that is filled under a hidden name, beside the path that it is to have.
pub struct Staged {
    target: PathBuf,
    replaces_file: bool,
    holder: tempfile::TempDir,
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

impl Staged {
    /// Fails now, before any work is done, if `target` is taken. A folder with anything in it is never replaced.
    pub fn new(target: &Path, replaces_file: bool) -> Result<Staged> {
        let name = target.display();
        let force =
            if target.is_file() && target.extension().is_some_and(|it| it == "zip") { ", or pass --force" } else { "" };
        ensure!(
            is_free(target) || replaces_file && target.is_file(),
            "{name} exists already; choose another name{force}"
        );
        let target = if target.is_dir() { target.canonicalize()? } else { std::path::absolute(target)? };
        let parent = target.parent().with_context(|| format!("cannot write to {name}"))?;
        let holder = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(".clreplay-").tempdir_in(parent))
            .with_context(|| format!("cannot write to {name}"))?;
        let staged = Staged { target, replaces_file, holder };
        fs::create_dir(staged.folder())?;
        Ok(staged)
    }

    pub fn folder(&self) -> PathBuf {
        self.holder.path().join("folder")
    }

    pub fn finish_as_folder(self) -> Result<()> {
        fs::rename(self.folder(), &self.target).with_context(|| format!("cannot write {}", self.target.display()))
    }

    /// Returns the zip's size.
    pub fn finish_as_zip(self) -> Result<u64> {
        let (partial, name) = (self.holder.path().join("zip"), self.target.display());
        let size = zip(&self.folder(), &partial).with_context(|| format!("cannot write {name}"))?;
        ensure!(self.replaces_file || is_free(&self.target), "{name} exists already; choose another name");
        fs::rename(partial, &self.target).with_context(|| format!("cannot write {name}"))?;
        Ok(size)
    }
}

/// Equal folders give equal zips: no time, owner or order of this machine goes in.
fn zip(folder: &Path, path: &Path) -> Result<u64> {
    let mut writer = ZipWriter::new(BufWriter::new(File::create(path)?));
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder)?.to_string_lossy();
            let method = if name.ends_with(".zst") { CompressionMethod::Stored } else { CompressionMethod::Deflated };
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
